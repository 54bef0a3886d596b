//! What only looks like memory, as a user meets it. `examples/strata.rs` has the rates over many seeds.

mod common;

use std::f64::consts::TAU;

use common::{Folder, random_bytes, shared};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

/// Lines of bits that are 1 with the `chance` for their line, their position and the bits before.
fn lines(
    count: usize,
    len: usize,
    seed: u64,
    chance: impl Fn(usize, usize, &[u8]) -> f64,
) -> String {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let line = |line| {
        let mut bits = Vec::new();
        (0..len).for_each(|at| bits.push(random.random_bool(chance(line, at, &bits)).into()));
        String::from_iter(bits.iter().map(|bit| char::from(b'0' + bit)).chain(['\n']))
    };
    (0..count).map(line).collect()
}

fn back(bits: &[u8], lag: usize) -> f64 {
    bits.len().checked_sub(lag).map_or(0.5, |at| bits[at].into())
}

fn biased_bit(len: usize, seed: u64) -> Vec<u8> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    random_bytes(len, !seed)
        .into_iter()
        .map(|byte| byte | u8::from(random.random_bool(0.2)) << 5)
        .collect()
}

/// Days with seasons, the first of which lies so many after the start of 2001. No year is a leap year.
fn seasons(first: usize, len: usize, seed: u64) -> String {
    let wave = |at: usize| 0.25 * (TAU * ((first + at) % 365) as f64 / 365.0).sin();
    lines(1, len, seed, |_, at, bits| 0.32 + 0.35 * back(bits, 1) + wave(at))
}

