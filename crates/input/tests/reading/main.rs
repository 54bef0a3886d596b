//! Reads inputs through the public interface, as files and as pipes.

mod arrays;
mod binary;
mod genomes;
mod large;
mod mutations;
mod parts;
mod spelled;
mod tables;
mod text;
mod time;
mod wide;

use std::io::Write;

use lagscan_input::{ReadOptions, Result, Sample};
use lagscan_kernels::Engine;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Options from the inside of a JSON object, with `'` for `"`.
fn options(fields: &str) -> ReadOptions {
    serde_json::from_str(&format!("{{{}}}", fields.replace('\'', "\""))).unwrap()
}

/// The symbols with spaces between them, `_` for a missing value and `|` between records.
fn spell(sample: &Sample) -> String {
    let (sequence, alphabet) = (sample.sequence(), &sample.summary().alphabet);
    let mut names = vec!["_"; sequence.len() as usize];
    for position in sequence.runs().flat_map(|run| run.start..run.end) {
        names[position as usize] = &alphabet[usize::from(sequence.symbol(position))];
    }
    let records = sequence.records().map(|at| names[at.start as usize..at.end as usize].join(" "));
    records.collect::<Vec<_>>().join(" | ")
}

/// Reads `content` as a file, and checks that a pipe gives the same.
fn read(content: impl AsRef<[u8]>, fields: &str) -> Result<Sample> {
    let (content, options, engine) = (content.as_ref(), options(fields), Engine::default());
    let file = Sample::from_content(content, &options, &engine);
    let pipe = Sample::from_reader(content, &options, &engine);
    assert_eq!(file.as_ref().ok().map(spell), pipe.as_ref().ok().map(spell));
    file
}

#[track_caller]
fn reads(content: impl AsRef<[u8]>, fields: &str, expected: &str) {
    let text = String::from_utf8_lossy(content.as_ref());
    match read(&content, fields) {
        Ok(sample) => assert_eq!(spell(&sample), expected, "{text:?}"),
        Err(error) => panic!("{error}: {text:?}"),
    }
}

#[track_caller]
fn refuses(content: impl AsRef<[u8]>, fields: &str, expected: &str) {
    let message = read(content, fields).unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

fn random(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

fn random_bytes(len: usize, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; len];
    random(seed).fill_bytes(&mut bytes);
    bytes
}

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), data].concat()
}
