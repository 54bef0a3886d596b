//! The default method's search for single lags keeps its level, and still finds weak lags.

use lagscan_kernels::{Engine, LagCounts, PackedSequence};
use lagscan_scoring::Result;
use lagscan_scoring::lags::{Counter, LagsOptions, LocalCounter, Request, Shape, select};

use crate::paths::{broken, copying, shifting, skewed};
use crate::rate;

/// Proposes no relations, whose searches would take most of the time and have tests of their own.
struct SingleLags<'a>(LocalCounter<'a>);

impl Counter for SingleLags<'_> {
    fn shape(&self) -> &Shape {
        self.0.shape()
    }

    fn memory(&self) -> u64 {
        self.0.memory()
    }

    fn count(&self, request: &Request) -> Result<LagCounts> {
        self.0.count(request)
    }
}

/// The share of runs in which the search does not give exactly `lags`.
fn wrong(case: &str, runs: u64, lags: &[u64], path: impl Fn(u64) -> PackedSequence + Sync) -> f64 {
    rate(case, runs, |seed| {
        let (engine, path) = (Engine::default(), path(seed));
        let counter = SingleLags(LocalCounter::new(&engine, path.view(), &[]));
        select(&counter, &LagsOptions::default()).unwrap().lags != lags
    })
}

/// Each with a number of runs that takes about as long.
fn laws() -> [(&'static str, Vec<f64>, u64); 5] {
    [
        ("fair bits", skewed(2, 1.0), 2000),
        ("spikes at 0.01", vec![0.99, 0.01], 2000),
        ("4 skewed symbols", skewed(4, 0.4), 1000),
        ("4 symbols, 3 at 0.01", vec![0.97, 0.01, 0.01, 0.01], 1000),
        ("20 skewed symbols", skewed(20, 0.75), 300),
    ]
}

#[test]
fn independent_symbols_seldom_show_a_lag() {
    for (name, law, runs) in laws() {
        let chain = copying(&law, &[]);
        for n in [1000, 10_000] {
            let case = format!("a false lag, {name}, n = {n}");
            assert!(wrong(&case, runs, &[], |seed| chain.sample(n, seed)) <= 0.02, "{case}");
        }
    }
}

#[test]
fn gaps_and_records_make_no_lags() {
    for (name, law, runs) in laws() {
        let chain = copying(&law, &[]);
        for (missing, record) in [(0.1, 3000), (0.02, 100)] {
            let case = format!("a false lag, {name}, {missing} missing, records of {record}");
            let path = |seed| broken(&chain.sample(3000, seed), missing, record, seed);
            assert!(wrong(&case, runs, &[], path) <= 0.02, "{case}");
        }
    }
}

#[test]
fn sticky_chains_show_lag_1_alone() {
    let laws = [(skewed(2, 1.0), 1000), (vec![0.9, 0.1], 1000), (skewed(4, 0.6), 500)];
    for (law, runs) in laws {
        for (stickiness, n) in [(0.6, 1000), (0.9, 1000), (0.9, 10_000), (0.99, 10_000)] {
            let chain = copying(&law, &[(1, stickiness)]);
            let case = format!("not lag 1 alone, {law:.2?}, stickiness {stickiness}, n = {n}");
            assert!(wrong(&case, runs, &[1], |seed| chain.sample(n, seed)) <= 0.02, "{case}");
        }
    }
}

#[test]
fn weak_lags_are_found_in_every_alphabet() {
    let cases = [
        ("spikes at 0.01", copying(&[0.99, 0.01], &[(3, 0.1), (40, 0.1)]), 20_000),
        ("4 skewed symbols", copying(&skewed(4, 0.4), &[(3, 0.1), (40, 0.1)]), 4000),
        ("4 symbols, shifted", shifting(&skewed(4, 1.0), &[(3, 0.1), (40, 0.1)], 1), 3000),
        ("20 skewed symbols", copying(&skewed(20, 0.75), &[(3, 0.1), (40, 0.1)]), 2000),
        ("20 symbols, shifted", shifting(&skewed(20, 1.0), &[(3, 0.15), (40, 0.15)], 1), 2000),
    ];
    for (name, chain, n) in cases {
        let case = format!("not lags 3 and 40, {name}, n = {n}");
        assert!(wrong(&case, 40, &[3, 40], |seed| chain.sample(n, seed)) <= 0.1, "{case}");
    }
}
