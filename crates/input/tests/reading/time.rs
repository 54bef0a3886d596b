//! Dated rows, event times, sentinels, and `from` and `every`.

use jiff::ToSpan;
use jiff::civil::{DateTime, date};
use lagscan_input::RowOrder;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::*;

/// A table of these rows of `when` and `x`, whose `x` is the last digit of their offset from `start`.
fn table(
    start: DateTime,
    step: jiff::Span,
    offsets: impl IntoIterator<Item = i64>,
    format: &str,
) -> String {
    let row =
        |offset| format!("\"{}\",{}\n", (start + step * offset).strftime(format), offset % 10);
    "when,x\n".to_owned() + &offsets.into_iter().map(row).collect::<String>()
}

/// The last digits of `0..len`, and a gap for each that is not `present`.
fn digits(len: i64, present: impl Fn(i64) -> bool) -> String {
    let digit = |offset: i64| if present(offset) { (offset % 10).to_string() } else { "_".into() };
    (0..len).map(digit).collect::<Vec<_>>().join(" ")
}

const X: &str = "'column': 'x'";
const MONDAY: DateTime = date(2024, 1, 1).at(0, 0, 0, 0);

#[test]
fn any_spelling_of_time_orders_the_rows_and_shows_the_gaps() {
    let dates = [
        "%F",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d.%m.%Y",
        "%d/%m/%Y",
        "%-m/%-d/%Y",
        "%-d %b %Y",
        "%d-%b-%y",
        "%A, %B %-d, %Y",
        "%Y年%-m月%-d日",
        "%d%^b%Y",
        "%G-W%V-%u",
    ];
    let times = [
        "%FT%TZ",
        "%F %T%.3f+01:00",
        "%F %H:%M UTC",
        "%-m/%-d/%Y %-I:%M %p",
        "%d/%b/%Y:%T -0700",
        "%a %b %e %T %Y",
        "%a, %d %b %Y %T GMT",
        "%Y%m%d%H%M",
        "%F %T,123",
        "%F %T.25",
        "%Y%m%d_%H%M%S",
        "%Y:%m:%d %T",
        "%d%^b%Y:%T",
        "%a %b %d %Y %T GMT+0100 (Central European Time)",
    ];
    let formats = dates
        .map(|format| (format, 1.day()))
        .into_iter()
        .chain(times.map(|format| (format, 5.hours())));
    let longer = [
        ("%G-W%V", 1.week()),
        ("%Y-%m", 1.month()),
        ("%YM%m", 1.month()),
        ("%b %Y", 3.months()),
        ("%YQ%q", 3.months()),
        ("Q%q %Y", 3.months()),
        ("%F", 1.year()),
    ];
    let is_present = |offset: i64| offset % 17 != 3;
    for (format, step) in formats.chain(longer) {
        let rising: Vec<i64> = (0..90).filter(|&offset| is_present(offset)).collect();
        let mut shuffled = rising.clone();
        shuffled.shuffle(&mut random(1));
        let falling = rising.iter().rev().copied().collect();
        for (offsets, order) in
            [(rising, RowOrder::Kept), (falling, RowOrder::Reversed), (shuffled, RowOrder::Sorted)]
        {
            let sample = read(table(MONDAY, step, offsets, format), "")
                .unwrap_or_else(|error| panic!("{format}: {error}"));
            assert_eq!(spell(&sample), digits(90, is_present), "{format}");
            assert_eq!(
                sample.summary().time.as_ref().map(|time| (time.rows, time.absent)),
                Some((order, 6))
            );
        }
    }
}

#[test]
fn other_languages_and_short_years_are_dates_but_versions_are_not() {
    for dates in [
        ["1. März 2024", "29. Februar 2024", "28. Feb. 2024"],
        ["1 août 2024", "31 juil. 2024", "30 juillet 2024"],
        ["1 de enero de 2024", "31 de diciembre de 2023", "30 de diciembre de 2023"],
        ["1.3.24", "29.2.24", "28.2.24"],
        ["Jan-00", "Dec-99", "Nov-99"],
        ["2024-01-01T00:00:01.5Z", "2024-01-01T01:00:01+01:00", "2024-01-01 00:00:00.500000"],
    ] {
        reads(format!("date,x\n{},2\n{},1\n{},0\n", dates[0], dates[1], dates[2]), X, "0 1 2");
    }
    reads("build,x\n1.3.24,2\n1.2.24,1\n1.1.24,0\n", X, "2 1 0");
    refuses("n,x\n1,2\n2,1\n", "'column': 'x', 'day_first': true", "takes no `day_first`");
}

