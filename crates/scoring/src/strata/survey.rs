//! Chooses strata: first labels, by cycles or by the position in the record, and given those,
//! stretches, which are records or segments.

use lagscan_kernels::{Engine, Labels, Sequence, Strata};

use super::copies::Originals;
use super::labellings::combined;
use super::surveyor::Surveyor;
use super::tables::Tables;
use super::{Condition, DEFAULT_LEVEL, Dates, Given, Stratum};
use crate::lags::{LocalCounter, recurrence};
use crate::{Error, Finding, Result, periods};

/// What a survey is told.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    /// What to judge positions given.
    pub condition: &'a Condition,
    /// The names of the symbols.
    pub alphabet: &'a [String],
    /// The times of the positions, if they have any.
    pub dates: Option<&'a Dates>,
    /// The chance of a false finding.
    pub level: f64,
    /// The largest lag that the user suspects, if any.
    pub max_lag: Option<u64>,
}

impl<'a> Asked<'a> {
    /// The defaults, for symbols with these names.
    pub fn new(alphabet: &'a [String]) -> Self {
        Self {
            condition: &Condition::Auto,
            alphabet,
            dates: None,
            level: DEFAULT_LEVEL,
            max_lag: None,
        }
    }
}

/// What a survey finds.
#[derive(Clone, Debug, Default)]
pub struct Survey<'a> {
    /// What breaks the assumption of one stationary chain.
    pub findings: Vec<Finding>,
    /// What positions are to be judged given.
    pub given: Option<Given>,
    /// Its strata; with nothing given there is one.
    pub strata: Strata<'a>,
    /// The records that are to be judged, if others are copies of them.
    pub originals: Option<Originals>,
    /// How often each symbol occurs in those.
    pub counts: Vec<u64>,
}

impl Survey<'_> {
    /// Lets what is reported count in symbols, of which each one that was surveyed has so many.
    pub fn scale(&mut self, symbols: u64) {
        let scaled = |kind: &Stratum| match kind {
            Stratum::Cycle { period } => Stratum::Cycle { period: period * symbols as f64 },
            other => other.clone(),
        };
        let kinds = Vec::from_iter(self.given.iter().flat_map(Given::kinds).map(scaled));
        self.given = Given::all(kinds.into_iter());
        for finding in self.findings.iter_mut().filter(|_| symbols > 1) {
            match finding {
                Finding::Change { from, to, .. } => (*from, *to) = (*from * symbols, *to * symbols),
                Finding::Period { period, phases } => {
                    (*period, *phases) = (*period * symbols as f64, Vec::new())
                }
                _ => {}
            }
        }
    }
}

/// Surveys `sequence`. `column` is the one that the condition names.
pub fn survey<'a>(
    sequence: Sequence,
    column: Option<Sequence<'a>>,
    asked: Asked,
    engine: &Engine,
) -> Result<Survey<'a>> {
    let originals = match asked.condition {
        Condition::None => None,
        _ => Originals::of(sequence, &engine.on_cpu().quiet().uncapped())?,
    };
    let judged = originals.as_ref().map_or(sequence, |own| own.view(sequence));
    let surveyor = Surveyor::new(judged, asked, true, engine)?;
    let copies = originals.as_ref().map(|own| Finding::Copies { records: own.copies });
    let (findings, counts) =
        (Vec::from_iter(copies.into_iter().chain(surveyor.constant())), surveyor.counts());
    let mut survey = Survey { findings, counts, ..Survey::default() };
    if surveyor.is_judged() {
        surveyor.choose(&mut survey)?;
    }
    match asked.condition {
        Condition::Auto => {}
        Condition::None => (survey.given, survey.strata) = Default::default(),
        Condition::On(stratum) => {
            survey.given = Some(Given { stratum: stratum.clone(), and: None });
            survey.strata = surveyor.imposed(stratum, column)?;
        }
    }
    Ok(Survey { originals, ..survey })
}

