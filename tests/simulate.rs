//! `lagscan simulate` with models given by flags.

mod common;

use std::fs;

use common::Folder;

#[test]
fn a_seed_fixes_the_path_whatever_the_threads_and_format() {
    let folder = Folder::new();
    let draw = "simulate --mtd 1:0.3,70:-0.4 -n 300000 --seed 7";
    let text = folder.text(&format!("{draw} --threads 1"));
    assert_eq!(text.len(), 300_001);
    assert_eq!(text, folder.text(&format!("{draw} --threads 3")));
    assert_eq!(folder.json(&format!("{draw} -o x.bin"))["format"], "bits");
    let bytes = fs::read(folder.path("x.bin")).unwrap();
    assert_eq!(bytes.iter().map(|byte| format!("{byte:08b}")).collect::<String>(), text.trim());
}

/// Users publish seeds, so these paths must never change.
#[test]
fn paths_are_the_same_on_every_machine() {
    let folder = Folder::new();
    assert_eq!(
        folder.text("simulate --mtd 1:0.16,15:0.16 -n 40 --seed 1"),
        "1111111101111111100001001100000100100001\n"
    );
    assert_eq!(
        folder.text("simulate --iid 0.5,0.3,0.2 -n 40 --seed 1"),
        "2101012100200000102101000102111111200121\n"
    );
}

#[test]
fn a_fresh_seed_is_reported_and_draws_the_path_again() {
    let folder = Folder::new();
    let seed = &folder.json("simulate --iid 0.5,0.5 -n 2^8 -o x.txt")["seed"];
    let again = folder.text(&format!("simulate --iid 0.5,0.5 -n 256 --seed {seed}"));
    assert_eq!(fs::read_to_string(folder.path("x.txt")).unwrap(), again);
}

#[test]
fn impossible_requests_are_refused() {
    let folder = Folder::new();
    for (args, expected) in [
        ("--mtd 1:0.7,2:-0.7 -n 8", "add up to 1.4"),
        ("--mtd 1:nan -n 8", "add up to NaN"),
        ("--mtd 0:0.1 -n 8", "0 does not"),
        ("--mtd 3:0.1,3:0.1 -n 8", "each lag once"),
        ("--mtd 3 -n 8", "15:0.16"),
        ("--iid 0.5,0.6 -n 8", "sum to 1, not 1.1"),
        ("--iid -0.5,1.5 -n 8", "between 0 and 1"),
        ("--iid 0.5,0.5 -n 0", "not 0"),
        ("--iid 0.5,0.5 -n 9 --format bits", "multiple of 8"),
        ("--iid 0.5,0.3,0.2 -n 8 --format bits", "two symbols"),
        ("--iid 0.5,0.5 --mtd 1:0.1 -n 8", "cannot be used with"),
    ] {
        folder.refuses(&format!("simulate {args}"), expected);
    }
}
