//! FASTA and FASTQ.
//!
//! Both can be cut into chunks anywhere but in a header or a read, so even one chromosome on one
//! line is parsed on all threads and in bounded memory, which readers of whole records cannot do.

use lagscan_kernels::Level;

use super::coder::{Coder, Meaning};
use super::letters::{Kind, Letters};
use crate::Format;
use crate::error::Fault;
use crate::input::Input;
use crate::lines::{is_comment, is_line_end, last_line_start, line_end, lines};
use crate::parser::{Chunk, Numbering, Parser};
use crate::piece::Sheet;
use crate::reading::Reading;
use crate::value::Value;

/// The lines of `head` from the first header on.
fn content(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    lines(head).map(|(_, line)| line).skip_while(|line| line[0] == b';' || is_comment(line))
}

/// Which of the two formats the text that starts with `head` has, if either.
pub(crate) fn recognise(head: &[u8]) -> Option<Format> {
    let lines: Vec<&[u8]> = content(head).take(64).collect();
    let is_sequence = |line: &[u8]| {
        let mut letters = line.trim_ascii().iter().take_while(|&&byte| byte != b'>');
        letters.all(|byte| byte.is_ascii_alphanumeric() || b"-.*? ".contains(byte))
    };
    // A column of classes such as `>10`, `0` and `1-5` has no letters.
    let is_class = |line: &[u8]| line.len() < 8 && !line.iter().any(u8::is_ascii_alphabetic);
    match lines[..] {
        [[b'>', ..], ..] if !lines.iter().all(|line| is_class(line)) => {
            let first = lines.iter().find(|line| !matches!(line[0], b'>' | b';'));
            first.is_none_or(|line| is_sequence(line)).then_some(Format::Fasta)
        }
        [[b'@', ..], [b'+', ..], ..] | [[b'@', ..], _, [b'+', ..], ..] => Some(Format::Fastq),
        [[b'@', ..], read, ..] if read.len() >= 16 && is_sequence(read) => Some(Format::Fastq),
        [[b'@', ..], ref rest @ ..] => rest
            .iter()
            .find(|line| !is_sequence(line))
            .filter(|line| line[0] == b'+')
            .map(|_| Format::Fastq),
        _ => None,
    }
}

pub(super) fn open(format: Format, input: &Input, reading: &Reading) -> Box<dyn Parser> {
    let lines: Vec<&[u8]> = content(input.head(1 << 14)).collect();
    let is_wrapped = lines.chunks_exact(4).any(|read| read[2][0] != b'+');
    let sample: Vec<&[u8]> = if format == Format::Fasta {
        lines.into_iter().filter(|line| !matches!(line[0], b'>' | b';' | b'`')).collect()
    } else {
        let follows_header = |&i: &usize| {
            i == 1
                || lines[i - 1][0] == b'@' && lines.get(i + 1).is_some_and(|next| next[0] == b'+')
        };
        (1..lines.len()).filter(follows_header).map(|i| lines[i]).collect()
    };
    let kind = Kind::bases(&sample.concat()).unwrap_or(Kind::Residues);
    let (letters, level) = (Letters::new(kind, reading.options), reading.level);
    match format {
        Format::Fasta => Box::new(Fasta { letters, level }),
        _ => Box::new(Fastq { letters, level, is_wrapped }),
    }
}

fn meaning(letters: &Letters, byte: u8) -> Result<Meaning, String> {
    if byte.is_ascii() {
        letters.meaning(byte.into())
    } else {
        Err("a sequence has a character that is not ASCII; correct it".into())
    }
}

struct Fasta {
    letters: Letters,
    level: Level,
}

/// What starts a header, and what starts a comment. Each lasts to the end of its line.
const MARKS: &[u8] = b">;#%`";

impl Parser for Fasta {
    fn cut(&self, ahead: &[u8]) -> usize {
        let start = last_line_start(ahead);
        let in_header = MARKS.iter().any(|&mark| memchr::memchr(mark, &ahead[start..]).is_some());
        if in_header { start } else { ahead.len() }
    }

    fn parse(&self, Chunk { bytes, .. }: Chunk, sheet: &mut Sheet) -> Result<(), Fault> {
        let piece = &mut sheet.pieces[0];
        let mut coder = Coder::new(self.level, |byte| {
            if MARKS.contains(&byte) { Ok(Meaning::Stop) } else { meaning(&self.letters, byte) }
        });
        let mut at = coder.run(bytes, 0, piece)?;
        while let Some(&mark) = bytes.get(at) {
            if mark == b'>' {
                piece.end_record();
            } else if at > 0 && !is_line_end(bytes[at - 1]) {
                let cause = format!("{:?} stands in a sequence; correct it", char::from(mark));
                return Err(Fault { offset: at, cause });
            }
            at = coder.run(bytes, line_end(bytes, at), piece)?;
        }
        Ok(())
    }

