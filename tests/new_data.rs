//! Models on data that they were not fitted to: panels, sparse alphabets and other columns.
//!
//! `RUNS=200 cargo test --release --test new_data -- --nocapture` prints the rates that the manual
//! states.

mod common;

use std::collections::BTreeSet;
use std::fs;

use common::{Folder, random_bytes, shared};
use lagscan::{
    CheckOptions, Engine, FitOptions, Model, ModelClass, ReadOptions, Sample, TreeOptions,
};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;
use serde_json::{Value, json};

fn runs(usual: u64) -> u64 {
    std::env::var("RUNS").map_or(usual, |runs| runs.parse().unwrap())
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// A source: its number of symbols, and the next one after a record so far, or none to end it.
type Source = (&'static str, u8, fn(&[u8], &mut Rng) -> Option<u8>);

fn back(past: &[u8], lag: usize) -> u8 {
    past.len().checked_sub(lag).map_or(0, |at| past[at])
}

const SOURCES: [Source; 8] = [
    ("fair", 2, |_, rng| Some(rng.random_range(0..2))),
    ("sticky", 2, |past, rng| Some(back(past, 1) ^ u8::from(rng.random_bool(0.02)))),
    ("lags 1 and 30", 2, |past, rng| {
        Some(rng.random_bool(0.2 + 0.3 * f64::from(back(past, 1) + back(past, 30))).into())
    }),
    ("rare states", 6, |past, rng| {
        Some(if rng.random_bool(0.6) {
            back(past, 1)
        } else {
            (6.0 * rng.random::<f64>().powi(6)) as u8
        })
    }),
    ("walk", 50, |past, rng| Some((back(past, 1) + [1, 7, 18][rng.random_range(0..3)]) % 50)),
    ("panel with a common start", 4, |past, rng| match past.len() {
        0 => Some(0),
        10 => None,
        _ => Some((back(past, 1) + u8::from(rng.random_bool(0.3))).min(3)),
    }),
    ("panel that ends in a state", 5, |past, rng| match past.last() {
        None => Some(rng.random_range(0..2)),
        Some(4) => None,
        Some(&last) => Some([last.saturating_sub(1), last + 1, last + 1][rng.random_range(0..3)]),
    }),
    ("independent after a common start", 3, |past, rng| {
        (past.len() < 8).then(|| if past.is_empty() { 0 } else { rng.random_range(0..3) })
    }),
];

fn draw(&(_, alphabet, next): &Source, n: usize, rng: &mut Rng) -> Sample {
    let mut records = vec![Vec::new()];
    for _ in 0..n {
        let record = records.last_mut().unwrap();
        match next(record, rng) {
            Some(symbol) => record.push(symbol),
            None => records.push(Vec::new()),
        }
    }
    let alphabet = (0..alphabet).map(|symbol| symbol.to_string()).collect();
    let records =
        Vec::from_iter(records.iter().map(Vec::as_slice).filter(|record| !record.is_empty()));
    let how = ReadOptions { alphabet, ..ReadOptions::default() };
    Sample::from_arrays(&records, None, &how, &Engine::default()).unwrap()
}

fn fitted(sample: &Sample, class: Option<ModelClass>) -> Model {
    let engine = Engine::default();
    match class {
        Some(model) => lagscan::fit(sample, &FitOptions { model, ..Default::default() }, &engine)
            .unwrap()
            .to_model(),
        None => lagscan::tree(sample, &TreeOptions::default(), &engine).unwrap().to_model(),
    }
    .unwrap()
}

fn is_typical(sample: &Sample, model: &Model) -> bool {
    lagscan::check(sample, model, &CheckOptions::default(), &Engine::default()).unwrap().typical
}

#[test]
fn check_accepts_the_same_source_at_any_ratio_of_sizes() {
    use ModelClass::{Ctw, Full, Minimal, Mtd};
    let classes = [Some(Full), Some(Mtd), Some(Minimal), Some(Ctw), None];
    let (mut rejected, mut all) = (0, 0);
    for (case, source) in (0..).zip(&SOURCES) {
        for (old, new) in [(20_000, 200), (2000, 2000), (2000, 200_000)] {
            let is_rejected = |&run: &u64| {
                let rng = &mut Rng::seed_from_u64(run << 32 | case << 24 | new as u64);
                let class = classes[(run + case + new as u64 / 1000 % 3) as usize % classes.len()];
                // BIC merges states of the walk that differ, and that model is rightly rejected.
                let class =
                    if source.0 == "walk" && class == Some(Minimal) { Some(Full) } else { class };
                let model = fitted(&draw(source, old, rng), class);
                !is_typical(&draw(source, new, rng), &model)
            };
            let failures = Vec::from_iter((0..runs(1)).filter(is_rejected));
            println!(
                "{}, {old} then {new}: {} of {} {failures:?}",
                source.0,
                failures.len(),
                runs(1)
            );
            (rejected, all) = (rejected + failures.len() as u64, all + runs(1));
        }
    }
    assert!(rejected <= 1 + all / 100, "{rejected} of {all}");
}

#[test]
fn check_rejects_other_sources() {
    let rng = &mut Rng::seed_from_u64(1);
    let others: [(usize, Source); 4] = [
        (0, ("biased", 2, |_, rng| Some(rng.random_bool(0.55).into()))),
        (0, ("lag 3", 2, |past, rng| Some(back(past, 3) ^ u8::from(rng.random_bool(0.4))))),
        (
            5,
            ("another start", 4, |past, rng| {
                if past.is_empty() { Some(rng.random_range(0..2)) } else { SOURCES[5].2(past, rng) }
            }),
        ),
        (
            5,
            ("lag 2 too", 4, |past, rng| match past {
                [.., 0, 1] if past.len() < 10 => Some(1),
                _ => SOURCES[5].2(past, rng),
            }),
        ),
    ];
    for (usual, other) in others {
        let model = fitted(&draw(&SOURCES[usual], 10_000, rng), Some(ModelClass::Full));
        assert!(!is_typical(&draw(&other, 10_000, rng), &model), "{}", other.0);
    }
}

#[test]
fn the_interval_of_the_entropy_rate_holds_it() {
    let bits = |p: f64| -p * p.log2() - (1.0 - p) * (1.0 - p).log2();
    let uneven: Source = ("uneven", 2, |past, rng| {
        Some(rng.random_bool([0.02, 0.6][usize::from(back(past, 1))]).into())
    });
    let far: Source = ("far", 2, |past, rng| {
        Some(rng.random_bool([0.1, 0.6][usize::from(back(past, 20))]).into())
    });
    for (source, lag, truth) in [
        (SOURCES[0], 1, 1.0),
        (SOURCES[4], 1, 3f64.log2()),
        (uneven, 1, (0.4 * bits(0.02) + 0.02 * bits(0.6)) / 0.42),
        (far, 20, 0.8 * bits(0.1) + 0.2 * bits(0.6)),
    ] {
        let holds = |&seed: &u64| {
            let (sample, lags) =
                (draw(&source, 3000, &mut Rng::seed_from_u64(seed)), Some(vec![lag]));
            let fit = lagscan::fit(
                &sample,
                &FitOptions { lags, ..Default::default() },
                &Engine::default(),
            );
            let [low, high] = fit.unwrap().summary.entropy_rate_interval;
            assert!(high - low < 0.15);
            (low - 1e-12..=high + 1e-12).contains(&truth)
        };
        let held = (0..runs(100)).filter(holds).count() as f64 / runs(100) as f64;
        println!("{}: the interval held {:.1} %", source.0, 100.0 * held);
        assert!(held >= 0.88, "{}", source.0);
    }
}

#[test]
fn fit_gives_the_long_run_of_the_chain() {
    let folder = Folder::new();
    // After 0, a 1 comes once in three; after 1, once in two.
    let fit = folder.write("x", "00011".repeat(200) + "0").json("fit x --order 1");
    let entropy = 0.6 * (3f64.log2() - 2.0 / 3.0) + 0.4;
    assert!((number(&fit["stationary"][1]) - 0.4).abs() < 1e-9);
    assert!((number(&fit["entropy_rate"]) - entropy).abs() < 1e-9);
    assert!((number(&fit["min_entropy"]) - 1.5f64.log2()).abs() < 1e-9);
    assert_eq!(fit["most_predictable"], json!(["0"]));
    assert!(folder.text("fit x --order 1").contains("no SP 800-90B assessment"));
}

#[test]
fn a_panel_is_predicted_and_simulated_from_its_start() {
    let folder = Folder::new();
    folder.write("x", ["new,open,open,done\n", "new,open,done,done\n"].concat().repeat(50));
    for command in ["fit x", "fit x --order 2 --model mtd", "fit x --model ctw", "tree x"] {
        folder.text(&format!("{command} --per-line -o m.json"));
        let loss = number(&folder.json("predict x --per-line --model m.json")["bits_per_symbol"]);
        assert!(loss < 0.5, "{command}: {loss}");
        let drawn = folder.text("simulate --model m.json -n 4 --records 300 --seed 1");
        assert_eq!(
            drawn
                .lines()
                .filter(|line| line.starts_with("new,") && line.split(',').count() == 4)
                .count(),
            300
        );
        assert!(
            drawn.starts_with(&folder.text("simulate --model m.json -n 4 --records 7 --seed 1"))
        );
    }
    for (file, flags) in [("p.npy", ""), ("p.txt", "--per-line"), ("p.csv", "--per-line")] {
        folder.text(&format!("simulate --mtd 1:-1 -n 12 --records 40 --seed 1 -o {file}"));
        let fit = folder.json(&format!("fit {file} --order 1 {flags}"));
        assert_eq!(
            (&fit["input"]["records"], &fit["positions"]),
            (&json!(40), &json!(440)),
            "{file}"
        );
        assert!((number(&fit["start"][0]) - 0.5).abs() < 0.3 && fit["entropy_rate"] == 0.0);
    }
    folder.refuses("simulate --iid 0.5,0.5 -n 8 --records 2 --format bits", "one record");
    folder.refuses("simulate --iid 0.5,0.5 -n 8 --records 0", "at least 1");
}

#[test]
fn holdout_is_the_loss_of_the_model_of_the_rest() {
    let (folder, bits) =
        (Folder::new(), Folder::new().text("simulate --mtd 1:0.3,3:0.4 -n 1000 --seed 1"));
    folder.write("all", &bits).write("old", &bits[..700]);
    for class in ["full --order 3", "ctw"] {
        let fit = folder.json(&format!("fit all --model {class} --holdout 0.3 -o a.json"));
        folder.text(&format!("fit old --model {class} -o b.json"));
        assert_eq!(
            fs::read(folder.path("a.json")).unwrap(),
            fs::read(folder.path("b.json")).unwrap()
        );
        let loss = |file| {
            number(&folder.json(&format!("predict {file} --model b.json"))["bits_per_symbol"])
        };
        let expected = (1000.0 * loss("all") - 700.0 * loss("old")) / 300.0;
        assert!((number(&fit["holdout"]["bits_per_symbol"]) - expected).abs() < 1e-9);
    }
    folder.refuses("fit all --holdout 1", "between 0 and 1");
    folder.refuses("fit all --holdout 0.0001", "too short");
    folder.refuses("fit all --model ctw --lags 1,3", "--order");
}

#[test]
fn tree_follows_kt_on_a_sparse_alphabet() {
    let (walk, engine) = (draw(&SOURCES[4], 2000, &mut Rng::seed_from_u64(1)), Engine::default());
    let depth = |criterion| {
        lagscan::tree(&walk, &TreeOptions { criterion, ..Default::default() }, &engine)
            .unwrap()
            .depth
    };
    assert_eq!([lagscan::Criterion::Auto, lagscan::Criterion::Bic].map(depth), [1, 0]);
}

#[test]
fn other_columns_are_fitted_and_predict() {
    let (folder, rng) = (Folder::new(), &mut Rng::seed_from_u64(2));
    let (mut table, mut a, mut b) = (String::from("A,B,C\n"), vec![0], vec![0, 0]);
    for now in 0..20_000 {
        let p = 0.1 + 0.3 * f64::from(back(&a, 1)) + [0.0, 0.5, 0.2][usize::from(back(&b, 2))];
        a.push(rng.random_bool(p).into());
        b.push(rng.random_range(0..3));
        let name = if now % 97 == 5 { "" } else { ["x", "y", "z"][usize::from(back(&b, 1))] };
        table += &format!("{},{name},{}\n", back(&a, 1), rng.random_range(0..2));
    }
    let fit = folder
        .write("t.csv", table)
        .json("fit t.csv --column A --source B,C --max-lag 8 -o m.json");
    assert_eq!(
        [&fit["lags"], &fit["sources"][0]["lags"], &fit["sources"][1]["lags"]],
        [&json!([1]), &json!([2]), &json!([])]
    );
    for (term, effect) in [0.3, 0.5].into_iter().enumerate() {
        assert!((number(&fit["oscillations"][term]) - effect).abs() < 0.03);
    }
    let loss = number(
        &folder.json("predict t.csv --column A --source B --model m.json")["bits_per_symbol"],
    );
    let own = -number(&fit["log_likelihood"]) / number(&fit["positions"]) / 2f64.ln();
    assert!((loss - own).abs() < 0.005, "{loss} {own}");
    assert_eq!(folder.json("check t.csv --column A --source B --model m.json")["typical"], true);
    folder.refuses("predict t.csv --column A --model m.json", "--source B");
    folder.refuses("simulate --model m.json -n 5", "other columns");
    folder.refuses("fit t.csv --column A --source B --model full", "mtd");
}

#[test]
fn strict_gates_on_the_verdict_which_no_cap_on_memory_changes() {
    let folder = Folder::new();
    folder.write("fair.bin", random_bytes(1 << 17, 1)).write("coin.txt", "HT".repeat(100));
    folder.text("simulate --mtd 15:0.3 -n 2^20 --seed 1 -o far.bin");
    let status = |args: &str| {
        folder.command(&format!("check {args} --iid 0.5,0.5")).output().unwrap().status.code()
    };
    let cases = ["fair.bin --strict", "far.bin", "far.bin --strict", "coin.txt --strict"];
    assert_eq!(cases.map(status), [0, 0, 1, 1].map(Some));
    let capped = ["64K", "1M", "8M"].map(|cap| status(&format!("far.bin --strict --memory {cap}")));
    assert_eq!(BTreeSet::from(capped), [Some(1), Some(2)].into());
    folder.refuses("check coin.txt --iid 0.2,0.3,0.5", "one for each");
}

#[test]
#[ignore = "needs ../shared"]
fn public_data_is_predicted_as_well_as_by_a_plain_mixture() {
    let folder = Folder::new();
    for (file, flags, plain) in [
        ("pewee.txt", "", 0.786),
        ("gy6or6_032312.csv", "--column label", 0.271),
        ("receipt.csv", "--column concept:name --group case:concept:name", 0.94),
    ] {
        folder.write("x", fs::read(shared(&format!("data/{file}"))).unwrap());
        let fit = folder.json(&format!("fit x {flags} --model ctw --holdout 0.3"));
        println!("{file}: {}", fit["holdout"]);
        assert!(number(&fit["holdout"]["bits_per_symbol"]) <= 1.02 * plain, "{file}");
    }
    folder.write("x", fs::read(shared("data/biofam.csv")).unwrap());
    assert!(
        (number(&folder.json("order x --per-line")["scores"][2]["gain"]) - 0.0045).abs() < 5e-5
    );
}
