//! Checks a request and hands it to a back end.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::Level;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::blocks::Collector;
use crate::cpu::Cpu;
use crate::gpu::Router;
use crate::job::{Job, Quiet, Unwatched};
use crate::kernels::{Kernels, ShardSink};
use crate::memory::default_memory;
use crate::{
    Backend, BlockCounts, Error, LagCounts, LagScan, Monitor, OrderCounts, Result, Sequence, Shard,
    block_space, seams,
};

/// How an [`Engine`] runs. No setting changes a count.
#[derive(Clone, Default)]
pub struct Settings {
    /// The back end.
    pub backend: Backend,
    /// The size of a thread pool of the engine's own, which gets at most eight for each core. By
    /// default it runs in the caller's rayon pool.
    pub threads: Option<NonZeroUsize>,
    /// Bytes of working memory, input aside. By default, half of what the process may use.
    pub memory: Option<u64>,
    /// The vector instructions of [`Backend::Simd`]. By default, the best that the CPU has.
    pub level: Option<Level>,
    /// Who hears of progress, and may cancel.
    pub monitor: Option<Arc<dyn Monitor>>,
}

/// Runs the kernels. Engines derived from one are cheap, and share its threads, device and memory cap.
#[derive(Clone)]
pub struct Engine {
    /// What the CPU's part of the work is called.
    cpu_backend: Backend,
    level: Level,
    router: Router,
    pool: Option<Arc<ThreadPool>>,
    memory: Arc<AtomicU64>,
    is_memory_given: bool,
    monitor: Arc<dyn Monitor>,
}

impl Default for Engine {
    fn default() -> Self {
        Self::new(Settings::default()).expect("the default settings start no threads")
    }
}

impl Engine {
    /// An engine with these settings. Only [`Backend::Gpu`] opens a device now.
    pub fn new(settings: Settings) -> Result<Self> {
        let (cpu_backend, level, threads) = match settings.backend {
            Backend::Scalar => (Backend::Scalar, Level::baseline(), Some(NonZeroUsize::MIN)),
            _ => (Backend::Simd, settings.level.unwrap_or_else(Level::new), settings.threads),
        };
        let pool = threads.map(|n| ThreadPoolBuilder::new().num_threads(useful_threads(n)).build());
        let memory = Arc::new(settings.memory.unwrap_or_else(default_memory).into());
        let is_memory_given = settings.memory.is_some();
        let monitor = settings.monitor.unwrap_or_else(|| Arc::new(Unwatched));
        let router = Router::new(settings.backend, Cpu { level }, &*monitor)?;
        Ok(Self {
            cpu_backend,
            level,
            router,
            pool: pool.transpose()?.map(Arc::new),
            memory,
            is_memory_given,
            monitor,
        })
    }

    /// An engine for one analysis: its [`Self::backend_used`] tells of its own work alone, and that of
    /// `self` does not change.
    pub fn for_call(&self) -> Self {
        Self { router: self.router.for_call(), ..self.clone() }
    }

    /// An engine for side jobs of the same call, which reports no progress but can be cancelled.
    pub fn quiet(&self) -> Self {
        Self { monitor: Arc::new(Quiet(self.monitor.clone())), ..self.clone() }
    }

    /// An engine for jobs of the same call that do not suit a GPU. Where it counts in a dense table,
    /// that comes in one shard if it fits in memory and has at most 2^32 cells. A GPU cuts it smaller.
    pub fn on_cpu(&self) -> Self {
        Self { router: self.router.on_cpu(), ..self.clone() }
    }

    /// An engine for small jobs of the same call, whose answers must not depend on the cap on memory.
    pub fn uncapped(&self) -> Self {
        const SMALL_JOBS: u64 = 1 << 28;
        Self { memory: Arc::new(self.memory().max(SMALL_JOBS).into()), ..self.clone() }
    }

    /// An engine for a job beside which so many `bytes` are held. It keeps at least half of the cap.
    pub(crate) fn beside(&self, bytes: u64) -> Self {
        let memory = self.memory() - bytes.min(self.memory() / 2);
        Self { memory: Arc::new(memory.into()), ..self.clone() }
    }

    /// The vector instructions that work on the CPU may use.
    pub fn level(&self) -> Level {
        self.level
    }

    /// The back end that has done the work of this call; never [`Backend::Auto`].
    pub fn backend_used(&self) -> Backend {
        self.router.gpu_used().unwrap_or(self.cpu_backend)
    }

    /// The cap on working memory, in bytes.
    pub fn memory(&self) -> u64 {
        self.memory.load(Relaxed)
    }

    /// Sets the default cap anew. Call it once input is mapped, which `ulimit -v` counts.
    pub fn measure_memory(&self) {
        if !self.is_memory_given {
            self.memory.store(default_memory(), Relaxed);
        }
    }

    /// Fails if `what`, which takes `needed` bytes, is past the cap on working memory.
    pub fn reserve(&self, what: &'static str, needed: u64) -> Result<()> {
        self.job().reserve(what, needed).map(drop)
    }

    /// Reports progress, and fails if the work has been cancelled.
    pub fn advance(&self, symbols: u64) -> Result<()> {
        self.job().advance(symbols)
    }

    /// Who hears of progress, and may cancel.
    pub fn monitor(&self) -> &dyn Monitor {
        &*self.monitor
    }

