//! `simulate`: a path of a model, written so that it reads back as it was drawn.

mod encoding;

use std::borrow::Cow;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;

use lagscan_scoring::chain::{Chain, Stretch};

pub use self::encoding::PathFormat;
use self::encoding::{Draw, Encoding};
use crate::output::write_file;
use crate::runner::{Command, Files, Flags, Help, Job, Kept, Need, Output};
use crate::text::word;
use crate::{Engine, Error, Model, Result, Sample};

/// The longest path; it takes 32 TiB as bits.
const MAX_SYMBOLS: u64 = 1 << 48;

/// Which path to draw.
#[derive(Clone, Copy, Debug, Default, serde::Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct SimulateOptions {
    /// The number of symbols, such as 5000, 1e9 or 2^33
    #[arg(short)]
    pub n: u64,
    /// The same seed gives the same path, on any machine [default: a fresh one]
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,
}

#[derive(Default, serde::Deserialize, clap::Args)]
#[serde(default)]
pub(crate) struct SimulateCommand {
    /// Instead of a model: balanced bits in which a 1 at each lag moves P(1) by the given amount
    #[arg(long, value_name = "LAG:EFFECT,...", value_delimiter = ',', value_parser = effect)]
    #[arg(conflicts_with_all = ["model_file", "iid"])]
    mtd: Option<Vec<(u64, f64)>>,
    /// Instead of a model: independent symbols 0, 1, ... with these probabilities
    #[arg(long, value_name = "P,P,...", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(conflicts_with = "model_file")]
    iid: Option<Vec<f64>>,
    #[command(flatten)]
    #[serde(skip)]
    path: SimulateOptions,
    /// Draw R independent records of N symbols each, one a line or a row [default: 1]
    #[arg(long, value_name = "R")]
    records: Option<u64>,
    /// bits, bytes, text, table, fasta or npy [default: by the file's extension, and one that reads
    /// back with no flags]
    #[arg(long, value_name = "F", value_parser = word::<PathFormat>)]
    format: Option<PathFormat>,
    /// Whether to give eight symbols a byte. A path that stays in memory otherwise has one, as its
    /// number in the model's alphabet.
    #[arg(skip)]
    packed: bool,
}

impl Command for SimulateCommand {
    type Report = Simulation;

    const HELP: Help = Help {
        name: "simulate",
        about: "Draw a path of a model",
        examples: "Examples:
  lagscan simulate --mtd 1:0.16,15:0.16 -n 8192 --seed 1 | lagscan lags -
  lagscan simulate --iid 0.99,0.01 -n 1e9 -o spikes.bin
  lagscan simulate --model model.json -n 100000 -o surrogate.txt
  lagscan simulate --model lives.json -n 16 --records 2000 -o panel.csv",
    };
    const FILES: Files<Simulation> = Files {
        sample: Need::Never,
        model: Need::Optional,
        output: Output::Table { help: "Write to a file instead of standard output", printed: true },
        ..Files::SAMPLE
    };

    fn take(flags: &mut Flags) -> Result<Self> {
        Ok(Self { path: flags.take()?, ..flags.take()? })
    }

    fn run(&self, job: &mut Job) -> Result<Simulation> {
        let (model, engine) = (self.model(job)?, job.engine);
        let records = self.records.unwrap_or(1);
        let format = self.format.filter(|&format| format != PathFormat::Auto);
        match (job.output, format, self.packed) {
            (Some(_), Some(other), true) if other != PathFormat::Bits => {
                Err(Error::Flag("`packed` means `format=bits`; give only one of them".into()))
            }
            (Some(file), _, packed) => {
                let usual = if packed { PathFormat::Bits } else { PathFormat::of_file(file) };
                let format = format.unwrap_or(usual);
                write_file(file, |out| {
                    write_records(&model, &self.path, records, engine, format, out)
                })
            }
            (None, None, packed) if job.keeps => {
                let draw = self.path.draw(&model, records)?;
                let bytes = records * if packed { draw.n / 8 } else { draw.n };
                engine.reserve("the path", bytes)?;
                let mut path = Vec::with_capacity(bytes as usize);
                let ranks = |_: Stretch| Encoding::of_ranks(&draw, packed);
                let report = write_path(&model, &draw, engine, ranks, &mut path)?;
                job.kept = Some(Kept::Bytes(path));
                Ok(report)
            }
            (None, ..) => Err(Error::Flag("name the file to write with `output`".into())),
        }
    }

    /// It has the seed, unless the user knows that.
    fn reports_beside_table(&self) -> bool {
        self.path.seed.is_none()
    }
}

