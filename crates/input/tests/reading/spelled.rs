//! Bits written as hex, base64 and dieharder's integers; binary words; and what only looks like bits.

use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use lagscan_input::Format;

use super::*;

/// What [`spell`] gives for the bits of `bytes`.
fn bits(bytes: &[u8]) -> String {
    spell(&read(bytes, "'format': 'bits'").unwrap())
}

fn joined<T>(items: impl IntoIterator<Item = T>, spell: impl FnMut(T) -> String) -> String {
    items.into_iter().map(spell).collect()
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_be_bytes(word))
}

#[test]
fn hex_in_any_spelling_is_the_same_bits() {
    // Several chunks of the longer spellings.
    let bytes = random_bytes(100_000, 1);
    let (expected, plain) = (bits(&bytes), const_hex::encode(&bytes));
    let lines = |width| {
        joined(plain.as_bytes().chunks(width), |line| {
            format!("{}\n", str::from_utf8(line).unwrap())
        })
    };
    let dump = |line: fn(usize, String) -> String| {
        joined(bytes.chunks(16).zip((0..).step_by(16)), |(row, at)| {
            line(at, joined(row, |byte| format!(" {byte:02x}")))
        })
    };
    for text in [
        plain.clone(),
        format!("0x{plain}\n"),
        lines(60),
        lines(61).to_uppercase().replace('\n', "\r\n"),
        format!("Capture of board 7\n\n{}", lines(2)),
        lines(8).replacen('\n', "\n# a remark\n", 3),
        joined(&bytes, |byte| format!("{byte:02X}:")),
        joined(&bytes, |byte| format!("{byte:X} ")),
        joined(&bytes, |byte| format!("\\x{byte:02x}")),
        format!("{{ {}}};\n", joined(&bytes, |byte| format!("{byte:#04x}, "))),
        joined(words(&bytes), |word| format!("{word:#010x}\n")),
        joined(words(&bytes), |word| format!("{word:#x}\n")),
        joined(&bytes, |byte| format!("${byte:02X},")),
        joined(&bytes, |byte| format!("{byte:02X}h\n")),
        joined(&bytes, |byte| format!("{}{byte:02X}H ", if *byte < 0xa0 { "" } else { "0" })),
        joined(&bytes, |byte| format!("{byte:#b}\n")),
        joined(words(&bytes), |word| format!("{word:#034b}, ")),
        joined(words(&bytes), |word| format!("{word:#x}UL,\n")),
        format!(
            "unsigned char x[] = {{\n{}}};\nunsigned int x_len = 100000;\n",
            joined(&bytes, |byte| format!("  {byte:#04x},\n"))
        ),
        dump(|at, bytes| format!("{at:08x}:{bytes}  abcdef01 23\n")),
        dump(|at, bytes| format!("{at:08x} {bytes}  |ab cd|\n")) + "000186a0\n",
        dump(|at, bytes| format!("{at:07o}{bytes}\n")),
    ] {
        let sample = read(&text, "").unwrap_or_else(|error| panic!("{error}: {}", &text[..80]));
        assert!(
            sample.summary().format == Format::Hex && spell(&sample) == expected,
            "{}",
            &text[..80]
        );
    }
}

#[test]
fn text_is_hex_only_if_nothing_says_otherwise() {
    let text = const_hex::encode(random_bytes(200, 2));
    let kinds = |text: &str, fields| read(text, fields).unwrap().summary().alphabet.len();
    assert_eq!([kinds(&text, ""), kinds(&text, "'format': 'text'")], [2, 16]);
    assert_eq!(kinds(&text.replace(['d', 'e', 'f'], "a"), ""), 13);
    assert_eq!(kinds(&text.replace('0', "g"), ""), 16);
    let column = joined(text.chars(), |digit| format!("{digit}\n"));
    assert_eq!([kinds(&column, ""), kinds(&column, "'column': '1'")], [2, 16]);
    let digits = joined("0123456789abcdef".chars(), |digit| format!("'{digit}',"));
    assert_eq!(kinds(&text, &format!("'alphabet': [{}]", digits.trim_end_matches(','))), 16);
    refuses(format!("{text}\nend\n"), "", "line 2: \"end\" is not hex");
    refuses(joined(0..50, |row| format!("{row},{}\n", &text[row..][..32])), "", "several columns");
    refuses("0000000 8648 8ac2 f5ca 7ca5\n0000008 ecf6\n", "", "`xxd -p`");
    reads("a\n3", "'format': 'hex', 'per_line': true", "1 0 1 0 | 0 0 1 1");
}

