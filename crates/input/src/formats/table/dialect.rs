//! How the lines of a table fall into cells.

use std::borrow::Cow;

use foldhash::HashSet;

use super::cells::{self, Cells};
use super::quotes::Quotes;
use crate::error::Fault;
use crate::formats::tokens::clean;
use crate::lines::{count_lines, is_comment, is_line_end, last_line_start, line_end, lines};
use crate::value::{Decimal, Value, is_comma_fraction};
use crate::{ReadOptions, dates};

/// How much of a table is looked at to find its layout.
pub(super) const HEAD_BYTES: usize = 1 << 16;

/// The lines from which the delimiter is judged.
const SAMPLE_LINES: usize = 100;

/// One row of cells.
pub(super) struct Row<'a> {
    pub cells: Cells<'a>,
    /// Where it starts, and where it ends, after its line end if it has one.
    pub start: usize,
    pub end: usize,
    /// The blank lines just before it.
    pub blanks: u64,
    pub is_comment: bool,
}

/// How a table is written.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    /// The byte between two cells. A space stands for any run of spaces and tabs.
    pub delimiter: u8,
    /// Whether lines may be comments.
    has_comments: bool,
}

/// The delimiter if each line is one cell.
pub(super) const ONE_COLUMN: u8 = 0x1f;

/// Of delimiters that fit equally well the last wins: a comma may also be a decimal one.
const DELIMITERS: &[u8] = b",|;\t";

impl Dialect {
    /// The dialect that splits most lines of `head` alike, given what divides the states of a path.
    pub fn guess(head: &[u8], separator: Option<&str>, options: &ReadOptions) -> Self {
        let with = |delimiter| Self { delimiter, has_comments: options.comments != Some(false) };
        let data = lines(head).map(|(_, line)| line);
        let data = data.filter(|line| !with(0).is_comment(line) && !line.starts_with(b"sep="));
        let lines: Vec<&[u8]> = data.take(SAMPLE_LINES).collect();
        let widths = |delimiter| {
            lines.iter().map(move |line| with(delimiter).width(line)).filter(|&width| width > 1)
        };
        // How many lines have several cells, and how many have the commonest number of them.
        let split = |delimiter| widths(delimiter).count();
        let alike = |delimiter| {
            let (width, count) = commonest(widths(delimiter));
            let is_last_and_long = width > 8 && lines.len() < 4;
            if options.per_line { split(delimiter) } else { count + usize::from(is_last_and_long) }
        };
        // Without `column`, a separator that is a delimiter divides the cells only if no other does.
        let own = separator.filter(|_| options.column.is_none()).map(str::as_bytes);
        let others = || DELIMITERS.iter().copied().filter(|&delimiter| own != Some(&[delimiter]));
        let even = others()
            .max_by_key(|&delimiter| alike(delimiter))
            .filter(|&best| 3 * alike(best) > lines.len());
        let ragged = || {
            others()
                .max_by_key(|&delimiter| split(delimiter))
                .filter(|&best| 2 * split(best) > lines.len())
        };
        let is_padded = |separator| {
            lines.iter().any(|line| {
                memchr::memmem::find(line, format!(" {separator}").as_bytes()).is_some()
            })
        };
        with(match (even.or_else(ragged), own) {
            (Some(b','), _) if !options.per_line && has_decimal_commas(&lines) => ONE_COLUMN,
            (Some(best), _) => best,
            (None, Some(&[own])) if own == b' ' || DELIMITERS.contains(&own) => own,
            (None, Some(_)) => ONE_COLUMN,
            _ if separator.is_some_and(is_padded) => ONE_COLUMN,
            _ if options.per_line || options.columns.is_some() => b' ',
            _ if 2 * split(b' ') > lines.len() && !are_labels(&lines, options) => b' ',
            _ => ONE_COLUMN,
        })
    }

    /// Whether the delimiter is `text`.
    pub fn is(self, text: &str) -> bool {
        text.as_bytes() == [self.delimiter]
    }

    /// Whether the line that starts `text` is a comment.
    #[inline]
    pub fn is_comment(self, text: &[u8]) -> bool {
        self.has_comments && is_comment(text)
    }

    fn quotes(self, text: &[u8]) -> Quotes {
        Quotes::new(text, self.has_comments, |byte| self.separates(byte))
    }

    /// The cells of one line as they are written, for a look at its layout.
    pub fn split(self, line: &[u8]) -> impl Iterator<Item = &[u8]> {
        let mut quoted = false;
        let cells = line.split(move |&byte| {
            quoted ^= byte == b'"';
            !quoted && self.separates(byte)
        });
        cells.filter(move |cell| !self.is(" ") || !cell.is_empty())
    }

    /// The number of cells in `line`.
    pub fn width(self, line: &[u8]) -> usize {
        self.split(line).count()
    }

    pub fn separates(self, byte: u8) -> bool {
        byte == self.delimiter || self.delimiter == b' ' && byte == b'\t'
    }

    /// What a comma in a number means, where it is no delimiter: any cell of `head` may settle it.
    pub fn decimal(self, head: &[u8]) -> Decimal {
        // A long head may end inside a cell.
        let is_edge = |&byte: &u8| self.separates(byte) || is_line_end(byte);
        let whole = head.iter().rposition(is_edge).filter(|_| head.len() >= HEAD_BYTES);
        let data = lines(&head[..whole.unwrap_or(head.len())]).map(|(_, line)| line);
        let data = data.filter(|line| line.contains(&b',') && !self.is_comment(line));
        let mut cells = data.flat_map(|line| self.split(line));
        let settled = cells.any(|cell| clean(cell).is_ok_and(is_comma_fraction));
        if settled { Decimal::Either } else { Decimal::Unsettled }
    }

