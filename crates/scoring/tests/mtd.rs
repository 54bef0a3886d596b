//! The sampler and EM, checked against each other.

use lagscan_kernels::reference::unpack;
use lagscan_scoring::chain::Chain;
use lagscan_scoring::mtd::{self, EmLimits, Mtd, MtdCells, MtdFit};

fn path(chain: &Chain, n: u64, seed: u64) -> Vec<usize> {
    unpack(chain.sample(n, seed).view()).into_iter().flatten().collect()
}

/// The joint table of the chain's lags, in their order.
fn table(chain: &Chain, path: &[usize]) -> Vec<u64> {
    let base = chain.alphabet();
    let mut table = vec![0; base.pow(chain.lags().len() as u32 + 1)];
    for now in chain.order()..path.len() {
        let lags = chain.lags().iter().chain([&0]);
        table[lags.fold(0, |code, &lag| code * base + path[now - lag as usize])] += 1;
    }
    table
}

fn ternary() -> Mtd {
    let shift = vec![vec![0.1, 0.8, 0.1], vec![0.2, 0.1, 0.7], vec![0.6, 0.4, 0.0]];
    let stay = vec![vec![0.9, 0.1, 0.0], vec![0.2, 0.7, 0.1], vec![0.3, 0.3, 0.4]];
    Mtd { weights: vec![0.2, 0.5, 0.3], base: vec![0.7, 0.2, 0.1], matrices: vec![shift, stay] }
}

#[test]
fn em_recovers_the_effects_of_near_and_far_lags() {
    let effects = [(1, 0.3), (3, -0.2), (64, 0.1), (200, -0.25)];
    let chain = Chain::binary_mtd(&effects).unwrap();
    let fit = mtd::fit(&table(&chain, &path(&chain, 2_200_000, 1)), &[2; 4], 2);
    assert!(fit.converged && (fit.mtd.base[0] - 0.5).abs() < 0.01, "{fit:?}");
    for (i, (_, effect)) in effects.into_iter().enumerate() {
        let rows = &fit.mtd.matrices[i];
        assert!((fit.mtd.weights[i + 1] * (rows[1][1] - rows[0][1]) - effect).abs() < 0.003);
    }
}

#[test]
fn em_recovers_the_identifiable_form_and_beats_plain_em() {
    let chain = Chain::mtd(&[2, 9], ternary()).unwrap();
    let table = table(&chain, &path(&chain, 400_000, 2));
    let (fit, truth) = (mtd::fit(&table, &[3, 3], 3), ternary().identifiable());
    let numbers = |mtd: &Mtd| [mtd.matrices.concat().concat(), mtd.weights.clone()].concat();
    for (found, wanted) in numbers(&fit.mtd).into_iter().zip(numbers(&truth)) {
        assert!((found - wanted).abs() < 0.04, "{fit:?}");
    }
    let cells = MtdCells::new((0..).zip(table), &[3, 3], 3);
    let plain = cells.em(&ternary(), EmLimits { min_gain: 0.0, max_iterations: 2000 });
    assert!(fit.log_likelihood > plain.log_likelihood - 1e-3, "{fit:?} {plain:?}");
    let again = cells.em(&fit.mtd, EmLimits { min_gain: 0.0, max_iterations: 0 });
    assert!((again.log_likelihood - fit.log_likelihood).abs() < 1e-5);
}

#[test]
fn a_large_table_has_the_likelihood_of_its_fit_and_may_be_cancelled() {
    let effects: Vec<_> = (1..=15).map(|lag| (lag, 0.06 - 0.006 * lag as f64)).collect();
    let chain = Chain::binary_mtd(&effects).unwrap();
    let table = table(&chain, &path(&chain, 1_000_000, 4));
    let cells = MtdCells::new((0..).zip(table.iter().copied()), &[2; 15], 2);
    let MtdFit { mtd, log_likelihood, .. } = cells.fit(|| false);
    let ln_p = |code: usize| {
        let term = |i: usize| mtd.weights[i + 1] * mtd.matrices[i][code >> (15 - i) & 1][code & 1];
        (mtd.weights[0] * mtd.base[code & 1] + (0..15).map(term).sum::<f64>()).ln()
    };
    let direct: f64 = table.iter().enumerate().map(|(code, &n)| n as f64 * ln_p(code)).sum();
    assert!((direct - log_likelihood).abs() < 1e-4);
    assert!(
        effects.iter().zip(mtd.oscillations()).all(|(e, size)| (e.1.abs() - size).abs() < 0.005)
    );
    assert!(!cells.fit(|| true).converged);
}

#[test]
fn lags_may_differ_in_alphabet_or_be_absent() {
    // P(1) = 0.1 + 0.2 · (the symbol of three) + 0.3 · (the bit).
    let table = [90, 10, 60, 40, 70, 30, 40, 60, 50, 50, 20, 80];
    let sizes = mtd::fit(&table, &[3, 2], 2).mtd.oscillations();
    assert!((sizes[0] - 0.4).abs() < 1e-4 && (sizes[1] - 0.3).abs() < 1e-4, "{sizes:?}");
    let alone = mtd::fit(&[30, 10], &[], 2).log_likelihood;
    assert!((alone - 30.0 * 0.75f64.ln() - 10.0 * 0.25f64.ln()).abs() < 1e-9);
    assert_eq!(mtd::fit(&[0; 4], &[2], 2).log_likelihood, 0.0);
    assert_eq!(mtd::nominal_parameters(&[2, 2], 2), 7);
}

#[test]
fn paths_are_stationary_from_the_first_symbol() {
    // Two lags of 0.45 give neighbours a correlation of 0.45 / 0.55.
    let chain = Chain::binary_mtd(&[(1, 0.45), (2, 0.45)]).unwrap();
    let equal = (0..4000).map(|seed| path(&chain, 2, seed)).filter(|x| x[0] == x[1]).count();
    assert!((equal as f64 / 4000.0 - (1.0 + 0.45 / 0.55) / 2.0).abs() < 0.015, "{equal}");
}

#[test]
fn a_short_path_starts_the_long_one() {
    for chain in [Chain::iid(&[0.99, 0.01]), Chain::mtd(&[1, 4], ternary())] {
        let chain = chain.unwrap();
        assert_eq!(path(&chain, 777, 5), path(&chain, 100_000, 5)[..777]);
        assert_ne!(path(&chain, 777, 5), path(&chain, 777, 6));
    }
}

#[test]
fn independent_bits_have_their_rate() {
    for rate in [0.0, 0.01, 0.5, 0.75, 1.0] {
        let ones: usize = path(&Chain::iid(&[1.0 - rate, rate]).unwrap(), 100_000, 3).iter().sum();
        assert!((ones as f64 - 1e5 * rate).abs() <= 4.0 * (1e5 * rate * (1.0 - rate)).sqrt());
    }
}
