//! One symbol a character.

use super::*;

#[test]
fn white_space_marks_and_comments_are_no_symbols() {
    let utf16: Vec<u8> = "\u{feff}0110\r\n1001".encode_utf16().flat_map(u16::to_le_bytes).collect();
    reads(utf16, "", "0 1 1 0 1 0 0 1");
    for text in ["  0110\r\n 1001 ", "\u{feff}0110 1001\n", "# run 1, 0.5 V\n0110\r1001\r"] {
        reads(text, "", "0 1 1 0 1 0 0 1");
    }
    reads("bits\n0110100101\n", "", "0 1 1 0 1 0 0 1 0 1");
}

#[test]
fn a_constant_file_has_one_symbol() {
    assert_eq!(read("0000", "").unwrap().summary().alphabet, ["0"]);
    reads("aaa\n", "", "a a a");
    assert_eq!(read("000", "'alphabet': ['1', '0']").unwrap().summary().alphabet, ["0", "1"]);
}

#[test]
fn characters_may_be_any_in_unicode() {
    reads("αβe\u{301}é\n", "", "α β é é");
    reads("to be, or", "'format': 'text'", "t o b e , o r");
}

#[test]
fn lines_can_be_records() {
    reads("011\r\n\r\n10\nabc", "'per_line': true", "0 1 1 | 1 0 | a b c");
    reads("αβ\nβ", "'per_line': true", "α β | β");
}

#[test]
fn n_is_missing_only_in_dna() {
    reads("ACGTNNacgt\n", "", "A C G T _ _ A C G T");
    reads("NESWN\n", "", "N E S W N");
    reads("01x1", "'missing': ['x']", "0 1 _ 1");
}

#[test]
fn a_stray_character_is_refused_unless_it_lies_past_the_limit() {
    let text = "0110\n".repeat(5000) + "done\n";
    refuses(&text, "", "line 5001: \"d\"");
    reads(&text, "'limit': 3", "0 1 1");
    refuses("0120", "'alphabet': ['0', '1']", "\"2\" is not in the alphabet");
    assert_eq!(read("1102", "'limit': 3").unwrap().summary().alphabet, ["0", "1"]);
}

/// What [`spell`] gives for one record of these characters.
fn spaced(symbols: &str) -> String {
    symbols.matches(|_| true).collect::<Vec<_>>().join(" ")
}

#[test]
fn comments_may_stand_anywhere() {
    for unit in ["ACGT", "abc", "0110", "αβ"] {
        for line in [unit.repeat(2), unit.repeat(1250), unit.repeat(9000)] {
            reads(format!("{line}\n# end of run\n"), "", &spaced(&line));
            reads(format!("```\n{line}\n```\n"), "", &spaced(&line));
        }
        let line = unit.repeat(50);
        let parts = format!("{line}\r\n# at 0.5 V, \"é\"\r\n{line}");
        reads(&parts, "", &spaced(&line.repeat(2)));
        reads(&parts, "'per_line': true", &format!("{0} | {0}", spaced(&line)));
    }
    reads("# a long preamble\n".repeat(2000) + "0110", "", "0 1 1 0");
    reads("a#b\n##a\n", "'format': 'text'", "a # b # # a");
    reads("a#\n# a\n", "'format': 'text', 'alphabet': ['a', '#']", "a # # a");
}

#[test]
fn a_trailer_that_is_no_comment_is_refused() {
    for line in ["ACGT", "0110", "abc"].map(|unit| unit.repeat(100)) {
        refuses(format!("{line}\n# fine\nend of run, at last\n"), "", "line 3: ");
    }
    refuses("0110".repeat(100) + "\ndone\n", "", "line 2: \"d\"");
}

#[test]
fn dna_may_have_many_gaps() {
    let text = "ACGT".repeat(225) + &"N".repeat(100) + &"-".repeat(80);
    reads(&text, "", &spaced(&text.replace(['N', '-'], "_")));
    reads("-.--.", "", "- . - - .");
}

#[test]
fn an_empty_symbol_cannot_be_declared() {
    refuses("0110", "'alphabet': ['0', '1', '']", "remove the extra comma");
}
