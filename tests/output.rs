//! No command loses output, destroys input, or answers for a file that changed under it.
#![cfg(unix)]

mod common;

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::{FileTypeExt, symlink};
use std::process::{Command, Stdio};

use common::{Folder, random_bytes};
use serde_json::json;

const TABLE: &str = "0\t3\n1\t2\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("in.txt", "0 1 0 0 1\n");
    folder
}

fn read(folder: &Folder, name: &str) -> String {
    fs::read_to_string(folder.path(name)).unwrap()
}

fn is_link(folder: &Folder, name: &str) -> bool {
    fs::symlink_metadata(folder.path(name)).unwrap().is_symlink()
}

#[test]
fn a_descriptor_is_written_to_where_it_stands() {
    let folder = folder();
    symlink("/dev/fd/1", folder.path("stdout")).unwrap();
    for appends in [true, false] {
        folder.write("log", "");
        let mut log = File::options().write(true).append(appends).open(folder.path("log")).unwrap();
        writeln!(log, "before").unwrap();
        for output in ["stdout", "-", "stdout"] {
            let mut count = folder.command(&format!("count in.txt -k 1 -o {output}"));
            assert!(count.stdout(log.try_clone().unwrap()).output().unwrap().status.success());
        }
        writeln!(log, "after").unwrap();
        assert_eq!(read(&folder, "log"), format!("before\n{}after\n", TABLE.repeat(3)));
        assert!(is_link(&folder, "stdout") && !folder.path("-").exists());
    }
    let model: serde_json::Value =
        serde_json::from_str(&folder.text("fit in.txt --order 1 -o -")).unwrap();
    assert_eq!(model["format"], "lagscan-model");
    folder.refuses("fit in.txt --order 1 -o - --json", "--json takes standard output");
}

#[test]
fn a_fifo_and_links_stay_what_they_are() {
    let folder = folder();
    assert!(Command::new("mkfifo").arg(folder.path("fifo")).status().unwrap().success());
    let writer = folder.command("count in.txt -k 1 -o fifo").stdout(Stdio::null()).spawn();
    assert_eq!(read(&folder, "fifo"), TABLE);
    assert!(writer.unwrap().wait().unwrap().success());
    assert!(fs::metadata(folder.path("fifo")).unwrap().file_type().is_fifo());

    // The first run finds that the link leads nowhere yet.
    symlink("table.tsv", folder.path("link")).unwrap();
    for _ in 0..2 {
        folder.text("count in.txt -k 1 -o link");
        assert!(is_link(&folder, "link") && read(&folder, "table.tsv") == TABLE);
    }
    symlink("circle", folder.path("circle")).unwrap();
    folder.refuses("count in.txt -k 1 -o circle", "circle");
}

#[test]
fn clashes_are_found_by_identity_before_any_work() {
    let folder = folder();
    fs::hard_link(folder.path("in.txt"), folder.path("twin.txt")).unwrap();
    symlink("new", folder.path("link")).unwrap();
    folder.refuses("count in.txt -k 1 -o twin.txt", "twin.txt is an input");
    // No input is there to be read, so these are refused first.
    folder.refuses("fit absent -o new --plot ./new", "two outputs");
    folder.refuses("tree absent -o link --plot new", "two outputs");
    folder.refuses("fit absent -o no/model.json", "no folder");
    folder.refuses("order absent --plot no/plot.svg", "no folder");
    folder.refuses("count absent -k 1 -o .", "names a folder");

    let input = || File::options().read(true).append(true).open(folder.path("in.txt")).unwrap();
    let from_stdin = folder.command("count - -k 1 -o in.txt").stdin(input()).output().unwrap();
    let to_stdout = folder.command("count in.txt -k 1").stdout(input()).output().unwrap();
    for refused in [from_stdin, to_stdout] {
        assert!(String::from_utf8_lossy(&refused.stderr).contains("is an input"));
        assert_eq!(refused.status.code(), Some(2));
    }
    assert_eq!(read(&folder, "in.txt"), "0 1 0 0 1\n");
}

/// The table is larger than a pipe holds and comes in several shards, so the command waits with
/// counting left to do.
#[test]
fn an_input_that_changes_during_a_run_is_an_error() {
    let folder = Folder::new();
    for (change, len) in [("truncated", 100), ("rewritten", 1 << 18)] {
        folder.write("in.bin", random_bytes(1 << 18, 1));
        let mut count = folder.command("count in.bin -k 40 --memory 8M");
        let mut child = count.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        folder.write("in.bin", random_bytes(len, 2));
        let ended = child.wait_with_output().unwrap();
        let message = String::from_utf8_lossy(&ended.stderr);
        assert!(message.contains(&format!("in.bin: it was {change}")), "{message}");
        assert_eq!(ended.status.code(), Some(2));
    }
}

#[test]
fn formulas_stay_text_and_signs_stay_as_they_are() {
    let folder = Folder::new();
    folder.write("in.csv", format!("x\n{}", "=cmd()\n@a\n\"=b c\"\n-1\n".repeat(9)));
    assert_eq!(folder.text("count in.csv -k 1"), "-1\t9\n\"'=b c\"\t9\n'=cmd()\t9\n'@a\t9\n");
    folder.text("fit in.csv --order 1 -o model.json");
    folder.text("predict in.csv --model model.json -o p.tsv");
    folder.text("simulate --model model.json -n 99 -o path.csv");
    let alphabet = json!(["-1", "=b c", "=cmd()", "@a"]);
    for (file, column) in [("p.tsv", "symbol"), ("path.csv", "symbol")] {
        let text = read(&folder, file).replace('"', "");
        assert!(!text.split(['\t', '\n']).any(|cell| cell.starts_with(['=', '@'])), "{text}");
        let again = folder.json(&format!("count {file} --column {column} -k 1"));
        assert_eq!(again["input"]["alphabet"], alphabet);
    }
    folder.write("signs.txt", "+-+-+-+");
    assert_eq!(folder.text("count signs.txt -k 3"), "+-+\t3\n-+-\t2\n");
    folder.write("signs.txt", "+a+a+");
    assert_eq!(folder.text("count signs.txt -k 2"), "'+a\t2\na+\t2\n");
}

#[test]
fn what_simulate_writes_reads_back_or_is_refused() {
    let folder = Folder::new();
    for (symbols, refused) in [
        ("-1 0 1", &["fa"][..]),
        ("2 300 70000", &["fa"]),
        ("rain sun wind", &["npy", "fa"]),
        ("a c g", &["npy"]),
        ("# > x", &["npy"]),
    ] {
        let cells = symbols.split(' ').map(|symbol| format!("\"{symbol}\"\n")).collect::<String>();
        folder.write("in.csv", format!("symbol\n{}", cells.repeat(50)));
        let alphabet = &folder.json("fit in.csv --order 1 -o model.json")["input"]["alphabet"];
        for extension in ["npy", "txt", "csv", "bin"].iter().chain(refused) {
            let simulate = format!("simulate --model model.json -n 5001 -o path.{extension}");
            if refused.contains(extension) {
                folder.refuses(&simulate, "choose another --format");
                continue;
            }
            folder.text(&simulate);
            let input = &folder.json(&format!("count path.{extension} -k 1"))["input"];
            assert_eq!((&input["alphabet"], &input["symbols"]), (alphabet, &json!(5001)));
        }
        folder.refuses("simulate --model model.json -n 8 --format bytes", "0 to 255");
    }
}