#[test]
fn base64_is_read_only_when_asked_for() {
    let bytes = random_bytes(300_001, 3);
    let (expected, plain) = (bits(&bytes), STANDARD.encode(&bytes));
    let lines = |width| {
        joined(plain.as_bytes().chunks(width), |line| {
            format!("{}\r\n", str::from_utf8(line).unwrap())
        })
    };
    refuses(lines(76), "", "`format=base64`");
    for text in [
        plain.clone(),
        lines(70),
        format!("-----BEGIN DATA-----\n{}-----END DATA-----\n", lines(64)),
        joined(bytes.chunks(32), |token| STANDARD.encode(token) + "\n"),
        joined(bytes.chunks(32), |token| URL_SAFE_NO_PAD.encode(token) + "\n"),
    ] {
        assert!(spell(&read(&text, "'format': 'base64'").unwrap()) == expected, "{}", &text[..80]);
    }
    refuses("AAAA\nAA*A\n", "'format': 'base64'", "line 2: this is not base64");
}

#[test]
fn dieharder_files_have_as_many_bits_as_their_header_says() {
    let file =
        |kind, body| format!("#====\n# generator x\ntype: {kind}\ncount: 2\nnumbit: 5\n{body}");
    for (kind, body) in
        [("d", "  3\n17\n"), ("d", "3\n-15"), ("b", "00011\n10001\n"), ("x", "3\r\n11\r\n")]
    {
        reads(file(kind, body), "", "0 0 0 1 1 1 0 0 0 1");
        reads(file(kind, body), "'bits': '1-4'", "1 8");
    }
    refuses(file("d", "3\n32\n"), "", "line 7: \"32\" is no integer of 5 bits");
    refuses(file("f", "0.5\n"), "", "type \"f\"");
}

#[test]
fn words_of_every_type_are_numbers() {
    macro_rules! check {
        ($($type:ty),*) => {$(
            for (low, high) in [(0, 100), (1, 200), (-3, 127), (-128, 1000)] {
                let numbers = [low, high, high, 5_i64].map(|number| number as $type).repeat(50);
                let expected = numbers.iter().map(|number| number.to_string()).collect::<Vec<_>>().join(" ");
                let little: Vec<u8> = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
                let big: Vec<u8> = numbers.iter().flat_map(|number| number.to_be_bytes()).collect();
                reads(little, concat!("'format': 'words', 'word': '", stringify!($type), "'"), &expected);
                for breaks in ["[-1.5, 5, 100.1]", &format!("{:?}", Vec::from_iter(-9..50))] {
                    let cut = |content: &[u8], fields: &str| spell(&read(content, &format!("'breaks': {breaks}{fields}")).unwrap());
                    let as_words = cut(&big, concat!(", 'format': 'words', 'word': '", stringify!($type), "be'"));
                    assert_eq!(as_words, cut(expected.as_bytes(), ", 'missing': []"));
                }
                reads(big, concat!("'format': 'words', 'word': '", stringify!($type), "be'"), &expected);
            }
        )*};
    }
    check!(u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);
    reads([1, 0, 255, 255, 9, 0], "'word': 'i16', 'breaks': [0]", "1 0 1");
    let singles = [0.1_f32, 0.2, f32::NAN].map(f32::to_le_bytes).concat();
    reads(&singles, "'word': 'f32', 'breaks': [0.1]", "0 1 _");
    reads(&singles[..8], "'word': 'f32', 'breaks': [0.1, 0.1999999999]", "0 2");
    refuses([1, 0, 255], "'word': 'u16'", "3 bytes are no whole number of words of type u16");
    refuses("0110", "'word': 'u16'", "it is text");
}

