//! Where in a model's cycle new data lie.

use std::borrow::Cow;
use std::fmt;

use lagscan_kernels::Labels;
use lagscan_scoring::chain::Chain;
use lagscan_scoring::strata::estimate_phase;
use serde::{Deserialize, Serialize};

use super::Model;
use super::matched::Matched;
use crate::surveyed::dates;
use crate::{Engine, Result, Sample};

/// The dates of the data that a cycle was fitted to, in seconds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Clock {
    /// A time of phase 0, from 1970.
    origin: f64,
    /// The time from one position to the next.
    step: f64,
}

impl Clock {
    pub fn of(sample: &Sample) -> Option<Self> {
        dates(sample).map(|dates| Self { origin: dates.starts[0], step: dates.step })
    }
}

/// Where in a model's cycle the data start.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Alignment {
    /// The phase of position 0.
    pub start: f64,
    /// How that is known.
    pub by: PhaseBy,
}

/// How a phase is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PhaseBy {
    /// Both the model and the data have dates, with the same step.
    Dates,
    /// It makes the data likeliest. All records are taken to start there.
    Estimate,
}

/// A whole sentence.
impl fmt::Display for Alignment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let start = self.start as f32;
        match self.by {
            PhaseBy::Dates => {
                write!(f, "By their dates, the data start at phase {start} of the model's cycle.")
            }
            PhaseBy::Estimate => write!(
                f,
                "The phase was estimated: the data most likely start at {start} in the model's cycle."
            ),
        }
    }
}

impl Model {
    /// The phase at which each record of `sample` starts, if the dates tell.
    pub(crate) fn phases_by_dates(&self, sample: &Sample) -> Option<Vec<f64>> {
        let (clock, dates) = (self.clock?, dates(sample)?);
        (dates.step == clock.step).then(|| dates.steps_from(clock.origin))
    }

    /// `chain`, which is the model's or that smoothed, in step with `sample`.
    pub(crate) fn aligned<'a>(
        &self,
        chain: &'a Chain,
        sample: &Sample,
        engine: &Engine,
    ) -> Result<(Cow<'a, Chain>, Option<Alignment>)> {
        let Some(&Labels::Cycle { period, .. }) = chain.labels() else {
            return Ok((Cow::Borrowed(chain), None));
        };
        let (starts, by) = match self.phases_by_dates(sample) {
            Some(starts) => (starts, PhaseBy::Dates),
            None => {
                let own = Matched::new(sample, &self.alphabet, engine)?;
                (
                    vec![estimate_phase(chain, own.sequence(), engine)?.unwrap_or(0.0)],
                    PhaseBy::Estimate,
                )
            }
        };
        let alignment = Alignment { start: starts[0].rem_euclid(period), by };
        Ok((Cow::Owned(chain.clone().at_phases(starts)), Some(alignment)))
    }
}
