//! What the user asks for, and the plan that it comes to for given data. Every refusal is made here,
//! before anything is counted.

use std::fmt;

use super::cut::slack;
use super::{Candidate, Cut, Shape, Threshold};
use crate::strata::{Condition, DEFAULT_LEVEL, check_level};
use crate::{Error, Result};

const DEFAULT_MAX_LAG: u64 = 1024;
const DEFAULT_FORWARD_STEPS: u64 = 5;
pub(super) const DEFAULT_TEST_STEPS: u64 = 10;
/// The default α is this times ln n.
const ALPHA_PER_LN_N: f64 = 0.075;
const DEFAULT_MU: f64 = 0.5;
const DEFAULT_EPSILON: f64 = 0.1;
/// The most counts in the joint table of the lags that a published method judges.
const MAX_JOINT_CELLS: u64 = 1 << 24;
/// `bic` fits up to 2^this models.
const MAX_BIC_LAGS: u64 = 12;

/// How to choose lags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Steps forward and back by significance tests, until the evidence ends.
    #[default]
    Test,
    /// Forward steps on the older half, then CUT on the newer.
    Fsc,
    /// A fixed number of forward steps.
    Fs,
    /// CUT of given lags.
    Cut,
    /// CUT of every lag up to the largest.
    Pcp,
    /// The subset of the candidates whose MTD has the least BIC.
    Bic,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        serde::Serialize::serialize(self, f)
    }
}

impl Method {
    fn cuts(self) -> bool {
        matches!(self, Self::Fsc | Self::Cut | Self::Pcp)
    }
}

/// How to search for lags.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct LagsOptions {
    /// The largest lag [default: 1024, but at most an eighth of the data and three quarters of the
    /// longest record]
    #[cfg_attr(feature = "clap", arg(long, value_name = "D"))]
    pub max_lag: Option<u64>,
    /// test: add lags while they are significant. fs: forward steps. cut: judge the given lags by a
    /// threshold. fsc: fs on the older half, cut on the newer. pcp: cut of every lag (small D only).
    /// bic: the best subset of the given lags, or of those of fs
    #[cfg_attr(feature = "clap", arg(long, default_value = "test", hide_possible_values = true))]
    pub method: Method,
    /// What else each position is judged given, by test: auto, none, cycle:P, segment, record,
    /// position or column:NAME
    #[cfg_attr(feature = "clap", arg(long, value_name = "STRATA", default_value = "auto"))]
    pub given: Condition,
    /// The chance that test reports a false lag, and that of a false finding [default: 0.01]
    #[cfg_attr(feature = "clap", arg(long))]
    pub level: Option<f64>,
    /// The forward steps of fs, fsc and bic [default: 5], or the most lags that test takes
    /// [default: 10]
    #[cfg_attr(feature = "clap", arg(long, value_name = "L"))]
    pub steps: Option<u64>,
    /// The candidates of cut and bic
    #[cfg_attr(feature = "clap", arg(long, value_name = "1,5,9", value_delimiter = ','))]
    pub lags: Vec<u64>,
    /// In the threshold of cut, fsc and pcp: the larger, the fewer lags stay [default: 0.075 ln n]
    #[cfg_attr(feature = "clap", arg(long))]
    pub alpha: Option<f64>,
    /// In that threshold: between 0 and 1.256 [default: 0.5]
    #[cfg_attr(feature = "clap", arg(long))]
    pub mu: Option<f64>,
    /// In that threshold: above 0; hdMTD calls it xi [default: 0.1]
    #[cfg_attr(feature = "clap", arg(long))]
    pub epsilon: Option<f64>,
    /// That threshold's form: symmetric, as in hdMTD, or binary, as on Ost and Takahashi's slides
    /// [default: symmetric]
    #[cfg_attr(feature = "clap", arg(long, value_name = "FORM", hide_possible_values = true))]
    pub threshold: Option<Threshold>,
}

/// The largest lag that so many positions can show, in records of at most that length.
pub(crate) fn default_max_lag(len: u64, longest: u64) -> u64 {
    (len / 8).min(longest * 3 / 4).clamp(1, DEFAULT_MAX_LAG)
}

/// Options that suit the data, with every default filled in.
pub(super) struct Plan {
    pub max_lag: u64,
    pub level: f64,
    pub steps: usize,
    /// The candidates in ascending order, unless steps find them.
    pub candidates: Vec<Candidate>,
    pub cut: Option<Cut>,
}

/// Returns the message as an error unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(Error::InvalidArgument(format!($($message)+)));
        }
    };
}

impl LagsOptions {
    /// Refuses what is wrong whatever the data, so that no large file need be read first.
    pub fn check(&self) -> Result<()> {
        let method = self.method;
        require!(self.max_lag != Some(0), "`max_lag` must be at least 1, the previous symbol");
        require!(self.steps != Some(0), "`steps` must be at least 1");
        require!(!self.lags.contains(&0), "`lags` start at 1, the previous symbol");
        check_level(self.level)?;
        require!(
            method == Method::Test || !matches!(self.given, Condition::On(_)),
            "`method={method}` pools all positions, as published; use `given` with `method=test`"
        );
        for (flag, value) in [("`alpha`", self.alpha), ("`epsilon`", self.epsilon)] {
            let value = value.unwrap_or(1.0);
            require!(value > 0.0 && value.is_finite(), "{flag} must be above 0, not {value}");
        }
        if let Some(mu) = self.mu {
            require!(
                mu > 0.0 && slack(mu) > 0.0,
                "`mu` must lie between 0 and 1.256, so that μ > e^μ - 1 - μ; {mu} does not"
            );
        }
        require!(
            method != Method::Cut || !self.lags.is_empty(),
            "`method=cut` needs its candidates, such as `lags=1,5,9`"
        );
        require!(
            matches!(method, Method::Cut | Method::Bic) || self.lags.is_empty(),
            "`method={method}` finds its own candidates; give `lags` to `method=cut` or `method=bic`"
        );
        if let (Some(max_lag), Some(&lag)) = (self.max_lag, self.lags.iter().max()) {
            require!(lag <= max_lag, "lag {lag} of `lags` is past `max_lag={max_lag}`; raise that");
        }
        Ok(())
    }

