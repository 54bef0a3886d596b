//! `lagscan order`, on sequences whose order is known.

mod common;

use common::{Folder, random_bytes, shared};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

/// The packed output of the shift register x[t] = x[t - degree] xor x[t - tap].
fn prbs(degree: usize, tap: usize, bytes: usize) -> Vec<u8> {
    let mut state = 1u32;
    let mut bit = || {
        state = state << 1 | (state >> (degree - 1) ^ state >> (tap - 1)) & 1;
        state as u8 & 1
    };
    (0..bytes).map(|_| (0..8).fold(0, |byte, _| byte << 1 | bit())).collect()
}

/// ASCII bits from a chain in which each context has a probability of its own.
fn chain(order: usize, len: usize, rng: &mut Xoshiro256PlusPlus) -> String {
    let flip = |context: usize| if order > 0 && context >> (order - 1) == 1 { 0.5 } else { 0.0 };
    let ones: Vec<f64> = (0..1 << order).map(|c| rng.random_range(0.1..0.4) + flip(c)).collect();
    let mut context = rng.random_range(0..1 << order);
    let next = |_| {
        let bit = rng.random_bool(ones[context]);
        context = (context << 1 | usize::from(bit)) % (1 << order);
        if bit { '1' } else { '0' }
    };
    (0..len).map(next).collect()
}

fn distances(result: &Value) -> Vec<u64> {
    result["findings"].as_array().unwrap().iter().filter_map(|f| f["distance"].as_u64()).collect()
}

#[test]
fn chains_of_orders_0_to_12_are_recovered() {
    let (folder, rng) = (Folder::new(), &mut Xoshiro256PlusPlus::seed_from_u64(1));
    for order in 0..=12 {
        let result = folder.write("x", chain(order, 400_000, rng)).json("order x");
        assert_eq!(result["order"]["bic"], order);
        assert_eq!(result["exhaustive"]["bic"], true);
        assert_eq!(result["findings"], json!([]), "order {order}");
    }
}

#[test]
fn a_shift_register_shows_its_degree_once_there_is_enough_of_it() {
    let folder = Folder::new();
    let result = folder.write("x", prbs(23, 18, 32 << 20)).json("order x");
    assert_eq!(result["order"]["bic"], 23);
    assert_eq!(distances(&result), [(1 << 23) - 1]);
    assert!(folder.text("order x").contains("(PRBS23).\nThe Markov order is 23"));

    let result = folder.write("x", prbs(15, 14, 32 << 10)).json("order x");
    assert_eq!((&result["order"]["bic"], &result["deepest_detectable"]), (&json!(0), &json!(14)));
    assert_eq!(distances(&result), [32767]);
    assert!(folder.text("order x").contains("(PRBS15).\nThe Markov order is 15"));
}

#[test]
fn a_block_saved_twice_repeats_and_fair_bits_do_not() {
    let folder = Folder::new();
    for (len, seed) in [(100, 1), (5000, 2), (3_000_001, 3)] {
        let block = random_bytes(len, seed);
        assert_eq!(folder.write("x", &block).json("order x")["findings"], json!([]));
        folder.write("x", block.repeat(2));
        for command in ["order x", "order x --max-order 2", "order x --bit-order lsb"] {
            assert_eq!(distances(&folder.json(command)), [8 * len as u64], "{command}, {len}");
        }
    }
    let mut bytes = random_bytes(1 << 20, 4);
    bytes.copy_within(300_000..304_096, 900_001);
    assert_eq!(distances(&folder.write("x", bytes).json("order x")), [8 * 600_001]);
}

#[test]
fn rare_ones_repeat_only_if_they_were_copied() {
    let (folder, rng) = (Folder::new(), &mut Xoshiro256PlusPlus::seed_from_u64(2));
    let spikes: String =
        (0..500_001).map(|_| if rng.random_bool(0.01) { '1' } else { '0' }).collect();
    assert_eq!(folder.write("x", &spikes).json("order x")["findings"], json!([]));
    assert_eq!(distances(&folder.write("x", spikes.repeat(2)).json("order x")), [500_001]);
}