#[test]
fn numbers_are_times_if_their_name_or_the_user_says_so() {
    let rows = |name: &str, first: i64| {
        format!("{name},x\n")
            + &(0..30)
                .rev()
                .map(|day| format!("{},{}\n", first + day, day % 10))
                .collect::<String>()
    };
    let rising = digits(30, |_| true);
    reads(rows("date", 45_000), X, &rising);
    for name in ["timestamp", "created_at", "ts"] {
        reads(rows(name, 1_700_000_000), X, &rising);
    }
    reads(rows("trial", 1), "'column': 'x', 'time': 'trial'", &rising);
    refuses(rows("year", 1990), X, "`time=none`");
    reads("time,x\n31000,1\n12000,2\n78000,3\n", X, "1 2 3");
    reads("day,time,x\n2024-01-02,00:00,3\n2024-01-01,23:00,2\n2024-01-01,22:00,1\n", X, "1 2 3");
    reads("day,time,x\n2024-01-01,23:00,2\n2024-01-02,00:00,3\n2024-01-01,22:00,1\n", X, "1 2 3");
}

#[test]
fn each_group_has_its_own_order_and_start() {
    let rows = "id,day,x\na,2024-01-05,4\nb,2024-02-01,5\na,2024-01-03,3\nb,2024-02-02,6\na,2024-01-02,2\na,2024-01-01,1\n";
    let sample = read(rows, "'column': 'x', 'group': 'id', 'sources': ['1']").unwrap();
    assert_eq!(
        (spell(&sample), spell(&sample.sources()[0])),
        ("1 2 3 _ 4 | 5 6".into(), "a a a _ a | b b".into())
    );
    let start =
        |sample: Sample| sample.summary().time.clone().and_then(|time| time.start.zip(time.step));
    assert_eq!(start(sample.slice(2..9)), Some(("2024-01-03T00:00:00".into(), 86_400.0)));
    assert_eq!(start(sample.record(1).unwrap()), Some(("2024-02-01T00:00:00".into(), 86_400.0)));
    let thinned = read(rows, "'column': 'x', 'group': 'id', 'from': 1, 'every': 3").unwrap();
    assert_eq!(
        (spell(&thinned), start(thinned)),
        ("2 4 | 6".into(), Some(("2024-01-02T00:00:00".into(), 259_200.0)))
    );
    // Rows of one day are reversed with the rest, also in a group that has only those.
    let ties = "id,day,x\na,2024-01-09,3\na,2024-01-02,2\na,2024-01-02,1\nb,2024-01-01,5\nb,2024-01-01,4\n";
    reads(ties, "'column': 'x', 'group': 'id'", "1 2 3 | 4 5");
}

#[test]
fn a_calendar_is_not_missing_values() {
    let weekdays = || (0..70).filter(|day| day % 7 < 5);
    let sample = read(table(MONDAY, 1.day(), weekdays().filter(|&day| day != 9), "%F"), X).unwrap();
    let timing = sample.summary().time.clone().unwrap();
    assert_eq!((sample.summary().missing, timing.calendar, timing.seconds_at(0)), (1, true, None));
    for hours in [72, 24 * 30] {
        let office = (0..hours).filter(|hour| hour / 24 % 7 < 5 && (9..17).contains(&(hour % 24)));
        assert_eq!(read(table(MONDAY, 1.hour(), office, "%F %T"), X).unwrap().summary().missing, 0);
    }
}

#[test]
fn steps_that_are_absent_at_random_are_never_a_calendar_and_events_have_no_step() {
    for seed in 0..100 {
        let mut random = random(seed);
        let len = random.random_range(100..400);
        let offsets: Vec<i64> =
            (0..len).filter(|&at| at == 0 || at == len - 1 || random.random_bool(0.8)).collect();
        let step = if seed % 2 == 0 { 1.day() } else { 1.hour() };
        reads(
            table(MONDAY, step, offsets.clone(), "%F %T"),
            X,
            &digits(len, |at| offsets.contains(&at)),
        );
        let arrivals =
            (0..len).scan(0, |at, _| Some(std::mem::replace(at, *at + random.random_range(1..60))));
        assert_eq!(
            read(table(MONDAY, 1.second(), arrivals, "%F %T"), X).unwrap().summary().missing,
            0
        );
    }
}

