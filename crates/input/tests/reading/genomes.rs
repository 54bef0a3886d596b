//! FASTA and FASTQ.

use super::*;

/// The total count of the `k`-blocks of `content`, and that of each of these codes.
fn counts<const N: usize>(content: &str, k: usize, codes: [u64; N]) -> (u64, [u64; N]) {
    let sample = read(content, "").unwrap();
    let counts = Engine::default().count_blocks(sample.sequence(), k).unwrap();
    ((0..1 << (2 * k)).map(|code| counts.get(code)).sum(), codes.map(|code| counts.get(code)))
}

#[test]
fn blocks_span_lines_but_not_gaps_or_records() {
    let (acg, cgt) = (0b00_01_10, 0b01_10_11);
    assert_eq!(counts(">a\r\nAC\r\nGT\r\n", 3, [acg, cgt]), (2, [1, 1]));
    assert_eq!(counts(">a\nACNNgt\n", 3, []), (0, []));
    assert_eq!(counts(">a\nAC\n>b\nGT\n", 2, [0b01_10]), (2, [0]));
}

#[test]
fn the_alphabet_follows_the_kind_of_sequence() {
    assert_eq!(read(">a\nAAA", "").unwrap().summary().alphabet, ["A", "C", "G", "T"]);
    reads(";old comment\n>a\nacgu-RY\n>empty\n>b\nU", "", "A C G U _ _ _ | U");
    reads(">p\nMKNlvX*\n", "", "M K N L V _ _");
    reads(">a\nACNT\n", "'alphabet': ['A', 'C', 'N', 'T']", "A C N T");
    reads(">a\nAC>b\nGT", "", "A C | G T");
}

#[test]
fn a_quality_line_may_start_with_any_mark() {
    reads("@a\nACG\n+\n@II\n@b\nTN\n+b\n+@\n", "", "A C G | T _");
    reads("@a\r\nAC\r\n+\r\n>I\r\n\r\n@e\r\n\r\n+\r\n\r\n@b\r\nG\r\n+\r\n@", "", "A C | G");
}

#[test]
fn a_broken_read_is_an_error_with_its_line() {
    refuses("@a\nACG\n+\nIII\n@b\nACG\n+\nII", "", "line 8: a read of 3 bases has 2");
    refuses("@a\nACG\n+\nIII\n@b\nAC", "", "line 6: a line that starts with +");
    refuses("@a\nACG\n+\nIII\nb\nAC\n", "", "line 5: a read's first line");
    refuses(">a\n>b\n", "", "no symbols");
}

#[test]
fn reads_may_be_wrapped() {
    reads("@a\nACG\nT\n+\n@II\n+\n@b\nTN\nA\n+b\n+@\n@\n", "", "A C G T | T _ A");
}