#[test]
fn bits_are_picked_from_the_integers_of_any_format() {
    let bytes = random_bytes(400, 4);
    let picked =
        words(&bytes).map(|word| (word >> 6 & 31).to_string()).collect::<Vec<_>>().join(" ");
    let little: Vec<u8> = words(&bytes).flat_map(u32::to_le_bytes).collect();
    for (content, fields) in [
        (bytes.clone(), ", 'word': 'u32be'"),
        (little.clone(), ", 'word': 'i32'"),
        (little.clone(), ", 'word': 'u32', 'missing': ['7']"),
        (npy("<u4", "False", "(100,)", &little), ""),
        (joined(words(&bytes), |word| format!("{}\n", word as i32)).into(), ""),
        (joined(words(&bytes), |word| format!("{word:#x}\n")).into(), ""),
        (
            joined(words(&bytes), |word| format!("a,{word:#x}\n")).into(),
            ", 'column': '2', 'header': false",
        ),
        (const_hex::encode(&little).into(), ", 'word': 'u32'"),
        (STANDARD.encode(&little).into(), ", 'word': 'u32', 'format': 'base64'"),
    ] {
        reads(content, &format!("'bits': '6-10'{fields}"), &picked);
    }
    reads([0x81, 0x02, 0xf3], "'bits': '7'", "1 0 1");
    refuses([0x81, 0x02], "'bits': '7-8'", "have 8 bits");
    refuses("1.5\n2\n", "'bits': '0'", "is no integer");
}

#[test]
fn wide_words_are_named_and_not_read_as_bits() {
    let states = || random_bytes(200, 5).into_iter().map(|byte| byte % 4);
    refuses(
        states().flat_map(|state| i64::from(state % 2).to_le_bytes()).collect::<Vec<_>>(),
        "",
        "`word=i64`",
    );
    refuses(
        states().flat_map(|state| (i32::from(state) - 1).to_le_bytes()).collect::<Vec<_>>(),
        "",
        "`word=i32`",
    );
    refuses(
        states().flat_map(|state| i16::from(state).to_be_bytes()).collect::<Vec<_>>(),
        "",
        "`word=i16be`",
    );
    refuses(
        states().flat_map(|state| f64::from(state).to_le_bytes()).collect::<Vec<_>>(),
        "",
        "`word=f64`",
    );
    refuses(
        states().flat_map(|state| f32::from(state).to_le_bytes()).collect::<Vec<_>>(),
        "",
        "`word=f32`",
    );
    refuses(
        states().flat_map(|state| (f64::from(state) / 7.0).to_le_bytes()).collect::<Vec<_>>(),
        "",
        "`word=f64`",
    );
}

#[test]
fn prices_and_hours_are_not_hex_but_0b_is_bits() {
    reads("$10\n$25\n$10\n", "", "$10 $25 $10");
    reads("12h\n24h\n12h\n", "", "12h 24h 12h");
    reads("0b101\n0b1\n0b110\n", "", "1 0 1 0 0 1 1 1 0");
    reads("0b101\n0b1\n0b110\n", "'bits': '1-2'", "2 0 3");
}

#[test]
fn bytes_of_a_few_values_are_not_bits_but_rare_sticky_and_periodic_bits_are() {
    let drawn = |values: &[i8], len| {
        Vec::from_iter(
            random_bytes(len, 7)
                .into_iter()
                .map(|byte| values[usize::from(byte) % values.len()] as u8),
        )
    };
    refuses(drawn(&[-1, 1], 100), "", "`word=i8`");
    refuses(drawn(&Vec::from_iter(-7..8), 1000), "", "`word=i8`");
    refuses(drawn(&[0, 85, -86, -1], 1000), "", "`word=u8`");
    reads([1, 255], "'word': 'i8'", "1 -1");
    for seed in 0..300 {
        let (mut random, mut bytes, mut level) = (random(seed), [0_u8; 2000], false);
        let (period, rate) = ([1, 2, 7, 16][seed as usize % 4], 0.5_f64.powi(4 + seed as i32 % 11));
        for at in 0..8 * bytes.len() {
            let flips = rand::RngExt::random_bool(&mut random, rate);
            level = flips != (level && seed % 3 == 0);
            bytes[at / 8] |= u8::from(level != (at % period == 0)) << (7 - at % 8);
        }
        let message = read(bytes, "").err().map(|error| error.to_string()).unwrap_or_default();
        assert!(!message.contains("few values"), "{seed}");
    }
}

