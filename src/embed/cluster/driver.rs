//! The driver's side: the statistics of one machine, over counts that a cluster has summed.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Mutex;

use lagscan_kernels::{
    self as kernels, BlockCounter, BlockCounts, LagCounts, RepeatSearch, block_space,
};
use lagscan_scoring::lags::{
    Brief, Counter, Proposals, Request, SEARCHED_POSITIONS, Shape, XorRequest,
};
use lagscan_scoring::order::{Extent, estimate};

use serde::de::DeserializeOwned;

use super::{
    Answer, Cluster, Content, PieceQuestion, Selected, Task, WholeQuestion, decode, encode, garbled,
};
use crate::embed::{Call, Inputs, Kept, Outcome};
use crate::repeats::Found;
use crate::surveyed::Seen;
use crate::{
    Backend, Condition, Count, CountOptions, Engine, Error, Format, Lags, LagsOptions, Order,
    OrderOptions, ReadOptions, Report, Result, Sample, Summary, scoring,
};

/// What messages call the input.
const NAME: &str = "the data";

/// Runs analyses on a [`Cluster`]. Each gives what the function of its name gives on one machine.
pub struct Driver<'a> {
    cluster: &'a dyn Cluster,
    engine: &'a Engine,
    summary: Summary,
    extent: Extent,
    shape: Shape,
    backends: Mutex<BTreeSet<String>>,
}

impl Call {
    /// As [`Call::command`], for `count`, `order` or `lags` of records of these lengths on a cluster.
    pub fn command_on_cluster(
        &mut self,
        name: &str,
        cluster: &dyn Cluster,
        records: &[u64],
        spared: Vec<PathBuf>,
    ) -> Result<Outcome> {
        let how: ReadOptions = self.take()?;
        let format = if how.format == Format::Auto { Format::Npy } else { how.format };
        let inputs = Inputs { spared, ..Inputs::default() };
        // With no symbols of its own the driver stays on this thread, where its host sees Ctrl-C.
        let symbols = Some(0);
        match name {
            "count" => self.run_as(inputs, symbols, |&options: &CountOptions, job| {
                let driver = Driver::new(cluster, records, format, &how, job.engine)?;
                let (report, table) = driver.count(options)?;
                job.kept = Some(Kept::Counts(table));
                Ok(report)
            }),
            "order" => self.run_as(inputs, symbols, |options: &OrderOptions, job| {
                Driver::new(cluster, records, format, &how, job.engine)?.order(options)
            }),
            "lags" => self.run_as(inputs, symbols, |options: &LagsOptions, job| {
                Driver::new(cluster, records, format, &how, job.engine)?.lags(options)
            }),
            _ => Err(Error::Flag(format!("{name} does not run on a cluster"))),
        }
    }
}

impl<'a> Driver<'a> {
    /// Finds the symbols and the runs of records of these lengths, which the workers read as `format`
    /// and as `how` says.
    pub fn new(
        cluster: &'a dyn Cluster,
        records: &[u64],
        format: Format,
        how: &ReadOptions,
        engine: &'a Engine,
    ) -> Result<Self> {
        let question = PieceQuestion { alphabet: Vec::new(), task: Task::Inventory };
        let Answer { content, .. } = decode(&cluster.ask_pieces(&encode(&question), 0)?)?;
        let Content::Inventory(names, mut runs) = content else { return Err(garbled()) };
        if runs.is_empty() {
            return Err(lagscan_input::Error::AllMissing { name: NAME.into() }.into());
        }
        let mut len = 0;
        let ends: BTreeSet<u64> = BTreeSet::from_iter(records.iter().map(|record| {
            len += record;
            len
        }));
        runs.dedup_by(|next, run| {
            let is_cut = run.end == next.start && !ends.contains(&run.end);
            run.end = if is_cut { next.end } else { run.end };
            is_cut
        });

        // The reader is what knows the order of symbols, and how many there may be.
        let literal = ReadOptions {
            alphabet: if how.alphabet.is_empty() {
                Vec::new()
            } else {
                Vec::from_iter(names.clone())
            },
            missing: Some(Vec::new()),
            ..ReadOptions::default()
        };
        let alphabet = Sample::from_tokens(&names, &literal, engine)?.summary().alphabet.clone();
        let extent = Extent::of_runs(alphabet.len(), runs.iter().map(|run| run.end - run.start));
        let (symbols, breaks) = (extent.symbols, how.breaks.clone());
        let shape = Shape {
            len,
            symbols,
            longest_record: records.iter().copied().max().unwrap_or(0),
            unbroken: records.len() == 1 && symbols == len,
            alphabets: vec![alphabet.len()],
            source_names: Vec::new(),
        };
        let (records, missing) = (records.len() as u64, len - symbols);
        let bit_order = format.is_bits().then_some(how.bit_order);
        let summary = Summary {
            symbols,
            records,
            missing,
            breaks,
            bit_order,
            ..Summary::new(format, alphabet)
        };
        Ok(Self { cluster, engine, summary, extent, shape, backends: Mutex::default() })
    }

    /// As [`count_table`](crate::count_table).
    pub fn count(&self, options: CountOptions) -> Result<(Report<Count>, BlockCounts)> {
        let CountOptions { k, cyclic, canonical: false } = options else {
            return Err(Error::Flag("there is no option `canonical` on a cluster".into()));
        };
        let table = self.blocks(k)?.finish(cyclic, self.engine)?;
        let count = Count::of(&table, k);
        if count.total == 0 {
            return Err(Count::none(NAME, k, self.extent.longest_run));
        }
        Ok((self.report(count), table))
    }

