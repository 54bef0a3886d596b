//! The text files of the dieharder test suite: three lines that say what follows, and then an
//! integer on each line.
//!
//! ```text
//! type: d
//! count: 1000
//! numbit: 32
//! 1216791178
//! ```

use std::io::BufRead;

use super::bits::admit_bits;
use crate::error::{Fault, quoted};
use crate::input::Input;
use crate::lines::{count_lines, is_comment, last_line_start, lines};
use crate::parser::{Chunk, Numbering, Parser, Totals};
use crate::piece::Sheet;
use crate::reading::Reading;
use crate::value::Value;
use crate::word::Word;
use crate::{Error, Result};

const HEAD_BYTES: usize = 1 << 14;

fn data(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    lines(text).filter(|(_, line)| line[0] != b'#' && !is_comment(line))
}

/// The values of `type`, `count` and `numbit`, and where the last of their lines ends.
fn header(text: &[u8]) -> Option<([&str; 3], usize)> {
    let top: Vec<_> = data(&text[..text.len().min(HEAD_BYTES)]).take(3).collect();
    let value = |key| {
        top.iter()
            .find_map(|(_, line)| Some(str::from_utf8(line).ok()?.trim().strip_prefix(key)?.trim()))
    };
    let values = [value("type:")?, value("count:")?, value("numbit:")?];
    top.last().map(|(start, line)| (values, start + line.len()))
}

pub(crate) fn recognise(text: &[u8]) -> bool {
    header(text).is_some()
}

pub(super) fn open(input: &mut Input, reading: &Reading) -> Result<Box<dyn Parser>> {
    let options = reading.options;
    let invalid = |cause: &str| Error::content(format!("its dieharder header {cause}"));
    let ([kind, count, width], end) = header(input.at_hand()).ok_or_else(|| {
        invalid("lacks one of the lines type:, count: and numbit:; check `format`")
    })?;
    let radix = match kind {
        "b" => 2,
        "o" => 8,
        "d" | "i" | "u" => 10,
        "x" | "X" => 16,
        _ => {
            return Err(invalid(&format!(
                "has the type {}; write integers, of type d",
                quoted(kind)
            )));
        }
    };
    let width = width.parse().ok().filter(|width| (1..=64).contains(width));
    let width: u32 = width.ok_or_else(|| invalid("must have a numbit of 1 to 64; correct it"))?;
    let picked = options
        .bits
        .map(|_| Word::unsigned_big_endian(width.div_ceil(8).next_power_of_two() as usize));
    let (words, written) = match (options.word, picked) {
        (None, Some(word)) => (picked, 8 * word.bytes as u32),
        (word, _) => (word, width),
    };
    if words.is_none() {
        admit_bits(options)?;
    }
    let parser = Dieharder {
        radix,
        width,
        written,
        count: count.parse().ok(),
        words,
        lines_before: count_lines(input.head(end)),
    };
    input.consume(end);
    Ok(Box::new(parser))
}

struct Dieharder {
    radix: u32,
    /// The bits that an integer has, and those that it is written with.
    width: u32,
    written: u32,
    count: Option<u64>,
    words: Option<Word>,
    lines_before: u64,
}

impl Dieharder {
    /// The integer on `line`. C's `%d` prints one whose top bit is set as negative.
    fn integer(&self, line: &[u8]) -> Option<u64> {
        let text = str::from_utf8(line).ok()?.trim_ascii();
        let integer =
            i128::from_str_radix(text.strip_prefix("0x").unwrap_or(text), self.radix).ok()?;
        let space = 1 << self.width;
        (-space / 2..space).contains(&integer).then_some((integer & (space - 1)) as u64)
    }
}

impl Parser for Dieharder {
    fn cut(&self, ahead: &[u8]) -> usize {
        last_line_start(ahead)
    }

    fn parse(
        &self,
        Chunk { bytes, .. }: Chunk,
        sheet: &mut Sheet,
    ) -> std::result::Result<(), Fault> {
        for (offset, line) in data(bytes) {
            let Some(integer) = self.integer(line) else {
                let line = quoted(&String::from_utf8_lossy(line));
                let cause = format!(
                    "{line} is no integer of {} bits in base {}, as the header says; correct it",
                    self.width, self.radix
                );
                return Err(Fault { offset, cause });
            };
            sheet.pieces[0]
                .push_bits(&(integer << (64 - self.written)).to_be_bytes(), self.written as usize);
        }
        Ok(())
    }

    fn numbering(&self) -> Numbering {
        Numbering::Lines(self.lines_before)
    }

    fn alphabet(&self) -> Vec<Value> {
        Value::numbered(2)
    }

    fn words(&self) -> Option<Word> {
        self.words
    }

    fn finish(&self, totals: Totals, reading: &Reading) -> Result<()> {
        let found = totals.positions / u64::from(self.written);
        if let Some(count) = self.count.filter(|&count| totals.bytes.is_some() && count != found) {
            reading.notice(&format!("its header counts {count} integers, but it has {found}"));
        }
        Ok(())
    }
}
