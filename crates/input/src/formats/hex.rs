//! Bits written as hex: in lines of digits, in groups, as numbers with `0x`, or as a dump. Numbers
//! with `0b` are read alike, at a bit a digit.

use fearless_simd::{Level, dispatch, prelude::*, u8x32};

use lagscan_kernels::pack_symbols;

use super::bits::admit_bits;
use super::letters::histogram;
use crate::error::{Fault, quoted};
use crate::input::Input;
use crate::lines::{count_lines, is_comment, is_line_end, last_line_start, lines};
use crate::parser::{Chunk, Numbering, Parser};
use crate::piece::{Piece, Sheet};
use crate::reading::Reading;
use crate::value::Value;
use crate::word::Word;
use crate::{Error, Result};

/// How much is judged.
const HEAD_BYTES: usize = 1 << 16;

/// Without `0x`, text is hex only if it has this many of the 16 digits.
const NEARLY_ALL_DIGITS: usize = 14;

/// A token without `0x` that is longer than this is a line of digits, and not a number.
const NUMBER_DIGITS: usize = 16;

/// The longest number with `0x`: 4096 bits.
const PREFIXED_DIGITS: usize = 1024;

fn is_separator(byte: u8) -> bool {
    matches!(
        byte,
        0..=b' ' | b',' | b':' | b'-' | b';' | b'"' | b'\'' | b'\\' | b'[' | b']' | b'{' | b'}'
    )
}

fn tokens(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|&byte| is_separator(byte)).filter(|token| !token.is_empty())
}

/// A token without its `0x` and C's `U` or `L`, the `x` of `\x`, or an assembler's `$` or `h`.
fn digits(token: &[u8]) -> &[u8] {
    match token {
        [b'0', b'x' | b'X', rest @ ..] => {
            &rest
                [..rest.len() - rest.iter().rev().take_while(|byte| b"uUlL".contains(byte)).count()]
        }
        [b'x' | b'$', rest @ ..] | [b'&', b'h' | b'H', rest @ ..] => rest,
        // An assembler's number must not start with a letter, so `FFh` is also spelt `0FFh`.
        [b'0', rest @ .., b'h' | b'H'] if rest.len() % 2 == 0 && rest.first() > Some(&b'9') => rest,
        [rest @ .., b'h' | b'H']
            if rest.len() > 1 && rest.len() % 2 == 0 || token[0].is_ascii_digit() =>
        {
            rest
        }
        _ => token,
    }
}

/// The digits of a number such as `0b0110`.
fn binary_digits(token: &[u8]) -> Option<&[u8]> {
    let digits = token.strip_prefix(b"0b").or(token.strip_prefix(b"0B"))?;
    (!digits.is_empty() && digits.iter().all(|digit| b"01".contains(digit))).then_some(digits)
}

/// Whether `line` is a comment, or the length that `xxd -i` puts after its array.
fn is_aside(line: &[u8]) -> bool {
    is_comment(line) || line.starts_with(b"unsigned int ")
}

fn is_hex(line: &[u8]) -> bool {
    tokens(line).all(|token| digits(token).iter().all(u8::is_ascii_hexdigit))
}

/// The offset and the bytes of a line of `xxd`, `hexdump -C` or `od -t x1`.
fn dumped(line: &[u8]) -> (&[u8], &[u8]) {
    let (offset, rest) = line
        .split_at(line.iter().position(|&byte| matches!(byte, b' ' | b':')).unwrap_or(line.len()));
    let end = match rest {
        [b':', ..] => memchr::memmem::find(rest, b"  "),
        _ => memchr::memchr2(b'|', b'>', rest),
    };
    (offset, &rest[..end.unwrap_or(rest.len())])
}

/// How the digits are laid out.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// All digits count, and nothing else.
    Digits,
    /// Numbers of this many digits, whose leading zeros may be left out.
    Numbers(usize),
    /// Lines that start with their offset.
    Dump,
}

/// What the start of a text shows, if it is taken for hex.
struct Evidence<'a> {
    /// The lines above the digits, and where the digits start.
    titles: Vec<&'a [u8]>,
    start: usize,
    /// The lines from there on, without comments.
    lines: Vec<&'a [u8]>,
    /// The digits of each token in the lines that are hex, but for the last, which may be cut off.
    tokens: Vec<&'a [u8]>,
    /// Whether every token is marked as a number, and whether the mark is `0b`.
    is_prefixed: bool,
    is_binary: bool,
}

