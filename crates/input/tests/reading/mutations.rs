//! Damages small inputs of every format at random. Each must be read soundly or refused.
//!
//! `LAGSCAN_MUTATIONS` sets the number of cases, for a longer run.

use std::panic::catch_unwind;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::*;

const OPTIONS: &[&str] = &[
    "",
    "",
    "",
    "'limit': 7",
    "'per_line': true",
    "'bins': 3",
    "'column': '2'",
    "'column': 'b', 'group': '1', 'missing': ['']",
    "'column': '2', 'sources': ['3'], 'breaks': [1], 'limit': 3",
    "'format': 'table', 'header': true",
    "'format': 'text', 'alphabet': ['0', '1']",
    "'format': 'fasta'",
    "'format': 'fastq'",
    "'format': 'npy'",
    "'format': 'hex'",
    "'format': 'base64'",
    "'word': 'i16be', 'bits': '2-9'",
    "'bits': '0-1'",
    "'events': 0.5, 'limit': 99",
    "'columns': '2:'",
    "'separator': '>'",
    "'column': '2', 'time': '1', 'comments': false",
    "'from': 2, 'every': 3, 'limit': 4",
];

fn originals() -> Vec<Vec<u8>> {
    let texts = [
        "# bits\n0110100101101001011010010110100101101\n0110\n",
        ">a\nACGTACGTACGTNNNNACGTACGTACGTACGTACGTacgt\nAC\n>b\nGT\n",
        "@a\nACGT\n+\n@III\n@b\r\nNN\r\n+b\r\nII\r\n",
        "Title\n\na,b,c\nx,1,2.5\ny,NA,\"3\"\nx,2,4\n",
        "a;b;c\r\n1;1,5;é\r\n2;2;\"u\"\"v\"\r\n",
        "state\n1\n2\n1\n\n2\n",
        "[0, 1, 1, 0]",
        "1 2 3\n4 5 6\n",
        "0x4886c28a, 0xf6ec30,\n0x1b79d\n",
        "00000000: 4886 c28a  H...\n00000004: cbd0  ..\n",
        "SIbCisr1\npXw=\n",
        "#=\ntype: d\ncount: 2\nnumbit: 12\n7\n4000\n",
        "a,b\n2024-01-04T10:00Z,1\n2024-01-02T10:00Z,-999\n2024-01-01T10:00Z,2\n",
        "1/2/24 1:00 PM;u\n3 Feb 2024;v\n13/2/2024 0:00 +01:00;u\n",
        "id,m1,m2,m3\n7,a,b,a\n8,b,b,a\n9,a,a,b\n",
        "path\na > b > a\nb\nb > a\n",
        "@a\nAC\nGT\n+\n@I\nII\n",
    ];
    let mut all: Vec<Vec<u8>> = texts.map(Vec::from).into();
    all.push(gzip(texts[1].as_bytes()));
    all.push(zstd::encode_all(texts[3].as_bytes(), 1).unwrap());
    all.push("\u{feff}a\tb\n1\t2\n".encode_utf16().flat_map(u16::to_le_bytes).collect());
    all.push(npy("<i2", "True", "(2, 3)", &[1, 0].repeat(6)));
    all.push(npy("<f4", "False", "(2,)", &[0, 0, 128, 63].repeat(2)));
    all
}

fn check(content: &[u8], fields: &str) -> bool {
    let Ok(sample) = read(content, fields) else { return false };
    let summary = sample.summary();
    assert!(summary.symbols > 0 && summary.symbols <= options(fields).limit.unwrap_or(u64::MAX));
    assert_eq!(summary.alphabet.len(), sample.sequence().alphabet());
    for source in sample.sources() {
        assert!(source.sequence().records().eq(sample.sequence().records()));
    }
    true
}

#[test]
fn damaged_input_never_panics() {
    let cases = std::env::var("LAGSCAN_MUTATIONS").map_or(6000, |cases| cases.parse().unwrap());
    let (originals, mut random, mut accepted) = (originals(), random(1), 0);
    for _ in 0..cases {
        let mut content = originals.choose(&mut random).unwrap().clone();
        for _ in 0..random.random_range(1..4) {
            let at = random.random_range(0..=content.len());
            let end = random.random_range(at..=content.len().min(at + 12));
            let mark = *b"\n\r\t ,;:\"#%>@+./-019x\0\xc3".choose(&mut random).unwrap();
            match random.random_range(0..6) {
                0 => content.truncate(at),
                1 => drop(content.drain(at..end)),
                2 => drop(content.splice(at..at, content[at..end].to_vec())),
                3 => drop(content.splice(at..end.min(at + 1), [random.random()])),
                4 => drop(content.splice(at..end.min(at + 1), [mark])),
                _ => content.insert(at, mark),
            }
        }
        let fields = OPTIONS.choose(&mut random).unwrap();
        let outcome = catch_unwind(|| check(&content, fields));
        accepted += u32::from(
            outcome.unwrap_or_else(|_| panic!("{} with {fields}", content.escape_ascii())),
        );
    }
    assert!(accepted > cases / 10, "only {accepted} cases got past the first checks");
}
