//! Model files, and `check` and `predict`, which read them.

mod common;

use std::fs;

use common::Folder;
use lagscan::Model;
use serde_json::{Value, json};

/// A sample of each version must stay readable for good.
const TREE: &str = include_str!("models/version-1-tree.json");
const MTD: &str = include_str!("models/version-1-mtd.json");
const PANEL: &str = include_str!("models/version-2-panel.json");
const SOURCES: &str = include_str!("models/version-2-sources.json");
const SOURCE_BREAKS: &str = include_str!("models/version-2-source-breaks.json");
const CYCLE: &str = include_str!("models/version-2-cycle.json");
const POSITION: &str = include_str!("models/version-2-position.json");

fn weather(days: &str) -> String {
    let day = |day| match day {
        'd' => "dry\n",
        'w' => "wet\n",
        _ => "NA\n",
    };
    days.chars().map(day).collect()
}

#[test]
fn each_version_is_written_as_it_is_read() {
    for sample in [TREE, MTD, PANEL, SOURCES, SOURCE_BREAKS, CYCLE, POSITION] {
        let mut written = Vec::new();
        Model::from_json(&format!("\u{feff}{sample}")).unwrap().write_json(&mut written).unwrap();
        assert_eq!(String::from_utf8(written).unwrap(), sample);
    }
}

#[test]
fn predictions_follow_the_model_through_gaps() {
    let folder = Folder::new();
    folder.write("tree.json", TREE).write("mtd.json", MTD).write("x.txt", weather("wddw-dwd"));
    let result = folder.json("predict x.txt --model tree.json -o p.tsv");
    let table = fs::read_to_string(folder.path("p.tsv")).unwrap();
    assert!(table.starts_with("record\tposition\tsymbol\tP(dry)\tP(wet)\n1\t1\twet\t"));
    let wet: Vec<f64> = table
        .lines()
        .skip(1)
        .map(|line| line.rsplit('\t').next().unwrap().parse().unwrap())
        .collect();
    // Without a past: 200 of 700. After one dry day: 100 of 500. What was never seen gets a little.
    let rare = (0.2 + 0.5) / 2.0 / 101.0;
    let expected = [2.0 / 7.0, 0.5, rare, 0.25, 0.5, 2.0 / 7.0, 0.2, 0.5];
    assert!(
        wet.len() == 8 && wet.iter().zip(expected).all(|(p, q)| (p - q).abs() < 1e-12),
        "{wet:?}"
    );
    let likelihood: f64 = 2.0 / 7.0 * 0.5 * (1.0 - rare) * 0.25 * 5.0 / 7.0 * 0.2 * 0.5;
    assert!((result["bits_per_symbol"].as_f64().unwrap() + likelihood.log2() / 7.0).abs() < 1e-12);
    assert_eq!((&result["accuracy"], &result["next"][1]), (&json!(4.0 / 7.0), &json!(rare)));
    assert_eq!(folder.json("predict x.txt --model mtd.json")["next"], json!([0.75, 0.25]));
}

#[test]
fn the_loss_is_finite_where_the_fit_saw_nothing() {
    let folder = Folder::new();
    folder.write("plain.bin", [0b1000_1000; 500]).write("other.bin", common::random_bytes(500, 1));
    for command in
        ["fit --order 5", "fit --lags 4 --model mtd", "fit --order 3 --model minimal", "tree"]
    {
        folder.text(&format!("{command} plain.bin -o model.json"));
        let loss = |file| {
            folder.json(&format!("predict {file} --model model.json"))["bits_per_symbol"]
                .as_f64()
                .unwrap()
        };
        assert!(loss("plain.bin") < 0.01 && (1.0..20.0).contains(&loss("other.bin")), "{command}");
        assert_eq!(folder.json("check other.bin --model model.json")["typical"], false);
        assert_eq!(folder.json("check plain.bin --model model.json")["typical"], true, "{command}");
    }
}

