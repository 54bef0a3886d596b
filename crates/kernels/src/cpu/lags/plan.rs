//! Chooses the method and the sizes that should be quickest within the memory cap.
//!
//! Costs are in cycles, as measured on one machine. They only need to rank the methods.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::column::digits_for;
use super::frame::Spared;
use super::transform::Transform;
use super::{popcount, vertical};
use crate::job::Job;
use crate::{LagScan, Result, Sequence};

/// Less work than this does not repay another thread.
const CYCLES_PER_WORKER: f64 = 300_000.0;
const SMALLEST_TILE: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    Histogram,
    /// See [`popcount::Popcount::direct`].
    Popcount {
        direct: bool,
    },
    /// `stride` positions are added as one.
    Vertical {
        stride: usize,
    },
    /// With `hold`, spectra are summed over frames before they are inverted.
    Fourier {
        hold: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub method: Method,
    /// The lags of one pass over the positions.
    pub block: usize,
    /// The positions that a worker takes at a time.
    pub tile: usize,
    /// The tiles whose windows vertical counters keep, so that their batches can fill.
    pub tiles_held: usize,
    pub workers: usize,
}

impl Plan {
    /// The points that a transform needs for half a tile and its windows.
    pub fn fourier_points(&self) -> usize {
        self.tile.div_ceil(2) + self.block - 1
    }
}

/// What is known of a scan before it starts.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub level: Level,
    pub scan: &'a LagScan<'a>,
    /// The lags that fit in the longest record. The counts of the others are zero.
    pub lags: usize,
    pub classes: usize,
    pub spared: Spared<'a>,
    /// About what share of the positions is not spared.
    share: f64,
    positions: usize,
    records: usize,
    /// The planes of the source that most frames have.
    planes: usize,
}

impl<'a> Problem<'a> {
    pub fn new(level: Level, scan: &'a LagScan<'a>) -> Self {
        let longest = scan.target.records().map(|record| record.end - record.start).max();
        let lags = scan.lags.end.min(longest.unwrap_or(0)).saturating_sub(scan.lags.start) as usize;
        let positions = (scan.positions.end - scan.positions.start) as usize;
        let records = scan.target.slice(scan.positions.clone()).records().len();
        let coarser = scan.coarser.zip(scan.given.last()).filter(|(coarser, last)| {
            let covers = coarser.lags.start <= scan.lags.start && scan.lags.end <= coarser.lags.end;
            covers
                && (coarser.cells_per_lag() * last.series.alphabet() * 8) as u64
                    == scan.bytes_per_lag()
        });
        let (spared, spared_share) = if let Some((coarser, last)) = coarser {
            let (symbol, share) = commonest(last.series.slice(scan.positions.clone()));
            (Spared::Given(symbol, coarser), share)
        } else if scan.given.is_empty() && (records - 1).saturating_mul(lags) < positions / 8 {
            let (symbol, share) = commonest(scan.target.slice(scan.positions.clone()));
            (Spared::Present(symbol), share)
        } else {
            (Spared::Nothing, 0.0)
        };
        let breaks = records + scan.source.runs().len();
        let planes = scan.source.alphabet() - usize::from(breaks <= 2 + (positions >> 18));
        let classes = scan.contexts() as usize * scan.target.alphabet();
        Self {
            level,
            scan,
            lags,
            classes,
            spared,
            share: 1.0 - spared_share,
            positions,
            records,
            planes,
        }
    }

    pub fn plan(&self, job: Job) -> Result<Plan> {
        let methods = [
            Method::Histogram,
            Method::Popcount { direct: popcount::is_native(self.level) },
            Method::Vertical { stride: 1 },
            Method::Vertical { stride: 2 },
            Method::Vertical { stride: 4 },
            Method::Vertical { stride: 8 },
            Method::Fourier { hold: true },
            Method::Fourier { hold: false },
        ];
        let plans = methods.into_iter().filter(|&method| self.allows(method));
        let plans = plans.map(|method| self.fit(method, job.memory));
        let rank =
            |plan: &Plan| ((self.bytes(plan) as u64).max(job.memory), self.time(plan) as u64);
        let plan = plans.min_by_key(rank).expect("some methods are always allowed");
        job.reserve("scanning these lags", self.bytes(&plan) as u64)?;
        Ok(plan)
    }

    /// Whether the indices that `method` uses are wide enough.
    pub fn allows(&self, method: Method) -> bool {
        match method {
            Method::Histogram => (self.classes * self.scan.source.alphabet()) as u64 <= 1 << 32,
            Method::Vertical { stride } => {
                stride * (digits_for(self.classes) + 1) <= vertical::KEY_BITS
                    && self.queues(stride) < 1e5
            }
            _ => true,
        }
    }

