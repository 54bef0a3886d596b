//! Text in which each character is a symbol.

use std::io::BufRead;

use foldhash::{HashMap, HashSet};
use lagscan_kernels::Level;
use unicode_normalization::UnicodeNormalization;

use super::coder::{Class, Coder};
use super::letters::{Kind, Letters, histogram};
use super::{head, is_comment, is_line_end, lines};
use crate::error::{Fault, quoted};
use crate::piece::{Piece, Sheet};
use crate::pipeline::{Chunk, Parser, Places, count_lines};
use crate::reader::Reader;
use crate::source::Source;
use crate::value::{Value, utf8};
use crate::{Format, Result};

const HEAD_BYTES: usize = 1 << 14;

/// Whether the text that starts with `head` is a string of characters, and not numbers or words.
pub(crate) fn is_characters(head: &[u8], per_line: bool) -> bool {
    let head = &head[..head.len().min(HEAD_BYTES)];
    let body = &head[preamble(head).0..];
    let text = String::from_utf8_lossy(body);
    let words: Vec<&str> =
        text.split_whitespace().filter(|word| !word.starts_with("```")).collect();
    let is_real = |word: &&str| word.contains('.') && Value::new(word).number.is_some();
    if words.is_empty() || text.contains([',', ';', '|', '"']) || words.iter().take(9).any(is_real)
    {
        return false;
    }
    if words.len() == 1 || per_line && words.len() == lines(body).count() {
        return true;
    }
    let mut lengths: Vec<usize> = words.iter().map(|word| word.chars().count()).collect();
    let typical = *lengths.select_nth_unstable(words.len() / 2).1;
    let counts = histogram(&body.to_ascii_uppercase());
    let different: Vec<u8> = (b'!'..=255).filter(|&byte| counts[usize::from(byte)] > 0).collect();
    let mostly_unique = || 2 * words.iter().collect::<HashSet<_>>().len() > words.len();
    typical >= 4 && different.iter().all(|byte| b"01?`".contains(byte))
        || typical >= 8 && different.len() <= 6 && mostly_unique()
        || typical >= 24 && (different.len() <= 6 || mostly_unique())
}

/// Where the symbols start, after comments and after a title over digits or bases; and that title.
fn preamble(head: &[u8]) -> (usize, Option<&[u8]>) {
    let is_remark = |line: &[u8]| matches!(line, [b'#', b'A'..=b'Z' | b'a'..=b'z', ..]);
    let mut rest = lines(head).skip_while(|(_, line)| is_comment(line) || is_remark(line));
    let Some((start, first)) = rest.next() else { return (0, None) };
    let Some((second, _)) = rest.next() else { return (start, None) };
    let is_word = |kind| {
        let foreign = |byte: &&u8| match kind {
            Kind::Bases(_) => !b"ACGTUNacgtun".contains(byte),
            _ => true,
        };
        2 * first.iter().filter(|byte| byte.is_ascii_alphabetic()).filter(foreign).count()
            >= first.trim_ascii().len()
    };
    match kind_of(&head[second..]) {
        Kind::Any => (start, None),
        kind if is_word(kind) && head.len() - second > 2 * first.len() => (second, Some(first)),
        _ => (start, None),
    }
}

/// Text is taken for DNA only if it has all four bases, or a long gap, and little else.
fn kind_of(sample: &[u8]) -> Kind {
    let counts = histogram(&sample.to_ascii_uppercase());
    let count = |bytes: &[u8]| bytes.iter().map(|&byte| counts[usize::from(byte)]).sum::<usize>();
    let visible: usize = counts[usize::from(b'!')..].iter().sum::<usize>() - count(b"`");
    let has_bases = [&b"A"[..], b"C", b"G", b"TU"].iter().all(|base| count(base) > 0);
    if count(b"0123456789?") == visible {
        Kind::Digits
    } else if (has_bases || count(b"N") > 1000) && 20 * count(b"ACGTUN") >= 19 * visible {
        Kind::bases(sample).unwrap_or(Kind::Any)
    } else {
        Kind::Any
    }
}

pub(super) fn read(mut source: Source, reader: &mut Reader) -> Result<()> {
    let head = head(&mut source, HEAD_BYTES)?;
    let (start, title) =
        if reader.options.header == Some(false) { (0, None) } else { preamble(head) };
    if let Some(title) = title {
        let title = quoted(&String::from_utf8_lossy(title));
        reader.notice(&format!("took {title} for a title; if it is data, give --header no"));
    }
    let kind = match kind_of(&head[start..]) {
        Kind::Digits if reader.options.format == Format::Text => Kind::Any,
        kind => kind,
    };
    let lines_before = count_lines(&head[..start]);
    source.consume(start);
    let (level, per_line) = (reader.context.level, reader.options.per_line);
    let letters = Letters::new(kind, reader)?;
    reader.parse(source, &Text { letters, level, per_line, lines_before }).map(drop)
}

struct Text {
    letters: Letters,
    level: Level,
    per_line: bool,
    lines_before: u64,
}

impl Parser for Text {
    /// Before a character that does not belong to the one before it.
    fn cut(&self, window: &[u8]) -> usize {
        // Combining accents, U+0300 to U+036F, start with these two bytes.
        let starts = |byte: &u8| !matches!(byte, 0x80..0xc0 | 0xcc | 0xcd);
        window.iter().rposition(starts).unwrap_or(window.len())
    }

    fn parse(
        &self,
        Chunk { bytes, .. }: Chunk,
        sheet: &mut Sheet,
    ) -> std::result::Result<(), Fault> {
        let piece = &mut sheet.pieces[0];
        if !bytes.is_ascii() {
            return self.parse_unicode(bytes, piece);
        }
        let mut coder = Coder::new(self.level, |byte| {
            let ends_record = self.per_line && is_line_end(byte);
            if ends_record { Ok(Class::Stop) } else { self.letters.class(byte.into()) }
        });
        let mut at = coder.run(bytes, 0, piece)?;
        while at < bytes.len() {
            piece.end_record();
            at = coder.run(bytes, at + 1, piece)?;
        }
        Ok(())
    }

    fn places(&self) -> Places {
        Places::Lines(self.lines_before)
    }
}

impl Text {
    fn parse_unicode(&self, bytes: &[u8], piece: &mut Piece) -> std::result::Result<(), Fault> {
        let mut codes = HashMap::default();
        let mut offset = 0;
        for line in bytes.split_inclusive(|&byte| is_line_end(byte)) {
            for character in utf8(line).map_err(Fault::at(offset))?.nfc() {
                if let Some(&code) = codes.get(&character) {
                    piece.push(code);
                    continue;
                }
                let code = match self.letters.class(character).map_err(Fault::at(offset))? {
                    Class::Symbol(value) => Some(piece.code(value).map_err(Fault::at(offset))?),
                    Class::Missing => None,
                    Class::Blank | Class::Stop => continue,
                };
                codes.insert(character, code);
                piece.push(code);
            }
            if self.per_line && line.last().copied().is_some_and(is_line_end) {
                piece.end_record();
            }
            offset += line.len();
        }
        Ok(())
    }
}