impl Surveyor<'_> {
    fn choose(&self, survey: &mut Survey) -> Result<()> {
        let lines = periods::find(self.sequence);
        let (mut chosen, line) =
            (self.labellings(&lines)?, lines.first().filter(|line| line.is_sure));
        if let Some(cycle) = chosen.first().filter(|first| first.is_exact) {
            survey.findings.push(cycle.finding.clone());
            return Ok(());
        }
        let unproven = line.filter(|_| chosen.is_empty());
        survey.findings.extend(
            unproven.map(|line| Finding::Period { period: line.rounded(), phases: Vec::new() }),
        );

        let labels = combined(&chosen);
        let (stretches, cuts, findings) = self.stretches(&labels)?;
        let mut strata = Strata { cuts, labels };
        // One odd record may have made all of them seem to change at that position.
        if matches!(strata.labels, Labels::Position(_)) && stretches == Some(Stratum::Segment) {
            let tables = Tables::count(self.sequence, &strata, &[1], &self.engine)?;
            if tables.ln_p(&tables.by_label()) > self.ln_level_of_cut() {
                (chosen, strata.labels) = (Vec::new(), Labels::None);
            }
        }
        let (labelled, of_labels): (Vec<_>, Vec<_>) =
            chosen.into_iter().map(|own| (own.stratum, own.finding)).unzip();
        let Some(given) = Given::all(labelled.iter().cloned().chain(stretches)) else {
            return Ok(());
        };
        if self.yields_to_recurrence(labelled.first())? {
            survey.findings.extend(of_labels.into_iter().next().filter(|_| line.is_some()));
        } else {
            survey.findings.extend(of_labels.into_iter().chain(findings));
            (survey.given, survey.strata) = (Some(given), strata);
        }
        Ok(())
    }

    /// Whether the bits follow a recurrence that says more than that their cycle repeats. A shift
    /// register's cycle is of its own making, and beside it p-values mean nothing.
    fn yields_to_recurrence(&self, labelled: Option<&Stratum>) -> Result<bool> {
        Ok(recurrence(&LocalCounter::new(&self.engine, self.sequence, &[]))?.is_some_and(
            |relation| {
                let Some(&Stratum::Cycle { period }) = labelled else { return true };
                let reach = relation.order() as f64;
                !(reach == period
                    || relation.cycle.is_none() && period / 2.0 <= reach && reach < period)
            },
        ))
    }

    /// The strata that the user asks for.
    fn imposed<'b>(&self, stratum: &Stratum, column: Option<Sequence<'b>>) -> Result<Strata<'b>> {
        let refuse = |cause: String| Err(Error::InvalidArgument(cause));
        let (len, records) = (self.sequence.len(), self.sequence.records().len());
        let (cuts, labels) = match *stratum {
            Stratum::Cycle { period } if !(period >= 2.0 && 2.0 * period <= len as f64) => {
                return refuse(format!(
                    "a cycle of {period} does not come round twice in {len} symbols; give `given` a shorter one"
                ));
            }
            Stratum::Record | Stratum::Position if records == 1 => {
                let name = String::from(self.asked.condition.clone());
                return refuse(format!(
                    "`given={name}` needs several records, and there is one; give several files, or name the column of records with `group`"
                ));
            }
            Stratum::Cycle { period } => (Vec::new(), self.divided(period)?.0.labels()),
            Stratum::Segment => (self.segments(&Labels::None)?.0, Labels::None),
            Stratum::Record => (self.record_breaks(), Labels::None),
            Stratum::Position => (Vec::new(), Labels::Position(self.edges(true).0)),
            Stratum::Column { ref name } => match column {
                Some(column) => (Vec::new(), Labels::Column(column)),
                None => {
                    return refuse(format!(
                        "the column {name:?} of `given` was not read; name it among the `source` columns"
                    ));
                }
            },
        };
        Ok(Strata { cuts, labels })
    }
}
