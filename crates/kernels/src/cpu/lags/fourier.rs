//! Correlates by Fourier transforms, whose cost hardly depends on the number of lags.
//!
//! The halves of a frame are the real and imaginary parts of one signal: the real part of the
//! correlation of two such signals is the sum of those of their halves. Products of spectra are
//! summed over many frames, and inverted once.
//!
//! The rounding error of a correlation of zeros and ones over `n` positions is a small multiple of
//! `n log(n) / 2^53`, and summing the spectra of `f` frames adds at most `n f / 2^53`. With `n f`
//! kept under [`EXACT_UP_TO`], both are far below the half that would change an integer.

use std::collections::BTreeMap;

use fearless_simd::dispatch;
use num_complex::Complex64;
use rayon::prelude::*;

use super::frame::Frame;
use super::method::{Correlator, LagMethod, LagPass};
use super::plane::Plane;
use super::problem::{Plan, Problem};
use super::tally::Tally;
use super::transform::{TASK_POINTS, Transform};
use crate::Result;
use crate::job::Job;

const EXACT_UP_TO: u64 = 1 << 42;

const MAX_LAGS: usize = 1 << 28;
/// A transform is several times as long as the lags, so that little of it is overlap.
const POINTS_PER_LAG: usize = 4;
const MIN_POINTS: usize = 1 << 14;
/// Threads share a transform of this many points.
const MIN_SHARED_POINTS: usize = 1 << 21;
const START_CYCLES: f64 = 1e5;
const CYCLES_PER_POINT: f64 = 24.0;
/// A product of two spectra, as a share of a transform.
const PRODUCT_SHARE: f64 = 0.15;
/// Of two plans that are otherwise equal, the smaller wins.
const CYCLES_PER_BYTE: f64 = 1e-3;
/// The spectrum of a class, and the room that a transform works in.
const WORKING_SPECTRA: f64 = 1.5;

#[derive(Debug)]
pub(super) struct Fourier {
    /// Whether to sum spectra over frames before they are inverted, which takes memory.
    pub hold: bool,
}

/// The points that a transform needs for half a tile and its histories.
fn points(plan: &Plan) -> usize {
    plan.tile.div_ceil(2) + plan.lags - 1
}

impl LagMethod for Fourier {
    fn sizes(&self, problem: &Problem) -> Plan {
        let points = |lags| Transform::rounded(MIN_POINTS.max(POINTS_PER_LAG * lags));
        problem.plan(MAX_LAGS, |lags| 2 * (points(lags) - lags + 1))
    }

    fn needs_whole_tiles(&self) -> bool {
        true
    }

    fn is_parallel_inside(&self, plan: &Plan) -> bool {
        points(plan) >= MIN_SHARED_POINTS
    }

    fn cycles(&self, problem: &Problem, plan: &Plan) -> f64 {
        let (frames, rows) = (problem.frames(plan), problem.rows());
        let per_frame = problem.counted_classes() + problem.planes as f64 + PRODUCT_SHARE * rows;
        let inverses = rows * if self.hold { plan.workers as f64 } else { frames };
        let transforming = CYCLES_PER_POINT * (frames * per_frame + inverses) * points(plan) as f64;
        let own = START_CYCLES + transforming + CYCLES_PER_BYTE * self.bytes(problem, plan);
        problem.correlating_cycles(plan, own)
    }

    fn bytes(&self, problem: &Problem, plan: &Plan) -> f64 {
        let planes = problem.scan.source.alphabet();
        let spectra =
            WORKING_SPECTRA + (planes + if self.hold { problem.cells() } else { 1 }) as f64;
        let spectrum = size_of::<Complex64>() * Transform::rounded(points(plan));
        problem.correlating_bytes(plan, planes, spectrum as f64 * spectra)
    }

    fn count(&self, pass: &LagPass, table: &mut [u64]) -> Result<()> {
        let transform = Transform::new(pass.problem.level, points(pass.plan));
        pass.correlate(table, &|_| Box::new(Worker::new(&transform, self.hold, pass.job)))
    }
}

