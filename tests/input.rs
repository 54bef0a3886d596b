//! Reading files and pipes, through the command.

mod common;

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use common::{Folder, random_bytes, shared};
use serde_json::{Value, json};

/// The entries of a list of files, each with its arguments. The files are copied to `folder`.
fn entries(list: &Path, folder: &Folder) -> Vec<(Value, String)> {
    let entries: Vec<Value> = serde_json::from_slice(&fs::read(list).unwrap()).unwrap();
    let with_args = |entry: Value| {
        let file = entry["file"].as_str().unwrap();
        folder.write(file, fs::read(list.with_file_name(file)).unwrap());
        let flags: Vec<String> = serde_json::from_value(entry["flags"].clone()).unwrap();
        let args = format!("{file} {}", flags.join(" "));
        (entry, args)
    };
    entries.into_iter().map(with_args).collect()
}

#[test]
fn files_as_people_have_them_are_read_right_or_refused_with_the_cure() {
    let refusals = [
        ("base64.txt ", "--format base64"),
        ("clicks_no_id.csv ", "--per-line"),
        ("boris_strings.txt ", "--per-line"),
        ("states_int32.bin ", "--word i32"),
        ("fairbits_int64.bin ", "--word i64"),
        ("states.pkl ", "pickle"),
        ("mine.2bit ", "twoBitToFa"),
        ("mine.gb ", "GenBank"),
        ("white_noise.wav ", "WAV"),
        ("spike_times_s.txt --bins 2", "--events"),
    ];
    let folder = Folder::new();
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/cases.json");
    for (case, mut args) in entries(&cases, &folder) {
        if let Some((_, cure)) = refusals.iter().find(|(refused, _)| *refused == args) {
            assert_ne!(case["may_refuse"], false, "{args}");
            folder.refuses(&format!("order {args}"), cure);
            // A flag that a message advises must then read the file right.
            if !cure.starts_with("--") || case["symbols"].is_null() {
                continue;
            }
            args += cure;
        }
        if case["symbols"].is_null() {
            continue;
        }
        let result = folder.json(&format!("order {args}"));
        let input = &result["input"];
        let kinds = json!(input["alphabet"].as_array().unwrap().len());
        assert_eq!(
            [&input["symbols"], &input["records"], &kinds, &result["order"]["bic"]],
            ["symbols", "records", "kinds", "bic_order"].map(|field| &case[field]),
            "{args}"
        );
    }
    assert_eq!(folder.json("lags hex_xxd_p.txt")["lags"], json!([5]));
    assert_eq!(folder.json("lags dates_with_gaps.csv")["lags"], json!([7]));
    let [newest_first, unsorted] = ["log_newest_first.csv", "log_unsorted.csv"]
        .map(|file| folder.text(&format!("count -k 2 {file}")));
    // Of the 197 actions after `open`, 0.909 are `edit`.
    assert!(unsorted.contains("open edit\t179\nopen open\t7\nopen save\t11\n"), "{unsorted}");
    assert_eq!(newest_first, unsorted);
}

#[test]
#[ignore = "needs ../shared"]
fn public_files_give_their_known_answers() {
    let folder = Folder::new();
    let lists =
        ["data/manifest.json", "data/more.json"].map(|list| entries(&shared(list), &folder));
    // This file lacks an hour, which the manifest's counts do not know.
    let hourly = "newark_weather.csv --column wind_dir";
    assert_eq!(folder.json(&format!("count -k 8 {hourly}"))["total"], 863);
    for (entry, args) in lists.into_iter().flatten() {
        let (file, args) = (&entry["file"], args.replace(hourly, &format!("{hourly} --time none")));
        let k = entry["blocks"]["k"].as_u64().unwrap_or(1);
        let result = folder.json(&format!("count -k {k} {args}"));
        for field in ["symbols", "records", "alphabet"] {
            assert_eq!(result["input"][field], entry[field], "{field} of {file}");
        }
        if result["input"]["sentinels"].is_null() {
            assert_eq!(
                &result["input"]["missing"],
                entry.get("holes").unwrap_or(&json!(0)),
                "{file}"
            );
        }
        if let Some(blocks) = entry.get("blocks") {
            for field in ["total", "distinct"] {
                assert_eq!(result[field], blocks[field], "{field} of {file}");
            }
            let top = format!("{}\t{}", blocks["top"][0].as_str().unwrap(), blocks["top"][1]);
            assert!(folder.text(&format!("count -k 8 {args}")).lines().any(|line| line == top));
        } else {
            let order = folder.json(&format!("order {args}"));
            assert_eq!(order["order"]["bic"], entry["bic_order"], "order of {file}");
        }
    }
}