#[test]
fn clocks_and_daylight_saving_move_no_row() {
    let renumbered = |table: String| {
        let row =
            |(line, index): (&str, usize)| format!("{}{}\n", &line[..line.len() - 1], index % 10);
        "when,x\n".to_owned() + &table.lines().skip(1).zip(0..).map(row).collect::<String>()
    };
    let autumn = || (0..18).chain(12..60);
    let night = date(2023, 10, 29).at(0, 0, 0, 0);
    reads(renumbered(table(night, 10.minutes(), autumn(), "%F %H:%M")), X, &digits(66, |_| true));
    let spring = (0..12).chain(18..60);
    reads(
        renumbered(table(date(2024, 3, 31).at(0, 0, 0, 0), 10.minutes(), spring, "%F %H:%M")),
        X,
        &digits(54, |_| true),
    );
    reads(
        table(MONDAY, 1.hour(), (0..60).filter(|&hour| hour != 30), "%H:%M"),
        X,
        &digits(60, |hour| hour != 30),
    );
    reads("when,x\n10:00,1\n09:00,2\n11:30,3\n", X, "1 2 3");
}

#[test]
fn other_disorder_is_refused_and_time_none_keeps_the_rows() {
    let panel = table(MONDAY, 1.day(), (0..20).chain(0..20), "%F");
    refuses(&panel, X, "give `group` if they are several series, or give `time=none`");
    reads(&panel, "'column': 'x', 'time': 'none'", &digits(40, |_| true));
    refuses(
        table(MONDAY, 1.day(), [3, 1, 2, 0], "%F"),
        "'column': 'x', 'limit': 3",
        "leave out `limit`",
    );
    refuses(table(MONDAY, 1.day(), 0..30, "%F") + "soon,1\n", X, "line 32: \"soon\" is no time");
    refuses("a,b,x\n2024-01-02,2024-01-05,1\n2024-01-01,2024-01-03,2\n", X, "with `time`");
    reads("when,x\n2024-01-04,4\nNA,3\n2024-01-02,2\n2024-01-01,1\n2023-12-31,0\n", X, "0 1 2 3 4");

    let months = table(MONDAY, 1.month(), 0..30, "%d/%m/%Y");
    refuses(&months, X, "`day_first=yes` or `day_first=no`, or `time=none`");
    reads(&months, "'column': 'x', 'day_first': true", &digits(30, |_| true));
    reads(table(MONDAY, 1.day(), 0..12, "%d/%m/%Y"), X, &digits(12, |_| true));
    refuses("when,x\n13/01/2024,1\n01/14/2024,2\n", X, "on one side of the month");
}

#[test]
fn events_fall_in_the_bins_that_exact_arithmetic_gives() {
    for seed in 0..40 {
        let mut random = random(seed);
        let (width, start) =
            (random.random_range(1..40_i64), [0, -3000, 1_700_000_000_000][seed as usize % 3]);
        let mut records: Vec<Vec<i64>> = (0..1 + seed % 3)
            .map(|_| (0..200).map(|_| start + random.random_range(0..6000)).collect())
            .collect();
        if seed % 2 == 0 {
            records.iter_mut().for_each(|times| times.sort_unstable());
        }
        let bins = || records.iter().flatten().map(|time| time.div_euclid(width));
        let record = |times: &Vec<i64>| {
            let holds = |bin| {
                if times.iter().any(|time| time.div_euclid(width) == bin) { "1" } else { "0" }
            };
            (bins().min().unwrap()..=bins().max().unwrap()).map(holds).collect::<Vec<_>>().join(" ")
        };
        let expected = records.iter().map(record).collect::<Vec<_>>().join(" | ");
        let (seconds, events) = (
            |time: &i64| format!("{:.3}", *time as f64 / 1e3),
            format!("'events': {}", width as f64 / 1e3),
        );
        let lines = |between| {
            records
                .iter()
                .map(|times| times.iter().map(seconds).collect::<Vec<_>>().join(between) + "\n")
                .collect::<String>()
        };
        reads(lines(" "), &format!("{events}, 'per_line': true"), &expected);
        let rows = (0..200).flat_map(|row| {
            records
                .iter()
                .zip(0..)
                .map(move |(times, id)| format!("{id},{}\n", seconds(&times[row])))
        });
        reads(
            "id,t\n".to_owned() + &rows.collect::<String>(),
            &format!("{events}, 'group': 'id'"),
            &expected,
        );
        if records.len() == 1 {
            reads(lines("\n"), &events, &expected);
        }
    }
    reads("0.5\nNA\n3.5\n4\n", "'events': 1, 'limit': 3", "1 0 0");
    reads("when\n2024-01-01 10:00:30\n2024-01-01 10:02:00\n", "'events': 60", "1 0 1");
    refuses("0\n1e9\n", "'events': 0.001", "more than 2^36 bins");
}