    /// The combinations of classes that groups of `stride` positions can have.
    fn queues(&self, stride: usize) -> f64 {
        (self.classes.next_power_of_two() as f64 + 1.0).powi(stride as i32)
    }

    /// Those of them that are likely to occur.
    fn combinations(&self, stride: usize) -> f64 {
        (self.counted_classes() + 1.0).powi(stride as i32).min(self.positions as f64)
    }

    /// The best sizes for `method`, shrunk as far as `memory` demands, if that is possible.
    pub fn fit(&self, method: Method, memory: u64) -> Plan {
        let cells = self.classes * self.scan.source.alphabet();
        let most_lags = match method {
            Method::Histogram => (1 << 22) / cells,
            Method::Popcount { .. } | Method::Vertical { .. } => 1 << 14,
            Method::Fourier { .. } => 1 << 28,
        };
        let mut plan = self.sized(method, most_lags);
        while self.bytes(&plan) > memory as f64 {
            let smaller = [
                Plan {
                    tile: plan.tile.div_ceil(2).max(SMALLEST_TILE.max(plan.block).min(plan.tile)),
                    ..plan
                },
                Plan { tiles_held: plan.tiles_held.div_ceil(2), ..plan },
                Plan { block: plan.block.div_ceil(2), ..plan },
                Plan { workers: plan.workers.div_ceil(2), ..plan },
            ];
            let price = |to: &Plan| {
                (self.time(to) - self.time(&plan)) / (self.bytes(&plan) - self.bytes(to))
            };
            let smaller = smaller.into_iter().filter(|to| self.bytes(to) < self.bytes(&plan));
            match smaller.min_by(|a, b| price(a).total_cmp(&price(b))) {
                Some(smaller) => plan = smaller,
                None => break,
            }
        }
        plan
    }

    fn sized(&self, method: Method, most_lags: usize) -> Plan {
        let lags = self.lags.max(1);
        let block = if lags <= most_lags { lags } else { most_lags.max(1) };
        let tile = match method {
            Method::Histogram => 1 << 15,
            Method::Popcount { .. } => 1 << 16,
            Method::Vertical { .. } => (1 << 16).max(8 * block),
            Method::Fourier { .. } => {
                let (height, width) = Transform::shape((4 * block).max(1 << 14));
                2 * (height * width - block + 1)
            }
        };
        let tile = tile.min(self.framed(block) as usize).max(1);
        let mut plan = Plan { method, block, tile, tiles_held: 1, workers: 1 };
        if let Method::Vertical { stride } = method {
            let wanted =
                (self.combinations(stride) * (2048 * stride) as f64).min(self.framed(block));
            plan.tiles_held = (wanted.min((stride << 21) as f64 / self.planes.max(1) as f64)
                / tile as f64)
                .ceil()
                .max(1.0) as usize;
        }
        let worth = self.cycles(&plan) / self.passes(&plan) / CYCLES_PER_WORKER;
        if worth >= 2.0 && !self.is_parallel_inside(&plan) {
            plan.workers = rayon::current_num_threads().min(worth as usize);
            if !matches!(method, Method::Fourier { .. }) {
                plan.tile = tile.min(self.positions.div_ceil(plan.workers).max(SMALLEST_TILE));
            }
            plan.workers = plan.workers.min(self.positions.div_ceil(plan.tile));
        }
        plan.workers = plan.workers.max(1);
        plan
    }

    fn is_parallel_inside(&self, plan: &Plan) -> bool {
        matches!(plan.method, Method::Fourier { .. }) && plan.fourier_points() >= 1 << 21
    }

    fn time(&self, plan: &Plan) -> f64 {
        let threads =
            if self.is_parallel_inside(plan) { rayon::current_num_threads() } else { plan.workers };
        self.cycles(plan) / threads as f64
    }

    fn passes(&self, plan: &Plan) -> f64 {
        self.lags.div_ceil(plan.block).max(1) as f64
    }

