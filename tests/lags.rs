//! `lagscan lags`, as a user runs it.

mod common;

use common::{Folder, random_bytes, shared};
use serde_json::{Value, json};

/// A folder whose `chain.txt` has lags 1 and 15.
fn with_chain() -> Folder {
    let folder = Folder::new();
    folder.text("simulate --mtd 1:0.16,15:0.16 -n 20000 --seed 1 -o chain.txt");
    folder
}

/// Bits that are 1 with the probability that `rate` gives for their position.
fn bits(n: usize, seed: u64, rate: impl Fn(usize) -> f64) -> Vec<u8> {
    let draw = |(t, byte): (usize, u8)| b'0' + u8::from(f64::from(byte) < 256.0 * rate(t));
    random_bytes(n, seed).into_iter().enumerate().map(draw).collect()
}

fn step_lags(result: &Value) -> Value {
    result["steps"].as_array().unwrap().iter().map(|step| step["lag"].clone()).collect()
}

#[test]
fn the_default_gives_lags_effects_and_p_values() {
    let folder = with_chain();
    let result = folder.json("lags chain.txt");
    assert_eq!((&result["method"], &result["max_lag"]), (&json!("test"), &json!(1024)));
    assert_eq!((&result["lags"], &result["findings"]), (&json!([1, 15]), &json!([])));
    assert_eq!(result["stop"], "evidence");
    for (step, effect) in [0, 1].map(|i| (&result["steps"][i], &result["effects"][i])) {
        assert!((step["nu"].as_f64().unwrap() - 0.04).abs() < 0.005, "{step}");
        assert!(step["p_value"].as_f64().unwrap() < 1e-50, "{step}");
        assert!((effect["effect"].as_f64().unwrap() - 0.16).abs() < 0.02, "{effect}");
    }
    let text = folder.text("lags chain.txt");
    assert!(text.starts_with("Lags 1 and 15 matter, among lags 1 to 1024"), "{text}");
    assert!(text.contains("effect") && text.contains("p-value") && !text.contains("stopped"));
    assert_eq!(folder.json("lags chain.txt --limit 800")["max_lag"], 100);
}

#[test]
fn every_method_takes_its_flags() {
    let folder = with_chain();
    for (flags, lags) in [
        ("--level 1e-9", json!([1, 15])),
        ("--method fs --steps 2", json!([1, 15])),
        ("--method fsc --max-lag 20", json!([1, 15])),
        ("--method fsc --max-lag 20 --threshold binary --mu 0.6 --epsilon 0.2", json!([1, 15])),
        ("--method fsc --max-lag 20 --alpha 100", json!([])),
        ("--method cut --lags 15,7,1", json!([1, 15])),
        ("--method pcp --max-lag 3", json!([1])),
        ("--method bic", json!([1, 15])),
        ("--method bic --lags 2,7,15", json!([15])),
    ] {
        assert_eq!(folder.json(&format!("lags chain.txt {flags}"))["lags"], lags, "{flags}");
        assert!(folder.text(&format!("lags chain.txt {flags}")).contains("p-value"), "{flags}");
    }
}

#[test]
fn the_text_says_when_a_limit_stopped_the_search() {
    let folder = with_chain();
    for (flags, limit) in [
        ("--steps 1", "--steps"),
        ("--max-lag 1", "--max-lag"),
        ("--method fs", "--steps"),
        ("--method fsc --steps 2", "--steps"),
    ] {
        let text = folder.text(&format!("lags chain.txt {flags}"));
        let says = |line: &str| line.contains(limit) && line.contains("not the evidence");
        assert!(text.lines().any(says), "{text}");
    }
}

#[test]
fn no_lag_is_not_called_independence() {
    let text = Folder::new().write("fair.bin", random_bytes(4096, 1)).text("lags fair.bin");
    assert!(text.starts_with("No lag") && text.contains("does not show independence"), "{text}");
}

