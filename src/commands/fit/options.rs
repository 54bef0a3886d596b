//! What to fit, and what is wrong with that whatever the data.

use lagscan_kernels::{Run, Sequence, Transitions};
use lagscan_scoring::chain::MAX_LAG;
use lagscan_scoring::fit::{Intervals, ModelClass};

use crate::text::word;
use crate::{Condition, Error, Result};

/// What to fit. With neither an order nor lags, both are estimated and the better is fitted.
#[derive(Clone, Debug, Default, serde::Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct FitOptions {
    /// Fit on the last K symbols; for ctw, on at most so many
    #[arg(long, value_name = "K")]
    pub order: Option<usize>,
    /// Fit on the symbols at these lags
    #[arg(long, value_name = "1,5", value_delimiter = ',')]
    pub lags: Option<Vec<u64>>,
    /// full: a law for each context. mtd: each lag adds a term. minimal: contexts share laws where
    /// BIC prefers that. ctw: the mixture of all context trees. auto: full, or with --source mtd
    #[arg(long, value_name = "CLASS", default_value = "auto", value_parser = word::<ModelClass>)]
    pub model: ModelClass,
    /// The largest lag to look for, when the lags are estimated [default: as for lags]
    #[arg(long, value_name = "D")]
    pub max_lag: Option<u64>,
    /// Leave out the first D symbols of each unbroken stretch, so that fits on any lags up to D
    /// score the same positions
    #[arg(long, value_name = "D")]
    pub skip: Option<u64>,
    /// The level of the intervals [default: 0.95]
    #[arg(long)]
    pub confidence: Option<f64>,
    /// Fit on the rest, and give the loss on this share of the data, the newest; of the records, if
    /// there are many
    #[arg(long, value_name = "SHARE")]
    pub holdout: Option<f64>,
    /// What else each position is judged given: auto, none, cycle:P, segment, record, position or
    /// column:NAME
    #[arg(long, value_name = "STRATA", default_value = "auto")]
    pub given: Condition,
}

impl FitOptions {
    /// Refuses what is wrong whatever the data, so that no large file need be read first.
    pub fn check(&self) -> Result<()> {
        self.intervals()?;
        let (mut lags, given) =
            (self.lags.iter().flatten(), self.order.is_some() || self.lags.is_some());
        let cause = if self.order.is_some() && self.lags.is_some() {
            "give `order` or `lags`, not both".into()
        } else if let Some(lag) = lags.find(|lag| !(1..=MAX_LAG).contains(lag)) {
            format!("`lags` lie between 1, the previous symbol, and {MAX_LAG}; {lag} does not")
        } else if given && self.max_lag.is_some() {
            "`max_lag` bounds the search for lags, so it goes with neither `order` nor `lags`"
                .into()
        } else if let Some(share) = self.holdout.filter(|&share| !(share > 0.0 && share < 1.0)) {
            format!("`holdout` is a share between 0 and 1, such as 0.3, not {share}")
        } else if self.model == ModelClass::Ctw
            && (self.lags.is_some() || self.max_lag.is_some() || self.skip.is_some())
        {
            "`model=ctw` weighs all contexts at all positions, so it takes no `lags`, `max_lag` or `skip`; bound it with `order`".into()
        } else {
            return Ok(());
        };
        Err(Error::InvalidArgument(cause))
    }

    /// The class to fit, never [`ModelClass::Auto`].
    pub(super) fn class(&self, has_sources: bool) -> Result<ModelClass> {
        match (self.model, has_sources) {
            (ModelClass::Auto | ModelClass::Mtd, true) => Ok(ModelClass::Mtd),
            (_, true) => {
                Err(Error::InvalidArgument("with `source`, only `model=mtd` can be fitted".into()))
            }
            (ModelClass::Auto, false) => Ok(ModelClass::Full),
            (class, false) => Ok(class),
        }
    }

    pub(super) fn intervals(&self) -> Result<(f64, Intervals)> {
        let confidence = self.confidence.unwrap_or(0.95);
        Ok((confidence, Intervals::new(confidence)?))
    }

    /// The lags that were asked for, ascending.
    pub(super) fn given_lags(&self, alphabet: usize) -> Result<Option<Vec<u64>>> {
        if let Some(order) = self.order {
            Transitions::check_size(alphabet, order)?;
            return Ok(Some((1..=order as u64).collect()));
        }
        let mut lags = self.lags.clone();
        lags.iter_mut().for_each(|lags| lags.sort_unstable());
        lags.iter_mut().for_each(Vec::dedup);
        Ok(lags)
    }

    /// The positions that `skip` leaves, if it is set.
    pub(super) fn positions(&self, sequence: Sequence, lags: &[u64]) -> Result<Option<Vec<Run>>> {
        let Some(skip) = self.skip else { return Ok(None) };
        if let Some(lag) = lags.last().filter(|&&lag| lag > skip) {
            let cause =
                format!("`skip={skip}` is less than the largest lag; make it {lag} or more");
            return Err(Error::InvalidArgument(cause));
        }
        let long = sequence.runs().filter(|run| run.symbols() > skip);
        Ok(Some(long.map(|run| Run { start: run.start + skip, ..run }).collect()))
    }
}
