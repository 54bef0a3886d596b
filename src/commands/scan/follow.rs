//! `scan` of a stream that may never end: a row for each window, as soon as it is full.

use std::fmt;
use std::io::{ErrorKind, Read};

use lagscan_kernels::{PairCells, Sequence};
use lagscan_scoring::strata::{DEFAULT_LEVEL, Watcher};
use serde::Serialize;

use super::{ScanOptions, Window};
use crate::runner::Command;
use crate::text::{Cell, Speller, shown_symbols};
use crate::{Engine, Error, Format, ReadOptions, Result, Sample};

/// The default windows, of bits and of other symbols.
const WINDOWS: (u64, u64) = (1 << 20, 1 << 12);
/// The most bytes that are read at a time.
const BUFFER: usize = 1 << 20;
/// The format and the symbols are judged from a window's bytes, within these bounds.
const FIRST_BYTES: (u64, u64) = (64, 1 << 12);

/// A window of a stream. It prints as a line of a table, the first with the header.
#[derive(Clone, Debug, Serialize)]
pub struct Arrival {
    /// The window.
    #[serde(flatten)]
    pub window: Window,
    /// Whether it differs from the windows since the last change.
    pub change: bool,
    /// The names of the symbols, with the first window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alphabet: Option<Vec<String>>,
    #[serde(skip)]
    shown: Vec<usize>,
}

impl fmt::Display for Arrival {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let line =
            |cells: Vec<Cell>| String::from_iter(cells.iter().map(|cell| format!(" {cell:>13}")));
        if let Some(alphabet) = &self.alphabet {
            writeln!(f, "{}", line(Window::header(&Speller::new(alphabet), &self.shown)))?;
        }
        writeln!(
            f,
            "{}{}",
            line(self.window.cells(&self.shown)),
            if self.change { "  change" } else { "" }
        )
    }
}

/// Gives `visit` each window of packed bits, bytes or text as it arrives, and at the end what is left.
pub fn follow(
    stream: &mut dyn Read,
    how: &ReadOptions,
    options: &ScanOptions,
    engine: &Engine,
    mut visit: impl FnMut(&Arrival) -> Result<()>,
) -> Result<()> {
    options.check()?;
    let ReadOptions { format, bit_order, ref alphabet, limit, .. } = *how;
    let mut pieces = ReadOptions {
        format,
        bit_order,
        alphabet: alphabet.clone(),
        limit,
        ..ReadOptions::default()
    };
    if pieces != *how {
        let cause =
            "`follow` takes no options of input but `format`, `bit_order`, `alphabet` and `limit`";
        return Err(Error::InvalidArgument(cause.into()));
    }
    pieces.limit = None;
    let first = options
        .window
        .map_or(FIRST_BYTES.1, |window| window / 8)
        .clamp(FIRST_BYTES.0, FIRST_BYTES.1);
    let mut bytes = Vec::new();
    stream.take(if format == Format::Bits { 1 } else { first }).read_to_end(&mut bytes)?;
    let whole = Some(whole_characters(&bytes)).filter(|&whole| whole > 0).unwrap_or(bytes.len());
    let summary = Sample::from_content(&bytes[..whole], &pieces, engine)?.summary().clone();
    (pieces.format, pieces.alphabet) = match summary.format {
        Format::Bytes => (Format::Bytes, (0..=u8::MAX).map(|byte| byte.to_string()).collect()),
        Format::Bits | Format::Text => (summary.format, summary.alphabet),
        Format::Table if summary.alphabet.iter().all(|name| name.chars().count() == 1) => {
            (Format::Text, summary.alphabet)
        }
        _ => {
            let cause = "`follow` reads packed bits, bytes, or text with one symbol a character; if this is one of those, say which with `format`";
            return Err(Error::InvalidArgument(cause.into()));
        }
    };

    let window =
        options.window.unwrap_or(if pieces.format == Format::Bits { WINDOWS.0 } else { WINDOWS.1 });
    let cells = PairCells { alphabet: pieces.alphabet.len() };
    let mut watcher = Watcher::new(cells, options.level.unwrap_or(DEFAULT_LEVEL));
    let (mut pairs, mut shown) = (vec![0; cells.count()], Vec::new());
    let mut emit = |pairs: &mut [u64], to: u64| {
        let from = (to - 1) / window * window;
        if from == 0 {
            shown = shown_symbols(&cells.symbols(pairs));
        }
        let (change, alphabet) =
            (watcher.is_change(pairs), (from == 0).then(|| pieces.alphabet.clone()));
        let window = Window::new(from..to, pairs, cells);
        pairs.fill(0);
        visit(&Arrival { window, change, alphabet, shown: shown.clone() })
    };
    let (limit, mut seen, mut last) = (limit.unwrap_or(u64::MAX), 0, None);
    let mut buffer = vec![0; BUFFER];
    loop {
        let taken =
            if pieces.format == Format::Text { whole_characters(&bytes) } else { bytes.len() };
        let has_symbols = pieces.format == Format::Text && !bytes[..taken].trim_ascii().is_empty();
        let text = has_symbols
            .then(|| Sample::from_content(&bytes[..taken], &pieces, engine))
            .transpose()?;
        let piece = match pieces.format {
            Format::Bits => Sequence::bits(&bytes, bit_order),
            Format::Bytes => Sequence::packed(&bytes, 256, bytes.len() as u64)?,
            _ => text.as_ref().map_or(Sequence::bits(&[], bit_order), Sample::sequence),
        };
        let (piece, mut at) = (piece.slice(0..limit - seen), 0);
        while at < piece.len() {
            let len = (window - seen % window).min(piece.len() - at);
            pairs
                .iter_mut()
                .zip(engine.count_pairs(piece, at..at + len))
                .for_each(|(sum, count)| *sum += count);
            if at == 0 && piece.runs().next().is_some_and(|run| run.start == 0) {
                pairs[cells.of(None, piece.symbol(0))] -= 1;
                pairs[cells.of(last, piece.symbol(0))] += 1;
            }
            (at, seen) = (at + len, seen + len);
            if seen % window == 0 {
                emit(&mut pairs, seen)?;
            }
        }
        if !piece.is_empty() {
            last =
                piece.runs().next_back().filter(|run| run.end == at).map(|_| piece.symbol(at - 1));
        }
        bytes.drain(..taken);
        match if seen < limit { stream.read(&mut buffer) } else { Ok(0) } {
            Ok(0) if seen % window == 0 => return Ok(()),
            Ok(0) => return emit(&mut pairs, seen),
            Ok(len) => bytes.extend(&buffer[..len]),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error.into()),
        }
    }
}

/// How many of `bytes` are left without a character of UTF-8 that is cut off at their end.
fn whole_characters(bytes: &[u8]) -> usize {
    str::from_utf8(bytes)
        .err()
        .filter(|error| error.error_len().is_none())
        .map_or(bytes.len(), |error| error.valid_up_to())
}