    /// Runs `work` so that its parallel iterators use the engine's threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// Runs `work`, during which whatever a GPU is sent of `sequences`, or of slices of them, stays on
    /// it for the next call as far as there is room. Without this, each call uploads its own input.
    pub fn with_resident<T>(&self, sequences: &[Sequence], work: impl FnOnce() -> T) -> T {
        self.router.with_resident(sequences, work)
    }

    /// The counts of the overlapping `k`-blocks, in memory.
    pub fn count_blocks(&self, sequence: Sequence, k: usize) -> Result<BlockCounts> {
        self.collect_blocks(&[sequence], k, false)
    }

    /// The same, with each record wrapped around as by [`seams`].
    pub fn count_cyclic_blocks(&self, sequence: Sequence, k: usize) -> Result<BlockCounts> {
        self.collect_blocks(&[sequence, seams(sequence, k)?.view()], k, false)
    }

    /// What [`Self::visit_canonical_blocks`] gives, in memory.
    pub fn count_canonical_blocks(&self, parts: &[Sequence], k: usize) -> Result<BlockCounts> {
        self.collect_blocks(parts, k, true)
    }

    fn collect_blocks(
        &self,
        parts: &[Sequence],
        k: usize,
        is_canonical: bool,
    ) -> Result<BlockCounts> {
        check_blocks(parts, k, is_canonical)?;
        let mut collector = Collector::new(self.job(), parts, k)?;
        self.visit(collector.remaining(), parts, k, is_canonical, |shard| collector.add(shard))?;
        Ok(collector.finish())
    }

    /// Counts the overlapping `k`-blocks of all `parts` together, however large the table: `visit`
    /// gets it in as many shards as the memory cap demands, in ascending order of their codes.
    pub fn visit_blocks<E: From<Error> + Send>(
        &self,
        parts: &[Sequence],
        k: usize,
        visit: impl FnMut(&Shard) -> std::result::Result<(), E> + Send,
    ) -> std::result::Result<(), E> {
        self.visit(self.job(), parts, k, false, visit)
    }

    /// The same for DNA, whose symbols 0 to 3 are A, C, G and T. A block and its reverse complement are
    /// counted together, under the lesser of their codes. This runs on the CPU.
    pub fn visit_canonical_blocks<E: From<Error> + Send>(
        &self,
        parts: &[Sequence],
        k: usize,
        visit: impl FnMut(&Shard) -> std::result::Result<(), E> + Send,
    ) -> std::result::Result<(), E> {
        self.visit(self.job(), parts, k, true, visit)
    }

    fn visit<E: From<Error> + Send>(
        &self,
        job: Job,
        parts: &[Sequence],
        k: usize,
        is_canonical: bool,
        mut visit: impl FnMut(&Shard) -> std::result::Result<(), E> + Send,
    ) -> std::result::Result<(), E> {
        check_blocks(parts, k, is_canonical)?;
        let mut failure = None;
        let sink: ShardSink = &mut |shard| {
            failure = visit(shard).err();
            if failure.is_some() { Err(Error::Cancelled) } else { Ok(()) }
        };
        let outcome = self.install(|| match is_canonical {
            true => self.router.use_cpu().count_canonical(job, parts, k, sink),
            false => self.router.count_blocks(job, parts, k, sink),
        });
        failure.map_or_else(|| Ok(outcome?), Err)
    }

    /// All that the order criteria need of orders `0..=max_order`, from one count of the longest
    /// blocks.
    pub fn count_orders(&self, sequence: Sequence, max_order: usize) -> Result<Vec<OrderCounts>> {
        block_space(sequence.alphabet(), max_order.saturating_add(1))?;
        self.run(|kernels| kernels.count_orders(self.job(), sequence, max_order + 1))
    }

    /// The joint counts that `scan` asks for.
    pub fn scan_lags(&self, scan: &LagScan) -> Result<LagCounts> {
        scan.check()?;
        let bytes = scan.bytes_per_lag().saturating_mul(scan.lags.end - scan.lags.start);
        let job = self.job().reserve("the table of these lags", bytes)?;
        self.run(|kernels| kernels.scan_lags(job, scan))
    }

    /// A few long stretches that occur twice, or none if there seem to be none.
    pub fn find_repeats(
        &self,
        sequence: Sequence,
        search: crate::RepeatSearch,
    ) -> Result<Vec<crate::Repeat>> {
        self.install(|| crate::repeats::find(self.level, self.job(), sequence, search))
    }

    pub(crate) fn job(&self) -> Job<'_> {
        Job { memory: self.memory(), monitor: self.monitor() }
    }

    fn run<T: Send>(&self, work: impl FnOnce(&dyn Kernels) -> Result<T> + Send) -> Result<T> {
        self.install(|| work(&self.router))
    }
}

fn check_blocks(parts: &[Sequence], k: usize, is_canonical: bool) -> Result<()> {
    let cause = match parts {
        [first, ..] if is_canonical && first.alphabet() != 4 => "only four bases have complements",
        [first, rest @ ..] if rest.iter().all(|part| part.alphabet() == first.alphabet()) => {
            return block_space(first.alphabet(), k).map(drop);
        }
        _ => "give sequences of one alphabet",
    };
    Err(Error::InvalidArgument(cause.into()))
}

/// Thousands of threads on a few cores would spend minutes looking for work.
fn useful_threads(asked: NonZeroUsize) -> usize {
    let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    if asked.get() <= 8 { asked.get() } else { asked.get().min(8 * cores()) }
}
