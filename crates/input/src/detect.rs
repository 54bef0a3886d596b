//! Tells formats apart by their content, from samples across the whole input.

use std::io::{self, BufRead, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytes;

use crate::archive::Archive;
use crate::input::{Input, SAMPLE_BYTES, samples, stretches};
use crate::reading::Reading;
use crate::{Error, Format, ReadOptions, Result};
use crate::{foreign, formats};

/// How much of a stream is judged, unless a limit needs less.
const STREAM_BYTES: u64 = 1 << 20;

/// Fewer bytes than this show no encoding.
const CONVINCING_BYTES: usize = 32;

const NPY_MARK: &[u8] = b"\x93NUMPY";

/// How much of an input's start is looked at: less if a slow pipe need not deliver more.
pub(crate) fn head_bytes(options: &ReadOptions) -> usize {
    options.limit.unwrap_or(u64::MAX).clamp(4096, STREAM_BYTES) as usize
}

/// Unpacks and decodes `input` as need be, and says what format it then has.
pub(crate) fn open<'a>(mut input: Input<'a>, reading: &Reading) -> Result<(Input<'a>, Format)> {
    let options = reading.options;
    let head_bytes = head_bytes(options);
    if let Some(archive) = Archive::recognise(&mut input, head_bytes)? {
        input = archive.unpack(input)?;
        if Archive::recognise(&mut input, head_bytes)?.is_some() {
            return Err(Error::content("it is compressed twice; unpack it once"));
        }
    }
    let head = input.peek(head_bytes)?;
    if head.is_empty() || options.format == Format::Auto && matches!(head, b"\n" | b"\r\n") {
        return Err(Error::content("it is empty; give a file with symbols in it"));
    }
    match options.format {
        Format::Bits | Format::Bytes | Format::Words | Format::Npy => {
            return Ok((input, options.format));
        }
        Format::Auto if head.starts_with(NPY_MARK) && matches!(head[6..], [1..=3, 0, ..]) => {
            return Ok((input, Format::Npy));
        }
        Format::Auto if !is_text(head) => return binary(input, reading),
        _ => {}
    }
    match Encoding::for_bom(head) {
        Some((encoding, len)) if encoding == encoding_rs::UTF_8 => input.consume(len),
        Some(_) => input = Input::stream(DecodeReaderBytes::new(input)),
        None => {}
    }
    let head = input.peek(head_bytes)?;
    let format = match options.format {
        Format::Auto => text_format(head, options)?,
        format => format,
    };
    Ok((input, format))
}

/// Whether `bytes` are text in UTF-8, or in the encoding that their byte-order mark names.
fn is_text(bytes: &[u8]) -> bool {
    let (encoding, bom) = Encoding::for_bom(bytes).unwrap_or((encoding_rs::UTF_8, 0));
    bom == bytes.len() || Census::new(&bytes[bom..], encoding).is_text()
}

/// The encoding of `bytes`, if they are text in one that is not read.
fn other_encoding(bytes: &[u8]) -> Option<&'static str> {
    let is_ebcdic = |byte: &u8| matches!(byte, 0xf0..=0xf9 | 0x0d | 0x15 | 0x25 | 0x40 | 0x6b);
    let is_utf32 = |unit: &[u8]| {
        matches!(
            unit,
            [9..=255, 0, 0, 0] | [0, 0, 0, 9..=255] | [0xff, 0xfe, 0, 0] | [0, 0, 0xfe, 0xff]
        )
    };
    let head = samples(bytes).next()?;
    // A single byte takes any value, so every character of this encoding is valid.
    let legacy = Census::new(bytes, encoding_rs::X_USER_DEFINED);
    if head.len() < CONVINCING_BYTES {
        None
    } else if head.chunks_exact(4).all(is_utf32)
        && Census::new(
            &head.iter().copied().filter(|&byte| byte != 0).collect::<Vec<_>>(),
            encoding_rs::X_USER_DEFINED,
        )
        .is_text()
        || head.starts_with(b"\xff\xfe\0\0")
    {
        Some("UTF-32")
    } else if [encoding_rs::UTF_16LE, encoding_rs::UTF_16BE]
        .iter()
        .any(|encoding| Census::new(bytes, encoding).is_text())
    {
        Some("UTF-16 without a byte-order mark")
    } else if head.iter().all(is_ebcdic) && head.contains(&0xf0) && head.contains(&0xf1) {
        Some("EBCDIC")
    } else {
        let has_lines = legacy.line_ends >= 8 || legacy.line_ends > 0 && legacy.all >= 128;
        (legacy.control == 0 && legacy.visible > 0 && has_lines)
            .then_some("an encoding such as Windows-1251, GBK or Shift JIS")
    }
}

/// The kinds of character in samples of some bytes, under one encoding.
#[derive(Default)]
struct Census {
    is_utf8: bool,
    all: usize,
    ascii: usize,
    visible: usize,
    line_ends: usize,
    control: usize,
    invalid: usize,
}

impl Census {
    fn new(bytes: &[u8], encoding: &'static Encoding) -> Self {
        let mut census = Self { is_utf8: encoding == encoding_rs::UTF_8, ..Self::default() };
        let most: usize = samples(bytes).map(<[u8]>::len).sum();
        for sample in samples(bytes) {
            // The rest could not make it text.
            if census.control * 100 > most {
                break;
            }
            for character in encoding.decode_without_bom_handling(sample).0.chars() {
                census.all += 1;
                census.ascii += usize::from(character.is_ascii());
                match character {
                    '\n' | '\r' => census.line_ends += 1,
                    '\t' => {}
                    char::REPLACEMENT_CHARACTER => census.invalid += 1,
                    _ if character.is_control() => census.control += 1,
                    _ => census.visible += 1,
                }
            }
        }
        census
    }

