//! What a scan has shown of every lag, thinned to what a picture can show.

use serde::{Deserialize, Serialize};

use super::scan::Scanner;
use super::shares::Shares;
use super::{Candidate, Effect};
use crate::tail::normal_score;

/// Of far lags, only the most significant is kept of each stretch that is this share of its lag.
const STRETCHES_PER_LAG: usize = 1024;
/// The line of significance has a corner wherever the lag, plus so many, has grown by this factor.
const CORNER_LAGS: f64 = 32.0;
const CORNER_GROWTH: f64 = 1.5;
/// How many of the lags at a corner, those nearest to significance, tell the size of a standard error.
const TELLING_LAGS: usize = 7;

/// What a scan has shown of every lag. It is empty if there was none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// Whether every series has two symbols, so that effects have signs.
    pub has_signs: bool,
    series: Vec<Vec<Point>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Point {
    lag: u64,
    shift: f64,
    /// The logarithms of its p-value, and of the one that would be significant.
    ln_p: f64,
    ln_needed: f64,
}

/// The lags of one series, each with its signed effect or, if effects have no signs, its normal score.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    /// Each lag and its value.
    pub points: Vec<(f64, f64)>,
    /// Some of the lags, and about the size from which a value is significant there.
    pub bound: Vec<(f64, f64)>,
}

impl Overview {
    /// In the order of the scan, `ln_levels` has the least level at which each lag is significant, or
    /// infinity if it was not judged, and `shifts` its signed effect.
    pub(super) fn new(scanner: &Scanner, level: f64, ln_levels: &[f64], shifts: &[f64]) -> Self {
        let (max_lag, alphabets) = (scanner.max_lag as usize, &scanner.shape.alphabets);
        let shares = Shares::new(scanner.max_lag, alphabets.len());
        let next = |first: &usize| Some(first + (first / STRETCHES_PER_LAG).max(1));
        let of_series = |series: usize| {
            let place = |lag: usize| series * max_lag + lag - 1;
            let of_stretch = |first: usize| {
                let lags = first..next(&first)?.min(max_lag + 1);
                let lag =
                    lags.min_by(|&a, &b| ln_levels[place(a)].total_cmp(&ln_levels[place(b)]))?;
                let (ln_level, shift, lag) =
                    (ln_levels[place(lag)], shifts[place(lag)], lag as u64);
                let ln_share = libm::log(shares.of(Candidate { lag, series }));
                let (ln_p, ln_needed) = (ln_level + ln_share, libm::log(level) + ln_share);
                ln_p.is_finite().then_some(Point { lag, shift, ln_p, ln_needed })
            };
            let firsts = std::iter::successors(Some(1), next).take_while(|&first| first <= max_lag);
            firsts.filter_map(of_stretch).collect()
        };
        let has_signs = alphabets.iter().all(|&alphabet| alphabet <= 2);
        Self { has_signs, series: (0..alphabets.len()).map(of_series).collect() }
    }

    pub(super) fn scale(&mut self, positions: u64) {
        self.series.iter_mut().flatten().for_each(|point| point.lag *= positions);
    }

    /// A curve for the series' own past, and then one for each source.
    pub fn curves(&self) -> Vec<Curve> {
        let value =
            |point: &Point| if self.has_signs { point.shift } else { normal_score(point.ln_p) };
        let step = |point: &Point| {
            (libm::log(point.lag as f64 + CORNER_LAGS) / libm::log(CORNER_GROWTH)) as u32
        };
        let curve = |points: &Vec<Point>| {
            let corner = |near: &[Point]| {
                let middle = near[near.len() / 2];
                let error = if self.has_signs { standard_error(near)? } else { 1.0 };
                Some((middle.lag as f64, error * normal_score(middle.ln_needed)))
            };
            Curve {
                points: points.iter().map(|point| (point.lag as f64, value(point))).collect(),
                bound: points.chunk_by(|a, b| step(a) == step(b)).filter_map(corner).collect(),
            }
        };
        self.series.iter().map(curve).collect()
    }

    /// The value on a curve of a lag that has been judged. An effect that goes either way counts as
    /// positive.
    pub fn value_of(&self, lag: &Effect) -> f64 {
        match lag.sign.filter(|_| self.has_signs) {
            Some(sign) => lag.effect.copysign(sign.into()),
            None => normal_score(lag.p.log10_p * std::f64::consts::LN_10),
        }
    }
}

/// The effect that goes with a normal score of 1. Rare symbols make it larger near significance than
/// near 0, and a p-value may rest on more than the effect, so it is a median of the most telling.
fn standard_error(near: &[Point]) -> Option<f64> {
    let miss = |point: &Point| (point.ln_p - point.ln_needed).abs();
    let mut telling = Vec::from_iter(near.iter().filter(|point| point.ln_p < -1.0));
    telling.sort_by(|a, b| miss(a).total_cmp(&miss(b)));
    let error = |point: &&Point| point.shift.abs() / normal_score(point.ln_p);
    let mut errors = Vec::from_iter(telling.iter().take(TELLING_LAGS).map(error));
    errors.sort_by(f64::total_cmp);
    errors.get(errors.len() / 2).copied()
}
