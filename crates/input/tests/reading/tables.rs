//! Columns, rows and tables as people save them.

use super::*;

const TABLE: &str = "day,temp,wind\n1,-1.5,N\n2,NA,NE\n3,2.25,\n4,0.5,N\n";

#[test]
fn a_table_reads_the_same_however_it_is_saved() {
    let quoted = TABLE.lines().map(|row| format!("\"{}\"\n", row.replace(',', "\",\"")));
    let variants = [
        TABLE.to_owned(),
        TABLE.replace(',', "\t"),
        TABLE.replace(',', ", "),
        TABLE.replace(',', ";").replace('.', ","),
        TABLE.replace('\n', "\r"),
        TABLE.replace('\n', ",\r\n"),
        TABLE.replace("\n3", "\n\n# a remark, at noon\n3").replace("temp", "Temp "),
        TABLE.replace(",\n", ",NA\n").replace(',', "   "),
        TABLE.replace("wind\n", "wind\n,(°C),\n"),
        TABLE.replace("wind\n", "wind\n,-,\n"),
        quoted.collect(),
        format!("\u{feff}{TABLE},,\n,,\n"),
        format!("Weather, by day\n\n{TABLE}"),
        format!("Station: X,,\n,,\n{TABLE}"),
        format!("sep=,\n{TABLE}"),
        format!("# {TABLE}"),
    ];
    for table in &variants {
        reads(table, "'column': 'WIND'", "N NE _ N");
        reads(table, "'column': '3'", "N NE _ N");
        reads(table, "'column': 'temp', 'breaks': [0, 0.5]", "0 _ 2 1");
    }
    let utf16: Vec<u8> =
        format!("\u{feff}{TABLE}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    reads(utf16, "'column': 'wind'", "N NE _ N");
}

#[test]
fn one_column_or_one_row_needs_no_flags() {
    for text in [
        "1\n10\n2\n1",
        "state\n1.0\n10.0\n2.0\n1e0\n",
        "Report\n\n\"state\"\r\n\"1\"\r\n\"10\"\r\n\"2\"\r\n\"1\"\r\n",
        "\"\",\"x\"\n\"1\",1\n\"2\",10\n\"3\",2\n\"4\",1\n",
        ",0\n0,1\n1,10\n2,2\n3,1\n",
        "state\n1,0\n10,0\n2,0\n1,0\n",
        "1 10  2 1\n",
        "1,10,2,1,\n",
        "[1, 10, 2, 1]",
    ] {
        reads(text, "", "1 10 2 1");
    }
    assert_eq!(read("1\n10\n2\n", "").unwrap().summary().alphabet, ["1", "2", "10"]);
    reads(">10\n0\n1-5\n0\n", "", ">10 0 1-5 0");
    reads("0\n00\n1\n", "", "0 00 1");
}

#[test]
fn a_header_over_words_is_told_by_not_coming_again() {
    let (column, expected) = ("sun\nlight rain\n".repeat(10), ["sun light rain"; 10].join(" "));
    reads(&column, "", &expected);
    reads(format!("weather\n{column}"), "", &expected);
    reads(format!("hail\n{column}"), "'header': false", &format!("hail {expected}"));
    reads(format!("Daily report\nweather\n{column}"), "", &expected);
    reads(format!("x\n{column}"), "", &expected);
    reads("wind\nN\nS\nN\n", "", "N S N");
    reads("sun\nfog\nfog\n", "", "sun fog fog");
    reads("sky\nsun\nfog\n", "'column': 'sky'", "sun fog");
    reads("café\ncafe\u{301}\n", "", "café café");
}

#[test]
fn missing_values_keep_their_place() {
    reads("1\nNA\n\"\"\n#N/A\n\n2\n\n", "", "1 _ _ _ _ 2");
    reads("1\n\n\n2\n\n", "'missing': ['']", "1 _ _ 2");
    reads("NA\nEU\n-99.0\nNA\n", "'missing': ['-99']", "NA EU _ NA");
    reads("1 NA 2 3", "'limit': 2", "1 _ 2");
}

#[test]
fn rows_and_groups_are_records() {
    reads("up down\ndown\n", "'per_line': true", "up down | down");
    reads("1,2,,3\n4,5\n", "'per_line': true", "1 2 _ 3 | 4 5");
    let table = "id,x,y,sky\nb,1,0.5,sun\na,2,1.5,fog\nb,NA,2.5,sun\na,1,3.5,NA\n";
    reads(table, "'column': 'x', 'group': 'id'", "1 _ | 2 1");
    let fields = "'column': 'x', 'group': 'id', 'sources': ['Y', '4'], 'bins': 2";
    let sample = read(table, fields).unwrap();
    let sources: Vec<_> = sample.sources().iter().map(|one| (one.name(), spell(one))).collect();
    assert_eq!(sources, [("y", "0 1 | 0 1".into()), ("sky", "sun sun | fog _".into())]);
}

#[test]
fn what_is_ambiguous_or_broken_is_refused_with_its_cure() {
    refuses(TABLE, "", "`column`: 1 \"day\", 2 \"temp\", 3 \"wind\"");
    refuses(TABLE, "'column': 'rain'", "no column \"rain\"");
    refuses(TABLE, "'column': 'temp'", "line 2: \"-1.5\" is a real number; cut such values");
    refuses(TABLE, "'column': 'wind', 'bins': 2", "\"N\" is not a plain number");
    for (row, cause) in [
        ("5,1", "line 6: this row has 2 cells"),
        ("5,1,N,N", "line 6: this row has 4 cells"),
        ("5,1,\"N\n6,1,N", "line 6: a quote is never closed"),
        ("Total,1,", "line 6: this is a row of totals"),
        ("day,temp,wind", "line 6: the header comes again"),
    ] {
        refuses(format!("{TABLE}{row}"), "'column': 'wind'", cause);
    }
    refuses("1\n2\n".repeat(20) + "about 2\n", "", "line 41: \"about 2\" stands among numbers");
    refuses("id,v\n1,1,5\n2,2,5\n", "'column': 'v'", "line 2: this row has 3 cells");
    refuses("a,b\n", "'column': 'a'", "no rows");
    refuses("a,b\n1,\n2,\n", "'column': 'b'", "every value is missing");
}

#[test]
fn the_numbers_that_pandas_gives_columns_are_a_header() {
    reads(",0,1\n0,5,7\n1,6,8\n", "'column': '2'", "5 6");
    reads("0\nsun\nfog\nNA\nsun\n", "", "sun fog _ sun");
    reads("0,1\n5,sun\n6,fog\n", "'column': '1'", "5 6");
    reads("0\nsun\n0\n", "", "0 sun 0");
    reads("0,1\n1,0\n", "'column': '2'", "1 0");
    let numbers = "0,1,2\n1,0,1\n0,0,0\n";
    refuses(numbers, "'column': '3'", "`header=yes` or `header=no`");
    reads(numbers, "'column': '3', 'header': true", "1 0");
    reads(numbers, "'column': '3', 'header': false", "2 1 0");
}

#[test]
fn a_quote_swallows_no_rows() {
    reads("x,note\n1,a\n# note,\"a\n2,b\n3,\"c\"\n4,d\n", "'column': 'x'", "1 2 3 4");
    reads("x,note\n1,\"a\n# b\"\n2,\"c\" d\n3,e\n", "'column': 'x'", "1 2 3");
    let inches = "x,note\n1,a\n2,\"5 in\n3,b\n4,\"5 in\n5,c\n";
    refuses(inches, "'column': 'x'", "line 3: a quote opens a cell that swallows");
}

#[test]
fn a_comma_before_three_digits_needs_settling() {
    let (table, fields) = ("a;b\n1;1,234\n2;12,000\n3;900\n", "'column': 'b', 'breaks': [1000]");
    refuses(table, fields, "line 2: the comma in \"1,234\" may mark decimals or thousands");
    refuses("a;b\n1;12,000\n2;12\n", "'column': 'b'", "decimals or thousands");
    refuses("1,234;12,000;900;5", "'breaks': [1000]", "decimals or thousands");
    refuses("a;b\n1;40\n2;1.250\n", fields, "may set off thousands");
    reads("a;b\n1;40\n2;1.250\n3;0.5\n", fields, "0 0 0");
    for row in ["4;0,123", "4;1,5", "4,5;7"] {
        reads(format!("{table}{row}\n"), fields, "0 0 0 0");
    }
    reads(format!("{table}4;1234,567\n"), fields, "0 0 0 1");
}

#[test]
fn rows_of_numbers_follow_the_rules_of_columns() {
    reads("[None, 0, 1, ., 1]", "", "_ 0 1 _ 1");
    reads("0,None,1\n.,1\n", "'per_line': true", "0 _ 1 | _ 1");
    reads("state,0,1,1\n", "", "0 1 1");
    reads("\"state, raw\",0,1,1\n", "", "0 1 1");
    reads("sky,sun,fog\n", "'header': true", "sun fog");
    refuses("state,0,1,1\n", "'header': false", "\"state\" stands among numbers");
    refuses("rat,0,1\nrat,1,1\n", "'per_line': true", "\"rat\" stands among numbers");
    refuses("0,1,".repeat(20) + "oops,1", "", "\"oops\" stands among numbers");
}

#[test]
fn marks_are_missing_among_however_few_numbers() {
    reads("1\nNone\n.\n-\n2\n", "", "1 _ _ _ 2");
    reads("a\nNone\na\n", "", "a None a");
    reads("+\n0\n-\n".repeat(20), "", &["+ 0 -"; 20].join(" "));
    let list = Sample::from_tokens(["1", "None", "2"], &options(""), &Engine::default());
    assert_eq!(spell(&list.unwrap()), "1 _ 2");
}

#[test]
fn blank_lines_in_a_single_column_are_empty_cells() {
    for end in ["\n", "\r\n", "\r"] {
        reads("state\n\n1\n2\n\n \n1\n\n2\n\n\n".replace('\n', end), "", "1 2 _ _ 1 _ 2");
        reads("1\n\n2\n\n1\n\n".replace('\n', end), "", "1 2 1");
    }
    reads("1\r\r\n2\r\r\n1\r\r\n", "", "1 2 1");
    refuses("1\n\n".repeat(30_000) + "1\n2\n", "", "line 60002: the column is double-spaced");
}

#[test]
fn groups_of_different_files_are_different_records() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a", "b"].map(|name| folder.path().join(name));
    std::fs::write(&paths[0], "id,x\n1,5\n2,6\n1,7\n").unwrap();
    std::fs::write(&paths[1], "id,x\n1,8\n1,9\n").unwrap();
    let sample = Sample::read(&paths, &options("'column': 'x', 'group': 'id'"), &Engine::default());
    assert_eq!(spell(&sample.unwrap()), "5 7 | 6 | 8 9");
}
