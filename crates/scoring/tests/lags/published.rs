//! The published methods give the values of the R package hdMTD. These tests read
//! `../shared/reference/hdmtd`, and are skipped without it.

use std::fs;
use std::path::Path;

use lagscan_kernels::PackedSequence;
use lagscan_scoring::lags::{LagsOptions, Method};
use serde_json::{Value, from_value};

use crate::search;

fn assert_close(ours: &[Option<f64>], theirs: &Value, case: &str) {
    let theirs: Vec<Option<f64>> = from_value(theirs.clone()).unwrap();
    let close = |(a, b): (&Option<f64>, &Option<f64>)| match (a, b) {
        (Some(a), Some(b)) => (a - b).abs() <= 1e-9 * b.abs().max(1.0),
        _ => a == b,
    };
    assert!(ours.len() == theirs.len() && ours.iter().zip(&theirs).all(close), "{case}: {ours:?}");
}

#[test]
fn fs_cut_and_fsc_match_hdmtd() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/reference/hdmtd");
    let Ok(cases) = fs::read(folder.join("cases.json")) else {
        return eprintln!("skipped: ../shared/reference/hdmtd is absent");
    };
    let (cases, mut compared): (Value, _) = (serde_json::from_slice(&cases).unwrap(), 0);
    for case in cases["cases"].as_array().unwrap() {
        let digits = fs::read(folder.join(case["file"].as_str().unwrap())).unwrap();
        let symbols: Vec<u8> = digits.trim_ascii().iter().map(|digit| digit - b'0').collect();
        let alphabet = from_value(case["alphabet_size"].clone()).unwrap();
        let path = PackedSequence::from_symbols(&symbols, alphabet).unwrap();
        for check in case["checks"].as_array().unwrap() {
            let method = match check["op"].as_str().unwrap() {
                "fs" if check["elbow"] == false => Method::Fs,
                "fsc" if check["split"] == "fs_older" => Method::Fsc,
                "cut" => Method::Cut,
                _ => continue,
            };
            let options = LagsOptions {
                method,
                max_lag: check["d"].as_u64(),
                steps: check["l"].as_u64(),
                lags: from_value(check["lags"].clone()).unwrap_or_default(),
                alpha: check["alpha"].as_f64(),
                mu: check["mu"].as_f64(),
                epsilon: check["xi"].as_f64(),
                ..Default::default()
            };
            let (found, expect) = (search(&path, &options), &check["expect"]);
            let name = format!("{}: {check}", case["name"]);
            if method != Method::Cut {
                let selected: Value = found.steps.iter().map(|step| step.at.lag).collect();
                assert_eq!(selected, expect["selected"], "{name}");
                let nu: Vec<_> = found.steps.iter().map(|step| Some(step.nu)).collect();
                assert_close(&nu, &expect["nu"], &name);
            }
            if method != Method::Fs {
                assert_eq!(Value::from(found.lags), expect["kept"], "{name}");
                let margins: Vec<_> = found.effects.iter().map(|effect| effect.margin).collect();
                assert_close(&margins, &expect["margin"], &name);
            }
            compared += 1;
        }
    }
    println!("{compared} cases of hdMTD match");
    assert!(compared >= 30);
}