#[test]
fn ratio_errors_are_those_of_the_definition() {
    let folder = Folder::new();
    let model = json!({"format": "lagscan-model", "version": 1, "alphabet": ["wet", "dry", "snow"], "lags": [],
        "contexts": [{"context": [], "p": [0.25, 0.75, 0.0]}]});
    folder.write("model.json", model.to_string()).write("x.txt", weather("ddwwddd-wd"));
    let blocks = &folder.json("check x.txt --model model.json --max-order 2")["blocks"];
    for (k, expected) in [(0, (3.0 / 9.0) / 0.25 - 1.0), (1, (1.0 / 7.0) / 0.0625 - 1.0)] {
        assert!((blocks[k]["max_ratio_error"].as_f64().unwrap() - expected).abs() < 1e-12);
    }
    assert_eq!(blocks[1]["block"], json!(["wet", "wet"]));
}

#[test]
fn faulty_models_are_refused() {
    let folder = Folder::new();
    folder.write("x.txt", weather("wddwdwd")).write("x.bin", common::random_bytes(500, 1));
    for (sample, from, to, expected) in [
        (TREE, "\n]\n}", "", "not a valid model file"),
        (TREE, "lagscan-model", "other", "\"format\""),
        (TREE, "\"version\": 1", "\"version\": 3", "upgrade lagscan"),
        (TREE, "[0.75,0.25]", "[0.75,0.35]", "context 1 must sum to 1, not 1.1"),
        (TREE, "[0.75,0.25]", "[1.25,-0.25]", "between 0 and 1"),
        (TREE, "[0.75,0.25]", "[1.0]", "must be 2 numbers"),
        (TREE, "[\"wet\"]", "[\"hail\"]", "\"hail\" is not in the model's alphabet"),
        (TREE, "[\"wet\"]", "[\"dry\"]", "give each past one law"),
        (TREE, "[1,2]", "[1]", "more symbols than the model has lags"),
        (TREE, "[1,2]", "[2,1]", "ascending"),
        (TREE, "\"contexts\"", "\"rows\"", "either \"contexts\" or \"mtd\""),
        (CYCLE, "365.25", "1", "a cycle of 2 or more"),
        (CYCLE, "[0,1,1,0]", "[0,1,2,0]", "contexts for each label"),
        (CYCLE, "[0.875,0.125]", "[0.875]", "must be 2 numbers"),
        (POSITION, "[10]", "[10,10]", "ascending positions"),
        (MTD, "0.375", "0.5", "the weights must sum to 1"),
        (MTD, "[1,3]", "[1,3,4]", "needs a matrix"),
        (MTD, "\"wet\"", "\"dry\"", "\"dry\" twice"),
        (MTD, "\"wet\"", "\"wet\",\"snow\"", "the probabilities are for 2"),
    ] {
        folder.write("model.json", sample.replace(from, to));
        for command in ["simulate -n 8", "check x.txt", "predict x.txt"] {
            folder.refuses(&format!("{command} --model model.json"), expected);
        }
    }
    folder.write("model.json", TREE);
    folder.refuses(
        "check x.bin --model model.json",
        "x.bin has the symbol \"0\", but the model's alphabet is dry, wet",
    );
    folder.refuses("predict x.txt --model x.bin", "x.bin: not a valid model file");
    folder.refuses("predict x.txt --model none.json", "cannot read none.json");
}

