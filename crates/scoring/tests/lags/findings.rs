//! Drift, changes and periods are called that, and stationary chains are not.

use std::f64::consts::TAU;

use lagscan_kernels::{Engine, PackedSequence};
use lagscan_scoring::Finding;
use lagscan_scoring::strata::{Asked, survey};

use crate::paths::{broken, copying, skewed, symbols, varying};
use crate::rate;

fn findings(path: &PackedSequence) -> Vec<Finding> {
    let names: Vec<String> = (0..path.view().alphabet()).map(|rank| rank.to_string()).collect();
    survey(path.view(), None, Asked::new(&names), &Engine::default()).unwrap().findings
}

fn only_drifts(path: &PackedSequence) -> bool {
    matches!(findings(path)[..], [Finding::Drift { .. }])
}

/// Whether the one finding is a change that begins or ends within `error` of this `position`.
fn changes_at(path: &PackedSequence, position: u64, error: u64) -> bool {
    matches!(findings(path)[..], [Finding::Change { from, to, .. }] if from.abs_diff(position).min(to.abs_diff(position)) <= error)
}

/// Whether the one finding is this period, to within this share of it.
fn has_period(path: &PackedSequence, expected: f64, error: f64) -> bool {
    matches!(findings(path)[..], [Finding::Period { period, .. }] if (period / expected - 1.0).abs() <= error)
}

#[test]
fn stationary_chains_have_no_finding() {
    let (fair, spikes) = ([0.5; 2], [0.99, 0.01]);
    let ten: Vec<_> = (1..=10).map(|lag| (lag, 0.098)).collect();
    let chains = [
        ("fair bits", copying(&fair, &[])),
        ("spikes", copying(&spikes, &[])),
        ("bursts", copying(&spikes, &[(1, 0.8)])),
        ("20 skewed symbols", copying(&skewed(20, 0.75), &[])),
        ("stickiness 0.9", copying(&fair, &[(1, 0.9)])),
        ("stickiness 0.999", copying(&fair, &[(1, 0.999)])),
        ("4 sticky symbols", copying(&skewed(4, 0.6), &[(1, 0.99)])),
        ("lags 1 and 15", copying(&fair, &[(1, 0.16), (15, 0.16)])),
        ("strong lags 1 and 15", copying(&fair, &[(1, 0.48), (15, 0.48)])),
        ("ten strong lags", copying(&fair, &ten)),
        ("lag 7 at 0.9", copying(&fair, &[(7, 0.9)])),
        ("lag 100 at 0.5", copying(&fair, &[(100, 0.5)])),
        ("lag 100 at 0.9", copying(&fair, &[(100, 0.9)])),
        ("lags 1 and 364", copying(&fair, &[(1, 0.5), (364, 0.3)])),
    ];
    let mut faults = Vec::new();
    for (name, chain) in chains {
        for (n, runs) in [(1000, 200), (10_000, 10)] {
            let case = format!("a false finding, {name}, n = {n}");
            let false_rate = rate(&case, runs, |seed| {
                findings(&chain.sample(n, seed)).iter().any(|found| *found != Finding::Constant)
            });
            faults.extend((false_rate > 0.02).then_some(case));
        }
    }
    assert!(faults.is_empty(), "{faults:?}");
}

#[test]
fn drift_is_called_that() {
    type Rate = fn(f64) -> f64;
    let shapes: [(&str, Rate, u64); 4] = [
        ("from 0.3 to 0.7", |t| 0.3 + 0.4 * t, 3000),
        ("from 0.3 to 0.7", |t| 0.3 + 0.4 * t, 100_000),
        ("from 0.47 to 0.53", |t| 0.47 + 0.06 * t, 1_000_000),
        ("a hump of spikes", |t| 0.01 + 0.08 * t * (1.0 - t), 100_000),
    ];
    for (name, shape, n) in shapes {
        let case = format!("drift, {name}, n = {n}");
        let path = |seed| varying(n, 2, seed, |t| (1, shape(t as f64 / n as f64)));
        assert!(rate(&case, 10, |seed| only_drifts(&path(seed))) >= 0.9, "{case}");
    }
}

