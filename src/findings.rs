//! What breaks the assumption of a stationary Markov chain, for every analysis that rests on it.

use lagscan_scoring::drift_and_period;

use crate::{Finding, Sample};

/// The findings, the most telling first. They come from a sample, and cost little beside a count.
pub(crate) fn findings(sample: &Sample) -> Vec<Finding> {
    drift_and_period(sample.sequence(), &sample.summary().alphabet)
}