#[test]
fn impossible_requests_are_refused() {
    let folder = with_chain();
    for (flags, message) in [
        ("--max-lag 20000", "chain.txt: a largest lag of 20000 leaves no sample"),
        ("--max-lag 18446744073709551615", "leaves no sample"),
        ("--method fsc --max-lag 10000", "the older half"),
        ("--method cut --lags 1,30000", "leaves no sample"),
        ("--method fs --max-lag 3 --steps 4", "4 steps are more than the 3 lags"),
        ("--method fs --steps 40", "lower --steps"),
        ("--method pcp", "lower --max-lag"),
        ("--method bic --steps 13", "at most 12 lags"),
        ("--max-lag 19000 --memory 1M", "raise --memory"),
    ] {
        folder.refuses(&format!("lags chain.txt {flags}"), message);
    }
    folder.write("dna.txt", "ACGT".repeat(50));
    folder.refuses("lags dna.txt --method fsc --threshold binary", "is for 2 different symbols");
}

#[test]
fn invalid_flags_are_refused_before_the_input_is_opened() {
    for (flags, message) in [
        ("--method fsc --mu 1.3", "--mu must lie between 0 and 1.256"),
        ("--method fsc --mu -1", "--mu must lie"),
        ("--method fsc --alpha nan", "--alpha must be above 0"),
        ("--level 1", "--level must lie"),
        ("--max-lag 0", "at least 1"),
        ("--steps 0", "at least 1"),
        ("--method cut", "needs its candidates"),
        ("--method cut --lags 0,1", "start at 1"),
        ("--method cut --lags 9 --max-lag 5", "past --max-lag"),
        ("--lags 1,2", "finds its own candidates"),
    ] {
        Folder::new().refuses(&format!("lags absent.txt {flags}"), message);
    }
}

#[test]
fn another_columns_past_can_matter() {
    let (b, c) = (bits(5000, 1, |_| 0.1), bits(5000, 2, |_| 0.1));
    let a = bits(5000, 3, |t| if t >= 3 && b[t - 3] == b'1' { 0.4 } else { 0.05 });
    let rows = (0..5000).flat_map(|t| [a[t], b',', b[t], b',', c[t], b'\n']);
    let folder = Folder::new();
    folder.write("cells.csv", b"A,B,C\n".iter().copied().chain(rows).collect::<Vec<u8>>());
    let result = folder.json("lags cells.csv --column A --source B,C");
    assert_eq!(result["lags"], json!([]));
    assert_eq!(result["sources"], json!([{"name": "B", "lags": [3]}, {"name": "C", "lags": []}]));
    assert_eq!(result["steps"][0]["source"], "B");
    let text = folder.text("lags cells.csv --column A --source B,C");
    assert!(text.starts_with("Lag 3 of \"B\" matters"), "{text}");
    assert!(folder.text("lags cells.csv --column B --source A").starts_with("No lag"));
}

#[test]
fn drift_periods_and_repeats_lead_the_answers_of_lags_and_order() {
    let folder = Folder::new();
    folder.write("drift.txt", bits(100_000, 1, |t| 0.3 + 0.4 * t as f64 / 1e5));
    folder.write(
        "week.txt",
        bits(100_000, 2, |t| if 0b110_1000 >> (t % 7) & 1 == 1 { 0.85 } else { 0.15 }),
    );
    folder.write("twice.txt", bits(100_000, 3, |_| 0.5).repeat(2));
    for command in ["lags", "order"] {
        for (file, kind, words) in [
            ("drift.txt", "drift", "drifts"),
            ("week.txt", "period", "period 7:"),
            ("twice.txt", "repeats", "repeats"),
        ] {
            let findings = &folder.json(&format!("{command} {file}"))["findings"];
            assert!(findings[0]["kind"] == kind && findings[1].is_null(), "{command}: {findings}");
            let text = folder.text(&format!("{command} {file}"));
            assert!(text.lines().next().unwrap().contains(words), "{text}");
        }
    }
}

