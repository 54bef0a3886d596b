//! Lag selection and the findings, on simulated paths.
//!
//! `RUNS=2000 cargo test --release -p lagscan-scoring --test lags -- --nocapture` prints the rates
//! that the manual states.

mod calibration;
mod findings;
mod paths;
mod relations;
mod search;

use lagscan_kernels::{Engine, PackedSequence};
use lagscan_scoring::lags::{LagsOptions, LocalCounter, Selection, select};
use rayon::prelude::*;

fn search(path: &PackedSequence, options: &LagsOptions) -> Selection {
    select(&LocalCounter::new(&Engine::default(), path.view(), &[]), options).unwrap()
}

/// The share of seeds for which `happens` does, in `RUNS` runs if that is set. Every `case` has
/// seeds of its own.
fn rate(case: &str, runs: u64, happens: impl Fn(u64) -> bool + Sync) -> f64 {
    let runs = std::env::var("RUNS").map_or(runs, |runs| runs.parse().unwrap());
    let first =
        case.bytes().fold(0u64, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    let times = (0..runs).into_par_iter().filter(|run| happens(first << 24 | run)).count();
    let rate = times as f64 / runs as f64;
    println!("{case}: {:.2}% of {runs}", 100.0 * rate);
    rate
}
