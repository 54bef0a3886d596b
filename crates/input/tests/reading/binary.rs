//! Packed bits, one symbol a byte, and archives.

use std::io::{self, Read};
use std::sync::Arc;

use lagscan_input::Format;

use super::*;

fn format_of(content: impl AsRef<[u8]>) -> (Format, u64) {
    let sample = read(content, "").unwrap();
    (sample.summary().format, sample.summary().symbols)
}

#[test]
fn bits_are_read_from_either_end() {
    reads([0xc1], "", "1 1 0 0 0 0 0 1");
    reads([0xc1], "'bit_order': 'lsb'", "1 0 0 0 0 0 1 1");
    reads([0xc1, 0xff], "'limit': 3", "1 1 0");
}

#[test]
fn ascii_bits_and_one_bit_a_byte_are_not_packed_bits() {
    assert_eq!(format_of("0101".repeat(50)), (Format::Text, 200));
    assert_eq!(format_of([0, 1, 1, 0].repeat(50)), (Format::Bytes, 200));
}

#[test]
fn bytes_9_10_and_13_are_symbols() {
    reads([9, 10, 13, 10, 1], "", "9 10 13 10 1");
    reads([9, 10, 13, 10], "", "9 10 13 10");
    reads([32, 10, 200], "'format': 'bytes'", "32 10 200");
}

#[test]
fn packed_bits_may_start_like_anything() {
    let zeros = vec![0; 1_200_000];
    let starts: [&[u8]; 9] = [
        b">a\n",
        b"@a\n",
        b"\x1f\x8b",
        b"\x1f\x8b\x08\x00",
        b"\xef\xbb\xbf",
        b"\xff\xfe",
        b"\xfe\xff",
        b"\x93NUMPY",
        &zeros,
    ];
    let (options, engine) = (options(""), Engine::default());
    for (start, seed) in starts.into_iter().zip(0..) {
        let content = [start, &random_bytes(300, seed)].concat();
        let file = Sample::from_content(&content, &options, &engine);
        for sample in [file, Sample::from_reader(&content[..], &options, &engine)] {
            let summary = sample.unwrap().summary().clone();
            assert_eq!((summary.format, summary.symbols), (Format::Bits, 8 * content.len() as u64));
        }
    }
}

#[test]
fn a_rare_spike_among_zeros_is_found() {
    let mut spikes = vec![0; 200_000];
    assert_eq!(format_of(&spikes[..1000]), (Format::Bits, 8000));
    spikes[123_456] = 1;
    assert_eq!(format_of(&spikes), (Format::Bytes, 200_000));
}

#[test]
fn what_is_ambiguous_names_the_cure() {
    refuses("U".repeat(100), "", "`format=bits`");
    refuses((0..64).collect::<Vec<u8>>(), "", "`format=bytes`");
    refuses([b"BZh91AY&SY", &random_bytes(99, 1)[..]].concat(), "", "bzip2 -dc");
    let mut sparse = vec![1; 100_000];
    sparse[97_000] = 128;
    refuses(sparse, "", "value 97001: a byte of 128");
    refuses("", "", "empty");
    refuses([0xff], "'column': '1'", "takes no `column`");
}

#[test]
fn all_256_bytes_can_be_symbols() {
    let bytes: Vec<u8> = (0..=255).rev().collect();
    let expected: Vec<String> = bytes.iter().map(u8::to_string).collect();
    reads(&bytes, "'format': 'bytes'", &expected.join(" "));
}

#[test]
fn archives_of_many_members_are_read_whole() {
    reads([gzip(b"0110"), gzip(b""), gzip(b"01\n")].concat(), "", "0 1 1 0 0 1");
    let frame = |text: &[u8]| zstd::encode_all(text, 1).unwrap();
    reads([frame(b"0110"), frame(b"01\n")].concat(), "", "0 1 1 0 0 1");
    reads(gzip(&[0xc1]), "", "1 1 0 0 0 0 0 1");
}

#[test]
fn a_truncated_or_damaged_archive_is_an_error_with_its_place() {
    let content = random_bytes(5000, 1);
    for archive in [gzip(&content), zstd::encode_all(&content[..], 1).unwrap()] {
        for len in [100, archive.len() - 1] {
            refuses(&archive[..len], "", &format!("truncated at byte {len}"));
        }
    }
    let mut archive = gzip(&content);
    archive[2000] ^= 1;
    refuses(archive, "", "damaged at byte");
}

#[test]
fn an_archive_that_expands_enormously_is_refused() {
    let archive = zstd::encode_all(io::repeat(0).take(1 << 24), 1).unwrap().repeat(1000);
    let error = Sample::from_content(&archive, &options(""), &Engine::default()).unwrap_err();
    assert!(error.to_string().contains("expands more than 500 times"), "{error}");
}

#[test]
fn a_limit_ends_an_endless_stream() {
    for (byte, format) in [(0, Format::Bits), (1, Format::Bytes), (b'1', Format::Text)] {
        for limit in [5, 3_000_001] {
            let options = options(&format!("'limit': {limit}"));
            let sample = Sample::from_reader(io::repeat(byte), &options, &Engine::default());
            let summary = sample.unwrap().summary().clone();
            assert_eq!((summary.format, summary.symbols), (format, limit));
        }
    }
}

#[test]
fn shared_bits_are_kept_and_not_copied() {
    let bytes = Arc::new(vec![0x31]);
    let sample = Sample::from_bits(bytes.clone(), &options("'limit': 4"), &Engine::default());
    assert_eq!(Arc::strong_count(&bytes), 2);
    assert_eq!(spell(&sample.unwrap()), "0 0 1 1");
}

#[test]
fn a_file_with_every_byte_reads_the_same_where_it_lies() {
    let bytes = random_bytes(5000, 9);
    let array = |dtype, shape| npy(dtype, "False", shape, &bytes);
    for (content, fields) in [
        (bytes.clone(), "'format': 'bytes'"),
        (bytes.clone(), "'format': 'bytes', 'limit': 4000"),
        (bytes.clone(), "'format': 'bytes', 'limit': 40"),
        (bytes.clone(), "'format': 'bytes', 'missing': ['7']"),
        (array("|u1", "(5000,)"), ""),
        (array("|u1", "(5000,)"), "'bins': 3"),
        (array("|u1", "(2, 2500)"), ""),
        (array("|i1", "(5000,)"), ""),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &content).unwrap();
        let mapped = Sample::read(&[file.path()], &options(fields), &Engine::default()).unwrap();
        let copied = read(&content, fields).unwrap();
        assert_eq!((mapped.summary(), spell(&mapped)), (copied.summary(), spell(&copied)));
    }
}
