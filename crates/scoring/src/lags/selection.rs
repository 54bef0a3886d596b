//! What a search for lags returns.

use std::f64::consts::LN_10;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::evidence::ln_p_value;
use super::table::{Joint, Judged};
use super::together::{Relation, Sensitivity};
use super::{Candidate, Cut, Method, Overview, Shape};

/// The lags that were chosen, and the evidence for them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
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
    /// How many positions were judged, from the first, if there are too many small strata for all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judged: Option<u64>,
    /// The best lag that `test` turned down, if the evidence ended the search.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runner_up: Option<RunnerUp>,
    /// What each search of `test` would have shown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sensitivity: Vec<Sensitivity>,
    /// CUT's settings, if it ran.
    #[serde(flatten)]
    pub cut: Option<Cut>,
    /// The BIC of the chosen lags' MTD, for `bic`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bic: Option<f64>,
    /// How every lag acts: for `test` given the chosen ones, and otherwise alone.
    #[serde(skip)]
    pub overview: Overview,
}

/// The chosen lags of another series.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLags {
    /// The series.
    pub name: String,
    /// Its lags, ascending.
    pub lags: Vec<u64>,
}

/// What ended the forward steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PValue {
    /// The chance; 0 below 1e-323.
    pub p_value: f64,
    /// Its logarithm to base 10, which does not underflow.
    pub log10_p: f64,
}

impl PValue {
    pub(super) fn of_ln(ln_p: f64) -> Self {
        Self { p_value: libm::exp(ln_p), log10_p: ln_p / LN_10 }
    }
}

/// A forward step: a lag, given those of the steps before.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
        Self::new(lag, table.nu(), ln_p_value(table), shape)
    }

    pub(super) fn new(lag: Candidate, nu: f64, ln_p: f64, shape: &Shape) -> Self {
        Self { at: NamedLag::new(lag, shape), nu, p: PValue::of_ln(ln_p) }
    }
}

/// A lag, given the other chosen ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// Whether the search ended because no other single lag is significant, and not at a limit.
    pub fn is_complete(&self) -> bool {
        matches!(self.stop, Some(Stop::Evidence | Stop::MaxLag))
    }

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
            let tables = [joint.given(lag, kept), joint.marginal(&[lag])];
            let judged = tables.each_ref().map(|own| own.table().into());
            self.note(
                lag,
                kept.contains(&lag),
                judged,
                margins.get(place).copied().flatten(),
                shape,
            );
        }
    }

    /// Notes how a lag is judged given the chosen ones, and alone. Lags must come in ascending order.
    pub(super) fn note(
        &mut self,
        lag: Candidate,
        kept: bool,
        [given, alone]: [Judged; 2],
        margin: Option<f64>,
        shape: &Shape,
    ) {
        let Judged { effect, shift, ln_p, .. } = given;
        let sign = |shift: f64| if shift.abs() < effect / 2.0 { 0 } else { shift.signum() as i8 };
        self.effects.push(Effect {
            at: NamedLag::new(lag, shape),
            kept,
            effect,
            sign: shift.map(sign),
            alone: alone.shift.unwrap_or(alone.effect),
            p: PValue::of_ln(ln_p),
            margin,
        });
        match lag.series.checked_sub(1) {
            _ if !kept => {}
            None => self.lags.push(lag.lag),
            Some(source) => self.sources[source].lags.push(lag.lag),
        }
    }

    /// Counts every lag in positions, of which each symbol that was searched has so many.
    pub fn scale(&mut self, positions: u64) {
        let steps = self.steps.iter_mut().map(|step| &mut step.at);
        let named = steps.chain(self.effects.iter_mut().map(|effect| &mut effect.at));
        let named = named.chain(self.runner_up.iter_mut().map(|next| &mut next.at));
        let limits =
            self.sensitivity.iter_mut().map(|told| &mut told.max_lag).chain([&mut self.max_lag]);
        named
            .map(|at| &mut at.lag)
            .chain(&mut self.lags)
            .chain(limits)
            .chain(&mut self.judged)
            .for_each(|lag| *lag *= positions);
        self.overview.scale(positions);
    }
}
