//! How the symbols of a path become bytes that read back as the same symbols.

use std::io::Write;
use std::path::Path;

use lagscan_input::escape_formula;
use lagscan_scoring::chain::Stretch;

use crate::output::write_npy_header;
use crate::{Engine, Error, Format, ReadOptions, Result, Sample};

/// How much of a path's start is read back, to try a format.
const TRIED_SYMBOLS: usize = 4096;

/// How to write a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PathFormat {
    /// `Bits` where those could not be taken for anything else, and otherwise as `Readable`.
    Auto,
    /// `Text` if that reads back, and otherwise `Table`.
    #[default]
    #[serde(skip_deserializing)]
    Readable,
    /// Eight symbols a byte, the oldest the highest bit.
    Bits,
    /// One symbol a byte.
    Bytes,
    /// One line a record, one character a symbol.
    Text,
    /// A column called `symbol`; of several records, a row for each.
    Table,
    /// A sequence for each record.
    Fasta,
    /// A NumPy array of `uint8` if that holds the symbols, and otherwise of `int64` or `float64`.
    /// Several records are its rows.
    Npy,
}

impl PathFormat {
    /// The format that a file's extension suggests.
    pub fn of_file(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        match &*extension.to_ascii_lowercase() {
            _ if path == Path::new("-") => Self::Readable,
            "txt" => Self::Readable,
            "csv" | "tsv" => Self::Table,
            "fa" | "fasta" | "fna" | "faa" => Self::Fasta,
            "npy" => Self::Npy,
            _ => Self::Auto,
        }
    }

    /// What the reader calls it.
    fn as_input(self) -> Format {
        match self {
            Self::Auto | Self::Readable => Format::Auto,
            Self::Bits => Format::Bits,
            Self::Bytes => Format::Bytes,
            Self::Text => Format::Text,
            Self::Table => Format::Table,
            Self::Fasta => Format::Fasta,
            Self::Npy => Format::Npy,
        }
    }
}

/// A path that is about to be written.
pub(super) struct Draw<'a> {
    pub alphabet: &'a [String],
    pub records: u64,
    /// The symbols of each record.
    pub n: u64,
    pub seed: u64,
}

/// The bytes that stand for each symbol in one format.
pub(super) struct Encoding {
    pub format: PathFormat,
    spellings: Vec<Vec<u8>>,
    /// Starts an `.npy` file of the spellings' type.
    npy_header: fn(&mut dyn Write, &[u64]) -> Result<()>,
}

impl Encoding {
    /// Each symbol as its number in the alphabet: as a byte, or `packed` as a bit.
    pub fn of_ranks(draw: &Draw, packed: bool) -> Result<Self> {
        let ranks = Vec::from_iter((0..draw.alphabet.len()).map(|rank| rank.to_string()));
        let format = if packed { PathFormat::Bits } else { PathFormat::Bytes };
        Self::new(format, &Draw { alphabet: &ranks, ..*draw })
    }

    /// The first format that `asked` allows in which the path, which begins with `start`, reads
    /// back: with no options if possible, and at worst with its format and alphabet given.
    pub fn choose(asked: PathFormat, draw: &Draw, start: Stretch, engine: &Engine) -> Result<Self> {
        let formats = match asked {
            PathFormat::Auto if is_plainly_bits(draw, start) => &[PathFormat::Bits][..],
            // Between other characters, `>` may be read as the separator of a path.
            PathFormat::Auto | PathFormat::Readable if draw.alphabet.contains(&">".into()) => {
                &[PathFormat::Table]
            }
            PathFormat::Auto | PathFormat::Readable => &[PathFormat::Text, PathFormat::Table],
            _ => &[asked],
        };
        if draw.records > 1 && matches!(asked, PathFormat::Bits | PathFormat::Bytes) {
            return Err(refusal("bits and bytes hold one record".into()));
        }
        let tried = tried_records(draw, start);
        let mut refusal = refusal("the model's symbols would read back as others".into());
        let tries = [(false, false), (true, false), (true, true)].into_iter();
        let lines = &[false, true][..if draw.records > 1 { 2 } else { 1 }];
        for ((names_format, names_alphabet), &per_line) in
            tries.flat_map(|names| lines.iter().map(move |line| (names, line)))
        {
            for &format in formats {
                let how = ReadOptions {
                    format: if names_format { format.as_input() } else { Format::Auto },
                    alphabet: if names_alphabet { draw.alphabet.into() } else { Vec::new() },
                    per_line,
                    ..ReadOptions::default()
                };
                match Self::new(format, draw) {
                    Ok(encoding) if encoding.reads_back(&tried, draw, &how)? => {
                        if names_alphabet {
                            let notice = "to read this path, name its symbols with `alphabet`";
                            engine.monitor().notice(notice);
                        } else if names_format && format != asked {
                            engine.monitor().notice(&format!(
                                "to read this path, give `format={}`",
                                how.format
                            ));
                        }
                        if per_line {
                            engine.monitor().notice("read these records with `per_line`");
                        }
                        return Ok(encoding);
                    }
                    Err(error) if formats.len() == 1 => refusal = error,
                    _ => {}
                }
            }
        }
        Err(refusal)
    }

