//! Text in which each character is a symbol.

use std::io::BufRead;

use foldhash::{HashMap, HashSet};
use lagscan_kernels::Level;
use unicode_normalization::UnicodeNormalization;

use super::coder::{Coder, Meaning};
use super::letters::{GAP_MARKS, Kind, Letters, histogram};
use crate::error::{Fault, quoted};
use crate::input::Input;
use crate::lines::{comments, count_lines, is_comment, is_line_end, last_line_start, lines};
use crate::parser::{Chunk, Numbering, Parser};
use crate::piece::{Piece, Sheet};
use crate::reading::Reading;
use crate::value::{Value, utf8};
use crate::{Format, Result};

/// How much is judged, and how far the comments before it may reach.
const HEAD_BYTES: usize = 1 << 14;
const PREAMBLE_BYTES: usize = 1 << 20;

/// A word of this length is more likely a string of symbols than one symbol.
const LONG_WORD: usize = 24;

const DELIMITERS: &[u8] = b",;|\"";

/// The start of `text`, from which it is judged.
fn head(text: &[u8]) -> &[u8] {
    let mut lines = lines(&text[..text.len().min(PREAMBLE_BYTES)]);
    let start = lines.find(|(_, line)| !is_comment(line)).map_or(0, |(start, _)| start);
    &text[..text.len().min(start + HEAD_BYTES)]
}

/// Whether `line` is a comment although it stands among symbols, as `##a#b` is not.
fn is_aside(line: &[u8]) -> bool {
    is_comment(line) && (line[0] == b'`' || line.iter().any(u8::is_ascii_whitespace))
}

/// The lines that show what a text is, so that a comment or a trailer has no say.
struct Evidence {
    text: Vec<u8>,
    /// Whether long, unbroken lines are the bulk of the text. Then they alone are the evidence.
    unbroken: bool,
}

impl Evidence {
    fn new(body: &[u8]) -> Self {
        let all = lines(body).map(|(_, line)| line).filter(|line| !is_aside(line));
        let all: Vec<&[u8]> = all.map(<[u8]>::trim_ascii).collect();
        let breaks = |byte: &u8| byte.is_ascii_whitespace() || DELIMITERS.contains(byte);
        let is_long = |line: &&[u8]| line.len() >= LONG_WORD && !line.iter().any(breaks);
        let long: Vec<&[u8]> = all.iter().copied().filter(is_long).collect();
        let (all, long) = (all.join(&b'\n'), long.join(&b'\n'));
        let unbroken = 4 * long.len() > 3 * all.len();
        Self { text: if unbroken { long } else { all }, unbroken }
    }
}

