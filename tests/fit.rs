//! `lagscan fit` and `lagscan tree`, and the pictures.

mod common;

use std::fs;

use common::Folder;
use serde_json::{Value, json};

/// A binary model file from its contexts and their P(1).
fn binary_model(lags: &[u64], contexts: &[(&str, f64)]) -> String {
    let context = |&(digits, p): &(&str, f64)| json!({"context": digits.chars().collect::<Vec<_>>(), "p": [1.0 - p, p]});
    let contexts: Vec<Value> = contexts.iter().map(context).collect();
    json!({"format": "lagscan-model", "version": 1, "alphabet": ["0", "1"], "lags": lags, "contexts": contexts})
        .to_string()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn fit_simulate_fit_returns_the_same_model() {
    let folder = Folder::new();
    let tree = binary_model(&[1, 2, 3], &[("1", 0.2), ("10", 0.8), ("100", 0.5), ("000", 0.2)]);
    folder.write("truth.json", tree);
    folder.text("simulate --model truth.json -n 200000 --seed 1 -o tree.bin");
    folder.text("simulate --mtd 1:0.3,40:-0.2 -n 200000 --seed 1 -o mtd.bin");
    for (data, command, rows, size) in [
        ("tree.bin", "fit --order 3", "transitions", 8),
        ("mtd.bin", "fit --lags 1,40", "transitions", 4),
        ("mtd.bin", "fit --lags 1,40 --model mtd", "transitions", 4),
        ("tree.bin", "fit --order 3 --model minimal", "classes", 3),
        ("tree.bin", "tree", "contexts", 4),
        ("tree.bin", "tree --criterion kt", "contexts", 4),
    ] {
        let first = folder.json(&format!("{command} {data} -o model.json"));
        folder.text("simulate --model model.json -n 200000 --seed 2 -o again.bin");
        let second = folder.json(&format!("{command} again.bin"));
        let (first, second) = (first[rows].as_array().unwrap(), second[rows].as_array().unwrap());
        assert_eq!((first.len(), second.len()), (size, size), "{command}");
        for (a, b) in first.iter().zip(second) {
            assert_eq!(
                (&a["context"], &a["contexts"]),
                (&b["context"], &b["contexts"]),
                "{command}"
            );
            let p = number(&a["p"][1]);
            let error = (p * (1.0 - p) / number(&b["count"])).sqrt();
            assert!((number(&b["p"][1]) - p).abs() < 4.0 * error, "{command}: {a} {b}");
        }
        assert_eq!(folder.json("check again.bin --model model.json")["typical"], true, "{command}");
    }
}

#[test]
fn without_flags_the_better_of_order_and_lags_is_fitted() {
    let folder = Folder::new();
    folder.text("simulate --mtd 1:0.3,40:0.2 -n 40000 --seed 1 -o far.bin");
    let fit = folder.json("fit far.bin");
    assert_eq!((&fit["lags"], &fit["compared"][0]["lags"]), (&json!([1, 40]), &json!([1])));
    assert_eq!(fit["transitions"], folder.json("fit far.bin --lags 40,1")["transitions"]);
    assert_eq!(fit["compared"][0]["bic"], folder.json("fit far.bin --order 1 --skip 40")["bic"]);
    assert_eq!(fit["compared"][1]["positions"], 40000 - 40);

    // Lags that matter only together are found by the order alone.
    folder.write(
        "xor.json",
        binary_model(&[1, 2], &[("00", 0.2), ("01", 0.8), ("10", 0.8), ("11", 0.2)]),
    );
    folder.text("simulate --model xor.json -n 40000 --seed 1 -o xor.bin");
    assert_eq!(folder.json("fit xor.bin")["lags"], json!([1, 2]));
}

#[test]
fn scores_agree_with_order_and_between_classes() {
    let folder = Folder::new();
    folder.text("simulate --mtd 1:0.3,2:0.2 -n 40000 --seed 1 -o x.bin");
    let order = number(&folder.json("order x.bin")["scores"][2]["bic"]);
    let (full, mtd) =
        (folder.json("fit x.bin --order 2"), folder.json("fit x.bin --order 2 --model mtd"));
    assert!((number(&full["bic"]) - order).abs() < 1e-6);
    assert!((number(&folder.json("tree x.bin")["score"]) - order).abs() < 1e-6);
    assert!(number(&mtd["bic"]) < order);
    assert!(number(&mtd["log_likelihood"]) <= number(&full["log_likelihood"]));
    assert!(
        (number(&mtd["weights"][1]) - 0.3).abs() < 0.02
            && mtd["matrices"][1][1] == json!([0.0, 1.0])
    );
}

#[test]
fn a_context_never_seen_is_shown_as_such() {
    let folder = Folder::new();
    folder.write("x.bin", [0b1000_1010; 500]);
    let fit = folder.json("fit x.bin --order 2");
    let unknown = json!({"context": ["1", "1"], "seen": false, "count": 0, "p": [0.5, 0.5], "low": [0.0, 0.0], "high": [1.0, 1.0]});
    assert_eq!((&fit["transitions"][3], &fit["unseen"]), (&unknown, &json!(1)));
    assert!(folder.text("fit x.bin --order 2").contains("11  never seen\n"));
}

#[test]
fn a_deep_thin_tree_is_found_and_its_limit_is_told() {
    let folder = Folder::new();
    let mut contexts: Vec<_> =
        (0..80).map(|zeros| (format!("1{}", "0".repeat(zeros)), 0.0)).collect();
    contexts.push(("0".repeat(80), 0.5));
    let contexts: Vec<_> = contexts.iter().map(|(digits, p)| (&**digits, *p)).collect();
    folder.write("spikes.json", binary_model(&Vec::from_iter(1..=80), &contexts));
    folder.text("simulate --model spikes.json -n 80000 --seed 1 --format bits -o x.bin");
    let tree = folder.json("tree x.bin");
    assert_eq!((&tree["depth"], tree["contexts"].as_array().unwrap().len()), (&json!(80), 81));
    assert!(folder.text("tree x.bin").lines().all(|line| line.chars().count() < 120));
    assert_eq!(folder.json("tree x.bin --max-depth 70")["exhaustive"], false);
    assert!(folder.text("tree x.bin --max-depth 70").contains("raise --max-depth"));
}

#[test]
fn a_tree_is_grown_at_every_depth_near_the_size_of_the_data() {
    let folder = Folder::new();
    folder.write("x.bin", common::random_bytes(1 << 17, 1));
    for depth in 21..=23 {
        assert_eq!(folder.json(&format!("tree x.bin --max-depth {depth}"))["depth"], 0);
    }
}

#[test]
fn a_source_of_numbers_is_cut_in_new_data_where_it_was_in_the_old() {
    let (folder, levels) = (Folder::new(), common::random_bytes(4000, 1));
    let table = |levels: Vec<u8>| {
        let row = |pair: &[u8]| format!("{},{}.5\n", u8::from(pair[0] >= 128), pair[1]);
        String::from_iter(["alarm,level\n".into()].into_iter().chain(levels.windows(2).map(row)))
    };
    let high = levels.iter().map(|level| if level % 8 > 0 { level | 128 } else { *level });
    folder.write("new.csv", table(high.collect())).write("old.csv", table(levels));
    let flags = "--column alarm --source level --bins 2";
    folder.text(&format!("fit old.csv {flags} --order 1 -o model.json"));
    let loss =
        folder.json(&format!("predict new.csv {flags} --model model.json"))["bits_per_symbol"]
            .take();
    assert!(number(&loss) < 0.3, "{loss}");
}

#[test]
fn impossible_requests_are_refused() {
    let folder = Folder::new();
    folder.write("x.bin", common::random_bytes(100_000, 1));
    for (args, expected) in [
        ("fit x.bin --order 2 --lags 1", "not both"),
        ("fit x.bin --lags 0", "0 does not"),
        ("fit x.bin --lags 800000", "x.bin has no symbol with a past of 800000"),
        ("fit x.bin --order 64", "at most 63 lags"),
        ("fit x.bin --order 15 --model minimal", "at most 16384 contexts"),
        ("fit x.bin --order 30 --memory 4M", "--memory"),
        ("fit x.bin --order 3 --skip 2", "make it 3 or more"),
        ("fit x.bin --order 1 --confidence 95", "try 0.95"),
        ("fit x.bin --order 1 --plot x.png", "ends in .svg"),
        ("tree x.bin --max-depth 1001", "lower --max-depth"),
        ("tree x.bin --memory 4M", "--memory"),
    ] {
        folder.refuses(args, expected);
    }
}

#[test]
fn pictures_stay_small_however_much_they_show() {
    let folder = Folder::new();
    folder.text("simulate --mtd 1:0.3,77777:0.2 -n 800000 --seed 1 -o x.bin");
    for (command, expected) in [
        ("order", "BIC: order 1"),
        ("lags --max-lag 100000", "\n77777\n"),
        ("lags --method cut --lags 1,2", "dropped"),
        ("fit --order 12", "32 most frequent of 4096 contexts"),
        ("tree --max-depth 8", "2 contexts and depth 1"),
    ] {
        folder.text(&format!("{command} x.bin --plot x.svg"));
        let svg = fs::read_to_string(folder.path("x.svg")).unwrap();
        assert!(
            svg.starts_with("<svg") && svg.len() < 100_000 && svg.contains(expected),
            "{command}"
        );
    }
}

#[test]
fn a_narrow_interval_gets_the_decimals_that_show_it() {
    let folder = Folder::new();
    folder.write("x.bin", [0b1000_0111_u8, 0b0111_1000].repeat(1 << 20));
    let text = folder.text("fit x.bin --format bits --order 0 --limit 2^24");
    assert!(text.contains("0.5000 (0.4998-0.5002)"), "{text}");
}

#[cfg(target_os = "linux")]
#[test]
fn under_a_cap_on_address_space_a_large_fit_ends_or_is_refused() {
    let folder = Folder::new();
    folder.text("simulate --iid 0.5,0.5 -n 2^30 --seed 1 -o x.bin");
    for order in [8, 21] {
        let line = format!("ulimit -v 400000; exec \"$0\" fit x.bin --order {order} --model mtd");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &format!("{line} --threads 2"), env!("CARGO_BIN_EXE_lagscan")]);
        let output = shell.current_dir(folder.path("")).output().unwrap();
        assert_eq!(output.status.code(), Some(if order == 8 { 0 } else { 2 }), "{output:?}");
    }
}
