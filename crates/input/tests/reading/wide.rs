//! Tables with a record in each row, paths, comments, and options that do not apply.

use super::*;

const ROWS: &str = "'per_line': true";

/// Twenty records of `len(row)` of these states, and what [`spell`] gives for them.
fn records(states: [&'static str; 3], len: fn(usize) -> usize) -> (Vec<Vec<&'static str>>, String) {
    let record = |row| {
        random_bytes(len(row), row as u64)
            .iter()
            .map(|byte| states[usize::from(byte % 3)])
            .collect()
    };
    let records: Vec<Vec<&str>> = (0..20).map(record).collect();
    let spelt = records.iter().map(|record| record.join(" ")).collect::<Vec<_>>().join(" | ");
    (records, spelt)
}

fn lines(
    header: &str,
    records: &[Vec<&str>],
    between: &str,
    line: impl Fn(usize, String) -> String,
) -> String {
    let rows =
        records.iter().enumerate().map(|(row, record)| line(row, record.join(between)) + "\n");
    header.to_owned() + &rows.collect::<String>()
}

#[test]
fn labels_and_headers_are_no_states() {
    for states in [["job", "none", "school"], ["1", "2", "3"]] {
        let (records, expected) = records(states, |_| 5);
        let table = |header, line: fn(usize, String) -> String| lines(header, &records, ",", line);
        for text in [
            table("id,m1,m2,m3,m4,m5\n", |row, states| format!("{},{states}", row + 1)),
            table("Careers\n\nname,jan,feb,mar,apr,may\n", |row, states| {
                format!("p{},{states}", row * 7)
            }),
            table(",0,1,2,3,4\n", |row, states| format!("{row},{states}")),
            table("\"m1\",\"m2\",\"m3\",\"m4\",\"m5\"\n", |row, states| {
                format!("\"{row}\",{states}")
            }),
            table("2001,2002,2003,2004,2005\n", |_, states| states),
            table("person,2001,2002,2003,2004,2005\n", |row, states| {
                format!("{},{states},", 1995 + row)
            }),
            table(",case,w1,w2,w3,w4,w5\n", |row, states| format!("{row},c{row},{states}")),
            table("w1,w2,w3,w4,w5,who\n", |row, states| format!("{states},{}", 100 + row)),
            table("", |row, states| format!("{row},{states}")),
            table("", |row, states| format!("2024-01-{:02},{states}", row + 1)),
        ] {
            reads(&text, ROWS, &expected);
        }
        let covariate = table("id,sex,m1,m2,m3,m4,m5\n", |row, states| {
            format!("{row},{},{states}", 1 + row % 2)
        });
        refuses(
            &covariate,
            ROWS,
            "column \"sex\" is unlike the others, so it may not hold states; name those that do, as in `columns=m1:m5`",
        );
        for range in ["m1:m5", "3:7", "M1:"] {
            reads(&covariate, &format!("'columns': '{range}'"), &expected);
        }
        let backwards: Vec<_> =
            records.iter().map(|record| record.iter().rev().copied().collect()).collect();
        let newest_first = lines("2005,2004,2003,2002,2001\n", &backwards, ",", |_, states| states);
        refuses(&newest_first, ROWS, "`columns=2001:2005` or `columns=2005:2001`");
        reads(&newest_first, "'columns': '2001:2005'", &expected);
        refuses(
            covariate + "Total,9,9,9,9,9,9\n",
            "'columns': '3:'",
            "line 22: this is a row of totals",
        );
    }
}

#[test]
fn ragged_rows_are_records_or_are_refused() {
    let (records, expected) = records(["home", "cart", "pay"], |row| 1 + (row * 5 + 3) % 9);
    for between in [",", "|", " ", "\t"] {
        let plain = lines("", &records, between, |_, states| states);
        refuses(&plain, "", "`per_line`");
        reads(&plain, ROWS, &expected);
        reads(&plain, &format!("'separator': '{}'", between.replace('\t', "\\t")), &expected);
        reads(
            lines("", &records, between, |row, states| format!("S{row}{between}{states}")),
            ROWS,
            &expected,
        );
    }
    let padded =
        lines("", &records, ",", |row, states| states + &",".repeat(9 - records[row].len()));
    reads(padded + ",,,,\n", ROWS, &expected);
    refuses(
        lines("", &records, ",", |row, states| format!("user{},{states}", row % 6)),
        ROWS,
        "`columns=2:`",
    );
}

#[test]
fn paths_are_records() {
    let (records, expected) =
        records(["paid search", "mail", "direct"], |row| 1 + (row * 5 + 3) % 9);
    for arrow in [" > ", ">", "->", " -> ", " >> ", " \u{2192} "] {
        for fields in ["", ROWS] {
            reads(lines("", &records, arrow, |_, path| path), fields, &expected);
            reads(
                lines("path\n", &records, arrow, |_, path| format!("\"{path}\"")),
                fields,
                &expected,
            );
        }
        for fields in ["", "'column': 'path'"] {
            reads(
                lines("id;path;n\n", &records, arrow, |row, path| format!("u{row};{path};2")),
                fields,
                &expected,
            );
        }
    }
    reads("a>b>c>a>b", "", "a b c a b");
    reads("a>b\nb>a\na>b\n", "'separator': '', 'format': 'table'", "a>b b>a a>b");
    reads("><>>=<", "'format': 'text'", "> < > > = <");
    let dashed = lines("", &records, "-", |_, path| path);
    for fields in ["", ROWS] {
        refuses(dashed.replace(' ', ""), fields, "`separator=-`");
    }
    reads(&dashed, "'separator': '-'", &expected);
    reads(
        lines("n,path\n", &records, ",", |_, path| format!("1,\"{path}\"")),
        "'column': 'path', 'separator': ','",
        &expected,
    );
    let lists = "['a', 'b']\n['b']\n[]\n['b', 'a', 'b']\n";
    reads(lists, ROWS, "a b | b | b a b");
    let column = lists.replace('[', "1,\"[").replace(']', "]\"");
    reads(format!("n,path\n{column}"), "'column': 'path', 'separator': ','", "a b | b | b a b");
    refuses("a;b\n1;2\n3;4\n", "'column': 'b', 'separator': ';'", "check `separator`");
    let list = Sample::from_tokens(["a > b", "", "b > a > b"], &options(""), &Engine::default());
    assert_eq!(spell(&list.unwrap()), "a b | b a b");
}

#[test]
fn a_comment_that_may_be_a_row_is_not_dropped() {
    reads("% from a script\n 0 1\n%% again, here\n 1 0\n", "'column': '2'", "1 0");
    reads("% 100 bits\n0110\n% end\n", "", "0 1 1 0");
    let table = "tag,x\nred,1\n# blue,2\n% green,3\nred,4\n";
    refuses(table, "'column': 'x'", "line 3: this line starts like a comment");
    reads(table, "'column': 'x', 'comments': false", "1 2 3 4");
    reads(table, "'column': 'x', 'comments': true", "1 4");
    reads("n,x\n1,1\n# 2,2\n3,3\n", "'column': 'x'", "1 3");
}

#[test]
fn symbols_that_nearly_all_occur_once_are_a_misreading() {
    let names: String = (0..40).map(|row| format!("visitor{row},a\n")).collect();
    refuses(&names, "'column': '1'", "40 of its 40 symbols occur only once");
    assert!(read(names.repeat(2), "'column': '1'").is_ok());
}

#[test]
fn each_kind_of_input_uses_an_option_or_refuses_it() {
    let engine = Engine::default();
    let for_files = [
        "'header': true",
        "'comments': true",
        "'word': 'u8'",
        "'bit_order': 'lsb'",
        "'format': 'text'",
    ];
    let for_tables = [
        "'column': '1'",
        "'group': '1'",
        "'time': '1'",
        "'columns': '1:2'",
        "'per_line': true",
        "'day_first': true",
    ];
    for fields in for_files.into_iter().chain(for_tables) {
        let name = format!("takes no `{}`", fields.split('\'').nth(1).unwrap());
        let array = Sample::from_values(&[1, 2], None, &options(fields), &engine);
        for outcome in [array, Sample::from_tokens(["a", "b"], &options(fields), &engine)] {
            assert!(outcome.unwrap_err().to_string().contains(&name), "{fields}");
        }
    }
    refuses(">a\nACGT\n", "'header': true", "takes no `header`");
    refuses([0xff, 0x81], "'events': 1", "or give `word`");
}

#[test]
fn a_separator_may_be_a_space_beyond_ascii() {
    let text = "a b a\nb a b\n".replace(' ', "\u{3000}");
    reads(text, "'separator': '\u{3000}'", "a b a | b a b");
}
