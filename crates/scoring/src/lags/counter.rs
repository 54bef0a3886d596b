//! Where a search gets its counts. It sees no symbol, so the counts may come from anywhere: from one
//! engine, or summed over the workers of a cluster.

use std::ops::Range;

use lagscan_kernels::{Engine, LagCounts, LagScan, Lagged, Phases, Sequence, Strata, XorScan};

use super::Stratified;
use super::together::{Brief, Proposals, propose};
use crate::{Error, Result};

/// A lag of one of the series. Ties go to the least in this order.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct Candidate {
    /// 1 is the previous symbol.
    pub lag: u64,
    /// 0 is the predicted series itself; the sources follow.
    pub series: usize,
}

impl Candidate {
    /// A lag of the predicted series.
    pub(super) fn own(lag: u64) -> Self {
        Self { lag, series: 0 }
    }
}

/// An [`XorScan`] that names its series by number. Counts of disjoint `positions` add up.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct XorRequest {
    /// What forms the context.
    pub given: Vec<Candidate>,
    /// The lags of the xor.
    pub lags: Vec<u64>,
    /// The positions that are counted apart from the others.
    pub phases: Phases,
    /// The present positions to count.
    pub positions: Range<u64>,
}

/// A [`LagScan`] that names its series by number. Counts of disjoint `positions` add up.
#[derive(Clone, Debug)]
pub struct Request<'a> {
    /// What forms the context.
    pub given: &'a [Candidate],
    /// The series whose past is scanned.
    pub series: usize,
    /// The lags to scan.
    pub lags: Range<u64>,
    /// The present positions to count.
    pub positions: Range<u64>,
    /// What lies before this position counts as missing.
    pub origin: u64,
    /// The answer to the same request without the last of `given`, if it is at hand.
    pub coarser: Option<&'a LagCounts>,
}

/// All that a search knows of the data, counts aside.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The number of positions, missing ones included.
    pub len: u64,
    /// The number of symbols of the predicted series.
    pub symbols: u64,
    /// The number of positions in the longest record.
    pub longest_record: u64,
    /// Whether there is one record, with nothing missing in any series.
    pub unbroken: bool,
    /// The size of each series' alphabet, the predicted one first.
    pub alphabets: Vec<usize>,
    /// The name of each series after the first.
    pub source_names: Vec<String>,
}

impl Shape {
    /// The number of contexts that `lags` form, or `u64::MAX` if there are more.
    pub(super) fn contexts(&self, lags: &[Candidate]) -> u64 {
        lags.iter().fold(1, |n, lag| n.saturating_mul(self.alphabets[lag.series] as u64))
    }

    /// The most counts that one more lag may have, given `lags`.
    pub(super) fn cells_given(&self, lags: &[Candidate]) -> u64 {
        self.contexts(lags).saturating_mul(self.largest_alphabet() * self.alphabets[0] as u64)
    }

    pub(super) fn largest_alphabet(&self) -> u64 {
        self.alphabets.iter().max().map_or(1, |&size| size as u64)
    }
}

/// Answers the requests of a search.
pub trait Counter {
    /// The data's shape.
    fn shape(&self) -> &Shape;
    /// The cap on working memory, in bytes.
    fn memory(&self) -> u64;
    /// The exact counts.
    fn count(&self, request: &Request) -> Result<LagCounts>;

    /// The strata within which `test` is to judge lags, if there are any.
    fn strata(&self) -> Option<&Stratified<'_>> {
        None
    }

    /// What [`propose`] gives for the start of the predicted series. A counter that proposes
    /// nothing finds single lags only.
    fn propose(&self, _brief: &Brief) -> Result<Proposals> {
        Ok(Proposals::default())
    }

    /// The exact counts of a xor. They are asked for only after [`Counter::propose`] has given some.
    fn count_xor(&self, _request: &XorRequest) -> Result<Vec<u64>> {
        Err(Error::InvalidArgument("a counter that proposes relations must count them".into()))
    }
}

/// Counts sequences that are at hand, with an engine.
pub struct LocalCounter<'a> {
    engine: &'a Engine,
    series: Vec<Sequence<'a>>,
    shape: Shape,
    strata: Option<Stratified<'a>>,
}

impl<'a> LocalCounter<'a> {
    /// A counter for the lags of `target` and of named `sources`, which have its length and records.
    pub fn new(engine: &'a Engine, target: Sequence<'a>, sources: &[(&str, Sequence<'a>)]) -> Self {
        let series: Vec<_> = [target].into_iter().chain(sources.iter().map(|s| s.1)).collect();
        let shape = Shape {
            len: target.len(),
            symbols: target.symbols(),
            longest_record: target.longest_record().len(),
            unbroken: series.iter().all(Sequence::is_unbroken),
            alphabets: series.iter().map(Sequence::alphabet).collect(),
            source_names: sources.iter().map(|source| source.0.to_owned()).collect(),
        };
        Self { engine, series, shape, strata: None }
    }

    /// The same counter, for which `test` judges lags within `strata`.
    pub fn given(self, strata: &'a Strata) -> Self {
        let are_several = !strata.cuts.is_empty() || strata.labels.count() > 1;
        Self {
            strata: are_several.then(|| Stratified::new(self.engine, &self.series, strata)),
            ..self
        }
    }
}

impl Counter for LocalCounter<'_> {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn memory(&self) -> u64 {
        self.engine.memory()
    }

    fn count(&self, request: &Request) -> Result<LagCounts> {
        let Request { origin, ref positions, .. } = *request;
        let view = |series: usize| self.series[series].slice(origin..self.shape.len);
        let lagged = |given: &Candidate| Lagged { series: view(given.series), lag: given.lag };
        let stage = match request.lags.end - request.lags.start {
            1 => "counting the chosen lags".into(),
            _ => format!("looking for lag number {}", request.given.len() + 1),
        };
        self.engine.monitor().begin(&stage, positions.end - positions.start);
        Ok(self.engine.scan_lags(&LagScan {
            target: view(0),
            given: &request.given.iter().map(lagged).collect::<Vec<_>>(),
            source: view(request.series),
            lags: request.lags.clone(),
            positions: positions.start - origin..positions.end - origin,
            coarser: request.coarser,
        })?)
    }

    fn strata(&self) -> Option<&Stratified<'_>> {
        self.strata.as_ref()
    }

    fn propose(&self, brief: &Brief) -> Result<Proposals> {
        let proposals = propose(self.series[0], brief, self.engine)?;
        Ok(if self.strata.is_some() { proposals.without_cycles() } else { proposals })
    }

    fn count_xor(&self, request: &XorRequest) -> Result<Vec<u64>> {
        let XorRequest { given, lags, phases, positions } = request.clone();
        let lagged =
            |given: &Candidate| Lagged { series: self.series[given.series], lag: given.lag };
        let given = &Vec::from_iter(given.iter().map(lagged));
        self.engine.monitor().begin("counting a relation", positions.end - positions.start);
        let scan = XorScan { target: self.series[0], given, lags: &lags, phases, positions };
        Ok(match &self.strata {
            Some(within) => self.engine.count_xor_in_strata(&scan, within.strata)?,
            None => self.engine.count_xor(&scan)?,
        })
    }
}
