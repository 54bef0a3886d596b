//! The loss of a model on data that it was not fitted to.

use std::f64::consts::LN_2;

use lagscan_scoring::chain::Loss;

use crate::{Engine, Error, Model, Result, Sample};

/// How the model predicts the newest part of the sample. It learns nothing there.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Holdout {
    /// The first position that was held out.
    pub from: u64,
    /// The number of symbols from there on.
    pub symbols: u64,
    /// The mean of minus log2 of the probability of what came.
    pub bits_per_symbol: f64,
    /// How often the likeliest symbol came.
    pub accuracy: f64,
}

/// Where the newest `share` begins: at a record, if there are enough of them.
pub(super) fn cut(sample: &Sample, share: f64) -> Result<u64> {
    let (sequence, records) = (sample.sequence(), sample.sequence().records().len() as f64);
    let cut = match sequence.records().nth(((1.0 - share) * records).round() as usize) {
        Some(record) if records * share.min(1.0 - share) >= 1.0 => record.start,
        _ => ((1.0 - share) * sequence.len() as f64).round() as u64,
    };
    if [0..cut, cut..sequence.len()].into_iter().any(|part| sequence.slice(part).symbols() == 0) {
        return Err(Error::InvalidArgument(format!(
            "{} is too short for `holdout={share}`, which leaves one part without a symbol",
            sample.name()
        )));
    }
    Ok(cut)
}

impl Holdout {
    /// The first symbols that are held out keep their past, whose own loss is taken off again.
    pub(super) fn of(model: &Model, sample: &Sample, from: u64, engine: &Engine) -> Result<Self> {
        let (chain, len) = (model.chain().smoothed(), sample.sequence().len());
        let chain = chain.at_phases(model.phases_by_dates(sample).unwrap_or_default());
        // A label counts from the start of its record.
        let past =
            if chain.labels().is_some() { 0 } else { from.saturating_sub(chain.reach() as u64) };
        let loss = |end: u64| -> Result<Loss> {
            model.forecasting(&chain, &sample.slice(past..end), engine, |each| {
                Ok(each.loss(engine)?)
            })
        };
        let (all, before, symbols) =
            (loss(len)?, loss(from)?, sample.sequence().slice(from..len).symbols());
        Ok(Self {
            from,
            symbols,
            bits_per_symbol: (all.nats - before.nats).max(0.0) / LN_2 / symbols as f64,
            accuracy: (all.hits - before.hits) as f64 / symbols as f64,
        })
    }
}