#[test]
fn sticky_chains_have_no_findings() {
    let folder = Folder::new();
    for model in ["1:0.9", "1:0.999", "7:0.9", "1:0.5,100:0.45"] {
        folder.text(&format!("simulate --mtd {model} -n 100000 --seed 1 -o chain.txt"));
        for command in ["lags", "order"] {
            let findings = &folder.json(&format!("{command} chain.txt"))["findings"];
            assert_eq!(findings, &json!([]), "{command} of {model}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn brasilias_forward_steps_are_those_that_hdmtd_published() {
    let path = shared("data/brasilia.csv");
    let folder = Folder::new();
    folder.write("brasilia.csv", std::fs::read(path).unwrap());
    let result =
        folder.json("lags brasilia.csv --column state --method fs --max-lag 400 --steps 3");
    assert_eq!((step_lags(&result), &result["lags"]), (json!([1, 364, 6]), &json!([1, 6, 364])));
    for (step, nu) in [0.124_690_346, 0.021_379_596, 0.017_108_817].into_iter().enumerate() {
        assert!((result["steps"][step]["nu"].as_f64().unwrap() - nu).abs() < 1e-9);
    }
}

#[test]
fn a_link_with_errors_gives_its_taps_to_lags_order_and_fit() {
    let folder = Folder::new();
    folder.write("link.bin", include_bytes!("../datasets/link.bin"));
    let found = folder.json("lags link.bin");
    assert_eq!(
        (&found["lags"], &found["relations"][0]["lags"]),
        (&json!([28, 31]), &json!([28, 31]))
    );
    assert_eq!(found["findings"], json!([{"kind": "recurrence", "order": 31}]));
    assert_eq!(folder.json("lags link.bin --method fs")["relations"], json!([]));

    let verdict = &folder.json("order link.bin")["verdict"];
    assert_eq!((&verdict["order"], &verdict["by"]), (&json!(31), &json!("recurrence")));
    assert!(verdict["entropy"].as_f64().unwrap() < 0.05, "{verdict}");
    assert_eq!(folder.json("order link.bin --max-order 8")["verdict"]["by"], "bic");

    assert_eq!(folder.json("fit link.bin -o model.json")["lags"], json!([28, 31]));
    assert!(
        folder.json("predict --model model.json link.bin")["bits_per_symbol"].as_f64().unwrap()
            < 0.05
    );
}

#[test]
fn a_recurrence_in_one_bit_of_a_word_is_named_by_that_bit_in_either_bit_order() {
    let mut bytes = random_bytes(4000, 1);
    for word in 17..1000 {
        let [short, long] = [5, 17].map(|lag| bytes[4 * (word - lag) + 1]);
        bytes[4 * word + 1] = bytes[4 * word + 1] & !4 | (short ^ long) & 4;
    }
    let folder = Folder::new();
    folder.write("words.bin", bytes);
    for command in ["lags words.bin", "lags words.bin --bit-order lsb", "order words.bin"] {
        let text = folder.text(command);
        let sentence =
            "Bit 10 of each 32-bit word is the xor of those 5 and 17 words back, in every case.";
        assert!(text.starts_with(sentence), "{text}");
    }
}

#[test]
fn the_plot_names_its_input_and_lags_and_only_they_pass_its_line() {
    let folder = with_chain();
    folder.text("lags chain.txt --plot x.svg");
    let svg = std::fs::read_to_string(folder.path("x.svg")).unwrap();
    for words in ["chain.txt: 20,000 symbols", "Lags 1 and 15 matter", "significant at level 0.01"]
    {
        assert!(svg.contains(words), "{words}");
    }

    let engine = lagscan::Engine::default();
    let sample =
        lagscan::Sample::read(&[folder.path("chain.txt")], &Default::default(), &engine).unwrap();
    let curve = &lagscan::lags(&sample, &Default::default(), &engine).unwrap().overview.curves()[0];
    // Between 3 and 5 standard errors of 20,000 fair bits.
    assert!(curve.bound.iter().all(|(_, size)| (0.021..0.036).contains(size)), "{:?}", curve.bound);
    assert!(
        curve.points.len() == 1022 && curve.points.iter().all(|(_, effect)| effect.abs() < 0.03)
    );
}
