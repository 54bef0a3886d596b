//! Names what would pass for bits or for characters, and is neither.
//!
//! Random bits must never be refused, so each test here rests on at least four bytes: a shorter
//! signature counts only with the header that follows it.

use infer::{archive, audio, image};

use crate::input::SAMPLE_BYTES;
use crate::lines::lines;
use crate::word::Word;

type Test = fn(&[u8]) -> bool;

/// Binary containers, and what to do about each.
const CONTAINERS: &[(Test, &str)] = &[
    (
        |head| archive::is_bz2(head) && has(head, 4, b"1AY&SY"),
        "a bzip2 archive; pipe it through `bzip2 -dc`",
    ),
    (archive::is_xz, "an xz archive; pipe it through `xz -dc`"),
    (
        |head| archive::is_lz4(head) || has(head, 0, b"\x02\x21\x4c\x18"),
        "an LZ4 archive; pipe it through `lz4 -dc`",
    ),
    (archive::is_7z, "a 7z archive; unpack it"),
    (archive::is_rar, "a RAR archive; unpack it"),
    (archive::is_tar, "a tar archive; unpack it"),
    (archive::is_zip, "a zip archive, an .npz or a workbook; unpack it or save it as CSV"),
    (archive::is_sqlite, "an SQLite database; save the table as CSV"),
    (|head| archive::is_pdf(&head[..head.len().min(4)]), "a PDF document; save its data as CSV"),
    (audio::is_wav, "a WAV file; save its samples as .npy, or without a header and give `word`"),
    (
        |head| audio::is_flac(head) || audio::is_ogg(head) || audio::is_aiff(head),
        "an audio file; save its samples as .npy",
    ),
    (
        |head| {
            image::is_png(head)
                || image::is_tiff(head)
                || has(head, 0, b"GIF87a")
                || has(head, 0, b"GIF89a")
        },
        "an image; save its pixels as .npy",
    ),
    (
        |head| image::is_jpeg(head) && (has(head, 6, b"JFIF") || has(head, 6, b"Exif")),
        "an image; save its pixels as .npy",
    ),
    (|head| has(head, 0, b"\xd0\xcf\x11\xe0\xa1\xb1"), "a workbook; save it as CSV"),
    (
        |head| has(head, 0, b"PAR1\x15"),
        "a Parquet file; save it as CSV, or pass it from Python as a data frame",
    ),
    (is_arrow, "an Arrow or Feather file; save it as CSV, or pass it from Python as a data frame"),
    (is_pickle, "a Python pickle; save the data as .npy or CSV"),
    (|head| has(head, 0, b"\x89HDF\r\n"), "an HDF5 file; save the array as .npy"),
    (
        |head| has(head, 0, b"CDF\x01\0") || has(head, 0, b"CDF\x02\0"),
        "a netCDF file; save the array as .npy",
    ),
    (
        |head| has(head, 0, b"MATLAB 5.0 MAT") || has(head, 0, b"MATLAB 7.3 MAT"),
        "a MATLAB file; save the array as CSV or .npy",
    ),
    (
        |head| {
            [&b"X\n\0\0\0\x03\0"[..], b"X\n\0\0\0\x02\0", b"RDX3\nX\n", b"RDX2\nX\n"]
                .iter()
                .any(|mark| has(head, 0, mark))
        },
        "an R data file; save it as CSV",
    ),
    (|head| has(head, 0, b"BAM\x01"), "a BAM file; pipe it through `samtools fastq`"),
    (
        |head| has(head, 0, b"\x43\x27\x41\x1a") || has(head, 0, b"\x1a\x41\x27\x43"),
        "a .2bit genome; convert it with `twoBitToFa`",
    ),
];

/// Text formats that have more than symbols in them.
const DOCUMENTS: &[(Test, &str)] = &[
    (is_intel_hex, "an Intel HEX file; convert it with `objcopy -I ihex -O binary`"),
    (|head| has(head, 0, b"LOCUS   "), "a GenBank file; save it as FASTA"),
    (
        |head| has(head, 0, b"ID   ") && memchr::memmem::find(head, b"\nAC   ").is_some(),
        "an EMBL or UniProt file; save it as FASTA",
    ),
    (is_pickle, "a Python pickle; save the data as .npy or CSV"),
];

/// With fewer floats that are not zero, their pattern may be chance.
const CONVINCING_FLOATS: usize = 32;
/// Each integer that is not zero shows where words start, which is a bit of evidence for each
/// doubling of their width. It takes this many.
const CONVINCING_BITS: usize = 24;

fn has(head: &[u8], at: usize, mark: &[u8]) -> bool {
    head.get(at..).is_some_and(|rest| rest.starts_with(mark))
}

/// A file, Feather's first version, or a stream that starts with its schema.
fn is_arrow(head: &[u8]) -> bool {
    matches!(
        head,
        [b'A', b'R', b'R', b'O', b'W', b'1', ..]
            | [b'F', b'E', b'A', b'1', ..]
            | [255, 255, 255, 255, _, _, 0, 0, 4 | 16, 0, 0, 0, ..]
    )
}

/// A colon, and then in hex a count of bytes, four bytes, that many, and one more.
fn is_intel_hex(head: &[u8]) -> bool {
    let Some((0, [b':', digits @ ..])) = lines(head).next() else { return false };
    const_hex::decode(digits)
        .is_ok_and(|bytes| bytes.first().is_some_and(|&len| bytes.len() == usize::from(len) + 5))
}

