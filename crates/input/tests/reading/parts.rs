//! Views of a sample, files that change under it, and escaped formulas.

use std::fs::{self, File};

use lagscan_input::{escape_formula, unescape_formula};

use super::*;

#[test]
fn a_part_has_its_own_symbols_summary_and_sources() {
    let table = "id,x,y\na,1,u\na,NA,v\na,2,u\nb,2,v\nb,3,NA\n";
    let sample = read(table, "'column': 'x', 'group': 'id', 'sources': ['y']").unwrap();
    let part = sample.slice(1..99).slice(0..3);
    assert_eq!((spell(&part), spell(&part.sources()[0])), ("_ 2 | 2".into(), "v u | v".into()));
    let summary = part.summary();
    assert_eq!((summary.symbols, summary.records, summary.missing), (2, 2, 1));
    assert_eq!(summary.alphabet, ["1", "2", "3"]);
    assert_eq!(sample.records().map(|record| spell(&record)).collect::<Vec<_>>(), ["1 _ 2", "2 3"]);
    let second = sample.record(1).unwrap();
    assert_eq!((second.name(), second.sources()[0].name()), ("record 2 of the data", "y"));
    assert!(sample.record(2).is_none());
    assert_eq!(spell(&read([0xc1], "").unwrap().slice(1..4)), "1 0 0");
}

#[cfg(unix)]
#[test]
fn a_change_to_a_mapped_file_is_an_error_only_if_it_reaches_the_sample() {
    let folder = tempfile::tempdir().unwrap();
    let (path, other) = (folder.path().join("bits"), folder.path().join("other"));
    let after = |change: &dyn Fn()| {
        fs::write(&path, random_bytes(90_000, 1)).unwrap();
        let sample = Sample::read(&[&path], &options(""), &Engine::default()).unwrap();
        change();
        sample.slice(0..8).check_unchanged().map_err(|error| error.to_string())
    };
    let appending = || File::options().append(true).open(&path).unwrap();
    assert_eq!(after(&|| appending().write_all(b"more").unwrap()), Ok(()));
    fs::write(&other, "01").unwrap();
    assert_eq!(after(&|| fs::rename(&other, &path).unwrap()), Ok(()));
    assert!(
        after(&|| appending().set_len(9).unwrap()).unwrap_err().contains("bits: it was truncated")
    );
    for len in [90_000, 99_000] {
        let outcome = after(&|| fs::write(&path, random_bytes(len, 2)).unwrap());
        assert!(outcome.unwrap_err().contains("bits: it was rewritten"));
    }
}

#[test]
fn the_escape_of_a_formula_is_undone() {
    let mut cells = vec![String::new()];
    for index in 0..1000 {
        let longer =
            "'=-1a".chars().map(|next| format!("{}{next}", cells[index])).collect::<Vec<_>>();
        cells.extend(longer);
    }
    for cell in &cells {
        let escaped = escape_formula(cell);
        assert_eq!(unescape_formula(&escaped), cell);
        assert!(!escaped.starts_with('=') && !escaped.starts_with("-a"), "{escaped}");
    }
    for plain in ["+-+", "-1", "-1 0 +1", "-1e-7", "a=b"] {
        assert_eq!(escape_formula(plain), plain);
    }
    reads("x\n'=cmd()\n\"'@a,b\"\n''-c\n", "'column': 'x'", "=cmd() @a,b '-c");
}
