//! The order criteria against their definitions and against values computed elsewhere.

use std::collections::HashMap;
use std::f64::consts::PI;

use lagscan_kernels::{Engine, OrderCounts, PackedSequence};
use lagscan_scoring::order::nml::{normaliser, per_context};
use lagscan_scoring::order::{Extent, OrderEstimate, estimate};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn order(runs: &[Vec<u8>], alphabet: usize, max_order: Option<usize>) -> OrderEstimate {
    let mut packed = PackedSequence::new(alphabet).unwrap();
    for run in runs {
        packed.push(run).unwrap();
        packed.end_record();
    }
    let count = |k| Ok(Engine::default().count_orders(packed.view(), k)?);
    estimate(packed.view().into(), max_order, count).unwrap()
}

fn prior_cost(k: usize) -> f64 {
    -(6.0 / (PI * (k + 1) as f64).powi(2)).ln()
}

/// The negative log-likelihood and the KT code length, symbol by symbol.
fn by_definition(runs: &[Vec<u8>], alphabet: f64, k: usize) -> (f64, f64) {
    let cost = |block: &[u8]| {
        let all = || runs.iter().flat_map(|run| run.windows(block.len()));
        let contexts = all().filter(|other| other.starts_with(&block[..block.len() - 1])).count();
        (contexts as f64 / all().filter(|&other| other == block).count() as f64).ln()
    };
    let (mut likelihood, mut kt, mut seen) = (0.0, 0.0, HashMap::<&[u8], f64>::new());
    for run in runs {
        for end in 1..=run.len().min(k) {
            likelihood += if runs.len() > 1 { cost(&run[..end]) } else { 0.0 };
            kt += if runs.len() > 1 { cost(&run[..end]) } else { alphabet.ln() };
        }
        for block in run.windows(k + 1) {
            likelihood += cost(block);
            for (key, prior, sign) in [(&block[..k], alphabet / 2.0, 1.0), (block, 0.5, -1.0)] {
                let count = seen.entry(key).or_default();
                kt += sign * (*count + prior).ln();
                *count += 1.0;
            }
        }
    }
    (likelihood, kt)
}

#[test]
fn scores_match_their_definitions_for_one_run_and_for_several() {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    for (alphabet, lengths) in
        [(2, &[300][..]), (3, &[200]), (2, &[90, 1, 3, 40]), (5, &[2, 60, 60])]
    {
        let run = |&len| (0..len).map(|_| rng.random_range(0..alphabet)).collect();
        let runs: Vec<Vec<u8>> = lengths.iter().map(run).collect();
        let (m, n) = (f64::from(alphabet), lengths.iter().sum::<usize>() as f64);
        for score in order(&runs, alphabet.into(), Some(6)).scores {
            let (likelihood, kt) = by_definition(&runs, m, score.k);
            let penalty = m.powi(score.k as i32) * (m - 1.0) / 2.0 * n.ln();
            assert!((score.bic - likelihood - penalty).abs() < 1e-9, "{score:?}");
            assert!((score.kt - kt - prior_cost(score.k)).abs() < 1e-9, "{score:?}");
        }
    }
}

#[test]
fn nml_probabilities_add_up_to_one() {
    let sequences = (0..1 << 9).map(|code: u32| (0..9).map(|i| (code >> i & 1) as u8).collect());
    let estimates: Vec<_> = sequences.map(|run| order(&[run], 2, Some(8))).collect();
    for k in 0..=8 {
        let sum: f64 = estimates.iter().map(|e| (prior_cost(k) - e.scores[k].nml).exp()).sum();
        assert!((sum - 1.0).abs() < 1e-7, "order {k}: {sum}");
    }
}

#[test]
fn a_search_that_is_called_exhaustive_is_so() {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(2);
    let mut claims = [0; 3];
    for case in 0..300 {
        let ones = [0.02, 0.2, 0.5][case % 3];
        let runs = [(0..60).map(|_| rng.random_bool(ones).into()).collect()];
        let (all, some) = (order(&runs, 2, Some(59)).order, order(&runs, 2, Some(case % 14)));
        assert_eq!(order(&runs, 2, None).order.bic, all.bic);
        let (claim, found) = (some.exhaustive, some.order);
        let checks = [
            (claim.bic, found.bic == all.bic),
            (claim.kt, found.kt == all.kt),
            (claim.nml, found.nml == all.nml),
        ];
        for (claims, (claimed, right)) in claims.iter_mut().zip(checks) {
            assert!(right || !claimed, "case {case}");
            *claims += usize::from(claimed);
        }
    }
    assert!(claims.iter().all(|&claims| claims > 50), "{claims:?}");
}

/// The expected values were computed with 50 digits.
#[test]
fn scores_are_right_to_a_ten_thousandth_at_a_hundred_billion_symbols() {
    // How many contexts have each pair of counts.
    let check = |rows: &[(u64, u64, u64)], likelihood: f64, kt: f64| {
        let counts = OrderCounts {
            blocks: rows.iter().flat_map(|&(times, a, b)| [(a, times), (b, times)]).collect(),
            contexts: rows.iter().map(|&(times, a, b)| (a + b, times)).collect(),
            ..OrderCounts::default()
        };
        let symbols = counts.blocks.total();
        let extent = Extent { alphabet: 2, symbols, runs: 1, longest_run: symbols };
        let score = estimate(extent, Some(0), |_| Ok(vec![counts.clone()])).unwrap().scores[0];
        assert!((score.neg_log_likelihood - likelihood).abs() < 1e-4, "{score:?}");
        assert!((score.kt - prior_cost(0) - kt).abs() < 1e-4, "{score:?}");
    };
    check(&[(1, 50_000_123_456, 49_999_876_544)], 69314718055.6897, 69314718068.57971);
    check(&[(1, 99_000_000_017, 999_999_983)], 5600153357.367696, 5600153370.257706);
    check(&[(1 << 20, 47_700, 47_667), (1000, 3, 29)], 69314408301.30036, 69320658257.657);
    let small = [(3_000_000_000, 13, 17), (1_000_000_000, 1, 2), (100_000_000, 31, 39)];
    check(&small, 68296617307.14741, 75199494388.37085);
}

/// `error` is a bound on rounding for the exact rows, and a standard error for the sampled ones.
#[test]
fn the_normaliser_is_within_its_stated_error_of_the_reference_values() {
    #[derive(Debug, serde::Deserialize)]
    struct Row {
        alphabet: usize,
        k: usize,
        n: u64,
        ln_c: f64,
        error: f64,
    }
    for row in serde_json::from_str::<Vec<Row>>(include_str!("nml.json")).unwrap() {
        let found = normaliser(row.alphabet, row.k, row.n - row.k as u64);
        let miss = found.nats + row.k as f64 * (row.alphabet as f64).ln() - row.ln_c;
        assert!(miss.abs() <= found.error + 2.0 * row.error, "{row:?}: {miss}, {found:?}");
    }
}

#[test]
fn the_tables_hold_known_values_of_the_smooth_function() {
    for (alphabet, load, expected) in
        [(2, 1, 0.4906), (2, 1000, 3.5083), (4, 10, 3.3720), (256, 10, 32.5840)]
    {
        assert!(
            (per_context(alphabet.into(), load.into()) - expected).abs() < 2e-4,
            "{alphabet}, {load}"
        );
    }
}
