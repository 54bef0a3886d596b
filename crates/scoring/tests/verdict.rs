//! The verdict and the p-values of `order`, by their rates over many seeds.
//!
//! `RUNS=1000 cargo test --release -p lagscan-scoring --test verdict -- --nocapture` prints the rates
//! that the manual states.

use lagscan_kernels::{Engine, PackedSequence};
use lagscan_scoring::order::{OrderEstimate, estimate};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

fn order_of(records: &[Vec<u8>], alphabet: usize) -> OrderEstimate {
    let mut packed = PackedSequence::new(alphabet).unwrap();
    for record in records {
        packed.end_record();
        packed.push(record).unwrap();
    }
    let (sequence, engine) = (packed.view(), Engine::default());
    let count_orders = |order| Ok(engine.count_orders(sequence, order)?);
    let mut found = estimate(sequence.into(), None, count_orders).unwrap();
    found.sharpen_p_values(sequence.into(), |k| Ok(engine.count_blocks(sequence, k)?)).unwrap();
    found
}

fn over_seeds<T>(runs: u64, run: impl Fn(&mut Rng) -> T) -> Vec<T> {
    let runs = std::env::var("RUNS").map_or(runs, |runs| runs.parse().unwrap());
    (0..runs).map(|seed| run(&mut Rng::seed_from_u64(seed))).collect()
}

fn share<T>(case: &str, runs: &[T], holds: impl Fn(&T) -> bool) -> f64 {
    let share = runs.iter().filter(|run| holds(run)).count() as f64 / runs.len() as f64;
    println!("{case}: {:.1} % of {}", 100.0 * share, runs.len());
    share
}

fn fair(rng: &mut Rng, alphabet: usize, n: usize) -> Vec<u8> {
    (0..n).map(|_| rng.random_range(0..alphabet) as u8).collect()
}

/// On 50 states, each with three successors.
fn walk(rng: &mut Rng, n: usize) -> Vec<u8> {
    let (others, mut state) = (fair(rng, 50, 100), 0);
    let step = |_| {
        state = match rng.random_range(0..3) {
            2 => (state + 1) % 50,
            which => others[2 * usize::from(state) + which],
        };
        state
    };
    (0..n).map(step).collect()
}

/// Bits of order 4, and three other digits.
fn stray_digits(rng: &mut Rng) -> Vec<u8> {
    let mut bits = fair(rng, 2, 4);
    for now in 4..50_000 {
        let p = 0.3 + 0.25 * f64::from(bits[now - 1]) + 0.15 * f64::from(bits[now - 4]);
        bits.push(rng.random_bool(p).into());
    }
    (2..5).for_each(|digit| bits[rng.random_range(0..50_000)] = digit);
    bits
}

#[test]
fn kt_finds_the_orders_that_bic_is_blind_to() {
    let walks = over_seeds(40, |rng| order_of(&[walk(rng, 2000)], 50));
    assert!(
        share("walk", &walks, |found| (found.verdict.order, found.order.bic) == (1, 0)) >= 0.95
    );
    assert!(walks.iter().all(|found| found.scores[1].posterior > 0.99));
    let strays = over_seeds(40, |rng| order_of(&[stray_digits(rng)], 5));
    assert!(share("stray digits", &strays, |found| found.verdict.order == 4) >= 0.95);
}

#[test]
fn kt_is_not_taken_in_by_fair_symbols_or_by_copied_records() {
    for alphabet in [2, 4, 20, 256] {
        for n in [30, 300, 3000, 30_000] {
            let found = over_seeds(10, |rng| order_of(&[fair(rng, alphabet, n)], alphabet));
            let case = format!("{n} fair symbols of {alphabet}");
            assert!(share(&case, &found, |found| found.verdict.order == found.order.bic) == 1.0);
            // BIC itself errs on a few dozen bits, whose first ones it leaves free.
            let case = format!("{case}, order 0");
            assert!(share(&case, &found, |found| found.verdict.order == 0) >= 0.9 || n < 100);
        }
        for copies in [2, 3, 5] {
            let copied = |rng: &mut Rng| {
                let records = (0..150).flat_map(|_| vec![fair(rng, alphabet, 40); copies]);
                order_of(&Vec::from_iter(records), alphabet)
            };
            let case = format!("{copies} copies of each record, {alphabet} symbols");
            assert!(
                share(&case, &over_seeds(5, copied), |found| found.verdict.order
                    == found.order.bic)
                    == 1.0
            );
        }
    }
}

#[test]
fn p_values_are_calibrated_on_sparse_tables() {
    let zipf = |rng: &mut Rng| Vec::from_iter((0..1000).map(|_| 40f64.powf(rng.random()) as u8));
    let rare = |rng: &mut Rng| Vec::from_iter((0..3000).map(|_| rng.random_bool(0.03).into()));
    type Source<'a> = &'a dyn Fn(&mut Rng) -> Vec<Vec<u8>>;
    let cases: [(&str, usize, usize, Source); 7] = [
        ("full", 2, 2, &|rng| vec![fair(rng, 2, 2000)]),
        ("deep bits", 2, 7, &|rng| vec![fair(rng, 2, 2000)]),
        ("50 symbols", 50, 1, &|rng| vec![fair(rng, 50, 2000)]),
        ("Zipf", 40, 1, &|rng| vec![zipf(rng)]),
        ("walk", 50, 2, &|rng| vec![walk(rng, 2000)]),
        ("spikes", 2, 5, &|rng| vec![rare(rng)]),
        ("panel", 6, 2, &|rng| (0..200).map(|_| fair(rng, 6, 5)).collect()),
    ];
    for (case, alphabet, order, source) in cases {
        let p =
            over_seeds(200, |rng| order_of(&source(rng), alphabet).scores[order].p_value.unwrap());
        assert!(share(&format!("{case}, under 0.01"), &p, |&p| p < 0.01) <= 0.04);
        assert!(share(&format!("{case}, under 0.05"), &p, |&p| p < 0.05) <= 0.1);
        assert!((0.3..0.7).contains(&share(&format!("{case}, under 0.5"), &p, |&p| p < 0.5)));
    }
}

#[test]
fn the_gain_of_a_panel_compares_the_same_positions() {
    // Only the last symbol is uncertain, so the entropy rate rises with the order.
    let record = |rng: &mut Rng, first: u8| {
        vec![first, 2, 3 + u8::from(rng.random_bool(0.3 + 0.4 * f64::from(first)))]
    };
    let rng = &mut Rng::seed_from_u64(1);
    let scores = order_of(&Vec::from_iter((0..4000).map(|i| record(rng, (i % 2) as u8))), 5).scores;
    assert!(scores[2].entropy_rate > scores[1].entropy_rate);
    assert!((scores[2].gain - 0.1187 / 3.0).abs() < 0.008, "{}", scores[2].gain);
}