#[test]
fn the_starts_of_many_short_records_are_not_free() {
    let (folder, rng) = (Folder::new(), &mut Xoshiro256PlusPlus::seed_from_u64(3));
    for order in [0, 3] {
        let bits = chain(order, 1_000_000, rng);
        let lines: Vec<_> = bits.as_bytes().chunks(20).collect();
        let result = folder.write("x", lines.join(&b'\n')).json("order x --per-line");
        assert_eq!(result["order"], json!({"bic": order, "kt": order, "nml": order}));
    }
}

#[test]
fn a_bound_is_examined_in_full_and_may_hold_bic_back() {
    let folder = Folder::new();
    folder.write("x", random_bytes(1000, 5));
    for (max_order, exhaustive) in [(3, false), (63, true)] {
        let result = folder.json(&format!("order x --max-order {max_order}"));
        assert_eq!(result["scores"].as_array().unwrap().len(), max_order + 1);
        assert_eq!(
            result["exhaustive"],
            json!({"bic": exhaustive, "kt": exhaustive, "nml": exhaustive})
        );
    }
    folder.refuses("order x --max-order 64", "limit of 63");
    folder.refuses("order x --limit 10 --max-order 10", "has 10");
}

#[test]
fn back_ends_threads_and_memory_change_no_digit() {
    let folder = Folder::new();
    folder.write("x", random_bytes(1 << 20, 6));
    let expected = folder.json("order x");
    assert_eq!(expected["deepest_detectable"], 19);
    for flags in ["--backend scalar", "--threads 3", "--threads 99999", "--memory 1M"] {
        assert_eq!(
            folder.json(&format!("order x {flags}"))["scores"],
            expected["scores"],
            "{flags}"
        );
    }
}

#[test]
fn constant_and_tiny_input_has_order_0() {
    let folder = Folder::new();
    for content in [&[0; 5000][..], &[0xff; 5000], b"1", b"0000000"] {
        let result = folder.write("x", content).json("order x");
        let constant = json!([{"kind": "constant"}]);
        assert_eq!((&result["order"]["bic"], &result["findings"]), (&json!(0), &constant));
        assert!(result["scores"][0]["nml"].is_f64());
    }
}

#[test]
#[ignore = "needs ../shared"]
fn nist_files_in_shared_have_their_known_orders() {
    let files = ["data.pi", "data.e", "data.sqrt2", "data.sqrt3", "data.sha1", "ringOsc-nist.bin"];
    for (name, order) in files.into_iter().zip([0, 0, 0, 0, 0, 4]) {
        let path = shared(&format!("data/{name}"));
        let result = Folder::new().write("x", std::fs::read(path).unwrap()).json("order x");
        assert_eq!(result["order"]["bic"], order, "{name}");
    }
}

#[test]
fn kt_overrules_bic_on_a_sparse_alphabet_but_not_on_copies() {
    let (folder, mut rng) = (Folder::new(), Xoshiro256PlusPlus::seed_from_u64(5));
    let lines = |states: &[u8]| states.iter().map(|state| format!("{state}\n")).collect::<String>();
    let mut walk = vec![0];
    (0..2000).for_each(|now| walk.push((walk[now] + [1, 7, 18][rng.random_range(0..3)]) % 50));
    let verdict = folder.write("walk", lines(&walk)).json("order walk")["verdict"].take();
    let entropy = verdict["entropy"].as_f64().unwrap();
    assert_eq!(
        verdict,
        json!({"order": 1, "by": "kt", "unit": "symbol", "given": null, "entropy": entropy})
    );
    assert!((entropy - 3f64.log2()).abs() < 0.1);
    assert!(folder.text("order walk").starts_with("The Markov order is 1 by KT. BIC, whose"));
    assert_eq!(folder.json("fit walk")["lags"], json!([1]));

    let fair = Vec::from_iter((0..3000).map(|_| rng.random_range(0..20)));
    for len in [6000, 7500, 10_000, 21_000] {
        let result = folder.write("loop", lines(&fair.repeat(7)[..len])).json("order loop");
        assert_eq!(
            (&result["verdict"]["order"], distances(&result).len()),
            (&json!(0), 1),
            "{len}"
        );
    }
}
