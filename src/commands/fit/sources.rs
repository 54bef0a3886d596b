//! The lags of other columns, in a multivariate MTD.

use lagscan_kernels::Lagged;
use lagscan_scoring::chain::Source;
use lagscan_scoring::fit::shares;

use crate::{Column, Sample};

/// The lags of another column. Their terms follow those of the column before.
#[derive(Clone, Debug, serde::Serialize)]
pub struct FittedSource {
    /// Its name.
    pub name: String,
    /// The name of each of its symbols, which the rows of its matrices follow.
    pub alphabet: Vec<String>,
    /// Its lags, ascending; none if it does not matter.
    pub lags: Vec<u64>,
    #[serde(skip)]
    shares: Vec<f64>,
    #[serde(skip)]
    breaks: Vec<f64>,
}

impl FittedSource {
    pub(super) fn new(source: &Sample, lags: Vec<u64>) -> Self {
        let (name, alphabet) = (source.name().into(), source.summary().alphabet.clone());
        let shares = shares(&source.sequence().count_symbols());
        Self { name, alphabet, lags, shares, breaks: source.summary().breaks.clone() }
    }
}

/// Each lag of `sources`, which are those of `sample`, in the order of the terms.
pub(super) fn lagged<'a>(sources: &[FittedSource], sample: &'a Sample) -> Vec<Lagged<'a>> {
    let series = sample.sources().iter().map(Sample::sequence).zip(sources);
    series
        .flat_map(|(series, own)| own.lags.iter().map(move |&lag| Lagged { series, lag }))
        .collect()
}

/// What a model keeps of the sources that it reads.
pub(super) fn for_model(sources: &[FittedSource]) -> (Vec<Column>, Vec<Source>) {
    let read = sources.iter().filter(|source| !source.lags.is_empty()).cloned();
    read.map(|FittedSource { name, alphabet, lags, shares, breaks }| {
        (Column { name, alphabet, breaks }, Source { lags, shares })
    })
    .unzip()
}