    /// Text has next to no control characters, which are a ninth of fair bytes, and its characters
    /// make sense in the encoding.
    fn is_text(&self) -> bool {
        let Self { is_utf8, all, ascii, visible, line_ends, control, invalid } = *self;
        let sensible = if is_utf8 {
            // A sample may start or end inside a character, and older encodings have a few odd bytes.
            invalid * 50 <= all || line_ends > 1 && invalid * 8 <= all
        } else {
            ascii * 4 >= all || line_ends > 2 && control + invalid == 0
        };
        sensible && control * 100 <= all && visible > 0
    }
}

/// Tells words, one symbol a byte and packed bits apart.
fn binary<'a>(mut input: Input<'a>, reading: &Reading) -> Result<(Input<'a>, Format)> {
    let options = reading.options;
    let head_bytes = head_bytes(options);
    if let Some(what) = foreign::container(input.at_hand()) {
        return Err(Error::content(format!("this is {what}")));
    }
    if options.word.is_some() {
        return Ok((input, Format::Words));
    }
    if let Some(encoding) = other_encoding(input.at_hand()) {
        return Err(Error::content(format!(
            "this is text in {encoding}; save it as UTF-8, or give `word` or `format` if it is binary numbers after all"
        )));
    }
    // Zeros are no evidence. Those at the start of a stream are counted, and put back afterwards.
    let mut zeros = 0;
    let used = loop {
        reading.check_cancelled()?;
        let used = evidence(input.peek(head_bytes)?)
            .into_iter()
            .flatten()
            .fold(0, |used, byte| used | byte);
        let len = input.peek(0)?.len();
        let enough = options.limit.is_some_and(|limit| zeros + len as u64 >= limit);
        if used != 0 && (zeros == 0 || input.peek(0)?[..len / 2].iter().any(|&byte| byte != 0))
            || used == 0 && enough
            || input.is_complete()
        {
            break used;
        }
        // Whole words, so that what follows stays aligned.
        input.consume(len / 16 * 8);
        zeros += len as u64 / 16 * 8;
    };
    if let Some(word) = foreign::wide_words(&evidence(input.at_hand())) {
        return Err(Error::content(format!(
            "it looks like binary numbers of type {word}, whose bytes would be misread as symbols; give `word={word}`, or `format=bits` if every bit is a symbol"
        )));
    }
    if used >= 128
        && options.bits.is_none()
        && let Some(word) = foreign::narrow_bytes(&evidence(input.at_hand()))
    {
        return Err(Error::content(format!(
            "its bytes take only a few values, unlike packed bits; give `word={word}` if each byte is a symbol, or `format=bits` if every bit is"
        )));
    }
    if zeros > 0 {
        input = Input::stream(io::repeat(0).take(zeros).chain(input));
    }
    match used {
        _ if options.bits.is_some() => Ok((input, Format::Bytes)),
        1..16 => Ok((input, Format::Bytes)),
        0 | 128.. => Ok((input, Format::Bits)),
        _ => {
            Err(ambiguous("its bytes are neither text nor all below 16, yet none uses the top bit"))
        }
    }
}

/// Samples of `bytes`, each taken where its stretch stops being zero.
fn evidence(bytes: &[u8]) -> Vec<&[u8]> {
    let is_used = |sample: &&[u8]| sample.iter().fold(0, |union, byte| union | byte) != 0;
    stretches(bytes).filter_map(|stretch| stretch.chunks(SAMPLE_BYTES).find(is_used)).collect()
}

fn ambiguous(cause: &str) -> Error {
    Error::content(format!(
        "{cause}, so its format is unclear; give `format=bits` (8 symbols a byte), `format=bytes` (one a byte) or `format=text` (one a character)"
    ))
}

/// Which kind of text starts with `head`.
fn text_format(head: &[u8], options: &ReadOptions) -> Result<Format> {
    if let Some(what) = foreign::document(head) {
        return Err(Error::content(format!("this is {what}")));
    }
    if formats::is_dieharder(head) {
        return Ok(Format::Dieharder);
    }
    // With `word`, the numbers that classes or events need are spelt in hex.
    if options.wants_table() && options.word.is_none() {
        return Ok(Format::Table);
    }
    if let Some(format) = formats::recognise_fastx(&head[..head.len().min(1 << 18)]) {
        return Ok(format);
    }
    // An alphabet says that the digits are the symbols, unless bits are picked from them.
    let spells_bits =
        options.alphabet.is_empty() || options.bits.is_some() || options.word.is_some();
    if spells_bits && formats::is_hex(head) {
        return Ok(Format::Hex);
    }
    if spells_bits && formats::resembles_base64(head) {
        return Err(Error::content(
            "it looks like base64; give `format=base64` to read the bits that it spells, or `format=text` if each character is a symbol",
        ));
    }
    if options.word.is_some() {
        return Err(Error::content(
            "it is text, and `word` is for binary numbers; leave that out, or give `format=words`",
        ));
    }
    if options.bits.is_some() || formats::has_paths(head, options) {
        return Ok(Format::Table);
    }
    // Periodic packed bits can be one printable byte over and over: 0101... is `UUUU`.
    if let [first @ (..b'0' | b'2'..), rest @ ..] = head
        && !rest.is_empty()
        && rest.iter().all(|byte| byte == first)
    {
        return Err(ambiguous(&format!("it is the byte {:?} over and over", char::from(*first))));
    }
    Ok(if formats::is_characters(head, options.per_line) { Format::Text } else { Format::Table })
}