    /// Calls `visit` with each row of `text`, comments included, while it returns true.
    #[inline]
    pub fn each_row(
        self,
        text: &[u8],
        mut visit: impl FnMut(Row) -> Result<bool, Fault>,
    ) -> Result<(), Fault> {
        let quotes = self.quotes(text);
        let fault = quotes.fault();
        let mut text = Cow::Borrowed(text);
        if self.is(" ") {
            text = text.iter().map(|&byte| if byte == b'\t' { b' ' } else { byte }).collect();
        }
        for &at in &quotes.commented {
            text.to_mut()[at] = b'\'';
        }
        let text = &*text;
        let (mut before, mut blanks) = (0, 0);
        cells::split(text, self.delimiter, |cells, mut end| {
            end += usize::from(text[end - 1..].starts_with(b"\r\n"));
            let start = before + text[before..].iter().take_while(|&&b| is_line_end(b)).count();
            if start > before {
                // Blank lines on both sides of a comment only set it off.
                blanks = count_lines(&text[before..start]).max(blanks);
            }
            before = end;
            if self.is_comment(&text[start..]) {
                let is_fence = text[start] == b'`';
                return if is_fence {
                    Ok(true)
                } else {
                    visit(Row { cells, start, end, blanks: 0, is_comment: true })
                };
            }
            if let Some((_, cause)) = fault.filter(|&(at, _)| at < end) {
                return Err(Fault { offset: start, cause: cause.into() });
            }
            visit(Row { cells, start, end, blanks: std::mem::take(&mut blanks), is_comment: false })
        })
    }

    /// The longest start of `ahead` that `cut` accepts and that does not end inside quotes.
    pub fn cut_outside_quotes(self, mut ahead: &[u8], cut: impl Fn(&[u8]) -> usize) -> usize {
        loop {
            let len = cut(ahead);
            match self.quotes(&ahead[..len]).open {
                Some(quote) => ahead = &ahead[..quote],
                None => return len,
            }
        }
    }

    /// The length of the whole rows of `ahead`, as far as the last that has a value.
    pub fn filled_rows(self, ahead: &[u8]) -> usize {
        let mut len = whole_rows(ahead);
        let is_filling = |&byte: &u8| !byte.is_ascii_whitespace() && !self.separates(byte);
        while let Some(last) = ahead[..len].iter().rposition(is_filling) {
            len = last_line_start(&ahead[..last]);
            if !self.is_comment(&ahead[len..]) {
                let end = line_end(ahead, last);
                return end + 1 + usize::from(ahead[end..].starts_with(b"\r\n"));
            }
        }
        0
    }
}

/// The length of the whole rows of `ahead`. Blank lines stay with the row that follows them.
pub(super) fn whole_rows(ahead: &[u8]) -> usize {
    let whole = &ahead[..last_line_start(ahead.strip_suffix(b"\r").unwrap_or(ahead))];
    whole
        .iter()
        .rposition(|&byte| !is_line_end(byte))
        .map_or(whole.len(), |last| last + 2 + usize::from(whole[last + 1..].starts_with(b"\r\n")))
}

/// The commonest of `widths`, the largest of equals, and how often it occurs.
pub(super) fn commonest(widths: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut widths: Vec<usize> = widths.collect();
    widths.sort_unstable();
    let runs = widths.chunk_by(|a, b| a == b).map(|run| (run[0], run.len()));
    runs.max_by_key(|&(_, count)| count).unwrap_or((0, 0))
}

/// Whether `lines` are one column of numbers such as `12,5`: a header or a number without a comma
/// shows that they are not two columns.
fn has_decimal_commas(lines: &[&[u8]]) -> bool {
    let is_decimal = |line: &&[u8]| {
        let line = String::from_utf8_lossy(line);
        !line.contains('.') && Value::new(&line.replacen(',', ".", 1)).number.is_some()
    };
    let (with, without): (Vec<&[u8]>, Vec<_>) = lines.iter().partition(|line| line.contains(&b','));
    !without.is_empty() && with.iter().all(is_decimal)
}

/// Whether `lines` are one column of labels with spaces in them, such as `light rain`.
fn are_labels(lines: &[&[u8]], options: &ReadOptions) -> bool {
    if let Some(name) = &options.column {
        return lines.iter().any(|line| line.trim_ascii().eq_ignore_ascii_case(name.as_bytes()));
    }
    let is_label = |line: &&&[u8]| {
        line.windows(2).any(|pair| pair.iter().all(|b| b.is_ascii_alphabetic() || !b.is_ascii()))
    };
    // A date and its clock time are one cell.
    let is_time =
        |line: &&&[u8]| str::from_utf8(line).is_ok_and(|line| dates::parse(line.trim()).is_some());
    let different = lines.iter().collect::<HashSet<_>>().len();
    2 * different <= lines.len() && 2 * lines.iter().filter(is_label).count() > lines.len()
        || 2 * lines.iter().filter(is_time).count() > lines.len()
}