    fn numbering(&self) -> Numbering {
        Numbering::Lines(0)
    }

    fn alphabet(&self) -> Vec<Value> {
        self.letters.alphabet()
    }
}

struct Fastq {
    letters: Letters,
    level: Level,
    /// Whether the first reads have more than four lines.
    is_wrapped: bool,
}

/// Where the line after the one that ends at `end` starts.
#[inline]
fn after(text: &[u8], end: usize) -> usize {
    (end + 1 + usize::from(text[end..].starts_with(b"\r\n"))).min(text.len())
}

/// Where the qualities of `bases` bases that start at `at` end, and how many there are. They may
/// take several lines and start with any mark, so only their number shows their end.
#[inline]
fn qualities(text: &[u8], mut at: usize, bases: usize) -> (usize, usize) {
    let mut count = 0;
    loop {
        let end = line_end(text, at);
        count += text[at..end].trim_ascii_end().len();
        at = after(text, end);
        if count >= bases || at == text.len() {
            return (end, count);
        }
    }
}

/// The length of the whole reads of `text`, found by going through them.
fn whole_reads(text: &[u8]) -> usize {
    let mut len = 0;
    loop {
        let header = text.len() - text[len..].trim_ascii_start().len();
        let (mut at, mut bases) = (after(text, line_end(text, header)), 0);
        while text.get(at).is_some_and(|&first| first != b'+') {
            let end = line_end(text, at);
            bases += text[at..end].trim_ascii().len();
            at = after(text, end);
        }
        match qualities(text, after(text, line_end(text, at)), bases) {
            (end, _) if end + 2 < text.len() => len = after(text, end),
            _ => return len,
        }
    }
}

impl Parser for Fastq {
    /// Before the last `@` line that has a `+` line two lines below it. A quality line may start
    /// with `@` too, but two lines below it is a sequence, unless reads are wrapped.
    fn cut(&self, ahead: &[u8]) -> usize {
        let is_start =
            |&at: &usize| ahead[at - 1] == b'\n' || ahead[at - 1] == b'\r' && ahead[at] != b'\n';
        let ends = memchr::memrchr2_iter(b'\n', b'\r', &ahead[..ahead.len() - 1]);
        let starts: Vec<usize> = ends.map(|end| end + 1).filter(is_start).take(16).collect();
        let header =
            starts.windows(3).find(|lines| (ahead[lines[2]], ahead[lines[0]]) == (b'@', b'+'));
        header.filter(|_| !self.is_wrapped).map_or_else(|| whole_reads(ahead), |lines| lines[2])
    }

    fn parse(&self, Chunk { bytes, .. }: Chunk, sheet: &mut Sheet) -> Result<(), Fault> {
        let piece = &mut sheet.pieces[0];
        let mut coder = Coder::new(self.level, |byte| {
            if is_line_end(byte) { Ok(Meaning::Stop) } else { meaning(&self.letters, byte) }
        });
        let fault = |offset, cause: &str| {
            Err(Fault {
                offset,
                cause: format!(
                    "{cause}, so the file is truncated or damaged; fetch or make it again"
                ),
            })
        };
        let mut at = 0;
        loop {
            at = bytes.len() - bytes[at..].trim_ascii_start().len();
            match bytes.get(at) {
                None => return Ok(()),
                Some(b'@') => piece.end_record(),
                Some(_) => return fault(at, "a read's first line must start with @"),
            }
            let before = piece.len;
            at = after(bytes, line_end(bytes, at));
            while bytes.get(at) != Some(&b'+') {
                if bytes.get(at).is_none_or(|&first| first == b'@') {
                    return fault(at, "a line that starts with + must follow a read's bases");
                }
                at = after(bytes, coder.run(bytes, at, piece)?);
            }
            let is_bare = bytes.get(at + 1) == Some(&b'\n');
            let first = if is_bare { at + 2 } else { after(bytes, line_end(bytes, at)) };
            let bases = piece.len - before;
            let marks;
            (at, marks) = qualities(bytes, first, bases);
            if bases != marks {
                return fault(first, &format!("a read of {bases} bases has {marks} qualities"));
            }
        }
    }

    fn numbering(&self) -> Numbering {
        Numbering::Lines(0)
    }

    fn alphabet(&self) -> Vec<Value> {
        self.letters.alphabet()
    }
}
