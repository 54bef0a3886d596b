//! Tells formats apart by their content, from samples across the whole input.

use std::io::{self, BufRead, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytes;

use crate::archive::Archive;
use crate::formats;
use crate::input::{Input, SAMPLE_BYTES, samples, stretches};
use crate::reading::Reading;
use crate::{Error, Format, ReadOptions, Result};

/// How much of a stream is judged, unless a limit needs less.
const STREAM_BYTES: u64 = 1 << 20;

const NPY_MARK: &[u8] = b"\x93NUMPY";

/// Containers that would pass for packed bits: where their mark is, the mark, and what they are.
const FOREIGN: &[(usize, &[u8], &str)] = &[
    (4, b"1AY&SY", "a bzip2 archive; pipe it through `bzip2 -dc`"),
    (0, b"\xfd7zXZ\0", "an xz archive; pipe it through `xz -dc`"),
    (0, b"7z\xbc\xaf\x27\x1c", "a 7z archive; unpack it"),
    (257, b"ustar", "a tar archive; unpack it"),
    (0, b"PK\x03\x04", "a zip archive, an .npz or a workbook; unpack it or save it as CSV"),
    (0, b"\xd0\xcf\x11\xe0\xa1\xb1", "a workbook; save it as CSV"),
    (0, b"PAR1\x15", "a Parquet file; save the column as CSV or .npy"),
    (0, b"\x89HDF\r\n", "an HDF5 file; save the array as .npy"),
    (0, b"MATLAB 5.0 MAT", "a MATLAB file; save the array as CSV or .npy"),
    (0, b"X\n\0\0\0\x03\0", "an R data file; save it as CSV"),
    (0, b"RDX3\nX\n", "an R data file; save it as CSV"),
    (0, b"BAM\x01", "a BAM file; pipe it through `samtools fastq`"),
];

/// How much of an input's start is looked at: less if a slow pipe need not deliver more.
pub(crate) fn head_bytes(options: &ReadOptions) -> usize {
    options.limit.unwrap_or(u64::MAX).clamp(4096, STREAM_BYTES) as usize
}

/// Unpacks and decodes `input` as need be, and says what format it then has.
pub(crate) fn open<'a>(mut input: Input<'a>, reading: &Reading) -> Result<(Input<'a>, Format)> {
    let options = reading.options;
    let head_bytes = head_bytes(options);
    if let Some(archive) = Archive::recognise(input.peek(head_bytes)?) {
        input = archive.unpack(input)?;
        if Archive::recognise(input.peek(head_bytes)?).is_some() {
            return Err(Error::content("it is compressed twice; unpack it once"));
        }
    }
    let head = input.peek(head_bytes)?;
    if head.is_empty() || options.format == Format::Auto && matches!(head, b"\n" | b"\r\n") {
        return Err(Error::content("it is empty; give a file with symbols in it"));
    }
    match options.format {
        Format::Bits | Format::Bytes | Format::Npy => return Ok((input, options.format)),
        Format::Auto if head.starts_with(NPY_MARK) && matches!(head[6..], [1..=3, 0, ..]) => {
            return Ok((input, Format::Npy));
        }
        Format::Auto => {
            refuse_foreign(head)?;
            if !is_text(head) {
                return binary(input, reading);
            }
        }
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

fn refuse_foreign(head: &[u8]) -> Result<()> {
    let has = |at: usize, mark| head.get(at..).is_some_and(|rest| rest.starts_with(mark));
    match FOREIGN.iter().find(|(at, mark, _)| has(*at, mark) && !is_text(head)) {
        Some((.., what)) => {
            Err(Error::content(format!("this is {what}, or read it raw with `format=bits`")))
        }
        None => Ok(()),
    }
}

/// Whether `bytes` are text: next to no control characters, which are a ninth of fair bytes, and
/// characters that make sense in the encoding.
fn is_text(bytes: &[u8]) -> bool {
    let (encoding, bom) = Encoding::for_bom(bytes).unwrap_or((encoding_rs::UTF_8, 0));
    let (mut all, mut control, mut invalid, mut ascii, mut visible, mut line_ends) =
        (0, 0, 0, 0, 0, 0);
    for sample in samples(&bytes[bom..]) {
        for character in encoding.decode_without_bom_handling(sample).0.chars() {
            all += 1;
            ascii += usize::from(character.is_ascii());
            match character {
                '\n' | '\r' => line_ends += 1,
                '\t' => {}
                char::REPLACEMENT_CHARACTER => invalid += 1,
                _ if character.is_control() => control += 1,
                _ => visible += 1,
            }
        }
    }
    let sensible = if encoding == encoding_rs::UTF_8 {
        // A sample may start or end inside a character, and older encodings have a few odd bytes.
        invalid * 50 <= all || line_ends > 1 && invalid * 8 <= all
    } else {
        ascii * 4 >= all
    };
    sensible && control * 100 <= all && (visible > 0 || bom > 0 && all == 0)
}

/// Tells one symbol a byte from packed bits.
fn binary<'a>(mut input: Input<'a>, reading: &Reading) -> Result<(Input<'a>, Format)> {
    let options = reading.options;
    let head_bytes = head_bytes(options);
    // Zeros are no evidence. Those at the start of a stream are counted, and put back afterwards.
    let mut zeros = 0;
    let used = loop {
        reading.check_cancelled()?;
        let used = used_bits(input.peek(head_bytes)?);
        let len = input.peek(0)?.len();
        let enough = options.limit.is_some_and(|limit| zeros + len as u64 >= limit);
        if used != 0 && (zeros == 0 || input.peek(0)?[..len / 2].iter().any(|&byte| byte != 0))
            || used == 0 && enough
            || input.is_complete()
        {
            break used;
        }
        input.consume(len / 2);
        zeros += len as u64 / 2;
    };
    if zeros > 0 {
        input = Input::stream(io::repeat(0).take(zeros).chain(input));
    }
    match used {
        1..16 => Ok((input, Format::Bytes)),
        0 | 128.. => Ok((input, Format::Bits)),
        _ => {
            Err(ambiguous("its bytes are neither text nor all below 16, yet none uses the top bit"))
        }
    }
}

/// The bits that are set anywhere in the samples, each taken where its stretch stops being zero.
fn used_bits(bytes: &[u8]) -> u8 {
    let union = |sample: &[u8]| sample.iter().fold(0, |union, byte| union | byte);
    let evidence = |stretch: &[u8]| stretch.chunks(SAMPLE_BYTES).map(union).find(|&used| used != 0);
    stretches(bytes).filter_map(evidence).fold(0, |all, used| all | used)
}

fn ambiguous(cause: &str) -> Error {
    Error::content(format!(
        "{cause}, so its format is unclear; give `format=bits` (8 symbols a byte), `format=bytes` (one a byte) or `format=text` (one a character)"
    ))
}

/// Which kind of text starts with `head`.
fn text_format(head: &[u8], options: &ReadOptions) -> Result<Format> {
    if options.names_columns() || options.classes().is_some() {
        return Ok(Format::Table);
    }
    if let Some(format) = formats::recognise_fastx(&head[..head.len().min(1 << 18)]) {
        return Ok(format);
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
