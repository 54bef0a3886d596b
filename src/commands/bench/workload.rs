//! What is timed, and what runs it. The criterion benchmarks use the same.

use std::fmt;

use lagscan_kernels::yardstick::{popcount_scan, rolling_count};
use lagscan_kernels::{
    BlockCounts, CountSlice, LagCounts, LagScan, Lagged, OrderCounts, Sequence, adapters,
    symbol_width,
};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rayon::prelude::*;

use crate::{Backend, Engine, Result, Settings};

/// One call of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(tag = "kernel", rename_all = "lowercase")]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Workload {
    /// The table of `k`-blocks.
    Blocks { k: usize },
    /// The counts of every order up to `k - 1`.
    Orders { k: usize },
    /// A scan of lags 1 to `d`, in the context of the last `given` symbols.
    Lags { d: u64, given: u64 },
}

impl Workload {
    /// The workloads for symbols of an alphabet: tables of up to 24 bits, and scans of up to 4,096 lags.
    pub fn all(alphabet: usize) -> Vec<Self> {
        let width = symbol_width(alphabet);
        let blocks = [4, 8, 12, 16, 20, 24].map(|bits| Self::Blocks { k: (bits / width).max(1) });
        let lags = [(64, 0), (256, 0), (1024, 0), (4096, 0), (1024, (3 / width as u64).max(1))];
        let lags = lags.map(|(d, given)| Self::Lags { d, given });
        let mut all = [&blocks[..], &[Self::Orders { k: 24 / width }], &lags].concat();
        all.dedup();
        all.retain(|workload| workload.cells(alphabet) <= 1 << 24);
        all
    }

    /// The number of counts in its table.
    pub fn cells(self, alphabet: usize) -> u64 {
        match self {
            Self::Blocks { k } | Self::Orders { k } => (alphabet as u64).pow(k as u32),
            Self::Lags { d, given } => d * (alphabet as u64).pow(given as u32 + 2),
        }
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Blocks { k } => write!(f, "blocks, k = {k}"),
            Self::Orders { k } => write!(f, "orders, k = {k}"),
            Self::Lags { d, given: 0 } => write!(f, "lags, d = {d}"),
            Self::Lags { d, given } => write!(f, "lags given {given}, d = {d}"),
        }
    }
}

/// A back end, or the yardsticks: the best plain loops, on all threads.
pub struct Contender {
    /// `None` for the yardsticks, which take only threads from the engine.
    backend: Option<Backend>,
    engine: Engine,
}

/// What a workload yields.
pub struct Counts(Form);

enum Form {
    Blocks(BlockCounts),
    Table(Vec<u64>),
    Orders(Vec<OrderCounts>),
    Lags(LagCounts),
}

impl PartialEq for Counts {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Form::Blocks(a), Form::Blocks(b)) => a == b,
            (Form::Table(a), Form::Table(b)) => a == b,
            (Form::Orders(a), Form::Orders(b)) => a == b,
            (Form::Lags(a), Form::Lags(b)) => a == b,
            (Form::Blocks(blocks), Form::Table(counts))
            | (Form::Table(counts), Form::Blocks(blocks)) => {
                blocks.as_slice().entries().eq(CountSlice::Dense { first: 0, counts }.entries())
            }
            _ => false,
        }
    }
}

impl Contender {
    /// `simd` first; then the yardsticks, and the back end of `settings`, or for `auto` all there are.
    pub fn all(settings: &Settings) -> Result<Vec<Self>> {
        let others = match settings.backend {
            Backend::Scalar | Backend::Gpu => vec![settings.backend],
            Backend::Simd => Vec::new(),
            _ if adapters().is_ok() => vec![Backend::Scalar, Backend::Gpu],
            _ => vec![Backend::Scalar],
        };
        let contender = |backend: Option<Backend>| {
            let Settings { threads, memory, level, .. } = *settings;
            let engine_backend = backend.unwrap_or(Backend::Simd);
            let settings =
                Settings { backend: engine_backend, threads, memory, level, monitor: None };
            Ok(Self { backend, engine: Engine::new(settings)? })
        };
        let backends = [Backend::Simd].into_iter().chain(others).map(Some);
        backends.chain([None]).map(contender).collect()
    }

    /// The back end, unless this is the yardsticks.
    pub fn backend(&self) -> Option<Backend> {
        self.backend
    }

    pub(super) fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Runs a workload, or gives `None` if it is one that this contender cannot do itself.
    pub fn run(&self, workload: Workload, sequence: Sequence) -> Result<Option<Counts>> {
        let Self { backend, engine } = self;
        let plain_bits = sequence.alphabet() == 2 && sequence.is_unbroken();
        let form = match (workload, backend) {
            (Workload::Orders { .. }, None) => return Ok(None),
            (_, None) if !plain_bits => return Ok(None),
            (Workload::Blocks { k }, None) => {
                Form::Table(engine.install(|| rolling_count(sequence, k))?)
            }
            (Workload::Blocks { k }, Some(_)) => Form::Blocks(engine.count_blocks(sequence, k)?),
            (Workload::Orders { k }, Some(_)) => {
                Form::Orders(engine.count_orders(sequence, k - 1)?)
            }
            (Workload::Lags { d, given }, _) => {
                let scan = LagScan {
                    target: sequence,
                    given: &(1..=given)
                        .map(|lag| Lagged { series: sequence, lag })
                        .collect::<Vec<_>>(),
                    source: sequence,
                    lags: 1..d + 1,
                    positions: d.min(sequence.len())..sequence.len(),
                    coarser: None,
                };
                Form::Lags(match backend {
                    None => engine.install(|| popcount_scan(&scan))?,
                    Some(_) => engine.scan_lags(&scan)?,
                })
            }
        };
        Ok(backend.is_none_or(|backend| engine.backend_used() == backend).then_some(Counts(form)))
    }
}

impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.backend {
            Some(backend) => backend.fmt(f),
            None => f.write_str("yardstick"),
        }
    }
}

/// Fair bits, the same on every run.
pub fn fair_bytes(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    let pieces = bytes.par_chunks_mut(1 << 20).enumerate();
    pieces.for_each(|(i, piece)| Xoshiro256PlusPlus::seed_from_u64(i as u64).fill_bytes(piece));
    bytes
}
