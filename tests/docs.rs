//! Runs every `console` block of the manual, and compares what it prints.
//!
//! A line that starts with `$ ` is a shell command, and the lines up to the next are its stdout and
//! stderr. `...` stands for any number of lines. Each page runs in a scratch folder of its own, in
//! which `datasets` is the repository's.

#![cfg(unix)]

mod common;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use common::Folder;

fn matches(expected: &[&str], found: &[&str]) -> bool {
    match (expected, found) {
        (["...", rest @ ..], _) => {
            (0..=found.len()).any(|skipped| matches(rest, &found[skipped..]))
        }
        ([line, rest @ ..], [other, others @ ..]) => line == other && matches(rest, others),
        _ => expected.is_empty() && found.is_empty(),
    }
}

#[test]
fn the_examples_print_what_the_manual_shows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let binaries = Path::new(env!("CARGO_BIN_EXE_lagscan")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), env::var("PATH").unwrap());
    let manual = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = manual.chain(["README.md", "datasets/README.md"].map(|page| root.join(page)));

    let (mut examples, mut failures) = (0, Vec::new());
    for page in pages.filter(|page| page.extension().is_some_and(|end| end == "md")) {
        let (folder, text) = (Folder::new(), fs::read_to_string(&page).unwrap());
        std::os::unix::fs::symlink(root.join("datasets"), folder.path("datasets")).unwrap();
        let blocks =
            text.split("```console").skip(1).map(|rest| rest.split("\n```").next().unwrap());
        for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let lines: Vec<&str> = example.lines().collect();
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("exec 2>&1; {}", lines[0])]);
            let output = shell.current_dir(folder.path("")).env("PATH", &path).output().unwrap();
            let found = String::from_utf8_lossy(&output.stdout);
            if !matches(&lines[1..], &found.lines().collect::<Vec<_>>()) {
                failures.push(format!("{}\n$ {}\n{found}", page.display(), lines[0]));
            }
            examples += 1;
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(examples > 5);
}

#[test]
fn every_command_has_examples_and_completions() {
    let folder = Folder::new();
    let completions = folder.text("completions bash");
    for command in "order lags scan count fit tree simulate check predict backends bench".split(' ')
    {
        assert!(folder.text(&format!("{command} --help")).contains("Example"), "{command}");
        assert!(completions.contains(command));
    }
}