    fn new(format: PathFormat, draw: &Draw) -> Result<Self> {
        let Draw { alphabet, records, n, .. } = *draw;
        let bytes = || numbers(alphabet, u8::to_ne_bytes);
        let mut npy_header: fn(&mut dyn Write, &[u64]) -> _ = write_npy_header::<u8>;
        let spellings = match format {
            PathFormat::Bits if alphabet != ["0", "1"] => {
                Err("bits hold two symbols, 0 and 1, and the model has others".into())
            }
            PathFormat::Bits if !n.is_multiple_of(8) => {
                Err(format!("bits come eight to a byte, and {n} is no multiple of 8"))
            }
            PathFormat::Bits | PathFormat::Bytes => {
                bytes().map_err(|name| format!("the symbol {name:?} is no number from 0 to 255"))
            }
            PathFormat::Npy => bytes()
                .or_else(|_| {
                    npy_header = write_npy_header::<i64>;
                    numbers(alphabet, i64::to_ne_bytes)
                })
                .or_else(|_| {
                    npy_header = write_npy_header::<f64>;
                    numbers(alphabet, f64::to_ne_bytes)
                })
                .map_err(|name| format!("an array holds numbers, and the symbol {name:?} is none")),
            PathFormat::Table => Ok(alphabet
                .iter()
                .map(|name| cell(name, if records > 1 { ',' } else { '\n' }))
                .collect()),
            _ => alphabet.iter().map(|name| character(name)).collect(),
        };
        Ok(Self { format, spellings: spellings.map_err(refusal)?, npy_header })
    }

    pub fn write_start(&self, draw: &Draw, out: &mut dyn Write) -> Result<()> {
        match self.format {
            PathFormat::Table if draw.records == 1 => writeln!(out, "symbol")?,
            PathFormat::Npy if draw.records == 1 => (self.npy_header)(out, &[draw.n])?,
            PathFormat::Npy => (self.npy_header)(out, &[draw.records, draw.n])?,
            _ => {}
        }
        Ok(())
    }

    /// Writes the stretch that follows so many `drawn` symbols.
    pub fn write(
        &self,
        stretch: Stretch,
        drawn: u64,
        draw: &Draw,
        out: &mut dyn Write,
    ) -> Result<()> {
        if self.format == PathFormat::Bits {
            return Ok(out.write_all(&stretch.bits())?);
        }
        if self.format == PathFormat::Fasta && drawn.is_multiple_of(draw.n) {
            let record = (draw.records > 1).then(|| format!("_{}", drawn / draw.n + 1));
            writeln!(out, ">simulated{} seed={}", record.unwrap_or_default(), draw.seed)?;
        }
        let mut scratch = Vec::new();
        let symbols = stretch.symbols(&mut scratch).iter().map(|&symbol| usize::from(symbol));
        let single = self.spellings.iter().map(|bytes| (bytes.len() == 1).then(|| bytes[0]));
        let mut bytes = Vec::new();
        match single.collect::<Option<Vec<u8>>>() {
            Some(single) => bytes.extend(symbols.map(|symbol| single[symbol])),
            None => symbols.for_each(|symbol| bytes.extend_from_slice(&self.spellings[symbol])),
        }
        if (drawn + stretch.count() as u64).is_multiple_of(draw.n) {
            match self.format {
                PathFormat::Text | PathFormat::Fasta => bytes.push(b'\n'),
                PathFormat::Table => *bytes.last_mut().expect("a stretch has a symbol") = b'\n',
                _ => {}
            }
        }
        Ok(out.write_all(&bytes)?)
    }

