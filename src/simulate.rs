//! `simulate`: a path of a model, written so that it reads back as it was drawn.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::Path;

use lagscan_scoring::chain::Stretch;

use crate::output::write_npy_header;
use crate::{Engine, Error, Model, Result, Sample};

/// The longest path; it takes 32 TiB as bits.
const MAX_SYMBOLS: u64 = 1 << 48;

/// Which path to draw.
#[derive(Clone, Copy, Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SimulateOptions {
    /// The number of symbols.
    pub n: u64,
    /// The same seed gives the same path. By default, a fresh one is chosen.
    pub seed: Option<u64>,
}

/// How to write a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PathFormat {
    /// `Bits` where those could not be taken for anything else, and otherwise as `Readable`.
    Auto,
    /// `Text` if each symbol is one character, and otherwise `Table`.
    #[default]
    #[serde(skip_deserializing)]
    Readable,
    /// Eight symbols a byte, the oldest the highest bit.
    Bits,
    /// One symbol a byte.
    Bytes,
    /// One line, one character a symbol.
    Text,
    /// A column called `symbol`.
    Table,
    /// One record.
    Fasta,
    /// A NumPy array of `uint8`.
    Npy,
}

impl PathFormat {
    /// The format that a file's extension suggests.
    pub fn of_file(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        match &*extension.to_ascii_lowercase() {
            "txt" => Self::Readable,
            "csv" | "tsv" => Self::Table,
            "fa" | "fasta" | "fna" | "faa" => Self::Fasta,
            "npy" => Self::Npy,
            _ => Self::Auto,
        }
    }
}

/// What was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Simulation {
    /// The number of symbols.
    pub symbols: u64,
    /// The seed that draws them again.
    pub seed: u64,
    /// The format, never one that leaves a choice.
    pub format: PathFormat,
}

impl SimulateOptions {
    /// The length and the seed.
    fn resolve(self) -> Result<(u64, u64)> {
        if !(1..=MAX_SYMBOLS).contains(&self.n) {
            let cause = format!("a path has 1 to 2^48 symbols, not {}; change n", self.n);
            return Err(Error::InvalidArgument(cause));
        }
        Ok((self.n, self.seed.unwrap_or_else(|| RandomState::new().hash_one(0) >> 32)))
    }
}

/// A stationary path of `model`, in memory.
pub fn simulate(model: &Model, options: &SimulateOptions, engine: &Engine) -> Result<Sample> {
    let (n, seed) = options.resolve()?;
    let width = lagscan_kernels::symbol_width(model.alphabet().len()) as u64;
    engine.reserve("the path", n * width / 8)?;
    let path = engine.install(|| model.chain().sample(n, seed));
    Ok(Sample::from_packed(path, model.alphabet().to_vec()))
}

/// Writes the path that [`simulate`] gives to `out`, as it is drawn.
pub fn write_simulation(
    model: &Model,
    options: &SimulateOptions,
    engine: &Engine,
    format: PathFormat,
    out: &mut (dyn Write + Send),
) -> Result<Simulation> {
    let (n, seed) = options.resolve()?;
    let format = settle(format, model, n, seed);
    let spellings = spellings(format, model.alphabet(), n)?;
    let single: Option<Vec<u8>> =
        spellings.iter().map(|bytes| (bytes.len() == 1).then(|| bytes[0])).collect();
    match format {
        PathFormat::Table => writeln!(out, "symbol")?,
        PathFormat::Fasta => writeln!(out, ">simulated seed={seed}")?,
        PathFormat::Npy => {
            write_npy_header::<u8>(out, &[n])?;
        }
        _ => {}
    }
    let (mut scratch, mut bytes) = (Vec::new(), Vec::new());
    engine.monitor().begin("simulating", n);
    let write = |stretch: Stretch| -> Result<()> {
        engine.advance(stretch.count() as u64)?;
        if format == PathFormat::Bits {
            return Ok(out.write_all(&stretch.bits())?);
        }
        bytes.clear();
        let symbols = stretch.symbols(&mut scratch).iter().map(|&symbol| usize::from(symbol));
        match &single {
            Some(single) => bytes.extend(symbols.map(|symbol| single[symbol])),
            None => symbols.for_each(|symbol| bytes.extend_from_slice(&spellings[symbol])),
        }
        Ok(out.write_all(&bytes)?)
    };
    engine.install(|| model.chain().stream(n, seed, write))?;
    if matches!(format, PathFormat::Text | PathFormat::Fasta) {
        writeln!(out)?;
    }
    Ok(Simulation { symbols: n, seed, format })
}

fn is_character(name: &str) -> bool {
    name.chars().count() == 1 && !name.contains(|c: char| c.is_whitespace() || c.is_control())
}

/// Makes the choice that `format` leaves open.
fn settle(format: PathFormat, model: &Model, n: u64, seed: u64) -> PathFormat {
    // A few bytes, or monotonous ones, can look like text or like one symbol a byte.
    let plainly_bits = || {
        let mut plain = false;
        let Ok(()) = model.chain().stream(n.min(1 << 20), seed, |stretch| {
            let bytes = stretch.bits();
            plain = bytes.iter().any(|&byte| byte < 8) && str::from_utf8(&bytes).is_err();
            Ok::<_, std::convert::Infallible>(())
        });
        plain
    };
    let binary = model.alphabet() == ["0", "1"] && n >= 1024 && n.is_multiple_of(8);
    let characters = model.alphabet().iter().all(|name| is_character(name));
    match format {
        PathFormat::Auto if binary && plainly_bits() => PathFormat::Bits,
        PathFormat::Auto | PathFormat::Readable if characters => PathFormat::Text,
        PathFormat::Auto | PathFormat::Readable => PathFormat::Table,
        chosen => chosen,
    }
}

/// The bytes that stand for each symbol, if `format` can hold `n` of them.
fn spellings(format: PathFormat, alphabet: &[String], n: u64) -> Result<Vec<Vec<u8>>> {
    let refuse =
        |cause: String| Error::InvalidArgument(format!("{cause}; choose another `format`"));
    if format == PathFormat::Bits && alphabet.len() != 2 {
        return Err(refuse(format!("bits hold two symbols, and the model has {}", alphabet.len())));
    }
    if format == PathFormat::Bits && !n.is_multiple_of(8) {
        return Err(refuse(format!("bits come eight to a byte, and {n} is no multiple of 8")));
    }
    // Numbers keep their values where all fit in a byte; other names give way to their ranks.
    let values: Option<Vec<u8>> = alphabet.iter().map(|name| name.parse().ok()).collect();
    let spell = |(rank, name): (usize, &String)| match format {
        PathFormat::Text | PathFormat::Fasta if is_character(name) => Ok(name.clone().into_bytes()),
        PathFormat::Text | PathFormat::Fasta => {
            Err(refuse(format!("the symbol {name:?} is not one character")))
        }
        PathFormat::Table if name.contains(|c: char| c.is_whitespace() || ",;\"#".contains(c)) => {
            Ok(format!("\"{}\"\n", name.replace('"', "\"\"")).into_bytes())
        }
        PathFormat::Table => Ok(format!("{name}\n").into_bytes()),
        _ => Ok(vec![values.as_ref().map_or(rank as u8, |values| values[rank])]),
    };
    alphabet.iter().enumerate().map(spell).collect()
}

impl fmt::Display for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Wrote {} symbols as ", self.symbols)?;
        serde::Serialize::serialize(&self.format, &mut *f)?;
        writeln!(f, ", from seed {}.", self.seed)
    }
}
