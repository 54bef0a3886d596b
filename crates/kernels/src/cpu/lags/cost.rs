//! What a plan would take: an estimate of its time, and a bound on its memory.
//!
//! Times are in cycles, as measured on an AMD Zen 3. They only need to rank the plans.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::column::digits_for;
use super::frame::Spared;
use super::plan::{Method, Plan, Problem};
use super::transform::Transform;
use super::{grouped, vertical};

impl Problem<'_> {
    pub fn time(&self, plan: &Plan) -> f64 {
        let threads =
            if plan.is_parallel_inside() { rayon::current_num_threads() } else { plan.workers };
        self.lags.div_ceil(plan.block) as f64 * self.cycles_per_pass(plan) / threads as f64
    }

    /// The positions, and the spaces that frames leave between records.
    pub fn framed(&self, block: usize) -> f64 {
        self.positions as f64 + (self.records - 1) as f64 * (block - 1) as f64
    }

    /// The combinations of classes that groups of `stride` positions can have.
    pub fn queues(&self, stride: usize) -> f64 {
        (self.classes.next_power_of_two() as f64 + 1.0).powi(stride as i32)
    }

    /// Those of them that are likely to occur.
    pub fn combinations(&self, stride: usize) -> f64 {
        (self.counted_classes() + 1.0).powi(stride as i32).min(self.positions as f64)
    }

    /// The classes that have to be counted, if all contexts occur.
    fn counted_classes(&self) -> f64 {
        let digit = match (self.spared, self.scan.given.last()) {
            (Spared::Given(..), Some(last)) if last.series.is_unbroken() => last.series,
            (Spared::Present(_), _) if self.scan.target.is_unbroken() => self.scan.target,
            _ => return self.classes.min(self.positions) as f64,
        };
        (self.classes - self.classes / digit.alphabet()).min(self.positions) as f64
    }

    /// The work of all threads for one block of lags.
    pub fn cycles_per_pass(&self, plan: &Plan) -> f64 {
        let vector_bits = dispatch!(self.level, simd => vector_bits(simd));
        let (positions, lags, workers) =
            (self.positions as f64, plan.block as f64, plan.workers as f64);
        let (classes, planes) = (self.counted_classes(), self.planes as f64);
        let cells = (self.classes * self.scan.source.alphabet()) as f64;
        let framed = self.framed(plan.block);
        let frames = (framed / plan.tile as f64).ceil();
        let reading = |positions, tiles| {
            0.03 * digits_for(cells as usize) as f64 * positions + 3000.0 * tiles
        };
        let correlating = match plan.method {
            Method::Histogram => {
                let increment = if cells > 1e5 { 8.0 } else { 3.5 };
                let tiles = (positions / plan.tile as f64).ceil();
                let per_lag = increment * positions + 1500.0 * tiles + 1.5 * cells * workers;
                return reading(positions, tiles) + lags * per_lag;
            }
            Method::Popcount { direct } => {
                let per_vector = if direct { 1.5 } else { 2.2 };
                let per_lag = per_vector * framed / vector_bits + 25.0 * frames;
                classes * (planes * lags * per_lag + 0.03 * framed + 200.0 * frames)
            }
            Method::Vertical { stride } => {
                let (combinations, queues) = (self.combinations(stride), self.queues(stride));
                let groups =
                    (1.0 - (1.0 - self.share).powi(stride as i32)) * positions / stride as f64;
                let vectors = planes * ((lags + stride as f64 - 1.0) / vector_bits).ceil();
                // Many queues and counters outgrow the second cache, and then the last.
                let per_group = 5.0 + (combinations / 200.0).min(6.0);
                let counters = combinations * vectors;
                let per_vector =
                    2.1 + (counters / 6000.0).min(1.2) + (counters / 4000.0 - 4.0).clamp(0.0, 7.0);
                let rounds = (frames / plan.tiles_held as f64).max(workers);
                let short_batches = (combinations * rounds).min(groups);
                let sharing = vectors * vector_bits * (3.0 + 0.5 * stride as f64) + 300.0 * planes;
                (0.6 + 0.1 * planes) * framed / stride as f64
                    + groups * (per_group + per_vector * vectors)
                    + short_batches * (100.0 + 60.0 * vectors)
                    + workers * (combinations * sharing + 150.0 * queues)
            }
            Method::Grouped => {
                let lanes = plan.block.next_multiple_of(grouped::LANES) as f64;
                let moving = frames * (classes * planes).min(self.share * plan.tile as f64 * 32.0);
                25.0 * framed + lanes * (2.1 * self.share * positions + 2.0 * moving)
            }
            Method::Fourier { hold } => {
                let inverses = classes * planes * if hold { workers } else { frames };
                let transforms = frames * (classes + planes + 0.15 * classes * planes) + inverses;
                1e5 + 24.0 * transforms * plan.fourier_points() as f64 + 1e-3 * self.bytes(plan)
            }
        };
        let tallies = workers * (2.0 * cells + classes * planes * (50.0 + 3.0 * lags));
        reading(framed, frames) + correlating + tallies
    }

    /// The working memory of all threads.
    pub fn bytes(&self, plan: &Plan) -> f64 {
        let planes = self.scan.source.alphabet() as f64;
        let cells = self.classes as f64 * planes;
        let (lags, span) = (plan.block as f64, (plan.tile + plan.block) as f64 + 2048.0);
        let columns = span / 8.0 * (4.0 * digits_for(cells as usize) as f64 + 8.0);
        let windows = (plan.tile * plan.tiles_held + 3 * plan.block + 4096) as f64 * planes;
        let correlator = match plan.method {
            Method::Histogram => {
                return plan.workers as f64 * (columns + (2.0 * cells + 8.0) * lags);
            }
            Method::Popcount { .. } => windows,
            Method::Grouped => 8.0 * span + 4.0 * self.classes as f64 + (1 << 17) as f64,
            Method::Vertical { stride } => {
                let counters =
                    planes * (48.0 + 2.0 * (plan.block + stride).next_multiple_of(512) as f64);
                let queue = (4 * vertical::QUEUE + 96) as f64;
                let cursors = (4 << (stride * (digits_for(self.classes) + 1))) as f64;
                windows / stride as f64 + cursors + self.queues(stride) * (queue + counters)
            }
            Method::Fourier { hold } => {
                let (height, width) = Transform::shape(plan.fourier_points());
                let spectra = 1.5 + planes + if hold { cells } else { 1.0 };
                16.0 * (height * width) as f64 * spectra
            }
        };
        let held_planes = if plan.method == Method::Grouped { planes.min(10.0) } else { planes };
        let frame = span / 8.0 * held_planes + 64.0 * self.records.min(plan.tile) as f64;
        let tallies = (cells + planes) * (96.0 + 8.0 * lags);
        plan.workers as f64 * (columns + frame + correlator + tallies)
    }
}

fn vector_bits<S: Simd>(_: S) -> f64 {
    (8 * S::u8s::LEN) as f64
}