impl<'a> Evidence<'a> {
    fn new(text: &'a [u8]) -> Self {
        let head = &text[..text.len().min(HEAD_BYTES)];
        let all: Vec<_> = lines(head).filter(|(_, line)| !is_aside(line)).collect();
        let is_data = |line: &[u8]| is_hex(line) || dumped(line).0.starts_with(b"000000");
        let (titles, rest) =
            all.split_at(all.iter().position(|(_, line)| is_data(line)).unwrap_or(0));
        let lines: Vec<&[u8]> = rest.iter().map(|&(_, line)| line).collect();
        let mut tokens: Vec<&[u8]> =
            lines.iter().filter(|line| is_hex(line)).flat_map(|line| tokens(line)).collect();
        tokens.truncate(tokens.len().saturating_sub(1).max(1));
        let binary: Option<Vec<_>> = tokens.iter().copied().map(binary_digits).collect();
        let binary = binary.filter(|all| !all.is_empty());
        // `$12` may be a price and `12h` a duration, unless some of the digits are letters.
        let has_letters =
            tokens.iter().flat_map(|token| digits(token)).any(u8::is_ascii_alphabetic);
        let is_marked = |token: &&[u8]| {
            (1..token.len()).contains(&digits(token).len())
                && (has_letters || token.iter().any(|byte| b"xX".contains(byte)))
        };
        Self {
            titles: titles.iter().map(|&(_, line)| line).collect(),
            start: rest.first().map_or(0, |&(start, _)| start),
            lines,
            is_prefixed: binary.is_some() || !tokens.is_empty() && tokens.iter().all(is_marked),
            is_binary: binary.is_some(),
            tokens: binary.unwrap_or_else(|| tokens.into_iter().map(digits).collect()),
        }
    }

    /// Whether this is a dump, and if so, whether it has its bytes in order. Plain `hexdump` and
    /// `od` have not, `xxd` may not if its words are wide, and `xxd -b` has no hex.
    fn dump(&self) -> Option<bool> {
        let [first, second, ..] = self.lines[..] else { return None };
        let ((zero, bytes), (next, _)) = (dumped(first), dumped(second));
        let len = tokens(bytes).map(<[u8]>::len).sum::<usize>() / 2;
        let is_offset = |radix| {
            str::from_utf8(next).is_ok_and(|next| usize::from_str_radix(next, radix) == Ok(len))
        };
        let (is_xxd, width) = (bytes.starts_with(b":"), tokens(bytes).next()?.len());
        let is_dump = zero.len() >= 6
            && zero.iter().all(|&digit| digit == b'0')
            && next.len() == zero.len()
            && is_hex(next)
            && (is_xxd || width != zero.len())
            && next.starts_with(b"0000")
            && next != zero;
        let is_bytewise = width == 2 || is_xxd && width == 4;
        is_dump.then(|| is_bytewise && (is_offset(16) || is_offset(8)))
    }

    /// The digits of the longest token.
    fn width(&self) -> usize {
        self.tokens.iter().map(|token| token.len()).max().unwrap_or(0)
    }

    fn full_tokens(&self) -> usize {
        let width = self.width();
        self.tokens.iter().filter(|token| token.len() == width).count()
    }
}

/// Whether `text` is hex.
pub(crate) fn recognise(text: &[u8]) -> bool {
    let evidence = Evidence::new(text);
    let bytes = |lines: &[&[u8]]| lines.iter().map(|line| line.len()).sum::<usize>();
    let hex: Vec<&[u8]> = evidence.lines.iter().copied().filter(|line| is_hex(line)).collect();
    // A table's header has as many cells as its rows, whose cells differ in length.
    let cells = |line: &[u8]| line.split(|byte| b",;\t".contains(byte)).count();
    let has_header = evidence
        .titles
        .last()
        .zip(hex.first())
        .is_some_and(|(title, row)| cells(title) > 1 && cells(title) == cells(row));
    let are_lines = evidence.tokens.len() <= hex.len() && evidence.width() > NUMBER_DIGITS;
    let is_even = are_lines || 3 * evidence.full_tokens() > 2 * evidence.tokens.len();
    let counts = histogram(&hex.concat().to_ascii_lowercase());
    let different =
        b"0123456789abcdef".iter().filter(|&&digit| counts[usize::from(digit)] > 0).count();
    // A stray line does not make it something else. The parser will refuse that line.
    let is_mostly_hex =
        10 * bytes(&hex) >= 9 * bytes(&evidence.lines) && bytes(&hex) > bytes(&evidence.titles);
    evidence.dump().is_some()
        || is_mostly_hex
            && !has_header
            && (evidence.is_prefixed || is_even && different >= NEARLY_ALL_DIGITS)
}