#[test]
fn a_jump_is_a_change() {
    for (n, at, [before, after], error) in
        [(10_000, 4000, [0.4, 0.6], 200), (100_000, 90_000, [0.5, 0.0], 20)]
    {
        let path = |seed| varying(n, 2, seed, |t| (1, if t < at { before } else { after }));
        assert!(
            rate(&format!("a jump to {after}"), 10, |seed| changes_at(&path(seed), at, error))
                >= 0.9
        );
    }
}

#[test]
fn a_change_is_found_beside_a_strong_lag() {
    let path = |seed: u64| {
        let half = |ones: f64, seed| {
            symbols(&copying(&[1.0 - ones, ones], &[(3, 0.5)]).sample(10_000, seed))
        };
        PackedSequence::from_symbols(&[half(0.4, seed), half(0.6, !seed)].concat(), 2).unwrap()
    };
    assert!(rate("a jump beside lag 3", 10, |seed| changes_at(&path(seed), 10_000, 1000)) >= 0.9);
}

#[test]
fn a_sticky_chain_can_change_too() {
    let half = |ones: f64| symbols(&copying(&[1.0 - ones, ones], &[(1, 0.9)]).sample(50_000, 1));
    let path = PackedSequence::from_symbols(&[half(0.35), half(0.65)].concat(), 2).unwrap();
    assert!(changes_at(&path, 50_000, 3000));
}

#[test]
fn drift_names_the_symbol_and_its_range_despite_gaps() {
    let path = varying(50_000, 4, 1, |t| (2, 0.1 + 0.4 * t as f64 / 50_000.0));
    let found = findings(&broken(&path, 0.1, 50_000, 1));
    let [Finding::Drift { symbol, least, most }] = &found[..] else { panic!("{found:?}") };
    assert_eq!(symbol, "2");
    assert!((least - 0.125).abs() < 0.03 && (most - 0.475).abs() < 0.03, "{found:?}");
}

#[test]
fn noisy_patterns_have_their_period() {
    let long: Vec<u8> = symbols(&copying(&[0.5; 2], &[]).sample(500, 1));
    let patterns: [(&[u8], u8, f64, u64); 8] = [
        (&[1, 1, 0, 1, 0, 0, 0], 2, 0.9, 1000),
        (&[1, 1, 0, 1, 0, 0, 0], 2, 0.6, 100_000),
        (&[1, 0, 1, 0, 1, 0, 0], 2, 1.0, 2000),
        (&[0, 1], 2, 0.7, 1000),
        (&[0, 0, 0, 0, 0, 0, 0, 1], 2, 0.8, 5000),
        (&[0, 3, 1], 4, 0.35, 20_000),
        (&[0, 1, 2, 3, 3, 1, 0, 2, 2, 1, 3, 0], 4, 0.7, 5000),
        (&long, 2, 0.9, 100_000),
    ];
    for (pattern, alphabet, kept, n) in patterns {
        let case = format!("period {}, {alphabet} symbols, {kept} kept, n = {n}", pattern.len());
        let path =
            |seed| varying(n, alphabet, seed, |t| (pattern[t as usize % pattern.len()], kept));
        let found = rate(&case, 10, |seed| has_period(&path(seed), pattern.len() as f64, 0.0));
        assert!(found >= 0.9, "{case}");
    }
}

#[test]
fn smooth_cycles_need_not_be_whole_or_short() {
    for (period, n) in [(29.53, 10_000), (365.25, 8000), (20_000.0, 500_000)] {
        let case = format!("period {period}, n = {n}");
        let path = |seed| varying(n, 2, seed, |t| (1, 0.5 + 0.2 * (TAU * t as f64 / period).sin()));
        assert!(rate(&case, 10, |seed| has_period(&path(seed), period, 0.01)) >= 0.9, "{case}");
    }
}

#[test]
fn degenerate_data_has_no_finding() {
    for n in (0..300).chain([5000, 40_000]) {
        let constant = PackedSequence::from_symbols(&vec![1; n], 3).unwrap();
        assert_eq!(findings(&constant), Vec::from_iter((n > 0).then_some(Finding::Constant)));
        assert_eq!(findings(&broken(&constant, 1.0, 50, 0)), []);
        let sparse =
            findings(&broken(&copying(&[0.5; 2], &[]).sample(n as u64 + 1, 0), 0.9, 999, 0));
        assert!(matches!(sparse[..], [] | [Finding::Constant]), "{sparse:?}");
    }
}