#[test]
fn odd_symbols_stay_text() {
    let folder = Folder::new();
    let names = ["<b>", "a\"b", "c,d", "x\ty"];
    let context = |(i, name)| json!({"context": [name], "p": (0..4).map(|j| if i == j { 0.7 } else { 0.1 }).collect::<Vec<_>>()});
    let contexts: Vec<Value> = (0..).zip(names).map(context).collect();
    let model = json!({"format": "lagscan-model", "version": 1, "alphabet": names, "lags": [1], "contexts": contexts});
    folder.write("truth.json", model.to_string());
    folder.text("simulate --model truth.json -n 2000 --seed 1 -o x.csv");
    for command in ["fit --order 1", "tree"] {
        let result = folder.json(&format!("{command} x.csv -o model.json --plot x.svg"));
        assert_eq!(
            (&result["input"]["alphabet"], &result["input"]["symbols"]),
            (&json!(names), &json!(2000))
        );
        let svg = fs::read_to_string(folder.path("x.svg")).unwrap();
        assert!(svg.contains("&lt;b&gt;") && !svg.contains("<b>") && !svg.contains('\t'));
        assert_eq!(folder.json("check x.csv --model model.json")["typical"], true);
        assert_eq!(
            folder.json("predict x.csv --model model.json -o p.tsv")["alphabet"],
            json!(names)
        );
        let table = fs::read_to_string(folder.path("p.tsv")).unwrap();
        assert!(table.lines().all(|line| line.split('\t').count() == 7));
    }
}

#[test]
fn simulated_files_read_back_with_no_flags() {
    let folder = Folder::new();
    let twenty = vec!["0.05"; 20].join(",");
    let models = [
        "--iid 0.5,0.5",
        "--iid 0.999,0.001",
        "--iid 1,0",
        "--mtd 1:-0.9999",
        "--iid 0.2,0.3,0.5",
        &format!("--iid {twenty}"),
    ];
    for model in models {
        for n in [1, 40, 1024, 20001, 80000] {
            let draw = format!("simulate {model} -n {n} --seed 1");
            folder.text(&format!("{draw} -o x.npy"));
            folder.write("piped", folder.text(&draw));
            let counts = folder.text("count -k 1 x.npy");
            for file in ["x.bin", "x.txt", "x.csv", "piped"] {
                if file != "piped" {
                    folder.text(&format!("{draw} -o {file}"));
                }
                assert_eq!(folder.text(&format!("count -k 1 {file}")), counts, "{draw} -o {file}");
            }
        }
    }
}

#[test]
fn other_data_must_be_cut_where_the_model_was() {
    let folder = Folder::new();
    let column =
        |shift: usize| (0..99).map(|i| format!("{}.5\n", i * 37 % 99 + shift)).collect::<String>();
    folder.write("old", column(0)).write("new", column(9));
    for command in ["fit old --order 1", "tree old"] {
        folder.text(&format!("{command} --bins 3 -o model.json"));
        folder.refuses("predict new --bins 3 --model model.json", "--breaks 32.5,65.5");
        folder.text("predict new --breaks=32.5,65.5 --model model.json");
        folder.text("check old --bins 3 --model model.json");
    }
}

#[test]
fn version_2_predicts_by_its_start_its_longest_context_and_its_sources() {
    let folder = Folder::new();
    folder.write("panel.json", PANEL).write("sources.json", SOURCES);
    for (days, wet) in [("w", 0.875), ("d", 1.0 / 3.0), ("wd", 0.375), ("dd", 0.25), ("ww", 0.5)] {
        let result = folder
            .write("x.txt", weather(days))
            .json("predict x.txt --model panel.json --format table --header no");
        assert!((result["next"][1].as_f64().unwrap() - wet).abs() < 1e-12, "{days}: {result}");
    }
    for (wind, wet) in [("west", 0.875), ("east", 0.375), ("NA", 0.625)] {
        folder.write("t.csv", format!("day,wind\ndry,{wind}\nwet,calm\n"));
        let result = folder.json("predict t.csv --column day --source wind --model sources.json");
        assert_eq!(result["next"][1], wet, "{wind}");
    }
    folder.write("later.json", PANEL.replace("\"nested\"", "\"seasons\""));
    folder.refuses("predict x.txt --model later.json", "requires \"seasons\"");
    // Version 1 knows no start, and ignores the field.
    let stray = Model::from_json(&TREE.replace("\"lags\"", "\"start\": 1900,\n\"lags\"")).unwrap();
    assert!(stray.chain().start().is_empty());
}
