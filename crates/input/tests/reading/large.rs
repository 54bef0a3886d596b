//! Inputs of many chunks, which are parsed on several threads and spooled to a file.

use std::fmt::Write as _;
use std::num::NonZeroUsize;
use std::sync::Arc;

use lagscan_kernels::{Backend, Monitor, Settings};
use rand::RngExt;

use super::*;

/// Checks `content` as a file and a pipe, on one thread and on several, in little memory.
#[track_caller]
fn reads_everywhere(content: &str, fields: &str, records: &[Vec<&str>]) {
    let expected = records.iter().map(|record| record.join(" ")).collect::<Vec<_>>().join(" | ");
    let tight = Settings { backend: Backend::Scalar, memory: Some(1 << 20), ..Settings::default() };
    let threads = Settings { threads: NonZeroUsize::new(3), ..Settings::default() };
    let (content, options) = (content.as_bytes(), options(fields));
    let file = Sample::from_content(content, &options, &Engine::new(threads).unwrap());
    let pipe = Sample::from_reader(content, &options, &Engine::new(tight).unwrap());
    assert!(spell(&file.unwrap()) == expected, "the file differs");
    assert!(spell(&pipe.unwrap()) == expected, "the pipe differs");
}

/// Records of up to `longest` of these names, about `total` in all.
fn records<'a>(names: &[&'a str], longest: usize, total: usize) -> Vec<Vec<&'a str>> {
    let mut random = random(longest as u64);
    let mut record = |_| {
        let len = random.random_range(1..=longest);
        (0..len).map(|_| names[random.random_range(0..names.len())]).collect()
    };
    (0..2 * total / longest).map(&mut record).collect()
}

#[test]
fn genomes_are_cut_anywhere() {
    let names = [["A", "C", "G", "T"].repeat(20), vec!["_"]].concat();
    let reads = records(&names, 200, 1_200_000);
    let (mut fasta, mut fastq) = (String::new(), String::new());
    for bases in reads.iter().map(|read| read.concat().replace('_', "N")) {
        let (first, second) = bases.split_at(bases.len() / 2);
        write!(fasta, ">GATTACA >x\r\n{first}\r\n{}\r\n", second.to_lowercase()).unwrap();
        write!(fastq, "@x\n{bases}\n+\n{}\n", bases.replace(['A', 'C'], "@").replace('G', "+"))
            .unwrap();
    }
    reads_everywhere(&fasta, "", &reads);
    reads_everywhere(&fastq, "", &reads);
    let wrap = |line: &str| line.as_bytes().chunks(30).collect::<Vec<_>>().join(&b'\n');
    let wrapped = fastq.lines().map(wrap).collect::<Vec<_>>().join(&b'\n');
    reads_everywhere(str::from_utf8(&wrapped).unwrap(), "", &reads);
}

#[test]
fn symbols_that_come_late_widen_and_reorder_the_codes() {
    let mut symbols = Vec::new();
    for names in [&["7"][..], &["7", "5"], &["9", "0", "5"], &["1", "2", "3", "4", "8"]] {
        symbols.extend(records(names, 100, 400_000).concat());
    }
    let record = [symbols];
    for separator in ["", "\n", ",", ".0 "] {
        reads_everywhere(&record[0].join(separator), "", &record);
    }
}

#[test]
fn rows_of_words_are_cut_between_cells() {
    let rows = records(&["up", "down", "x"], 200_000, 500_000);
    let text: String = rows.iter().map(|row| row.join(",") + "\r\n").collect();
    reads_everywhere(&text, "'per_line': true, 'format': 'table'", &rows);
}

#[test]
fn interleaved_groups_are_gathered_past_quoted_line_ends() {
    let cells = records(&["N", "NE", "_"], 100, 150_000).concat();
    let mut table = String::from("id,note,wind\n");
    let mut groups = vec![Vec::new(); 7];
    for (row, &cell) in cells.iter().enumerate() {
        let note = ["\"a\n1,b,S\n\"\"\"", "5\" pipe", ""][row % 3];
        writeln!(table, "{},{note},{}", row % 7, cell.replace('_', "NA")).unwrap();
        groups[row % 7].push(cell);
    }
    reads_everywhere(&table, "'column': 'wind', 'group': 'id'", &groups);
}

#[test]
fn a_late_fault_has_the_right_line() {
    let table = "a,b\n".to_owned() + &"1,2\n".repeat(500_000) + "3\n" + &"1,2\n".repeat(200_000);
    refuses(table, "'column': 'b'", "line 500002:");
}

#[test]
fn reading_can_be_cancelled() {
    struct Impatient;
    impl Monitor for Impatient {
        fn cancelled(&self) -> bool {
            true
        }
    }
    let engine =
        Engine::new(Settings { monitor: Some(Arc::new(Impatient)), ..Settings::default() });
    let outcome = Sample::from_reader(std::io::repeat(b'0'), &options(""), &engine.unwrap());
    assert_eq!(outcome.unwrap_err().to_string(), "cancelled");
}

#[test]
fn comments_and_blank_lines_count_the_same_wherever_chunks_end() {
    let lines = records(&["a", "b", "c"], 90, 400_000);
    let text: String =
        lines.iter().map(|line| line.concat() + "\n# a remark,\"on that line\n").collect();
    reads_everywhere(&text, "'format': 'text'", &[lines.concat()]);

    let cells = [vec!["1", "2"], records(&["1", "2", "_", "_"], 100, 400_000).concat(), vec!["1"]];
    let cells = [cells.concat()];
    let column = cells[0].join("\n").replace("_\n_", " \n").replace('_', "");
    reads_everywhere(&column.replace("2\n2\n2", "2\n2\n# a,\"b\n2"), "", &cells);
}

#[test]
fn a_long_log_that_is_newest_first_is_reversed_within_its_groups() {
    let cells = records(&["N", "NE", "_"], 100, 60_000).concat();
    let mut groups = vec![Vec::new(); 3];
    let mut table = String::from("time,id,wind\n");
    for (row, &cell) in cells.iter().enumerate() {
        let time = jiff::Timestamp::from_second(1_700_000_000 - row as i64 / 3 * 60).unwrap();
        writeln!(table, "{time},{},{}", row % 3, cell.replace('_', "NA")).unwrap();
        groups[row % 3].push(cell);
    }
    groups.iter_mut().for_each(|group| group.reverse());
    reads_everywhere(&table, "'column': 'wind', 'group': 'id'", &groups);
}
