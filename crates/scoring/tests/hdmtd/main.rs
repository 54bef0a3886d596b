//! Results against those of the R package hdMTD, version 0.1.3 under R 4.5.3, which implements the
//! methods of Ost and Takahashi.
//!
//! `cases/` holds made-up sequences, as digits with the oldest first. `cases.json` lists for each the
//! `checks`: the operation (`op`), its options, and what hdMTD computed (`expect`). The cases of FSC
//! that search the older half join its FS and its CUT, called on the two halves.

mod fit;
mod lags;

use std::fs;
use std::path::Path;

use lagscan_kernels::PackedSequence;
use serde_json::Value;

/// Visits each check with its sequence, and a name for it.
fn for_each_check(mut visit: impl FnMut(&PackedSequence, &Value, &str)) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/hdmtd/cases");
    let read = |name: &str| fs::read(folder.join(name)).unwrap();
    let cases: Value = serde_json::from_slice(&read("cases.json")).unwrap();
    for case in cases["cases"].as_array().unwrap() {
        let digits = read(case["file"].as_str().unwrap());
        let symbols: Vec<u8> = digits.trim_ascii().iter().map(|digit| digit - b'0').collect();
        let alphabet = case["alphabet_size"].as_u64().unwrap() as usize;
        let packed = PackedSequence::from_symbols(&symbols, alphabet).unwrap();
        for check in case["checks"].as_array().unwrap() {
            visit(&packed, check, &format!("{}: {check}", case["name"]));
        }
    }
}

/// Numbers agree to nine digits, in lists of any depth.
fn assert_close(found: &Value, expected: &Value, what: &str) {
    match (found, expected) {
        (Value::Array(found), Value::Array(expected)) => {
            assert_eq!(found.len(), expected.len(), "{what}");
            found.iter().zip(expected).for_each(|(a, b)| assert_close(a, b, what));
        }
        (Value::Number(a), Value::Number(b)) => {
            let (a, b) = (a.as_f64().unwrap(), b.as_f64().unwrap());
            assert!((a - b).abs() <= 1e-9 * b.abs().max(1.0), "{what}: {a}, not {b}");
        }
        _ => assert_eq!(found, expected, "{what}"),
    }
}
