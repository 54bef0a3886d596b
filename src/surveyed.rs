//! A sample as it is to be judged: in which unit, and given what.

use lagscan_kernels::{Sequence, Strata};
use lagscan_scoring::lags::{LocalCounter, recurrence};
use lagscan_scoring::order::{Extent, Unit, Verdict, estimate};
use lagscan_scoring::strata::{
    Asked, Condition, DEFAULT_LEVEL, Dates, Given, Originals, Pooled, Survey, are_bytes,
    order_given, survey,
};

use crate::{Engine, Error, Finding, Result, Sample};

/// What a survey has to tell. It counts in the symbols as they were read, whatever the unit.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Seen {
    pub findings: Vec<Finding>,
    pub given: Option<Given>,
    pub unit: Unit,
    /// How often each symbol occurs, unless they are judged as bytes.
    pub counts: Vec<u64>,
}

/// What a command asks of a survey.
#[derive(Clone, Copy)]
pub(crate) struct Brief<'a> {
    pub given: &'a Condition,
    pub level: Option<f64>,
    /// That of a search for lags.
    pub max_lag: Option<u64>,
    /// Whether packed bits may be judged as bytes.
    pub takes_bytes: bool,
}

pub(crate) struct Surveyed<'a> {
    /// Its bytes if its bits are really those, and without a column that gives the strata.
    pub sample: Sample,
    pub strata: Strata<'a>,
    pub seen: Seen,
    originals: Option<Originals>,
    level: f64,
    is_imposed: bool,
}

impl<'a> Surveyed<'a> {
    pub fn new(read: &'a Sample, brief: Brief, engine: &Engine) -> Result<Self> {
        let column = brief.given.column().and_then(|name| source_named(read, name));
        let bytes =
            read.as_bytes().filter(|_| brief.takes_bytes && *brief.given == Condition::Auto);
        let (sample, unit) = match (column, bytes) {
            (Some(index), _) => (read.without_source(index), Unit::Symbol),
            (_, Some(bytes)) if are_samples(read.sequence(), engine)? => (bytes, Unit::Byte),
            _ => (read.clone(), Unit::Symbol),
        };
        let (level, dates) = (brief.level.unwrap_or(DEFAULT_LEVEL), dates(&sample));
        let asked = Asked {
            condition: brief.given,
            alphabet: &sample.summary().alphabet,
            dates: dates.as_ref(),
            level,
            max_lag: brief.max_lag.map(|lag| lag / unit.symbols()),
        };
        let column = column.map(|index| read.sources()[index].sequence());
        let found = engine.install(|| survey(sample.sequence(), column, asked, engine));
        let mut found = found.map_err(|error| named(error, read.name()))?;
        found.scale(unit.symbols());
        let Survey { findings, given, strata, originals, counts } = found;
        let seen = Seen {
            findings,
            given,
            unit,
            counts: if unit == Unit::Byte { Vec::new() } else { counts },
        };
        Ok(Self {
            sample,
            strata,
            seen,
            originals,
            level,
            is_imposed: *brief.given != Condition::Auto,
        })
    }

    /// The symbols that are judged: all but the records that are copies.
    pub fn judged(&self) -> Sequence<'_> {
        let sequence = self.sample.sequence();
        self.originals.as_ref().map_or(sequence, |own| own.view(sequence))
    }

    pub fn has_copies(&self) -> bool {
        self.originals.is_some()
    }

    /// Whether all symbols are judged, as they were read, and given nothing.
    pub fn is_plain(&self) -> bool {
        self.seen.given.is_none() && self.seen.unit == Unit::Symbol && !self.has_copies()
    }

    /// The verdict on the order, unless it is that of the `pooled` symbols.
    pub fn verdict(
        &self,
        mut pooled: Pooled,
        max_order: Option<usize>,
        engine: &Engine,
    ) -> Result<Option<Verdict>> {
        let (sequence, unit, mut verdict) = (self.judged(), self.seen.unit, None);
        let max_order = max_order.map(|order| order / unit.symbols() as usize);
        if unit == Unit::Byte || self.has_copies() {
            let extent = Extent::from(sequence);
            let own =
                estimate(extent, max_order.map(|order| order.min(extent.deepest())), |order| {
                    Ok(engine.count_orders(sequence, order)?)
                })?;
            (pooled, verdict) =
                (Pooled::of(&own, extent.symbols), Some(Verdict { unit, ..own.verdict }));
        }
        let given = self.seen.given.clone();
        if given.is_some() {
            let own = engine.install(|| {
                order_given(sequence, &self.strata, pooled, max_order, self.level, engine)
            })?;
            if self.is_imposed || !own.is_outdone {
                verdict = Some(Verdict {
                    order: own.order,
                    by: own.by,
                    unit,
                    given,
                    entropy: own.entropy,
                });
            }
        }
        Ok(verdict)
    }
}

/// Whether `bits` are 8-bit samples, and no recurrence is the better account of them.
fn are_samples(bits: Sequence, engine: &Engine) -> Result<bool> {
    Ok(are_bytes(bits) && recurrence(&LocalCounter::new(engine, bits, &[]))?.is_none())
}

/// The last source of this name. One that goes by its number is the last of all.
fn source_named(sample: &Sample, name: &str) -> Option<usize> {
    let named = sample
        .sources()
        .iter()
        .rposition(|source| source.name().to_lowercase() == name.to_lowercase());
    named.or_else(|| name.parse::<usize>().ok().and(sample.sources().len().checked_sub(1)))
}

/// When the positions of `sample` were observed, if it has dates with a regular step.
pub(crate) fn dates(sample: &Sample) -> Option<Dates> {
    let time = sample.summary().time.as_ref()?;
    let starts = sample.sequence().records().map(|record| time.seconds_at(record.start));
    Some(Dates { step: time.step?, starts: starts.collect::<Option<_>>()? })
}

/// An error of the statistics, with the name of the input that it refuses.
pub(crate) fn named(error: lagscan_scoring::Error, name: &str) -> Error {
    match error {
        lagscan_scoring::Error::InvalidArgument(cause) => {
            Error::InvalidArgument(format!("{name}: {cause}"))
        }
        other => other.into(),
    }
}
