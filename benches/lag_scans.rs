//! Times `lagscan lags` as whole commands, and against the scalar popcount scan.
//!
//! `cargo bench --bench lag_scans -- [yardstick] [others] [gigabyte]` runs those parts, by default
//! all. The inputs are made once, under `target/tmp`; `inputs` only makes them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use lagscan_kernels::{BitOrder, Engine, LagScan, Lagged, Sequence, yardstick};

const FIVE_LAGS: &str = "--mtd 1:0.12,7:0.1,20:0.08,41:0.06,63:0.05";
const TEN_LAGS: &str =
    "--mtd 1:0.09,7:0.08,20:0.07,41:0.06,63:0.05,130:0.04,257:0.03,500:0.02,777:0.01,1000:0.005";
/// So weak that only most of a gibibyte shows them.
const TEN_FAINT_LAGS: &str =
    "--mtd 1:1e-4,7:1e-4,20:1e-4,41:1e-4,63:1e-4,130:1e-4,257:1e-4,500:1e-4,777:1e-4,1000:1e-4";
const FIVE_STEPS: &str = "--method fs --steps 5";

/// Each part's name, and the file and the flags of each of its rows.
fn commands() -> [(&'static str, Vec<(PathBuf, String)>); 2] {
    let bits = input("ten.bin", TEN_LAGS, 28);
    let others = vec![
        (bits.clone(), FIVE_STEPS.into()),
        (bits.clone(), "--method fs --steps 10".into()),
        (bits, String::new()),
        (input("dna.fa", "--iid 0.3,0.2,0.2,0.3", 26), FIVE_STEPS.into()),
        (input("gaps.txt", "--iid 0.49,0.49,0.02", 26), format!("{FIVE_STEPS} --missing 2")),
        (input("spikes.bin", "--iid 0.99,0.01 --format bits", 28), FIVE_STEPS.into()),
    ];
    let files =
        [("fair.bin", "--iid 0.5,0.5"), ("ten.bin", TEN_LAGS), ("faint.bin", TEN_FAINT_LAGS)];
    let gigabyte = files.map(|(name, model)| (input(name, model, 33), String::new()));
    [("others", others), ("gigabyte", gigabyte.into())]
}

fn main() {
    let parts: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|name| name == part);
    // The yardstick's work is the same in every row.
    let sizes: Vec<_> =
        (6..=12).map(|log| (input("five.bin", FIVE_LAGS, 34 - log), 1 << log)).collect();
    let commands = commands();

    if wanted("yardstick") {
        println!("| Largest lag | Bits | Popcount scan | lagscan | Ratio |\n|---|---|---|---|---|");
        let logs: f64 = sizes.iter().map(|(file, max_lag)| ratio(file, *max_lag).ln()).sum();
        println!("Geometric mean: {:.1}x\n", (logs / sizes.len() as f64).exp());
    }
    for (part, rows) in commands.iter().filter(|(part, _)| wanted(part)) {
        println!("| Input | Flags | Lags found | Time |\n|---|---|---|---|");
        for (file, flags) in rows {
            let (seconds, result) = lags(file, flags, if *part == "gigabyte" { 1 } else { 3 });
            let name = file.file_name().unwrap().display();
            println!("| {name} | {flags} | {} | {seconds:.2} s |", result["lags"]);
        }
    }
}

/// Times five forward steps, and the same scans by the yardstick alone, whose counts it checks.
fn ratio(file: &Path, max_lag: u64) -> f64 {
    let (ours, result) = lags(file, &format!("{FIVE_STEPS} --max-lag {max_lag}"), 5);
    let bytes = std::fs::read(file).unwrap();
    let series = Sequence::bits(&bytes, BitOrder::Msb);
    let steps = result["steps"].as_array().unwrap().iter();
    let chosen: Vec<_> =
        steps.map(|step| Lagged { series, lag: step["lag"].as_u64().unwrap() }).collect();
    let mut theirs = 0.0;
    for step in 0..chosen.len() {
        let (given, lags, positions) = (&chosen[..step], 1..max_lag + 1, max_lag..series.len());
        let scan =
            LagScan { target: series, given, source: series, lags, positions, coarser: None };
        let start = Instant::now();
        let counts = yardstick::popcount_scan(&scan).unwrap();
        theirs += start.elapsed().as_secs_f64();
        assert!(counts == Engine::default().scan_lags(&scan).unwrap());
    }
    let (log, ratio) = (series.len().ilog2(), theirs / ours);
    println!("| {max_lag} | 2^{log} | {theirs:.2} s | {ours:.3} s | {ratio:.1}x |");
    ratio
}

/// The median seconds of so many `runs`, and the result.
fn lags(file: &Path, flags: &str, runs: usize) -> (f64, serde_json::Value) {
    let run = |_| {
        let start = Instant::now();
        let json = lagscan(&format!("lags --json {flags}"), file);
        (start.elapsed().as_secs_f64(), serde_json::from_slice(&json).unwrap())
    };
    let mut results: Vec<_> = (0..runs).map(run).collect();
    results.sort_by(|a, b| a.0.total_cmp(&b.0));
    results.swap_remove(runs / 2)
}

/// A file of `2^log` symbols of `model`.
fn input(name: &str, model: &str, log: u32) -> PathBuf {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{log}-{name}"));
    if !file.exists() {
        lagscan(&format!("simulate {model} -n 2^{log} --seed 1 -o"), &file);
    }
    file
}

fn lagscan(arguments: &str, file: &Path) -> Vec<u8> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lagscan"));
    let output = command.args(arguments.split_whitespace()).arg(file).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
