//! `bench`: the back ends and the yardsticks side by side, with their counts compared.
//!
//! Speeds differ a thousandfold, so each contender is timed on a length of its own: the sample grows
//! until a run lasts long enough to measure. At every length the counts are compared with `simd`'s.

mod text;
mod workload;

use std::time::{Duration, Instant};

use lagscan_kernels::{Adapter, Sequence, adapters, upload_rate};
pub use workload::{Contender, Counts, Workload, fair_bytes};

use crate::plot::Plot;
use crate::runner::{Command, Files, Help, Job, Need};
use crate::{Backend, BitOrder, Error, Result, Sample, Settings, Summary};

/// The size of the default sample, memory allowing, and the most of a file that is uploaded alone.
const SAMPLE_BYTES: u64 = 512 << 20;
const FIRST_SYMBOLS: u64 = 1 << 14;
const GROWTH: u64 = 4;

/// A contender's sample stops growing once a run takes this long.
const LONG_ENOUGH: Duration = Duration::from_millis(150);
/// Short runs are repeated, and the best counts.
const MAX_REPEATS: u32 = 5;
/// The samples also stop growing when this much time, shared among the workloads, has been spent.
const BUDGET: Duration = Duration::from_secs(36);

#[derive(serde::Deserialize, clap::Args)]
pub(crate) struct BenchCommand {}

impl Command for BenchCommand {
    type Report = Bench;

    const HELP: Help = Help {
        name: "bench",
        about: "Time the back ends side by side, and check that their counts are equal",
        examples: "With no FILE the sample is fair bits. --backend times only that one beside simd.

Examples:
  lagscan bench
  lagscan bench genome.fa --backend gpu --plot speeds.svg",
    };
    const FILES: Files<Self::Report> =
        Files { sample: Need::Optional, plot: Some(Plot::svg), ..Files::SAMPLE };

    fn run(&self, job: &mut Job) -> Result<Self::Report> {
        bench(job.sample, job.settings)
    }
}

/// The speeds of the back ends. All their counts were equal, or there would be none.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Bench {
    /// How the sample was read; `None` for fair bits made on the spot.
    pub input: Option<Summary>,
    /// The back end that the others' counts were compared with.
    pub backend: Backend,
    /// The threads of `simd` and of the yardsticks.
    pub threads: usize,
    /// What `gpu` ran on, if it ran.
    pub adapter: Option<Adapter>,
    /// How fast the sample streams to that adapter when nothing is done with it.
    pub upload_bytes_per_second: Option<f64>,
    /// One for each workload and each contender that can do it.
    pub timings: Vec<Timing>,
}

/// One contender at one workload. For `gpu` it includes the upload, but not the start of the device.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Timing {
    /// The workload.
    #[serde(flatten)]
    pub workload: Workload,
    /// A back end, or `yardstick`.
    pub backend: String,
    /// The length of the sample's start that was timed.
    pub symbols: u64,
    /// The time that it took.
    pub seconds: f64,
    /// The speed.
    pub symbols_per_second: f64,
}

/// Times every back end, or the one that `settings` names beside `simd`, on a sample or on fair bits.
pub fn bench(sample: Option<&Sample>, settings: &Settings) -> Result<Bench> {
    let contenders = Contender::all(settings)?;
    let engine = contenders[0].engine();
    let fair = sample.is_none().then(|| fair_bytes(SAMPLE_BYTES.min(engine.memory() / 4) as usize));
    let fair = Sequence::bits(fair.as_deref().unwrap_or_default(), BitOrder::Msb);
    let sequence = sample.map_or(fair, Sample::sequence);

    // Two tables are held at a time, and the rolling counter has one for each thread besides.
    let threads = engine.install(rayon::current_num_threads);
    let mut workloads = Workload::all(sequence.alphabet());
    workloads.retain(|workload| {
        workload.cells(sequence.alphabet()) * (32 + 4 * threads as u64) <= engine.memory()
    });
    let monitor = settings.monitor.as_deref().unwrap_or(engine.monitor());
    let (start, mut timings) = (Instant::now(), Vec::new());
    for (done, &workload) in (1..).zip(&workloads) {
        monitor.begin(&format!("Timing {workload}"), sequence.len());
        let deadline = start + BUDGET * done / workloads.len() as u32;
        timings.extend(race(&contenders, workload, sequence, deadline)?);
        monitor.advance(sequence.len());
        if monitor.cancelled() {
            return Err(lagscan_kernels::Error::Cancelled.into());
        }
    }

    let has_gpu = contenders.iter().any(|contender| contender.backend() == Some(Backend::Gpu));
    let uploaded = sequence.slice(0..SAMPLE_BYTES * 8 / sequence.width() as u64);
    Ok(Bench {
        input: sample.map(|sample| sample.summary().clone()),
        backend: Backend::Simd,
        threads,
        adapter: has_gpu.then(adapters).transpose()?.map(|mut adapters| adapters.swap_remove(0)),
        upload_bytes_per_second: has_gpu
            .then(|| engine.install(|| upload_rate(uploaded)))
            .transpose()?,
        timings,
    })
}

/// Times the contenders on ever longer starts of `sequence`. The first is the one to agree with.
fn race(
    contenders: &[Contender],
    workload: Workload,
    sequence: Sequence,
    deadline: Instant,
) -> Result<Vec<Timing>> {
    let mut timings: Vec<Option<Timing>> = vec![None; contenders.len()];
    let mut growing = vec![true; contenders.len()];
    // On fewer symbols than a table has cells, it is the table that is timed.
    let mut symbols = FIRST_SYMBOLS.max(workload.cells(sequence.alphabet()));
    for contender in contenders {
        contender.run(workload, sequence.slice(0..FIRST_SYMBOLS / 2))?;
    }
    while growing.contains(&true) {
        let part = sequence.slice(0..symbols);
        let mut expected = None;
        for (i, contender) in contenders.iter().enumerate() {
            if i > 0 && !growing[i] {
                continue;
            }
            let Some((counts, time)) = time(contender, workload, part)? else {
                (timings[i], growing[i]) = (None, false);
                continue;
            };
            match &expected {
                None => expected = Some(counts),
                Some(expected) if *expected == counts => {}
                Some(_) => {
                    return Err(Error::Disagreement(format!("{contender} and simd at {workload}")));
                }
            }
            growing[i] = time < LONG_ENOUGH && symbols < sequence.len();
            let (backend, symbols, seconds) =
                (contender.to_string(), part.len(), time.as_secs_f64());
            let symbols_per_second = symbols as f64 / seconds;
            timings[i] = Some(Timing { workload, backend, symbols, seconds, symbols_per_second });
        }
        if Instant::now() > deadline {
            break;
        }
        symbols *= GROWTH;
    }
    Ok(timings.into_iter().flatten().collect())
}

/// The counts, and the shortest of a few runs.
fn time(
    contender: &Contender,
    workload: Workload,
    part: Sequence,
) -> Result<Option<(Counts, Duration)>> {
    let (start, mut best, mut runs) = (Instant::now(), Duration::MAX, 0);
    loop {
        let run = Instant::now();
        let counts = contender.run(workload, part)?;
        (best, runs) = (best.min(run.elapsed()), runs + 1);
        if runs == MAX_REPEATS || start.elapsed() > LONG_ENOUGH / 4 {
            return Ok(counts.map(|counts| (counts, best)));
        }
    }
}