/// A frame, a container or the name of a module; from protocol 2 on, after two bytes that name it.
fn is_pickle(head: &[u8]) -> bool {
    let is_module = |rest: &[u8]| {
        let name =
            rest.iter().take_while(|&&byte| matches!(byte, b'a'..=b'z' | b'_' | b'.')).count();
        name >= 4 && rest.get(name) == Some(&b'\n')
    };
    match head {
        [0x80, 4 | 5, 0x95, _, _, _, _, 0, 0, 0, 0, ..]
        | [0x80, 2 | 3, b']' | b'}', b'q', 0, ..] => true,
        [0x80, 2 | 3, b'(', b'K', _, b'K', _, b'K', ..] => true,
        [0x80, 2 | 3, b'c', rest @ ..] => is_module(rest),
        _ => {
            [&b"(lp0\n"[..], b"(dp0\n", b"]q\0(", b"cnumpy."].iter().any(|mark| has(head, 0, mark))
        }
    }
}

fn first_match(kinds: &[(Test, &'static str)], head: &[u8]) -> Option<&'static str> {
    kinds.iter().find(|(test, _)| test(head)).map(|&(_, what)| what)
}

/// What the binary input that starts with `head` is, and the cure, if it is a container.
pub(crate) fn container(head: &[u8]) -> Option<&'static str> {
    first_match(CONTAINERS, head)
}

/// As [`container`], for text.
pub(crate) fn document(head: &[u8]) -> Option<&'static str> {
    first_match(DOCUMENTS, &head[..head.len().min(SAMPLE_BYTES)])
}

/// The type of the words of `samples`, if they hold only small integers, or only floats of an
/// everyday size. Each sample starts at a multiple of eight bytes.
pub(crate) fn wide_words(samples: &[&[u8]]) -> Option<Word> {
    let words = |word: Word, shift: usize| {
        let all = samples
            .iter()
            .flat_map(move |sample| sample[shift.min(sample.len())..].chunks_exact(word.bytes));
        all.filter(move |bytes| word.bits(bytes) != 0)
    };
    let fits = |&word: &Word| {
        let needed = match word.is_integer() {
            true => CONVINCING_BITS / word.bytes.ilog2() as usize,
            false => CONVINCING_FLOATS,
        };
        let first = words(word, 0).next();
        let varies = || {
            samples
                .iter()
                .flat_map(|sample| sample.chunks_exact(word.bytes))
                .any(|bytes| Some(bytes) != first)
        };
        // Bytes that all lie in a narrow range would be such floats with the lowest byte on top, too.
        let shifted = || words(word, if word.big_endian { word.bytes - 1 } else { 1 });
        let is_aligned = || {
            word.is_integer()
                || 3 * shifted().filter(|bytes| is_usual(word, bytes)).count()
                    < 2 * shifted().count()
        };
        words(word, 0).all(|bytes| is_usual(word, bytes))
            && words(word, 0).count() >= needed
            && varies()
            && is_aligned()
    };
    // Whole `f64`s are also pairs of `f32`s, of which every other one is zero.
    let widened = |word: Word| {
        let double = Word { bytes: 8, ..word };
        let is_double =
            !word.is_integer() && words(double, 0).all(|bytes| double.bits(bytes) as u32 == 0);
        if is_double { double } else { word }
    };
    let names = ["i64", "i64be", "i32", "i32be", "i16", "i16be", "f32", "f32be", "f64", "f64be"];
    names.into_iter().filter_map(|name| name.parse().ok()).find(fits).map(widened)
}

/// The type of the bytes of `samples`, if they are too few or too small to be packed bits.
///
/// Bits that neither repeat nor know where a byte starts make at least nine different bytes, and not
/// only small ones. A *surprise* is a byte other than the commonest after the one before it, and
/// each is a chance for a new value to show.
pub(crate) fn narrow_bytes(samples: &[&[u8]]) -> Option<&'static str> {
    const FEW: usize = 8;
    let mut occurs = [false; 256];
    samples.iter().copied().flatten().for_each(|&byte| occurs[usize::from(byte)] = true);
    let values: Vec<u8> = (0..=255).filter(|&byte| occurs[usize::from(byte)]).collect();
    let are_small = values.iter().all(|&byte| (-16..16).contains(&(byte as i8)));
    if values.len() > FEW && !are_small {
        return None;
    }
    let surprises_after = |&value: &u8| {
        let pairs = samples.iter().flat_map(|sample| sample.windows(2));
        let mut counts = [0; 256];
        pairs.filter(|pair| pair[0] == value).for_each(|pair| counts[usize::from(pair[1])] += 1);
        counts.iter().sum::<usize>() - counts.iter().max().unwrap_or(&0)
    };
    // With so many, rare ones among zeros keep to so few values once in 10^12 times.
    let needed = 4 * values.len().clamp(2, FEW).pow(2);
    (values.iter().map(surprises_after).sum::<usize>() >= needed).then_some(if are_small {
        "i8"
    } else {
        "u8"
    })
}

fn is_usual(word: Word, bytes: &[u8]) -> bool {
    let bits = word.bits(bytes);
    let float =
        if word.bytes == 8 { f64::from_bits(bits) } else { f32::from_bits(bits as u32).into() };
    if word.is_integer() {
        (-128..256).contains(&word.signed(bytes))
    } else {
        // The NaN that arithmetic makes has one bit of its fraction set. All ones are not it.
        float == 0.0 || float.is_nan() && bits as u8 == 0 || (1e-12..1e12).contains(&float.abs())
    }
}
