//! Any bytes are refused, or read alike from a file and a pipe as a sample that every kernel takes.
//! The last byte chooses the options.

#![no_main]

use lagscan::{Engine, LagsOptions, OrderOptions, ReadOptions, Sample};
use lagscan_kernels::reference::unpack;

const OPTIONS: &[&str] = &[
    r#"{}"#,
    r#"{"limit": 7}"#,
    r#"{"per_line": true}"#,
    r#"{"bins": 3}"#,
    r#"{"column": "2"}"#,
    r#"{"column": "b", "group": "1", "missing": [""]}"#,
    r#"{"column": "2", "sources": ["3"], "breaks": [1], "limit": 3}"#,
    r#"{"format": "table", "header": true}"#,
    r#"{"format": "text", "alphabet": ["0", "1"]}"#,
    r#"{"format": "fasta"}"#,
    r#"{"format": "fastq"}"#,
    r#"{"format": "npy"}"#,
    r#"{"format": "bytes", "missing": ["9"]}"#,
    r#"{"format": "hex"}"#,
    r#"{"format": "base64"}"#,
    r#"{"word": "i16be", "bits": "2-9"}"#,
    r#"{"bits": "0-1"}"#,
    r#"{"events": 0.5, "limit": 99}"#,
    r#"{"columns": "2:"}"#,
    r#"{"separator": ">"}"#,
    r#"{"column": "2", "time": "1", "comments": false}"#,
    r#"{"from": 2, "every": 3, "limit": 4}"#,
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, content)) = bytes.split_last() else { return };
    let how: ReadOptions =
        serde_json::from_str(OPTIONS[usize::from(choice) % OPTIONS.len()]).unwrap();
    let engine = Engine::default();
    let file = Sample::from_content(content, &how, &engine).ok();
    let pipe = Sample::from_reader(content, &how, &engine).ok();
    assert_eq!(file.as_ref().map(Sample::summary), pipe.as_ref().map(Sample::summary));
    let Some((file, pipe)) = file.zip(pipe).filter(|(file, _)| file.sequence().len() < 1 << 16)
    else {
        return;
    };
    assert_eq!(unpack(file.sequence()), unpack(pipe.sequence()));
    // The analyses would slow the search for new paths through the parsers tenfold.
    if choice < 250 {
        return;
    }
    lagscan::order(&file, &OrderOptions::default(), &engine).unwrap().to_string();
    let few = LagsOptions { max_lag: Some(3), ..LagsOptions::default() };
    drop(lagscan::lags(&file, &few, &engine).map(|report| report.to_string()));
});