pub(super) fn open(input: &mut Input, reading: &Reading) -> Result<Box<dyn Parser>> {
    let (options, evidence) = (reading.options, Evidence::new(input.at_hand()));
    let width = evidence.width();
    let is_number = evidence.is_prefixed && width <= PREFIXED_DIGITS || width <= NUMBER_DIGITS;
    // With `bits` alone, each number is an integer, and a line of digits is bytes.
    let picks = options.bits.is_some() && options.word.is_none();
    let byte_digits = if evidence.is_binary { 8 } else { 2 };
    let fits_word = width <= 8 * byte_digits;
    let word_digits =
        if fits_word { width.max(byte_digits).next_power_of_two() } else { byte_digits };
    let layout = match evidence.dump() {
        Some(true) => Layout::Dump,
        Some(false) => {
            return Err(Error::content(
                "this is a dump whose words may have their bytes swapped, or that is not in hex; read the file that it was made from, or dump that with `xxd -p`",
            ));
        }
        None if picks && fits_word => Layout::Numbers(word_digits),
        None if is_number
            && (evidence.is_prefixed || evidence.full_tokens() < evidence.tokens.len()) =>
        {
            Layout::Numbers(width)
        }
        None => Layout::Digits,
    };
    for title in &evidence.titles {
        reading.notice(&format!("took {} for a title", quoted(&String::from_utf8_lossy(title))));
    }
    let picked = picks.then(|| {
        Word::unsigned_big_endian(if layout == Layout::Dump {
            1
        } else {
            word_digits / byte_digits
        })
    });
    let words = options.word.or(picked);
    if words.is_none() {
        admit_bits(options)?;
    }
    let (start, is_binary) = (evidence.start, evidence.is_binary);
    let lines_before = count_lines(input.head(start));
    std::io::BufRead::consume(input, start);
    Ok(Box::new(Hex {
        layout,
        is_binary,
        words,
        per_line: options.per_line,
        level: reading.level,
        lines_before,
    }))
}

struct Hex {
    layout: Layout,
    is_binary: bool,
    words: Option<Word>,
    per_line: bool,
    level: Level,
    lines_before: u64,
}

impl Hex {
    /// Adds the digits of one line to `out`.
    fn gather_line(&self, line: &[u8], out: &mut Vec<u8>) -> std::result::Result<(), String> {
        let line = match self.layout {
            Layout::Dump if line.trim_ascii() == b"*" => {
                return Err("the dump leaves out lines that repeat; make it again with `-v`".into());
            }
            Layout::Dump => dumped(line).1,
            _ => line,
        };
        for token in tokens(line) {
            let digits = if self.is_binary { binary_digits(token) } else { Some(digits(token)) };
            let shown = || quoted(&String::from_utf8_lossy(token));
            let Some(digits) = digits.filter(|digits| digits.iter().all(u8::is_ascii_hexdigit))
            else {
                return Err(format!(
                    "{} is not {}; remove it, or start its line with \"# \"",
                    shown(),
                    if self.is_binary { "binary" } else { "hex" }
                ));
            };
            if let Layout::Numbers(width) = self.layout {
                let Some(zeros) = width.checked_sub(digits.len()) else {
                    return Err(format!(
                        "{} is longer than the {width} digits of the first numbers; write all with their leading zeros",
                        shown()
                    ));
                };
                out.extend(std::iter::repeat_n(b'0', zeros));
            }
            out.extend_from_slice(digits);
        }
        Ok(())
    }