impl SimulateCommand {
    fn model<'a>(&self, job: &Job<'a>) -> Result<Cow<'a, Model>> {
        match (job.model, &self.mtd, &self.iid) {
            (Some(model), None, None) => Ok(Cow::Borrowed(model)),
            (None, Some(effects), None) => Ok(Cow::Owned(Chain::binary_mtd(effects)?.into())),
            (None, None, Some(shares)) => Ok(Cow::Owned(Chain::iid(shares)?.into())),
            _ => Err(Error::Flag("give one of `model`, `mtd` and `iid`".into())),
        }
    }
}

fn effect(text: &str) -> std::result::Result<(u64, f64), &'static str> {
    let parsed = text
        .split_once(':')
        .and_then(|(lag, effect)| Some((lag.trim().parse().ok()?, effect.trim().parse().ok()?)));
    parsed.ok_or("give a lag and its effect, such as 15:0.16")
}

/// What was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Simulation {
    /// The number of symbols.
    pub symbols: u64,
    /// The number of records that they are in.
    pub records: u64,
    /// The seed that draws them again.
    pub seed: u64,
    /// The format, never one that leaves a choice.
    pub format: PathFormat,
}

impl SimulateOptions {
    fn draw(self, model: &Model, records: u64) -> Result<Draw<'_>> {
        let cause = if !model.sources().is_empty() {
            "the model reads other columns, which cannot be drawn; fit it without `source`".into()
        } else if records == 0 {
            "`records` must be at least 1".into()
        } else if let symbols = self.n.saturating_mul(records)
            && !(1..=MAX_SYMBOLS).contains(&symbols)
        {
            format!("a path has 1 to 2^48 symbols, not {symbols}; change n")
        } else {
            let seed = self.seed.unwrap_or_else(|| RandomState::new().hash_one(0) >> 32);
            return Ok(Draw { alphabet: model.alphabet(), records, n: self.n, seed });
        };
        Err(Error::InvalidArgument(cause))
    }
}

/// A path of `model`, in memory. It begins as the model's records do, or else is stationary.
pub fn simulate(model: &Model, options: &SimulateOptions, engine: &Engine) -> Result<Sample> {
    simulate_records(model, options, 1, engine)
}

/// So many independent paths, each a record.
pub fn simulate_records(
    model: &Model,
    options: &SimulateOptions,
    records: u64,
    engine: &Engine,
) -> Result<Sample> {
    let Draw { alphabet, n, seed, .. } = options.draw(model, records)?;
    let width = lagscan_kernels::symbol_width(alphabet.len()) as u64;
    engine.reserve("the path", records * (n * width / 8 + 24))?;
    let path = engine.install(|| model.chain().sample_records(records, n, seed));
    Ok(Sample::from_packed(path, alphabet.to_vec()))
}

/// Writes the path that [`simulate`] gives to `out`, as it is drawn. A format in which it would not
/// read back as the same symbols is refused.
pub fn write_simulation(
    model: &Model,
    options: &SimulateOptions,
    engine: &Engine,
    format: PathFormat,
    out: &mut (dyn Write + Send),
) -> Result<Simulation> {
    write_records(model, options, 1, engine, format, out)
}

/// The same for [`simulate_records`].
pub fn write_records(
    model: &Model,
    options: &SimulateOptions,
    records: u64,
    engine: &Engine,
    format: PathFormat,
    out: &mut (dyn Write + Send),
) -> Result<Simulation> {
    let draw = options.draw(model, records)?;
    write_path(model, &draw, engine, |start| Encoding::choose(format, &draw, start, engine), out)
}

/// Writes a path in the encoding that `choose` gives for its first stretch.
fn write_path(
    model: &Model,
    draw: &Draw,
    engine: &Engine,
    choose: impl Fn(Stretch) -> Result<Encoding> + Sync,
    out: &mut (dyn Write + Send),
) -> Result<Simulation> {
    let (&Draw { records, n, seed, .. }, mut chosen, mut drawn) = (draw, None, 0);
    engine.monitor().begin("simulating", records * n);
    let write = |stretch: Stretch| -> Result<()> {
        engine.advance(stretch.count() as u64)?;
        let encoding = match &chosen {
            Some(encoding) => encoding,
            None => {
                let encoding = chosen.insert(choose(stretch)?);
                encoding.write_start(draw, out)?;
                encoding
            }
        };
        encoding.write(stretch, drawn, draw, out)?;
        drawn += stretch.count() as u64;
        Ok(())
    };
    engine.install(|| model.chain().stream_records(records, n, seed, write))?;
    let format = chosen.expect("a path has a first stretch").format;
    Ok(Simulation { symbols: records * n, records, seed, format })
}

impl fmt::Display for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Wrote {} symbols ", self.symbols)?;
        if self.records > 1 {
            write!(f, "in {} records ", self.records)?;
        }
        write!(f, "as ")?;
        serde::Serialize::serialize(&self.format, &mut *f)?;
        writeln!(f, ", from seed {}.", self.seed)
    }
}
