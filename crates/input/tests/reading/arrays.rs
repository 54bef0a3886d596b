//! `.npy` files, and values and tokens in memory.

use bytemuck::cast_slice;
use rand::RngExt;

use super::*;

#[test]
fn every_plain_type_is_read() {
    reads(npy("|b1", "False", "(3,)", &[1, 0, 1]), "", "1 0 1");
    reads(npy("|i1", "False", "(3,)", &[255, 1, 10]), "", "-1 1 10");
    reads(npy(">i2", "False", "(2,)", &[1, 0, 255, 254]), "", "256 -2");
    reads(npy("<i8", "False", "(2,)", &[[3, 0, 0, 0, 0, 0, 0, 0], [255; 8]].concat()), "", "3 -1");
    reads(npy("<U2", "False", "(2,)", b"u\0\0\0p\0\0\0N\0\0\0\0\0\0\0"), "", "up N");
    let floats = [2.0, f64::NAN, -0.0].map(f64::to_le_bytes).concat();
    reads(npy("<f8", "False", "(3,)", &floats), "", "2 _ 0");
}

#[test]
fn rows_are_records_but_a_single_column_is_one() {
    let data = [1, 2, 3, 4, 5, 6];
    reads(npy("|u1", "False", "(2, 3)", &data), "", "1 2 3 | 4 5 6");
    reads(npy("|u1", "True", "(2, 3)", &data), "", "1 3 5 | 2 4 6");
    reads(npy("|u1", "True", "(2, 3)", &data), "'limit': 4", "1 3 5 | 2");
    reads(npy("|u1", "True", "(2, 3)", &data), "'breaks': [4]", "0 0 1 | 0 0 1");
    reads(npy("|u1", "False", "(6, 1)", &data), "", "1 2 3 4 5 6");
}

#[test]
fn a_faulty_array_names_its_cure() {
    refuses(npy("|u1", "False", "(4,)", &[1, 2]), "", "truncated after 2 of its 4");
    refuses(npy("|u1", "False", "(2, 2, 2)", &[1; 8]), "", "3 dimensions");
    refuses(npy("|O", "False", "(1,)", &[1; 8]), "", "are not read");
    refuses(npy("<f4", "False", "(1,)", &0.1_f32.to_le_bytes()), "", "\"0.1\" is a real number");
    let many: Vec<u16> = (0..300_u16).rev().map(u16::to_le).collect();
    refuses(npy("<u2", "False", "(300,)", cast_slice(&many)), "", "more than 256");
}

#[test]
fn values_and_tokens_in_memory_follow_the_rules_of_files() {
    let engine = Engine::default();
    let values = |values: &[i32], rows, fields| {
        spell(&Sample::from_values(values, rows, &options(fields), &engine).unwrap())
    };
    assert_eq!(values(&[10, 9, -1, 9], Some(2), "'missing': ['-1']"), "10 9 | _ 9");
    assert_eq!(values(&[7, 1, 5, 3, 0], None, "'bins': 2, 'limit': 4"), "1 0 1 0");
    let tokens = Sample::from_tokens(["b", "10", "9.0", "NA", "9"], &options(""), &engine).unwrap();
    assert_eq!(spell(&tokens), "b 10 9 _ 9");
    assert_eq!(tokens.summary().alphabet, ["9", "10", "b"]);
    let records = Sample::from_records([["a", "b"], ["b", "c"]], &options("'limit': 3"), &engine);
    assert_eq!(spell(&records.unwrap()), "a b | b");
    let singles = Sample::from_values(&[0.1_f32, 0.2], None, &options("'breaks': [0.1]"), &engine);
    assert_eq!(spell(&singles.unwrap()), "0 1");
}

#[test]
fn bins_end_at_the_exact_quantiles() {
    let mut random = random(3);
    let mut values: Vec<f64> = (0..280_000).map(|_| random.random_range(-5.0..5.0)).collect();
    let sample = Sample::from_values(&values, None, &options("'bins': 7"), &Engine::default());
    values.sort_by(f64::total_cmp);
    let expected: Vec<f64> = (1..7).map(|class| values[40_000 * class - 1]).collect();
    assert_eq!(sample.unwrap().summary().breaks, expected);
}

#[test]
fn ties_share_a_class() {
    reads("0 0 0 0 0 0 0.5 2.5", "'bins': 2", "0 0 0 0 0 0 1 1");
    reads("1.5 2.5 9 9 9 9 9 9", "'bins': 2", "0 0 1 1 1 1 1 1");
    reads("5 7 7 5", "'bins': 3", "5 7 7 5");
}

#[test]
fn gaps_of_any_length_keep_their_places() {
    let mut numbers = Vec::new();
    for byte in random_bytes(400, 3) {
        let number = if byte % 5 == 0 { f32::NAN } else { f32::from(byte % 3) };
        numbers.extend(vec![number; if byte > 240 { 70 } else { 1 }]);
    }
    let expected =
        Vec::from_iter(numbers.iter().map(|number| number.to_string().replace("NaN", "_")));
    reads(
        Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes())),
        "'word': 'f32'",
        &expected.join(" "),
    );
}