struct Worker<'a> {
    transform: &'a Transform,
    hold: bool,
    job: Job<'a>,
    /// By class and plane.
    sums: BTreeMap<(usize, usize), Vec<Complex64>>,
    frames: u64,
    spare: Vec<Vec<Complex64>>,
}

impl<'a> Worker<'a> {
    fn new(transform: &'a Transform, hold: bool, job: Job<'a>) -> Self {
        let (sums, spare) = Default::default();
        Self { transform, hold, job, sums, frames: 0, spare }
    }

    fn buffer(&mut self) -> Vec<Complex64> {
        self.spare.pop().unwrap_or_else(|| self.transform.buffer())
    }

    fn spectrum(&mut self, plane: &Plane, half: usize, len: usize) -> Vec<Complex64> {
        let mut spectrum = self.buffer();
        self.transform.forward(plane, half, len, &mut spectrum);
        spectrum
    }

    /// Replaces each point of `result` by `combine` of it and the same points of `a` and `b`.
    fn update(
        &self,
        result: &mut [Complex64],
        [a, b]: [&[Complex64]; 2],
        combine: impl Fn(Complex64, Complex64, Complex64) -> Complex64 + Sync,
    ) {
        #[inline(always)]
        fn run<T: Copy>(result: &mut [T], a: &[T], b: &[T], combine: &impl Fn(T, T, T) -> T) {
            for ((result, &a), &b) in result.iter_mut().zip(a).zip(b) {
                *result = combine(*result, a, b);
            }
        }
        let level = self.transform.level;
        let parts = (
            result.par_chunks_mut(TASK_POINTS),
            a.par_chunks(TASK_POINTS),
            b.par_chunks(TASK_POINTS),
        );
        parts
            .into_par_iter()
            .for_each(|(result, a, b)| dispatch!(level, _ => run(result, a, b, &combine)));
    }
}

impl Correlator for Worker<'_> {
    fn add(&mut self, frame: &Frame, tally: &mut Tally) -> Result<()> {
        let half = frame.len.div_ceil(2);
        let spectrum = |(symbol, plane): &(usize, _)| {
            (*symbol, self.spectrum(plane, half, half + tally.lags - 1))
        };
        let source: Vec<_> = frame.planes().iter().map(spectrum).collect();
        let mut outcome = Ok(());
        frame.classes.for_each_value(&mut |class, mask| {
            // One frame may be the whole input.
            if outcome.is_ok() {
                outcome = self.job.advance(0);
            }
            if outcome.is_err() {
                return;
            }
            tally.totals[class] += mask.count_ones();
            let mut spectrum = self.spectrum(&mask, half, half);
            for (index, (symbol, past)) in source.iter().enumerate() {
                let mut sum;
                if let Some(earlier) = self.sums.remove(&(class, *symbol)) {
                    sum = earlier;
                    self.update(&mut sum, [&spectrum, past], |sum, a, b| sum + a * b.conj());
                } else if index + 1 < source.len() {
                    sum = self.buffer();
                    self.update(&mut sum, [&spectrum, past], |_, a, b| a * b.conj());
                } else {
                    sum = std::mem::take(&mut spectrum);
                    self.update(&mut sum, [past, past], |a, b, _| a * b.conj());
                }
                self.sums.insert((class, *symbol), sum);
                if !self.hold {
                    self.finish(tally);
                }
            }
            self.spare.extend((!spectrum.is_empty()).then_some(spectrum));
        });
        self.spare.extend(source.into_iter().map(|(_, spectrum)| spectrum));
        self.frames += 1;
        if (self.frames + 1).pow(2) * 2 * self.transform.len() as u64 > EXACT_UP_TO {
            self.finish(tally);
        }
        outcome
    }

    fn finish(&mut self, tally: &mut Tally) {
        self.frames = 0;
        while let Some(((class, symbol), mut sum)) = self.sums.pop_first() {
            self.transform.invert(&mut sum, tally.row(class, symbol));
            self.spare.push(sum);
        }
    }
}