#[test]
fn numbers_that_only_rise_point_to_events() {
    let column = |step: f64| {
        (1..500).map(|event| format!("{}\n", f64::from(event) * step)).collect::<String>()
    };
    for fields in ["", "'bins': 2"] {
        refuses(column(0.25), fields, "`events=WIDTH`");
        refuses(column(3.0), fields, "`events=WIDTH`");
        refuses(column(0.25).replace('\n', ","), fields, "`events=WIDTH`");
        let values: Vec<f64> = (0..99).map(|event| f64::from(event) / 4.0).collect();
        let error =
            Sample::from_values(&values, None, &options(fields), &Engine::default()).unwrap_err();
        assert!(error.to_string().contains("`events=WIDTH`"), "{error}");
    }
    assert!(read(column(0.25) + "1\n", "'bins': 2").is_ok());
}

#[test]
fn sentinels_far_outside_the_other_values_are_missing() {
    let sample = read("0\n-9999\n12\n-999\n", "'breaks': [0]").unwrap();
    assert_eq!(
        (spell(&sample), &sample.summary().sentinels[..]),
        ("0 _ 1 _".into(), &[-9999.0, -999.0][..])
    );
    reads("-20.5\n-99.9\n31\n", "'breaks': [0]", "0 _ 1");
    reads("1\n-99.9\n2\n999\n1\n", "", "1 _ 2 _ 1");
    reads("0\n-9.9\n4.5\n-999.25\n", "'breaks': [0]", "0 _ 1 _");
    reads("-8.5\n-9.9\n4.5\n", "'breaks': [0]", "0 0 1");
    // Only the last word of many shows that they cannot be cut as they come.
    let rain = [0.0, 2.5].repeat(500).into_iter().chain([-9999.0]);
    let (rain, expected) =
        (Vec::from_iter(rain.flat_map(f32::to_be_bytes)), "0 1 ".repeat(500) + "_");
    reads(rain, "'word': 'f32be', 'breaks': [0]", &expected);
    let loud = [i16::MIN, -30_000, 30_000].map(i16::to_le_bytes).concat();
    reads(loud, "'word': 'i16', 'breaks': [0]", "0 0 1");
    reads("3\n99\n71\n", "", "3 99 71");
    reads("-250\n-99\n0\n", "", "-250 -99 0");
    reads("1\n-9999\n2\n", "'missing': []", "1 -9999 2");
    reads("1\n-9999\n2\n", "'alphabet': ['1', '2', '-9999']", "1 -9999 2");
    refuses("10\n99.9\n90\n", "", "\"99.9\" is a real number");
    reads(
        npy("<f8", "False", "(3,)", &[1.0, 1e20, 2.0].map(f64::to_le_bytes).concat()),
        "",
        "1 _ 2",
    );
}

#[test]
fn from_and_every_select_within_each_record() {
    let folder = tempfile::tempdir().unwrap();
    let (path, bytes) = (folder.path().join("bits"), random_bytes(300, 1));
    std::fs::write(&path, &bytes).unwrap();
    let rows: String = bytes
        .chunks(23)
        .map(|row| {
            row.iter()
                .map(|byte| ["NA,", "a,", "b,", "c,"][usize::from(byte % 4)])
                .collect::<String>()
                + "a\n"
        })
        .collect();
    for (from, every, limit) in [(0, 2, 9999), (5, 1, 9999), (3, 7, 11), (1, 1, 40), (23, 99, 2)] {
        let fields = format!("'from': {from}, 'every': {every}, 'limit': {limit}");
        let expected = |whole: String| {
            let mut wanted = limit;
            let mut record = |record: &str| {
                let kept = record.split(' ').skip(from).step_by(every);
                let is_wanted = |symbol: &&str| {
                    wanted > 0 && {
                        wanted -= usize::from(*symbol != "_");
                        true
                    }
                };
                kept.take_while(is_wanted).collect::<Vec<_>>().join(" ")
            };
            whole
                .split(" | ")
                .map(&mut record)
                .filter(|record| !record.is_empty())
                .collect::<Vec<_>>()
                .join(" | ")
        };
        let bits = expected(spell(&read(&bytes, "").unwrap()));
        reads(&bytes, &fields, &bits);
        assert_eq!(
            spell(&Sample::read(&[&path], &options(&fields), &Engine::default()).unwrap()),
            bits
        );
        reads(
            &rows,
            &format!("{fields}, 'per_line': true"),
            &expected(spell(&read(&rows, "'per_line': true").unwrap())),
        );
    }
    // What is not kept has no say in the alphabet or in the classes.
    assert_eq!(read("a 1 b 2 a 1", "'every': 2").unwrap().summary().alphabet, ["a", "b"]);
    reads("1.5 70 0.5 80 2.5 90 0.7", "'every': 2, 'bins': 2", "1 0 1 0");
    refuses("0110", "'from': 4", "no record reaches position 4");
    let endless = Sample::from_reader(
        std::io::repeat(0xc0),
        &options("'format': 'bits', 'from': 1, 'every': 4, 'limit': 3"),
        &Engine::default(),
    );
    assert_eq!(spell(&endless.unwrap()), "1 0 1");
}