    /// The positions, and the spaces that frames leave between records.
    fn framed(&self, block: usize) -> f64 {
        self.positions as f64 + (self.records - 1) as f64 * (block - 1) as f64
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

    fn cycles(&self, plan: &Plan) -> f64 {
        let vector_bits = dispatch!(self.level, simd => vector_bits(simd));
        let (positions, lags, workers) =
            (self.positions as f64, plan.block as f64, plan.workers as f64);
        let (classes, planes) = (self.counted_classes(), self.planes as f64);
        let framed = self.framed(plan.block);
        let frames = (framed / plan.tile as f64).ceil();
        let cells = (self.classes * self.scan.source.alphabet()) as f64;
        let digits = digits_for(cells as usize) as f64;
        let reading = 0.03 * digits * framed + 3000.0 * frames;
        let rows = workers * (2.0 * cells + classes * planes * (100.0 + 3.0 * lags));
        let pass = match plan.method {
            Method::Histogram => {
                let increment = if cells > 1e5 { 5.0 } else { 2.5 };
                let tiles = (positions / plan.tile as f64).ceil();
                lags * (increment * positions + 1500.0 * tiles + 1.5 * cells * workers)
            }
            Method::Popcount { direct } => {
                let per_vector = if direct { 1.5 } else { 1.8 };
                let per_lag = per_vector * framed / vector_bits + 25.0 * frames;
                rows + classes * (planes * lags * per_lag + 0.02 * framed + 200.0 * frames)
            }
            Method::Vertical { stride } => {
                let vectors = planes * ((lags + stride as f64 - 1.0) / vector_bits).ceil();
                let groups =
                    (1.0 - (1.0 - self.share).powi(stride as i32)) * positions / stride as f64;
                let combinations = self.combinations(stride);
                let rounds = (frames / plan.tiles_held as f64).max(workers);
                let short_batches = (combinations * rounds).min(groups);
                let sharing = vectors * vector_bits * (2.0 + 0.4 * stride as f64) + 300.0 * planes;
                rows + workers * (combinations * sharing + 60.0 * self.queues(stride))
                    + groups * (4.0 + 2.1 * vectors)
                    + short_batches * (100.0 + 60.0 * vectors)
                    + (0.6 + 0.1 * planes) * framed / stride as f64
            }
            Method::Fourier { hold } => {
                let inverses = classes * planes * if hold { workers } else { frames };
                let transforms = frames * (classes + planes + 0.15 * classes * planes) + inverses;
                rows + 1e5
                    + 30.0 * transforms * plan.fourier_points() as f64
                    + 1e-3 * self.bytes(plan)
            }
        };
        self.passes(plan) * (reading + pass)
    }

    /// An upper bound on the working memory.
    fn bytes(&self, plan: &Plan) -> f64 {
        let (classes, planes) = (self.classes as f64, self.scan.source.alphabet() as f64);
        let (lags, span) = (plan.block as f64, (plan.tile + plan.block) as f64 + 2048.0);
        let cells = classes * planes;
        let columns = span / 8.0 * (4.0 * digits_for(cells as usize) as f64 + 8.0);
        let moves = 64.0 * self.records.min(plan.tile) as f64;
        let frame = span / 8.0 * planes + (cells + planes) * (96.0 + 8.0 * lags);
        let method = match plan.method {
            Method::Histogram => (2.0 * cells + 8.0) * lags,
            Method::Popcount { .. } => frame + moves + (span + 2.0 * lags + 2048.0) * planes,
            Method::Vertical { stride } => {
                let counters =
                    planes * (24.0 + 2.0 * (plan.block + stride).next_multiple_of(512) as f64);
                let queue = (4 * vertical::QUEUE + 96) as f64;
                let windows =
                    (plan.tile * plan.tiles_held + 3 * plan.block + 4096) as f64 / stride as f64;
                let cursors = (4 << (stride * (digits_for(self.classes) + 1))) as f64;
                frame
                    + moves
                    + windows * planes
                    + cursors
                    + self.queues(stride) * (queue + counters)
            }
            Method::Fourier { hold } => {
                let (height, width) = Transform::shape(plan.fourier_points());
                let spectra = 1.5 + planes + if hold { cells } else { 1.0 };
                frame + moves + 16.0 * (height * width) as f64 * spectra
            }
        };
        plan.workers as f64 * (columns + method)
    }
}

fn vector_bits<S: Simd>(_: S) -> f64 {
    (8 * S::u8s::LEN) as f64
}

/// The most frequent symbol in a small sample, and its share of it, erring low.
fn commonest(series: Sequence) -> (usize, f64) {
    let samples = (series.len() / 64).clamp(8, 256).min(series.len());
    let mut counts = [0_u16; 256];
    for sample in 0..samples {
        counts[usize::from(series.symbol(sample * ((series.len() - 1) / samples) + sample % 2))] +=
            1;
    }
    let symbols = counts.into_iter().take(series.alphabet()).enumerate();
    let (symbol, count) = symbols.max_by_key(|&(_, count)| count).expect("alphabets are not empty");
    (symbol, f64::from(count) / (samples + 2) as f64)
}