    /// The flags that are set but mean nothing to the method.
    pub fn unused(&self) -> impl Iterator<Item = &'static str> {
        let cuts = self.method.cuts();
        let flags = [
            ("`level`", self.level.is_some() && self.method != Method::Test),
            ("`steps`", self.steps.is_some() && !self.takes_steps()),
            ("`alpha`", self.alpha.is_some() && !cuts),
            ("`mu`", self.mu.is_some() && !cuts),
            ("`epsilon`", self.epsilon.is_some() && !cuts),
            ("`threshold`", self.threshold.is_some() && !cuts),
        ];
        flags.into_iter().filter_map(|(flag, unused)| unused.then_some(flag))
    }

    fn takes_steps(&self) -> bool {
        self.method != Method::Pcp && self.lags.is_empty()
    }

    pub(super) fn plan(&self, shape: &Shape, memory: u64) -> Result<Plan> {
        self.check()?;
        let (method, series) = (self.method, shape.alphabets.len() as u64);
        let max_lag = self.max_lag_for(shape)?;
        let all_lags = max_lag.saturating_mul(series);
        let default =
            if method == Method::Test { DEFAULT_TEST_STEPS } else { DEFAULT_FORWARD_STEPS };
        let steps = self.steps.unwrap_or(default.min(all_lags));
        let mut lags = self.lags.clone();
        lags.sort_unstable();
        lags.dedup();
        if self.takes_steps() {
            require!(
                steps <= all_lags,
                "{steps} steps are more than the {all_lags} lags to choose from; lower `steps` or raise `max_lag`"
            );
            // Each lag has two scores, and these may take a quarter of the memory.
            let (what, needed) = ("a search of so many lags", all_lags.saturating_mul(4 * 16));
            if needed > memory {
                Err(lagscan_kernels::Error::Memory { what, needed, limit: memory })?;
            }
        }
        require!(
            series == 1 || lags.is_empty(),
            "`lags` are lags of the column itself, so `source` would go unused; leave one of them out"
        );
        match method {
            Method::Test => {}
            Method::Pcp => {
                self.check_table(
                    shape,
                    all_lags,
                    "lower `max_lag`, or use `method=fsc` or `method=test`",
                )?;
                lags = (1..=max_lag).collect();
            }
            _ if lags.is_empty() => self.check_table(shape, steps, "lower `steps`")?,
            _ => self.check_table(shape, lags.len() as u64, "give fewer `lags`")?,
        }
        let of_each_series =
            |&lag| (0..series as usize).map(move |series| Candidate { lag, series });
        Ok(Plan {
            max_lag,
            level: self.level.unwrap_or(DEFAULT_LEVEL),
            steps: steps as usize,
            candidates: lags.iter().flat_map(of_each_series).collect(),
            cut: method.cuts().then(|| self.cut_for(shape)).transpose()?,
        })
    }

    fn max_lag_for(&self, shape: &Shape) -> Result<u64> {
        let longest = shape.longest_record;
        // The published methods need all of their lags at each position, as if records were alone.
        let default =
            default_max_lag(if self.method == Method::Test { shape.len } else { longest }, longest);
        let max_lag = self.max_lag.unwrap_or(self.lags.iter().copied().fold(default, u64::max));
        let (room, part) = match self.method {
            Method::Fsc if shape.len / 2 < longest => {
                (shape.len / 2, "the older half, where fsc takes its steps,")
            }
            _ => (longest, "the longest record"),
        };
        require!(room > 1, "there is too little data for any lag: {part} has a length of {room}");
        let flag = if self.max_lag.is_some() { "`max_lag`" } else { "`lags`" };
        require!(
            max_lag < room,
            "a largest lag of {max_lag} leaves no sample: {part} has {room} symbols; keep {flag} well below that"
        );
        Ok(max_lag)
    }

    /// Refuses to judge more `lags` together than one table can hold.
    fn check_table(&self, shape: &Shape, lags: u64, cure: &str) -> Result<()> {
        let (method, symbols) = (self.method, shape.largest_alphabet());
        let fit = u64::from((MAX_JOINT_CELLS / shape.alphabets[0] as u64).ilog(symbols.max(2)));
        let most = if method == Method::Bic { fit.min(MAX_BIC_LAGS) } else { fit };
        require!(
            lags <= most,
            "`method={method}` can judge at most {most} lags together with {symbols} different symbols, not {lags}; {cure}"
        );
        Ok(())
    }

    fn cut_for(&self, shape: &Shape) -> Result<Cut> {
        let (threshold, symbols) = (self.threshold.unwrap_or_default(), shape.alphabets[0]);
        require!(
            threshold == Threshold::Symmetric || symbols == 2,
            "`threshold=binary` is for 2 different symbols, not {symbols}; use `threshold=symmetric`"
        );
        Ok(Cut {
            threshold,
            alpha: self.alpha.unwrap_or(ALPHA_PER_LN_N * libm::log(shape.symbols.max(2) as f64)),
            mu: self.mu.unwrap_or(DEFAULT_MU),
            epsilon: self.epsilon.unwrap_or(DEFAULT_EPSILON),
        })
    }
}