    /// Whether a file of these `records`, read as `how` says, gives them again.
    fn reads_back(&self, records: &[Vec<u8>], draw: &Draw, how: &ReadOptions) -> Result<bool> {
        let (mut file, n) = (Vec::new(), records[0].len() as u64);
        let draw = &Draw { records: records.len() as u64, n, ..*draw };
        self.write_start(draw, &mut file)?;
        for (record, symbols) in (0..).zip(records) {
            self.write(Stretch::Symbols(symbols), record * n, draw, &mut file)?;
        }
        let Ok(sample) = Sample::from_content(&file, how, &Engine::default()) else {
            return Ok(false);
        };
        let (read, names) = (sample.sequence(), &sample.summary().alphabet);
        let found = (0..read.len()).map(|at| &names[usize::from(read.symbol(at))]);
        let drawn = records.iter().flatten().map(|&symbol| &draw.alphabet[usize::from(symbol)]);
        // Records of one symbol look like a column, however they are written.
        let is_cut_alike =
            n == 1 || read.runs().map(|run| run.symbols()).eq(vec![n; records.len()]);
        Ok(is_cut_alike && read.symbols() == read.len() && found.eq(drawn))
    }
}

/// What is read back to try a format: the `start` of the path, and if there is more, every symbol.
fn tried_records(draw: &Draw, start: Stretch) -> Vec<Vec<u8>> {
    let mut first =
        Vec::from_iter(start.symbols(&mut Vec::new()).iter().take(TRIED_SYMBOLS).copied());
    let all = (0..=u8::MAX).take(draw.alphabet.len()).flat_map(|symbol| [symbol; 8]);
    if draw.records == 1 {
        first.extend(all.filter(|_| draw.n > TRIED_SYMBOLS as u64));
        return vec![first];
    }
    let (len, mut all) = (first.len(), all.cycle());
    let others =
        (0..(8 * draw.alphabet.len()).div_ceil(len)).map(|_| all.by_ref().take(len).collect());
    [first].into_iter().chain(others).collect()
}

fn refusal(cause: String) -> Error {
    Error::InvalidArgument(format!("{cause}; choose another `format`"))
}

/// A few bytes, or monotonous ones, can look like text or like one symbol a byte.
fn is_plainly_bits(draw: &Draw, start: Stretch) -> bool {
    draw.records == 1
        && draw.alphabet == ["0", "1"]
        && draw.n >= 1024
        && draw.n.is_multiple_of(8)
        && {
            let bytes = start.bits();
            bytes.iter().any(|&byte| byte < 8) && str::from_utf8(&bytes).is_err()
        }
}

/// The bytes of each name as a number of type `T`, or the first name that is none.
fn numbers<T: std::str::FromStr, const N: usize>(
    names: &[String],
    bytes: fn(T) -> [u8; N],
) -> std::result::Result<Vec<Vec<u8>>, &String> {
    names.iter().map(|name| name.parse().map(|n| bytes(n).into()).map_err(|_| name)).collect()
}

fn character(name: &str) -> std::result::Result<Vec<u8>, String> {
    let is_visible = !name.contains(|c: char| c.is_whitespace() || c.is_control());
    let is_one = name.chars().count() == 1 && is_visible;
    is_one.then(|| name.into()).ok_or_else(|| format!("the symbol {name:?} is not one character"))
}

fn cell(name: &str, end: char) -> Vec<u8> {
    let cell = escape_formula(name);
    match cell.contains(|c: char| c.is_whitespace() || ",;\"#".contains(c)) {
        true => format!("\"{}\"{end}", cell.replace('"', "\"\"")).into(),
        false => format!("{cell}{end}").into(),
    }
}