#[test]
fn containers_and_other_encodings_are_named() {
    let noise = random_bytes(500, 6);
    let starts: [(&[u8], &str); 7] = [
        (b"RIFF\x10\0\0\0WAVE", "WAV"),
        (b"\x04\x22\x4d\x18", "LZ4"),
        (b"ARROW1\0\0", "Arrow"),
        (b"\xff\xff\xff\xff\x78\0\0\0\x10\0\0\0", "Arrow"),
        (b"\x80\x02]q\0(", "pickle"),
        (b"\x80\x03cnumpy.core\n", "pickle"),
        (b"\x1a\x41\x27\x43", ".2bit"),
    ];
    for (start, name) in starts {
        refuses([start, &noise].concat(), "", name);
    }
    refuses(":0400000012345678E8\n:00000001FF\n", "", "Intel HEX");
    let text = "дождь\nснег\n".repeat(20);
    refuses(encoding_rs::WINDOWS_1251.encode(&text).0, "", "save it as UTF-8");
    refuses(encoding_rs::SHIFT_JIS.encode(&"晴れ\n雨\n".repeat(20)).0, "", "save it as UTF-8");
    for text in [text, "0110".repeat(20)] {
        refuses(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), "", "UTF-16");
    }
    let utf32 = "\u{feff}sun\nfog\n".repeat(9);
    refuses(
        utf32.chars().flat_map(|one| u32::from(one).to_le_bytes()).collect::<Vec<_>>(),
        "",
        "UTF-32",
    );
}

#[test]
fn random_bits_are_never_refused_whatever_short_signature_they_start_with() {
    let starts: [&[u8]; 10] = [
        b"",
        b"\x80\x02",
        b"\x80\x03c",
        b"\x80\x04\x95",
        b"BZh",
        b"GIF",
        b"\xff\xd8\xff",
        b"\x1f\x8b\x08",
        b"MZ",
        b"\xff\xff\xff\xff",
    ];
    let (options, engine) = (options(""), Engine::default());
    for seed in 0..1000 {
        // Fair bytes, and those of a converter whose noise fills a narrow range.
        let mut bytes = random_bytes(64 + seed % 700, seed as u64);
        if seed % 4 == 0 {
            bytes.iter_mut().for_each(|byte| *byte = 0xb0 + *byte % 32);
        }
        let content = [starts[seed % starts.len()], &bytes].concat();
        let sample = Sample::from_content(&content, &options, &engine)
            .unwrap_or_else(|error| panic!("{seed}: {error}"));
        assert_eq!(sample.summary().format, Format::Bits, "{seed}");
    }
}

#[test]
fn archives_and_arrays_follow_their_specifications() {
    let mut unusual = gzip(b"0110");
    (unusual[8], unusual[9]) = (7, 99);
    reads([unusual, vec![0; 700], gzip(b"01"), vec![0; 9]].concat(), "", "0 1 1 0 0 1");
    let block = |content: &[u8]| {
        let builder = flate2::GzBuilder::new().extra(*b"BC\x02\0\0\0");
        let mut encoder = builder.write(Vec::new(), flate2::Compression::fast());
        encoder.write_all(content).unwrap();
        encoder.finish().unwrap()
    };
    reads([block(b"01"), block(b"10"), block(b"")].concat(), "", "0 1 1 0");
    refuses([block(b"01"), block(b"10")].concat(), "", "truncated");

    let mut encoder = zstd::Encoder::new(b"\x5e\x2a\x4d\x18\x03\0\0\0abc".to_vec(), 1).unwrap();
    encoder.window_log(28).unwrap();
    encoder.write_all(b"0110").unwrap();
    reads(encoder.finish().unwrap(), "", "0 1 1 0");

    for (version, padding) in [(2, 60), (3, 60), (2, 70_000)] {
        let header = format!(
            "{{'descr': '|u1', 'fortran_order': False, 'shape': (3,), }}{}\n",
            " ".repeat(padding)
        );
        let len = (header.len() as u32).to_le_bytes();
        reads(
            [b"\x93NUMPY", &[version, 0][..], &len, header.as_bytes(), &[2, 0, 1]].concat(),
            "",
            "2 0 1",
        );
    }
}