#[test]
fn ids_among_the_states_are_pointed_out() {
    let folder = Folder::new();
    let rows = (0..40).map(|row| format!("{}visit{row}\n", "home,cart,".repeat(1 + row % 4)));
    folder.write("x", rows.collect::<String>());
    let said = folder.command("count -k 2 x --per-line").output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&said).contains("40 of its 42 symbols occur only once"));
}

#[test]
fn several_files_are_records_of_one_sample() {
    let folder = Folder::new();
    folder.write("a", "011\n").write("b", [0xff]).write("c", "121\n").write("d", ">x\nACGT\n");
    assert_eq!(folder.text("count -k 2 a b"), "01\t1\n11\t8\n");
    assert_eq!(folder.text("count -k 2 c a"), "01\t1\n11\t1\n12\t1\n21\t1\n");
    assert_eq!(folder.json("count -k 1 a b c --limit 5")["input"]["records"], 2);
    folder.refuses("count -k 1 a d", "d: it is read as fasta");
}

#[test]
fn a_limit_ends_an_endless_pipe() {
    let folder = Folder::new();
    let mut command = folder.command("count -k 1 - --limit 1001");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    while pipe.write_all(b"sun\nrain\n").is_ok() {}
    assert_eq!(child.wait_with_output().unwrap().stdout, b"rain\t500\nsun\t501\n");
}

#[cfg(unix)]
#[test]
fn a_fifo_is_read_like_a_file() {
    let folder = Folder::new();
    let (fifo, bits) = (folder.path("fifo"), random_bytes(2 << 20, 1));
    folder.write("file", &bits);
    assert!(std::process::Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    std::thread::spawn(|| fs::write(fifo, bits));
    assert_eq!(folder.text("count -k 5 fifo --memory 8M"), folder.text("count -k 5 file"));
}

#[cfg(unix)]
#[test]
fn only_large_input_needs_a_temporary_file() {
    let folder = Folder::new();
    folder.write("small", "0110").write("large", random_bytes(1 << 20, 1));
    let run = |args| folder.command(args).env("TMPDIR", folder.path("absent")).output().unwrap();
    assert!(run("count -k 1 small --memory 8M").status.success());
    let failed = run("count -k 1 large large --memory 8M");
    assert_eq!(failed.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&failed.stderr).contains("set TMPDIR"));
}

#[test]
fn what_cannot_be_read_is_named() {
    let folder = Folder::new();
    folder.write("empty", "");
    folder.refuses("count -k 1 empty", "empty: it is empty");
    folder.refuses("count -k 1 absent", "cannot read absent");
    folder.refuses("count -k 1 .", "this is a directory");
    folder.refuses("count -k 1 empty --breaks 2,1", "ascending");
}

#[test]
fn constant_files_and_long_blocks_are_counted_in_full() {
    let folder = Folder::new();
    folder.write("ones", "1".repeat(70_000)).write("t.fa", format!(">t\n{}", "T".repeat(70_000)));
    assert_eq!(folder.text("count -k 3 ones"), "111\t69998\n");
    assert_eq!(folder.json("order ones")["order"]["bic"], 0);
    assert_eq!(folder.text("count -k 32 t.fa"), format!("{}\t69969\n", "T".repeat(32)));
    folder.refuses("count -k 33 t.fa", "1 to 32");
}