    /// As [`order`](crate::order()).
    pub fn order(&self, options: &OrderOptions) -> Result<Report<Order>> {
        let blocks = |k| self.blocks(k).map_err(for_scoring);
        let count_orders = |max_order| Ok(blocks(max_order + 1)?.order_counts(self.engine)?);
        let mut estimate = estimate(self.extent, options.max_order, count_orders)?;
        estimate.sharpen_p_values(self.extent, |k| Ok(blocks(k)?.finish(false, self.engine)?))?;
        let order =
            Order::new(estimate, self.extent, options, |order, search| self.repeat(order, search))?;
        let question = WholeQuestion::Order(options.clone(), order.pooled(self.extent.symbols));
        let (seen, verdict) = self.ask_whole(&question, &options.given)?;
        Ok(self.report(order.with_survey(seen, verdict).with_recurrence(self, options)?))
    }

    /// As [`lags`](crate::lags()).
    pub fn lags(&self, options: &LagsOptions) -> Result<Report<Lags>> {
        let (seen, selected): (Seen, Option<Selected>) =
            self.ask_whole(&WholeQuestion::Lags(options.clone()), &options.given)?;
        let selection = selected
            .map_or_else(|| Lags::select(self, NAME, options, self.engine), |own| Ok(own.into()))?;
        let find = |order, search| self.repeat(order, search);
        Ok(self.report(Lags::new(selection, seen, self.extent.alphabet, find)?))
    }

    fn blocks(&self, k: usize) -> Result<BlockCounter> {
        block_space(self.extent.alphabet, k)?;
        match self.ask_pieces(Task::Blocks { k }, 0)? {
            Content::Blocks(counter) => Ok(counter),
            _ => Err(garbled()),
        }
    }

    fn ask_pieces(&self, task: Task, lead: u64) -> Result<Content> {
        let question = encode(&PieceQuestion { alphabet: self.summary.alphabet.clone(), task });
        let Answer { backends, content } = decode(&self.cluster.ask_pieces(&question, lead)?)?;
        self.backends.lock().expect("no holder panics").extend(backends);
        Ok(content)
    }

    fn ask_counts(&self, task: Task, lead: u64, cells: u64) -> scoring::Result<Vec<u64>> {
        let Content::Lags(mut counts) = self.ask_pieces(task, lead).map_err(for_scoring)? else {
            return Err(for_scoring(garbled()));
        };
        counts.resize(cells as usize, 0);
        Ok(counts)
    }

    fn repeat(&self, order: usize, search: RepeatSearch) -> Found {
        self.ask_whole(&WholeQuestion::Repeat { order, search }, &Condition::Auto)
    }

    /// Strata that are `given` by name are counted even if findings are not wanted.
    fn ask_whole<T: DeserializeOwned + Default>(
        &self,
        question: &WholeQuestion,
        given: &Condition,
    ) -> Result<T> {
        let answer = match given {
            Condition::On(_) => self.cluster.ask_start(&encode(question), u64::MAX)?,
            _ => self.cluster.ask_whole(&encode(question))?,
        };
        answer.map_or(Ok(T::default()), |json| serde_json::from_slice(&json).map_err(|_| garbled()))
    }

    fn report<T>(&self, result: T) -> Report<T> {
        let names = self.backends.lock().expect("no holder panics");
        let is_only = |backend: &Backend| names.iter().all(|name| *name == backend.to_string());
        let only = [Backend::Simd, Backend::Scalar, Backend::Gpu].into_iter().find(is_only);
        Report {
            name: NAME.into(),
            input: self.summary.clone(),
            backend: only.unwrap_or(Backend::Mixed),
            result,
        }
    }
}

impl Counter for Driver<'_> {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn memory(&self) -> u64 {
        self.engine.memory()
    }

    fn count(&self, request: &Request) -> scoring::Result<LagCounts> {
        let Request { given, lags, positions, origin, .. } = request.clone();
        let lead = given.iter().map(|given| given.lag).fold(lags.end - 1, u64::max);
        let cells =
            (lags.end - lags.start) * (self.extent.alphabet as u64).pow(given.len() as u32 + 2);
        let task = Task::Lags { given: given.to_vec(), lags: lags.clone(), positions, origin };
        Ok(LagCounts { lags, counts: self.ask_counts(task, lead, cells)? })
    }

    fn propose(&self, brief: &Brief) -> scoring::Result<Proposals> {
        let question = encode(&WholeQuestion::Relations(brief.clone()));
        let answer = self.cluster.ask_start(&question, SEARCHED_POSITIONS).map_err(for_scoring)?;
        answer.map_or(Ok(Proposals::default()), |answer| decode(&answer)).map_err(for_scoring)
    }

    fn count_xor(&self, request: &XorRequest) -> scoring::Result<Vec<u64>> {
        let lead = request
            .given
            .iter()
            .map(|given| given.lag)
            .chain(request.lags.clone())
            .fold(0, u64::max);
        self.ask_counts(Task::Xor(request.clone()), lead, 8 << request.given.len())
    }
}

/// A cluster's failure, as the statistics can pass it on.
fn for_scoring(error: Error) -> scoring::Error {
    match error {
        Error::Kernel(error) => error.into(),
        other => kernels::Error::InvalidArgument(other.to_string()).into(),
    }
}
