//! Chooses the method and the sizes that should be quickest within the memory cap.

use fearless_simd::Level;

use super::column::digits_for;
use super::frame::Spared;
use super::transform::Transform;
use super::{grouped, popcount, vertical};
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
    /// Increments, class by class.
    Grouped,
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

    /// Whether threads share each transform, rather than take a tile each.
    pub fn is_parallel_inside(&self) -> bool {
        matches!(self.method, Method::Fourier { .. }) && self.fourier_points() >= 1 << 21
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
    pub share: f64,
    pub positions: usize,
    pub records: usize,
    /// The planes of the source that most frames have.
    pub planes: usize,
}

impl<'a> Problem<'a> {
    pub fn new(level: Level, scan: &'a LagScan<'a>) -> Self {
        let longest = scan.target.longest_record().len();
        let lags = scan.lags.end.min(longest).saturating_sub(scan.lags.start) as usize;
        let positions = (scan.positions.end - scan.positions.start) as usize;
        let records = scan.target.slice(scan.positions.clone()).records().len();
        // Sparing a present symbol counts the spaces between records instead, so they must be few.
        let (spared, spared_share) = if let Some((coarser, last)) = scan.usable_coarser() {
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

    /// The quickest plan that fits the memory, or else an error that names the least that would.
    pub fn plan(&self, job: Job) -> Result<Plan> {
        let methods = [
            Method::Histogram,
            Method::Popcount { direct: popcount::is_native(self.level) },
            Method::Vertical { stride: 1 },
            Method::Vertical { stride: 2 },
            Method::Vertical { stride: 4 },
            Method::Vertical { stride: 8 },
            Method::Grouped,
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
            Method::Grouped => self.classes <= grouped::MAX_CLASSES,
            _ => true,
        }
    }

    /// The best sizes for `method`, shrunk as far as `memory` demands, if that is possible.
    pub fn fit(&self, method: Method, memory: u64) -> Plan {
        let cells = self.classes * self.scan.source.alphabet();
        let most_lags = match method {
            Method::Histogram => (1 << 22) / cells,
            Method::Popcount { .. } | Method::Vertical { .. } => 1 << 14,
            Method::Grouped => {
                ((1 << 23) / cells).clamp(1, 1 << 14).next_multiple_of(grouped::LANES)
            }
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
            // The time that each byte saved would cost.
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
            // Enough that each counter is incremented several times before it is moved.
            Method::Grouped => {
                (16 * self.classes * self.scan.source.alphabet()).clamp(1 << 17, 1 << 21)
            }
            Method::Fourier { .. } => {
                let (height, width) = Transform::shape((4 * block).max(1 << 14));
                2 * (height * width - block + 1)
            }
        };
        let tile = tile.min(self.framed(block) as usize).max(1);
        let mut plan = Plan { method, block, tile, tiles_held: 1, workers: 1 };
        if let Method::Vertical { stride } = method {
            // Enough for some batches of each combination, but no more than the last cache holds.
            let wanted = (self.combinations(stride) * 2048.0).min(4e6 / self.planes.max(1) as f64);
            let positions = (wanted * stride as f64).min(self.framed(block));
            plan.tiles_held = (positions as usize).div_ceil(tile).max(1);
        }
        let worth = self.cycles_per_pass(&plan) / CYCLES_PER_WORKER;
        if worth >= 2.0 && !plan.is_parallel_inside() {
            plan.workers = rayon::current_num_threads().min(worth as usize);
            if !matches!(method, Method::Fourier { .. }) {
                plan.tile = tile.min(self.positions.div_ceil(plan.workers).max(SMALLEST_TILE));
            }
            plan.workers = plan.workers.min(self.positions.div_ceil(plan.tile));
        }
        plan.workers = plan.workers.max(1);
        plan
    }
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