fn dated(first: usize, days: &str) -> String {
    let months = (2001..).flat_map(|year| (1..=12).map(move |month| (year, month)));
    let len = |year: i32, month: usize| {
        [31, 28 + i32::from(year % 4 == 0), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1]
    };
    let dates = months.flat_map(|(year, month)| {
        (1..=len(year, month)).map(move |day| format!("{year}-{month:02}-{day:02}"))
    });
    let rows =
        days.trim().chars().zip(dates.skip(first)).map(|(state, date)| format!("{date},{state}\n"));
    ["date,state\n".into()].into_iter().chain(rows).collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn a_biased_bit_is_a_period_and_no_memory() {
    let folder = Folder::new();
    folder.write("x.bin", biased_bit(1 << 20, 1));
    let (lags, order) = (folder.json("lags x.bin"), folder.json("order x.bin"));
    let given = json!({"kind": "cycle", "period": 8});
    assert_eq!(
        (&lags["lags"], &lags["relations"], &lags["given"]),
        (&json!([]), &json!([]), &given)
    );
    assert_eq!((&order["verdict"]["order"], &order["verdict"]["given"]), (&json!(0), &given));
    assert!((number(&order["verdict"]["entropy"]) - 0.9964).abs() < 2e-4);
    let phases = lags["findings"][0]["phases"].as_array().unwrap();
    assert!(phases.len() == 1 && phases[0]["phase"] == 2, "{phases:?}");
    let opening = "Bit 5 of each byte is 1 in 60 % of cases. Given that, no lag matters";
    assert!(folder.text("lags x.bin").starts_with(opening));
    assert!(folder.text("lags x.bin --bit-order lsb").starts_with(opening));

    let pooled = folder.json("order x.bin --given none");
    assert_eq!((&pooled["scores"], &pooled["verdict"]["given"]), (&order["scores"], &Value::Null));
    assert_eq!(folder.json("lags x.bin --method fs --steps 1")["given"], Value::Null);
    for flags in ["--backend scalar", "--threads 3", "--memory 8M"] {
        assert_eq!(
            folder.json(&format!("order x.bin {flags}"))["verdict"],
            order["verdict"],
            "{flags}"
        );
    }
}

#[test]
fn a_run_of_zeros_is_a_change_and_no_recurrence() {
    let folder = Folder::new();
    for seed in 0..3 {
        let mut bytes = random_bytes(1 << 20, seed);
        bytes[300_000 * seed as usize + 9000..][..4096].fill(0);
        let result = folder.write("x.bin", bytes).json("lags x.bin");
        assert_eq!((&result["lags"], &result["relations"]), (&json!([]), &json!([])));
        assert_eq!(
            (&result["findings"][0]["kind"], &result["given"]["kind"]),
            (&json!("change"), &json!("segment"))
        );
    }
}

#[test]
fn a_shift_register_keeps_its_taps() {
    let mut bits = vec![1_u8; 7];
    (7..20_000).for_each(|at| bits.push(bits[at - 6] ^ bits[at - 7]));
    let folder = Folder::new();
    folder.write("x.txt", Vec::from_iter(bits.iter().map(|bit| b'0' + bit)));
    let (lags, verdict) = (folder.json("lags x.txt"), folder.json("order x.txt")["verdict"].take());
    assert_eq!((&lags["lags"], &lags["given"]), (&json!([6, 7]), &Value::Null));
    assert_eq!((&verdict["order"], &verdict["given"]), (&json!(7), &Value::Null));
}

#[test]
fn a_xor_is_found_beside_a_cycle() {
    let xor = |bits: &[u8]| (back(bits, 5) - back(bits, 9)).abs();
    let text = lines(1, 200_000, 1, |_, at, bits| {
        0.35 + 0.2 * xor(bits) + if at % 7 == 3 { 0.1 } else { 0.0 }
    });
    let result = Folder::new().write("x.txt", text).json("lags x.txt");
    assert_eq!(
        (&result["given"]["period"], &result["relations"][0]["lags"]),
        (&json!(7), &json!([5, 9]))
    );
}

#[test]
fn samples_are_judged_as_bytes_and_wider_words_are_named() {
    let (folder, mut random) = (Folder::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    let mut bell = |most: u16| (0..4).map(|_| random.random_range(0..most)).sum::<u16>();
    let mut bytes = Vec::from_iter((0..100_000).map(|_| 60 + bell(30) as u8));
    let verdict = folder.write("x.bin", &bytes).json("order x.bin --format bits")["verdict"].take();
    assert_eq!((&verdict["order"], &verdict["unit"]), (&json!(0), &json!("byte")));
    assert!((number(&verdict["entropy"]) - 6.15).abs() < 0.05, "{verdict}");
    folder.write("a.bin", &bytes[..30_001]).write("b.bin", &bytes[30_001..]);
    assert_eq!(folder.json("lags a.bin b.bin --format bits --max-lag 80")["lags"], json!([]));
    assert_eq!(folder.json("order x.bin --format bits --given none")["verdict"]["unit"], "symbol");

    (3..100_000).filter(|_| bell(2) == 0).for_each(|at| bytes[at] = bytes[at - 3]);
    let result = folder.write("x.bin", &bytes).json("lags x.bin --format bits --plot x.svg");
    assert_eq!((&result["lags"], &result["between"]), (&json!([24]), &json!("byte")));

    let words = Vec::from_iter((0..50_000).flat_map(|_| (20_000 + bell(2000)).to_le_bytes()));
    let text = folder.write("x.bin", words).text("order x.bin --format bits");
    assert!(text.contains("--word u16"), "{text}");
    folder.text("simulate --mtd 3:0.3,7:0.3,12:0.3 -n 800000 --seed 1 -o chain.bin");
    assert_eq!(folder.json("lags chain.bin")["lags"], json!([3, 7, 12]));
}

#[test]
fn the_verdict_opens_with_what_is_plainly_so() {
    let folder = Folder::new();
    folder.write("zeros.bin", [0; 4000]).write("ones.txt", lines(1, 5000, 1, |_, _, _| 0.9));
    for command in ["order", "lags", "fit", "tree"] {
        assert!(
            folder.text(&format!("{command} zeros.bin")).starts_with("The sequence is constant")
        );
        assert_eq!(
            folder.json(&format!("{command} zeros.bin"))["findings"],
            json!([{"kind": "constant"}])
        );
    }
    let text = folder.text("order ones.txt");
    assert!(
        text.starts_with("The shares are far from even: 9")
            && text.contains("entropy is at most 0.4"),
        "{text}"
    );
}

#[test]
fn short_records_are_searched_as_far_as_they_reach() {
    let text = lines(2000, 20, 1, |_, _, bits| 0.2 + 0.6 * back(bits, 4));
    let result = Folder::new().write("x.txt", text).json("lags x.txt --per-line");
    assert_eq!(
        (&result["lags"], &result["max_lag"], &result["findings"]),
        (&json!([4]), &json!(15), &json!([]))
    );
}

#[test]
fn strata_that_are_named_are_used_or_refused() {
    let folder = Folder::new();
    let site = |at: usize| at * at / 40_000 % 3;
    let states =
        lines(1, 6000, 1, |_, at, bits| 0.05 + 0.3 * site(at) as f64 + 0.3 * back(bits, 2));
    let rows = states
        .trim()
        .chars()
        .enumerate()
        .map(|(at, state)| format!("{},{state}\n", ["a", "b", "c"][site(at)]));
    folder.write("x.csv", String::from_iter(["Site,state\n".into()].into_iter().chain(rows)));
    for given in ["column:site", "column:1", "column:Site --source Site"] {
        assert_eq!(
            folder.json(&format!("lags x.csv --column state --given {given}"))["lags"],
            json!([2]),
            "{given}"
        );
    }
    for command in ["fit", "tree"] {
        let result = folder.json(&format!("{command} x.csv --column state --given column:Site"));
        assert_eq!(
            (&result["given"], &result["pooled"]),
            (&json!({"kind": "column", "name": "Site"}), &json!(true))
        );
    }
    assert_eq!(
        folder.json("order x.csv --column state --given column:Site")["verdict"]["order"],
        2
    );
    for (given, message) in [
        ("column:place", "place"),
        ("record", "needs several records"),
        ("cycle:5000", "does not come round twice"),
        ("cycle:1", "at least 2"),
        ("season", "choose from"),
        ("segment --method fs", "as published"),
    ] {
        folder.refuses(&format!("lags x.csv --column state --given {given}"), message);
    }
}

#[test]
fn a_model_of_unlike_records_is_pooled_and_its_intervals_say_so() {
    let folder = Folder::new();
    folder.write("x.txt", lines(100, 50, 1, |line, _, _| [0.2, 0.8][line % 2]));
    let width = |flags: &str| {
        let law = folder.json(&format!("fit x.txt --per-line {flags}"))["transitions"][0].take();
        number(&law["high"][1]) - number(&law["low"][1])
    };
    // The mean of 100 rates that differ by 0.3 either way has a standard error of 0.03.
    assert!((width("") - 0.12).abs() < 0.01 && width("--order 0 --given none") < 0.03);
    let text = folder.text("fit x.txt --per-line -o model.json");
    assert!(text.contains("of order 0") && text.contains("The model is pooled"), "{text}");
    assert!(!std::fs::read_to_string(folder.path("model.json")).unwrap().contains("strata"));
}

#[test]
fn a_cycle_is_part_of_the_model_and_its_phase_is_estimated() {
    let folder = Folder::new();
    folder.write("x.bin", biased_bit(200_000, 1)).write("new.bin", biased_bit(100_000, 2));
    for command in ["fit", "tree", "fit --model mtd --lags 1", "fit --model ctw --order 2"] {
        folder.text(&format!("{command} x.bin -o model.json"));
        let checked = folder.json("check new.bin --from 3 --model model.json");
        assert_eq!(
            (&checked["typical"], &checked["phase"]),
            (&json!(true), &json!({"start": 3.0, "by": "estimate"})),
            "{command}"
        );
        let loss = number(&folder.json("predict new.bin --model model.json")["bits_per_symbol"]);
        assert!((loss - 0.9964).abs() < 5e-4, "{command}: {loss}");
        folder.text("simulate --model model.json -n 800000 --seed 1 -o drawn.bin");
        assert!(folder.text("order drawn.bin").starts_with("Bit 5 of each byte"), "{command}");
    }
    assert!(folder.text("predict new.bin --model model.json").contains("The phase was estimated"));
    assert_eq!(
        folder
            .write("fair.bin", random_bytes(100_000, 3))
            .json("check fair.bin --model model.json")["typical"],
        false
    );
    // Position 2 is the one after the last.
    let next =
        folder.json("predict new.bin --limit 80002 --model model.json -o each.tsv")["next"].take();
    assert!((number(&next[1]) - 0.6).abs() < 0.02, "{next}");
    let held = folder.json("fit x.bin --holdout 0.333")["holdout"].take();
    assert!((number(&held["bits_per_symbol"]) - 0.9964).abs() < 5e-4, "{held}");
}

#[test]
fn dates_give_the_phase() {
    let folder = Folder::new();
    folder
        .write("old.csv", dated(0, &seasons(0, 5000, 1)))
        .write("new.csv", dated(5200, &seasons(5200, 1500, 2)));
    let fitted = folder.json("fit old.csv --column state -o model.json");
    assert_eq!(
        (&fitted["lags"], &fitted["given"]["period"], &fitted["pooled"]),
        (&json!([1]), &json!(365.25), &json!(false))
    );
    let pooled = folder.json("fit old.csv --column state --order 1 --given none -o pooled.json");
    assert!(number(&fitted["bic"]) < number(&pooled["bic"]) - 100.0);
    let [with, without] = ["model", "pooled"]
        .map(|model| folder.json(&format!("predict new.csv --column state --model {model}.json")));
    assert_eq!(with["phase"], json!({"start": 5200.0 % 365.25, "by": "dates"}));
    assert!(number(&with["bits_per_symbol"]) < number(&without["bits_per_symbol"]) - 0.03);
    let undated = folder.json("check new.csv --column state --time none --model model.json");
    assert!(
        undated["typical"] == true && (number(&undated["phase"]["start"]) - 88.0).abs() < 20.0,
        "{undated}"
    );
}

#[test]
fn the_position_is_part_of_the_model() {
    let folder = Folder::new();
    let trials =
        |seed| lines(300, 60, seed, |_, at, _| if (20..30).contains(&at) { 0.6 } else { 0.1 });
    folder.write("x.txt", trials(1)).write("new.txt", trials(2));
    let fitted = folder.json("fit x.txt --per-line -o model.json");
    assert_eq!((&fitted["lags"], &fitted["strata"][1]["at"]), (&json!([]), &json!([[20, 30]])));
    assert_eq!(folder.json("check new.txt --per-line --model model.json")["typical"], true);
    folder.text("simulate --model model.json -n 60 --records 300 --seed 1 -o drawn.txt");
    assert_eq!(folder.json("fit drawn.txt --per-line")["strata"][1]["at"], json!([[20, 30]]));
}

#[test]
fn a_second_cycle_is_no_memory_and_the_model_is_pooled_over_it() {
    let folder = Folder::new();
    let days = lines(1, 5000, 1, |_, at, _| {
        0.4 + 0.3 * f64::from(at % 7 < 2) + 0.15 * (TAU * at as f64 / 365.25).sin()
    });
    folder.write("x.csv", dated(0, &days));
    let lags = folder.json("lags x.csv --max-lag 30");
    let both = json!({"kind": "cycle", "period": 7, "and": {"kind": "cycle", "period": 365.25}});
    assert_eq!((&lags["lags"], &lags["given"]), (&json!([]), &both));
    let fit = folder.json("fit x.csv --order 0 -o model.json");
    assert_eq!((fit["strata"].as_array().unwrap().len(), &fit["pooled"]), (7, &json!(true)));
    assert_eq!(folder.json("check x.csv --model model.json")["input"]["symbols"], 5000);
}

#[test]
fn copies_of_records_are_no_evidence() {
    let (folder, mut random) = (Folder::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    let originals = lines(6, 1500, 1, |_, _, bits| 0.35 + 0.3 * back(bits, 2));
    let mutate = |bit| if bit == '0' && random.random_bool(0.002) { '1' } else { bit };
    folder.write("x.txt", String::from_iter(originals.repeat(12).chars().map(mutate)));
    let (lags, order) =
        (folder.json("lags x.txt --per-line"), folder.json("order x.txt --per-line"));
    assert_eq!(lags["findings"][0], json!({"kind": "copies", "records": 66}));
    assert_eq!((&lags["lags"], &lags["given"]), (&json!([2]), &json!(null)));
    assert_eq!((&order["verdict"]["order"], &order["findings"]), (&json!(2), &lags["findings"]));
    assert_eq!(lags["findings"].as_array().unwrap().len(), 1);
    assert_eq!(folder.json("tree x.txt --per-line")["depth"], 2);
    let fit = folder.json("fit x.txt --per-line");
    assert_eq!((&fit["lags"], &fit["positions"]), (&json!([2]), &json!(72 * 1498)));
    assert_ne!(folder.json("lags x.txt --per-line --given none")["lags"], json!([2]));
    folder.write("same.txt", lines(1, 300, 2, |_, _, _| 0.5).repeat(20));
    let findings = folder.json("order same.txt --per-line")["findings"].take();
    assert_eq!(findings, json!([{"kind": "copies", "records": 19}]));
}

#[test]
fn records_that_are_equal_by_chance_or_in_part_are_no_copies_and_make_no_cycle() {
    type Chance = fn(usize, usize, &[u8]) -> f64;
    let kinds: [(usize, Chance); 7] = [
        (12, |_, _, _| 0.5),
        (400, |_, _, bits| 0.01 + 0.098 * (1..=10).map(|lag| back(bits, lag)).sum::<f64>()),
        (110, |_, at, _| if at < 90 { (at * at % 97 % 2) as f64 } else { 0.5 }),
        (300, |_, at, _| 0.01 + 0.98 * (at * at % 307 % 2) as f64),
        (400, |_, _, bits| 0.002 + 0.996 * (1.0 - back(bits, 2))),
        (300, |line, _, bits| if line % 2 == 0 { 0.5 } else { 0.003 + 0.994 * back(bits, 1) }),
        (300, |_, at, _| if at < 120 { (at * at % 241 % 2) as f64 } else { 0.5 }),
    ];
    for (len, chance) in kinds {
        let folder = Folder::new();
        folder.write("x.txt", lines(200, len, 1, chance));
        let order = folder.json("order x.txt --per-line --max-order 2");
        let found = format!("{} {}", order["findings"], order["verdict"]["given"]);
        assert!(!found.contains("copies") && !found.contains("cycle"), "{len}: {found}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_public_files_get_their_plain_answers() {
    let folder = Folder::new();
    for name in ["normal.bin", "brasilia.csv"] {
        folder.write(name, std::fs::read(shared(&format!("data/{name}"))).unwrap());
    }
    let verdict = folder.json("order normal.bin")["verdict"].take();
    assert!(
        verdict["order"] == 0 && (number(&verdict["entropy"]) - 6.37).abs() < 0.005,
        "{verdict}"
    );
    let lags = folder.json("lags brasilia.csv --column state");
    assert_eq!((&lags["lags"], &lags["given"]["period"]), (&json!([1]), &json!(365.25)));
    assert_eq!(folder.json("order brasilia.csv --column state")["verdict"]["order"], 1);
}

#[test]
#[ignore = "needs ../shared"]
fn small_strata_cost_no_fit_its_order_and_copied_records_make_no_period() {
    let folder = Folder::new();
    for name in ["reads_1.fq.gz", "dm3_upstream.fa"] {
        folder.write(name, std::fs::read(shared(&format!("data/{name}"))).unwrap());
    }
    assert_eq!(folder.json("fit reads_1.fq.gz --max-lag 30")["lags"], json!([1, 2, 3, 4, 5, 6]));
    let findings = folder.json("order dm3_upstream.fa --max-order 1")["findings"].to_string();
    assert!(
        findings.contains("copies")
            && !findings.contains("period")
            && !findings.contains("position"),
        "{findings}"
    );
}