#[test]
fn columns_of_years_months_and_days_are_one_date() {
    let is_present = |offset: i64| offset % 17 != 3;
    for (header, format, step) in [
        ("Year,Month,Day", "%Y,%-m,%-d", 1.day()),
        ("day,month,year", "%d,%b,%Y", 1.day()),
        ("YEAR,DOY", "%Y,%j", 5.days()),
        ("year,month", "%Y,%B", 1.month()),
        ("YY,MM,DD,hh,mm", "%Y,%m,%d,%H,%M", 50.minutes()),
    ] {
        let rows = table(MONDAY, step, (0..90).rev().filter(|&offset| is_present(offset)), format);
        let rows = rows.replace('"', "").replace("when", header);
        reads(&rows, "", &digits(90, is_present));
    }
    let rows = "year,month,day,x\n2024,3,1,c\n2024,2,29,b\n2024,2,28,a\n";
    reads(rows, "'column': 'x', 'time': 'year'", "a b c");
    reads(rows, "'column': 'x', 'group': 'year'", "a b c");
    reads(rows, "'column': 'x', 'time': 'none'", "c b a");
    refuses(rows.replace("2024", "2023"), X, "\"2023 2 29\" is no time");
    reads("year,mm,x\n2024,0,b\n2024,13.5,a\n", X, "b a");
}

#[test]
fn sentinels_among_event_times_are_no_events() {
    let sample = read("0.5\n-9999\n2.5\n1e20\n", "'events': 1").unwrap();
    assert_eq!(
        (spell(&sample), &sample.summary().sentinels[..]),
        ("1 0 1".into(), &[-9999.0, 1e20][..])
    );
    reads("-999 -999\n0 2 -999\n1 9999\n", "'events': 1, 'per_line': true", "1 0 1 | 0 1 0");
    reads("id,t\na,99\nb,96\nb,98\n", "'events': 1, 'group': 'id'", "0 0 0 1 | 1 0 1 0");
    reads("1\n-99\n", "'events': 50, 'missing': []", "1 0 1");
    reads("99\n", "'events': 1", "1");
}

#[test]
fn the_events_of_units_share_their_bins_and_records() {
    let table =
        "trial,neuron,t\n1,7,0.5\n1,8,1.5\n1,9,3.5\n2,8,2.5\n2,8,-9999\n2,,0.5\n3,9,1\n1,7,2\n";
    let fields = "'events': 1, 'group': 'trial', 'unit': 'neuron=7'";
    reads(table, fields, "1 0 1 0 | 0 0 0 0 | 0 0 0 0");
    let sample = read(table, &format!("{fields}, 'source': ['8']")).unwrap();
    let source = &sample.sources()[0];
    assert_eq!((source.name(), &*crate::spell(source)), ("8", "0 1 0 0 | 0 0 1 0 | 0 0 0 0"));
    reads(table, "'events': 1, 'column': 't', 'unit': 'neuron=9'", "0 1 0 1");
    refuses(table, &format!("{fields}, 'source': ['6']"), "no event is of \"6\"");
    refuses(table, "'events': 1, 'column': 't', 'source': ['neuron']", "`unit`");
}

#[test]
fn a_sentinel_is_reported_with_all_its_digits() {
    for sentinel in ["1.05e20", "-9999", "-99.9"] {
        let line = read(format!("1\n2\n{sentinel}\n1\n3\n"), "").unwrap().summary().to_string();
        assert!(line.contains(&format!("(taking {sentinel} as missing)")), "{line}");
    }
}
