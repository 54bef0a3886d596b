//! `lagscan scan`, and `--each`, as a user runs them.

mod common;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use common::{Folder, random_bytes};
use serde_json::{Value, json};

fn column(rows: &Value, name: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

#[test]
fn a_burst_and_a_run_of_zeros_are_placed() {
    let (folder, mut bytes) = (Folder::new(), random_bytes(2 << 20, 1));
    folder.write("fair.bin", &bytes);
    assert!(folder.text("scan fair.bin").starts_with("No change"));
    let [some, more] = [2, 3].map(|seed| random_bytes(20_000, seed));
    (0..20_000).for_each(|at| bytes[500_000 + at] |= some[at] & more[at]);
    bytes[1_499_999..1_500_513].copy_from_slice(&[&[1][..], &[0; 512], &[0x80]].concat());
    let result = folder.write("x.bin", bytes).json("scan x.bin --plot x.svg");
    let segments = result["segments"].as_array().unwrap();
    assert_eq!(
        (segments.len(), column(&result["findings"], "kind")),
        (5, json!(["change", "change"]))
    );
    for (end, truth) in [("from", 4_000_000), ("to", 4_160_000)] {
        assert!(segments[1][end].as_u64().unwrap().abs_diff(truth) < 300, "{}", segments[1]);
    }
    assert_eq!(segments[3]["bytes"], json!([1_500_000, 1_500_512]));
    assert_eq!(result["longest_run"], json!({"symbol": "0", "from": 12_000_000, "length": 4096}));
    assert!(std::fs::read_to_string(folder.path("x.svg")).unwrap().contains("Found 4 changes"));
    for flags in ["--backend scalar", "--threads 3", "--memory 1M"] {
        assert_eq!(
            folder.json(&format!("scan x.bin {flags}"))["segments"],
            result["segments"],
            "{flags}"
        );
    }
    assert_eq!(folder.json("scan x.bin --from 8000")["segments"][3]["bytes"], segments[3]["bytes"]);
}

#[test]
fn a_change_of_transitions_alone_is_found() {
    let folder = Folder::new();
    let [sticky, restless] = ["0.6", "-0.6"].map(|effect| {
        folder.text(&format!("simulate --mtd 1:{effect} -n 5000 --seed 1 --format text"))
    });
    let result = folder.write("x.txt", sticky + &restless).json("scan x.txt --window 4000");
    assert_eq!(column(&result["segments"], "order"), json!([1, 1]));
    assert!(result["segments"][0]["to"].as_u64().unwrap().abs_diff(5000) < 30);
    assert_eq!(column(&result["windows"], "to"), json!([4000, 8000, 10_000]));
    folder.refuses("scan x.txt --window 0", "--window must be at least 1");
}

#[test]
fn tiny_and_constant_input_is_scanned() {
    let folder = Folder::new();
    for content in [&b"1"[..], b"01", b"a,b\nNA,1\nx,2\n", &[0; 3000]] {
        let result = folder.write("x", content).json(if content[0] == b'a' {
            "scan x --column a --plot x.svg"
        } else {
            "scan x --plot x.svg"
        });
        assert_eq!(result["segments"].as_array().unwrap().len(), 1);
    }
    assert_eq!(folder.json("scan x")["findings"], json!([{"kind": "constant"}]));
}

#[test]
fn follow_prints_each_window_before_the_next_arrives() {
    let folder = Folder::new();
    let mut command = folder.command("scan - --follow --json --format bits --window 8000");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut pipe, mut lines) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let (mut all, mut shares) = (Vec::new(), Vec::new());
    for seed in 0..6 {
        let bytes =
            Vec::from_iter(random_bytes(1000, seed).iter().map(|byte| byte | u8::from(seed >= 4)));
        pipe.write_all(&bytes).unwrap();
        let window: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        assert_eq!((&window["from"], &window["change"]), (&json!(8000 * seed), &json!(seed == 4)));
        all.extend(bytes);
        shares.push(json!([window["shares"], window["repeats"]]));
    }
    drop(pipe);
    assert!(lines.next().is_none() && child.wait().unwrap().success());
    let whole = folder.write("x.bin", all).json("scan x.bin --window 8000");
    let windows = whole["windows"].as_array().unwrap().iter();
    assert_eq!(shares, Vec::from_iter(windows.map(|own| json!([own["shares"], own["repeats"]]))));

    let text = folder
        .write("x.txt", "ACGTTGCA\n".repeat(100))
        .text("scan x.txt --follow --window 300 --format text");
    assert_eq!(text.lines().count(), 4, "{text}");
    folder.refuses("scan x.txt x.bin --follow", "one stream");
    folder.refuses("scan x.txt --follow --every 2", "takes no options");
}

#[test]
fn each_file_gets_what_it_would_alone() {
    let folder = Folder::new();
    folder
        .write("=a.bin", random_bytes(4000, 1))
        .write("zeros.bin", [0; 4000])
        .write("one.txt", "1");
    folder.text("simulate --mtd 3:0.3 -n 32000 --seed 1 -o b.bin");
    for command in ["order", "lags", "fit", "check --iid 0.5,0.5"] {
        let mut result = folder.json(&format!("{command} =a.bin b.bin --each"));
        for (own, name) in
            result["each"].as_array_mut().unwrap().iter_mut().zip(["=a.bin", "b.bin"])
        {
            assert_eq!(own.as_object_mut().unwrap().remove("name").unwrap(), name);
            assert_eq!(*own, folder.json(&format!("{command} {name}")), "{command}");
        }
    }
    let table = folder.text("lags =a.bin b.bin zeros.bin one.txt --each -o -");
    let rows = Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split('\t'))));
    assert_eq!((rows[1][0], rows[2][2], rows[3][6]), ("'=a.bin", "3", "constant"));
    assert!(rows[4][7].contains("too little data"), "{table}");
    let strict = |files| {
        folder
            .command(&format!("check {files} --iid 0.5,0.5 --each --strict"))
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!((strict("=a.bin"), strict("=a.bin b.bin")), (Some(0), Some(1)));
    folder.refuses("order b.bin absent.bin --each", "absent.bin");
    folder.refuses("order b.bin --each --plot x.svg", "takes no --plot");
    folder.refuses("order b.bin -o x.tsv", "table of --each");
    folder.refuses("order b.bin zeros.bin --each -o b.bin", "is an input");
}

#[test]
fn the_records_of_one_file_go_by_their_groups() {
    let folder = Folder::new();
    let rows = random_bytes(3000, 1).into_iter().enumerate().map(|(row, byte)| match row % 2 {
        0 => format!("wild,{}\n", byte % 2),
        _ => format!("mutant,{}\n", row / 2 % 2),
    });
    folder.write("x.csv", String::from_iter(["kind,state\n".into()].into_iter().chain(rows)));
    let result = folder.json("order x.csv --column state --group kind --each");
    assert_eq!(column(&result["each"], "name"), json!(["wild", "mutant"]));
    assert_eq!(column(&column(&result["each"], "verdict"), "order"), json!([0, 1]));
    let result =
        folder.write("x.txt", "0110\n1110\n").json("order x.txt --per-line --format text --each");
    assert_eq!(column(&result["each"], "name"), json!(["record 1", "record 2"]));
}