    /// Adds all of `text` at once, unless it has a comment, a short number or a fault.
    fn push_whole(&self, text: &[u8], piece: &mut Piece) -> Option<()> {
        let (mut digits, prefixes) = dispatch!(self.level, simd => gather(simd, text));
        let is_whole = match self.layout {
            _ if self.is_binary => false,
            Layout::Digits => prefixes == 0,
            Layout::Numbers(width) => prefixes * width == digits.len(),
            Layout::Dump => false,
        };
        is_whole.then(|| self.push_digits(&mut digits, piece))?
    }

    /// Adds the bits of `digits`, if they are all hex, and empties them.
    fn push_digits(&self, digits: &mut Vec<u8>, piece: &mut Piece) -> Option<()> {
        let len = digits.len();
        if self.is_binary {
            let mut packed = Vec::new();
            digits.iter_mut().for_each(|digit| *digit -= b'0');
            pack_symbols(self.level, digits, 1, &mut packed);
            piece.push_bits(&packed, len);
        } else {
            digits.resize(len.next_multiple_of(2), b'0');
            piece.push_bits(&const_hex::decode(&digits).ok()?, 4 * len);
        }
        digits.clear();
        Some(())
    }
}

/// `text` without the usual separators and without each `0x`, and the number of those.
#[inline(always)]
fn gather<S: Simd>(simd: S, text: &[u8]) -> (Vec<u8>, usize) {
    const LANES: usize = 32;
    let (mut out, mut len, mut prefixes) = (vec![0; text.len() + LANES], 0, 0);
    let mut last = [b' '; LANES + 1];
    for at in (0..text.len()).step_by(LANES) {
        let lanes = match text.get(at..at + LANES + 1) {
            Some(lanes) => lanes,
            None => {
                last[..text.len() - at].copy_from_slice(&text[at..]);
                &last
            }
        };
        let (bytes, next) =
            (u8x32::from_slice(simd, &lanes[..LANES]), u8x32::from_slice(simd, &lanes[1..]));
        let (is_x, is_prefix) = (bytes.simd_eq(b'x'), bytes.simd_eq(b'0') & next.simd_eq(b'x'));
        let is_separator = bytes.simd_le(b' ')
            | bytes.simd_eq(b',')
            | bytes.simd_eq(b':')
            | bytes.simd_eq(b'-')
            | bytes.simd_eq(b'\\');
        let is_kept = !(is_separator | is_x | is_prefix);
        let kept = is_kept.to_bitmask() as u32;
        let packed = if kept == u32::MAX { bytes } else { bytes.compress(is_kept) };
        packed.store_slice(&mut out[len..][..LANES]);
        len += kept.count_ones() as usize;
        prefixes += is_x.to_bitmask().count_ones() as usize;
    }
    out.truncate(len);
    (out, prefixes)
}

impl Parser for Hex {
    /// After a line, or else after a token, or else anywhere in a line of digits.
    fn cut(&self, ahead: &[u8]) -> usize {
        match last_line_start(ahead) {
            0 if is_comment(ahead) || self.layout == Layout::Dump => 0,
            0 => {
                ahead.iter().rposition(|&byte| is_separator(byte)).map_or(ahead.len(), |at| at + 1)
            }
            len => len,
        }
    }

    fn parse(
        &self,
        Chunk { bytes, .. }: Chunk,
        sheet: &mut Sheet,
    ) -> std::result::Result<(), Fault> {
        let piece = &mut sheet.pieces[0];
        if !self.per_line && self.layout != Layout::Dump && self.push_whole(bytes, piece).is_some()
        {
            return Ok(());
        }
        let (mut digits, mut outcome) = (Vec::new(), Ok(()));
        if self.per_line && bytes.first().copied().is_some_and(is_line_end) {
            piece.end_record();
        }
        for (start, line) in lines(bytes).filter(|(_, line)| !is_aside(line)) {
            outcome = self.gather_line(line, &mut digits).map_err(Fault::at(start));
            if outcome.is_err() {
                break;
            }
            if self.per_line && start + line.len() < bytes.len() {
                self.push_digits(&mut digits, piece);
                piece.end_record();
            }
        }
        self.push_digits(&mut digits, piece);
        outcome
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
}