/// Whether `text` is a string of characters, and not numbers or words.
pub(crate) fn is_characters(text: &[u8], per_line: bool) -> bool {
    let head = head(text);
    let body = &Evidence::new(&head[preamble(head).0..]).text;
    let text = String::from_utf8_lossy(body);
    let words: Vec<&str> = text.split_whitespace().collect();
    let is_real = |word: &&str| word.contains('.') && Value::new(word).number.is_some();
    let is_delimited = body.iter().any(|byte| DELIMITERS.contains(byte));
    if words.is_empty() || is_delimited || words.iter().take(9).any(is_real) {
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
    typical >= 4 && different.iter().all(|byte| b"01?".contains(byte))
        || typical >= 8
            && (different.len() <= 6 || matches!(kind_of(body), Kind::Bases(_)))
            && mostly_unique()
        || typical >= LONG_WORD && (different.len() <= 6 || mostly_unique())
}

/// Where the symbols start, after comments and after a title over digits or bases; and that title.
fn preamble(head: &[u8]) -> (usize, Option<&[u8]>) {
    let is_remark = |line: &[u8]| matches!(line, [b'#' | b'%', b'A'..=b'Z' | b'a'..=b'z', ..]);
    let mut rest = lines(head).skip_while(|(_, line)| is_comment(line) || is_remark(line));
    let Some((start, first)) = rest.next() else { return (0, None) };
    let Some((second, _)) = rest.find(|(_, line)| !is_aside(line)) else { return (start, None) };
    let is_word = |kind| {
        let foreign = |byte: &u8| match kind {
            Kind::Bases(_) => !b"ACGTUNacgtun".contains(byte),
            _ => true,
        };
        let is_letter = |byte: &u8| byte.is_ascii_alphabetic() && foreign(byte);
        let has_words =
            first.contains(&b' ') && first.windows(3).any(|three| three.iter().all(is_letter));
        has_words
            || 2 * first.iter().filter(|byte| is_letter(byte)).count() >= first.trim_ascii().len()
    };
    match kind_of(&Evidence::new(&head[second..]).text) {
        Kind::Any => (start, None),
        kind if is_word(kind) && head.len() - second > 2 * first.len() => (second, Some(first)),
        _ => (start, None),
    }
}

/// Text is taken for DNA only if it has all four bases, or a long gap, and little else but gaps.
fn kind_of(sample: &[u8]) -> Kind {
    let counts = histogram(&sample.to_ascii_uppercase());
    let count = |bytes: &[u8]| bytes.iter().map(|&byte| counts[usize::from(byte)]).sum::<usize>();
    let visible: usize = counts[usize::from(b'!')..].iter().sum();
    let has_bases = [&b"A"[..], b"C", b"G", b"TU"].iter().all(|base| count(base) > 0);
    let mostly_bases = 20 * count(b"ACGTUN") >= 19 * (visible - count(GAP_MARKS));
    if count(b"0123456789?") == visible {
        Kind::Digits
    } else if (has_bases || count(b"N") > 1000) && mostly_bases {
        Kind::bases(sample).unwrap_or(Kind::Any)
    } else {
        Kind::Any
    }
}

pub(super) fn open(input: &mut Input, reading: &Reading) -> Result<Box<dyn Parser>> {
    let head = head(input.peek(0)?);
    let (start, title) =
        if reading.options.header == Some(false) || reading.options.comments == Some(false) {
            (0, None)
        } else {
            preamble(head)
        };
    if let Some(title) = title {
        let title = quoted(&String::from_utf8_lossy(title));
        reading.notice(&format!("took {title} for a title; if it is data, give `header=no`"));
    }
    let evidence = Evidence::new(&head[start..]);
    let kind = match kind_of(&evidence.text) {
        Kind::Digits if reading.options.format == Format::Text => Kind::Any,
        kind => kind,
    };
    let lines_before = count_lines(&head[..start]);
    input.consume(start);
    let (level, per_line) = (reading.level, reading.options.per_line);
    let letters = Letters::new(kind, reading.options);
    let refuses_words =
        kind == Kind::Any && evidence.unbroken && reading.options.format == Format::Auto;
    let has_comments = reading
        .options
        .comments
        .unwrap_or_else(|| !reading.options.alphabet.iter().any(|name| name == "#" || name == "%"));
    Ok(Box::new(Text { letters, level, per_line, has_comments, refuses_words, lines_before }))
}

struct Text {
    letters: Letters,
    level: Level,
    per_line: bool,
    has_comments: bool,
    /// Whether a line of several words is a fault, which the letters themselves would not show.
    refuses_words: bool,
    lines_before: u64,
}

impl Parser for Text {
    /// Outside comments, before a character that neither belongs to the one before it nor would
    /// seem to start a comment.
    fn cut(&self, ahead: &[u8]) -> usize {
        let is_mark = |byte: &u8| matches!(byte, b'#' | b'%' | b'`');
        let last = last_line_start(ahead);
        if last > 0 && ahead.get(last).is_none_or(is_mark) {
            return last;
        }
        if self.has_comments && is_aside(&ahead[last..]) {
            return 0;
        }
        // Combining accents, U+0300 to U+036F, start with these two bytes.
        let starts = |byte: &u8| !matches!(byte, 0x80..0xc0 | 0xcc | 0xcd) && !is_mark(byte);
        ahead.iter().rposition(starts).filter(|&at| at > 0).unwrap_or(ahead.len())
    }

    fn parse(
        &self,
        Chunk { bytes, .. }: Chunk,
        sheet: &mut Sheet,
    ) -> std::result::Result<(), Fault> {
        let asides = comments(bytes).filter(|at| self.has_comments && is_aside(&bytes[at.clone()]));
        let mut start = 0;
        for aside in asides.chain(std::iter::once(bytes.len()..bytes.len())) {
            let stretch = &bytes[start..aside.start];
            let words = self.refuses_words.then(|| line_of_words(stretch)).flatten();
            self.parse_symbols(&stretch[..words.unwrap_or(stretch.len())], &mut sheet.pieces[0])
                .map_err(|fault| Fault { offset: start + fault.offset, ..fault })?;
            if let Some(at) = words {
                let cause = "this line has words, unlike the others; remove it or start it with \"# \", or give `format=text` if its characters are symbols";
                return Err(Fault { offset: start + at, cause: cause.into() });
            }
            start = aside.end;
        }
        Ok(())
    }

    fn numbering(&self) -> Numbering {
        Numbering::Lines(self.lines_before)
    }

    fn alphabet(&self) -> Vec<Value> {
        self.letters.alphabet()
    }
}

/// Where the first line starts that has a space between two characters.
fn line_of_words(text: &[u8]) -> Option<usize> {
    let indent = |at: usize| text[..at].iter().rposition(|&byte| byte != b' ');
    let between = memchr::memchr_iter(b' ', text).find(|&at| {
        text.get(at + 1).is_some_and(u8::is_ascii_graphic)
            && indent(at).is_some_and(|before| text[before].is_ascii_graphic())
    });
    between.map(|at| last_line_start(&text[..at]))
}

impl Text {
    fn parse_symbols(&self, bytes: &[u8], piece: &mut Piece) -> std::result::Result<(), Fault> {
        if !bytes.is_ascii() {
            return self.parse_unicode(bytes, piece);
        }
        let mut coder = Coder::new(self.level, |byte| {
            let ends_record = self.per_line && is_line_end(byte);
            if ends_record { Ok(Meaning::Stop) } else { self.letters.meaning(byte.into()) }
        });
        let mut at = coder.run(bytes, 0, piece)?;
        while at < bytes.len() {
            piece.end_record();
            at = coder.run(bytes, at + 1, piece)?;
        }
        Ok(())
    }

    fn parse_unicode(&self, bytes: &[u8], piece: &mut Piece) -> std::result::Result<(), Fault> {
        let mut codes = HashMap::default();
        let mut offset = 0;
        for line in bytes.split_inclusive(|&byte| is_line_end(byte)) {
            for character in utf8(line).map_err(Fault::at(offset))?.nfc() {
                if let Some(&code) = codes.get(&character) {
                    piece.push(code);
                    continue;
                }
                let code = match self.letters.meaning(character).map_err(Fault::at(offset))? {
                    Meaning::Symbol(value) => Some(piece.code(value).map_err(Fault::at(offset))?),
                    Meaning::Missing => None,
                    Meaning::Blank | Meaning::Stop => continue,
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
