//! What a search for lags returns.

use std::f64::consts::LN_10;
use std::fmt;

use serde::Serialize;

use super::evidence::ln_p_value;
use super::table::{Joint, Table};
use super::together::{Relation, Sensitivity};
use super::{Candidate, Cut, Method, Shape};

/// The lags that were chosen, and the evidence for them.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Selection {
    /// The method.
    pub method: Method,
    /// The largest lag that was looked at.
    pub max_lag: u64,
    /// The chosen lags of the series itself, ascending.
    pub lags: Vec<u64>,
    /// The xors of several bits that are biased. Only `test` seeks them.
    pub relations: Vec<Relation>,
    /// The chosen lags of each other series.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<SourceLags>,
    /// The forward steps, in order. For `test`, those whose lags stayed.
    pub steps: Vec<Step>,
    /// The lags that were judged in the end, ascending.
    pub effects: Vec<Effect>,
    /// What ended the forward steps, if there were any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop: Option<Stop>,
    /// The level of `test`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<f64>,
    /// The best lag that `test` turned down, if the evidence ended the search.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runner_up: Option<RunnerUp>,
    /// What each search of `test` would have shown.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sensitivity: Vec<Sensitivity>,
    /// CUT's settings, if it ran.
    #[serde(flatten)]
    pub cut: Option<Cut>,
    /// The BIC of the chosen lags' MTD, for `bic`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bic: Option<f64>,
    /// ν of lags 1 to `max_lag` given no other, then the same for each source. It is empty without
    /// forward steps, and of the part of the data on which the first lag was found.
    #[serde(skip)]
    pub first_nu: Vec<f64>,
}

/// The chosen lags of another series.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SourceLags {
    /// The series.
    pub name: String,
    /// Its lags, ascending.
    pub lags: Vec<u64>,
}

/// What ended the forward steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// No other lag is significant.
    Evidence,
    /// The number of steps.
    Steps,
    /// Every lag up to the largest was chosen.
    MaxLag,
    /// The chosen lags have too many contexts for this much data.
    Sample,
    /// One more lag would make too large a table.
    Table,
}

/// A lag, by the name of its series.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct NamedLag {
    /// 1 is the previous symbol.
    pub lag: u64,
    /// The other series, if it is not a lag of the predicted one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

impl NamedLag {
    fn new(Candidate { lag, series }: Candidate, shape: &Shape) -> Self {
        Self { lag, source: series.checked_sub(1).map(|i| shape.source_names[i].clone()) }
    }
}

/// `3`, or `3 of "name"`.
impl fmt::Display for NamedLag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.lag)?;
        self.source.iter().try_for_each(|name| write!(f, " of {name:?}"))
    }
}

/// The chance of evidence this strong for one lag, named in advance, that does not matter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct PValue {
    /// The chance; 0 below 1e-323.
    pub p_value: f64,
    /// Its logarithm to base 10, which does not underflow.
    pub log10_p: f64,
}

impl PValue {
    fn of(table: Table) -> Self {
        Self::of_ln(ln_p_value(table))
    }

    pub(super) fn of_ln(ln_p: f64) -> Self {
        Self { p_value: libm::exp(ln_p), log10_p: ln_p / LN_10 }
    }
}

/// A forward step: a lag, given those of the steps before.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Step {
    /// The lag.
    #[serde(flatten)]
    pub at: NamedLag,
    /// Ost and Takahashi's ν.
    pub nu: f64,
    /// The evidence.
    #[serde(flatten)]
    pub p: PValue,
}

impl Step {
    pub(super) fn last_of(joint: &Joint, shape: &Shape) -> Self {
        let (&lag, table) = (joint.lags.last().expect("a step has a lag"), joint.table());
        Self { at: NamedLag::new(lag, shape), nu: table.nu(), p: PValue::of(table) }
    }
}

/// A lag, given the other chosen ones.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Effect {
    /// The lag.
    #[serde(flatten)]
    pub at: NamedLag,
    /// Whether it is chosen.
    pub kept: bool,
    /// How far, on average, another symbol at this lag moves the law of the present one, in total
    /// variation. In a binary MTD it estimates the lag's δ.
    pub effect: f64,
    /// For two symbols: 1 if the second one at this lag makes itself likelier, -1 if less likely, and
    /// 0 if that depends on the other lags.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sign: Option<i8>,
    /// The effect with no other lag given. For two symbols it has a sign.
    pub alone: f64,
    /// The evidence.
    #[serde(flatten)]
    pub p: PValue,
    /// By how much it passes CUT's threshold, if CUT ran and had two contexts to compare.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub margin: Option<f64>,
}

/// The best lag that was not significant.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunnerUp {
    /// The lag.
    #[serde(flatten)]
    pub at: NamedLag,
    /// The least level at which it would be; 1 if there is none.
    pub level: f64,
}

impl RunnerUp {
    pub(super) fn new(lag: Candidate, ln_level: f64, shape: &Shape) -> Self {
        Self { at: NamedLag::new(lag, shape), level: libm::exp(ln_level).min(1.0) }
    }
}

impl Selection {
    /// Notes that `kept` are chosen of the lags of `joint`, which have these `margins` if CUT ran.
    pub(super) fn choose(
        &mut self,
        joint: &Joint,
        kept: &[Candidate],
        margins: &[Option<f64>],
        shape: &Shape,
    ) {
        let mut places: Vec<usize> = (0..joint.lags.len()).collect();
        places.sort_by_key(|&place| joint.lags[place]);
        for place in places {
            let lag = joint.lags[place];
            let given = joint.given(lag, kept);
            let kept = kept.contains(&lag);
            let (effect, alone) = (given.table().effect(), joint.marginal(&[lag]));
            let sign =
                |shift: f64| if shift.abs() < effect / 2.0 { 0 } else { shift.signum() as i8 };
            self.effects.push(Effect {
                at: NamedLag::new(lag, shape),
                kept,
                effect,
                sign: given.table().shift().map(sign),
                alone: alone.table().shift().unwrap_or_else(|| alone.table().effect()),
                p: PValue::of(given.table()),
                margin: margins.get(place).copied().flatten(),
            });
            match lag.series.checked_sub(1) {
                _ if !kept => {}
                None => self.lags.push(lag.lag),
                Some(source) => self.sources[source].lags.push(lag.lag),
            }
        }
    }
}
