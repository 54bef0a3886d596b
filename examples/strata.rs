//! How often the defaults tell memory from what only looks like it, over many seeds.
//!
//! `cargo run --release --example strata [RUNS] [WORD]` prints the tables of docs/strata.md, or the rows
//! whose name has the word.

use std::f64::consts::TAU;
use std::sync::Arc;

use lagscan::kernels::PackedSequence;
use lagscan::{Engine, Finding, Given, ReadOptions, Sample, Stratum, Unit};
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use rayon::prelude::*;

/// A lag, and the chance that its symbol comes again.
type Copies<'a> = &'a [(usize, f64)];

/// Data that only seem to have more memory than they do.
struct Case {
    name: &'static str,
    draw: fn(&mut Random, Copies) -> Sample,
    is_right: fn(&[Finding], Option<&Given>, Unit) -> bool,
    /// The true lags, the one that is planted besides, and how much dearer a run is than most.
    lags: &'static [u64],
    planted: (usize, f64),
    cost: u64,
}

/// Bits that are copies, or else 1 with the `chance` for their position and the bit before.
fn bits(
    random: &mut Random,
    len: usize,
    copies: Copies,
    chance: impl Fn(usize, u8) -> f64,
) -> Vec<u8> {
    let mut bits: Vec<u8> = Vec::with_capacity(len);
    for at in 0..len {
        let mut left: f64 = random.random();
        let copied = copies.iter().find(|&&(_, weight)| {
            left -= weight;
            left < 0.0
        });
        bits.push(match copied.and_then(|&(lag, _)| at.checked_sub(lag)) {
            Some(earlier) => bits[earlier],
            None => random.random_bool(chance(at, bits.last().copied().unwrap_or(0))).into(),
        });
    }
    bits
}

fn staying(stay: f64, before: u8) -> f64 {
    if before == 1 { stay } else { 1.0 - stay }
}

fn records(count: usize, mut draw: impl FnMut(usize) -> Vec<u8>) -> Sample {
    let mut packed = PackedSequence::new(2).expect("two symbols fit");
    for record in 0..count {
        packed.end_record();
        packed.push(&draw(record)).expect("they are bits");
    }
    Sample::from_packed(packed, ["0", "1"].map(String::from).into())
}

fn packed(bytes: Vec<u8>) -> Sample {
    Sample::from_bits(Arc::new(bytes), &ReadOptions::default(), &Engine::default())
        .expect("they are bits")
}

/// A dump whose bytes are drawn by `byte`, and in which some bits are then copies.
fn dump(
    random: &mut Random,
    len: usize,
    copies: Copies,
    byte: impl Fn(&mut Random, usize) -> u8,
) -> Sample {
    let mut bytes = Vec::from_iter((0..len).map(|at| byte(random, at)));
    for &(lag, weight) in copies {
        let mut at = lag;
        while at < 8 * len {
            let bit = bytes[(at - lag) / 8] << ((at - lag) % 8) & 0x80;
            bytes[at / 8] = bytes[at / 8] & !(0x80 >> (at % 8)) | bit >> (at % 8);
            at += 1 + (random.random::<f64>().ln() / (-weight).ln_1p()) as usize;
        }
    }
    packed(bytes)
}

fn fair(random: &mut Random) -> u8 {
    random.next_u64() as u8
}

fn zeros(random: &mut Random, bytes: usize, copies: Copies) -> Sample {
    let start = random.random_range(1 << 10..3 << 20);
    dump(random, 4 << 20, copies, |random, at| {
        if (start..start + bytes).contains(&at) { 0 } else { fair(random) }
    })
}

fn people(random: &mut Random, count: usize, len: usize, copies: Copies) -> Sample {
    records(count, |_| {
        // The middle of three uniform numbers has the law Beta(2, 2).
        let mut three: [f64; 3] = random.random();
        three.sort_by(f64::total_cmp);
        bits(random, len, copies, |_, _| three[1])
    })
}

fn response(at: usize) -> f64 {
    0.02 + 0.2 * (-((at as f64 - 150.0) / 30.0).powi(2) / 2.0).exp()
}

fn seasons(random: &mut Random, copies: Copies) -> Vec<u8> {
    let phase: f64 = random.random();
    let chance = |at: usize, before| {
        0.32 + 0.35 * f64::from(before) + 0.25 * (TAU * (at as f64 / 365.25 + phase)).sin()
    };
    bits(random, 5114, copies, chance)
}

fn table(text: String, how: ReadOptions) -> Sample {
    Sample::from_content(text.as_bytes(), &how, &Engine::default()).expect("it is a table")
}

fn is_given(given: Option<&Given>, stratum: Stratum) -> bool {
    given.is_some_and(|given| given.stratum == stratum && given.and.is_none())
}

fn is_change(findings: &[Finding], given: Option<&Given>, _: Unit) -> bool {
    matches!(findings, [Finding::Change { .. }]) && is_given(given, Stratum::Segment)
}

fn are_records(findings: &[Finding], given: Option<&Given>, _: Unit) -> bool {
    findings == [Finding::Records] && is_given(given, Stratum::Record)
}

fn is_position(findings: &[Finding], given: Option<&Given>, _: Unit) -> bool {
    findings == [Finding::Position] && is_given(given, Stratum::Position)
}

fn is_year(findings: &[Finding], given: Option<&Given>, _: Unit) -> bool {
    matches!(*findings, [Finding::Period { period, .. }] if (period - 365.25).abs() < 4.0 && is_given(given, Stratum::Cycle { period }))
}

fn week_and_year(random: &mut Random, copies: Copies) -> Vec<u8> {
    let (phase, weekday): (f64, usize) = (random.random(), random.random_range(0..7));
    let chance = |at: usize, before| {
        let (is_weekend, year) = ((at + weekday) % 7 < 2, TAU * (at as f64 / 365.25 + phase));
        0.25 + 0.3 * f64::from(before) + 0.2 * f64::from(is_weekend) + 0.15 * year.sin()
    };
    bits(random, 7305, copies, chance)
}

fn are_week_and_year(findings: &[Finding], given: Option<&Given>, _: Unit) -> bool {
    let has = |length: f64| {
        let is_it = |kind: &Stratum| matches!(kind, Stratum::Cycle { period } if (period / length - 1.0).abs() < 0.01);
        given.is_some_and(|given| given.kinds().any(is_it))
    };
    findings.len() == 2 && has(7.0) && has(365.25)
}

fn dated(days: Vec<u8>) -> Sample {
    let days_in = |year: i32, month: usize| {
        [31, 28 + i32::from(year % 4 == 0), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1]
    };
    let months = (2004..).flat_map(|year| (1..=12).map(move |month| (year, month)));
    let dates = months.flat_map(|(year, month)| {
        (1..=days_in(year, month)).map(move |day| format!("{year}-{month:02}-{day:02}"))
    });
    let rows = days.into_iter().zip(dates).map(|(state, date)| format!("{date},{state}\n"));
    table(
        ["date,state\n".into()].into_iter().chain(rows).collect(),
        ReadOptions { column: Some("state".into()), ..Default::default() },
    )
}

const CASES: [Case; 16] = [
    Case {
        name: "32 MiB of fair bits, 1 % in one stretch at P(1) = 0.6",
        draw: |random, copies| {
            let (len, start) = (32 << 20, random.random_range(0..31 << 20));
            let biased = |random: &mut Random| {
                (0..8).fold(0, |byte, _| byte << 1 | u8::from(random.random_bool(0.6)))
            };
            dump(random, len, copies, |random, at| {
                if (start..start + len / 100).contains(&at) { biased(random) } else { fair(random) }
            })
        },
        is_right: is_change,
        lags: &[],
        planted: (7, 0.002),
        cost: 10,
    },
    Case {
        name: "4 MiB with 32,768 zeros in a row",
        draw: |random, copies| zeros(random, 4096, copies),
        is_right: is_change,
        lags: &[],
        planted: (7, 0.005),
        cost: 4,
    },
    Case {
        name: "4 MiB with 4,096 zeros in a row",
        draw: |random, copies| zeros(random, 512, copies),
        is_right: is_change,
        lags: &[],
        planted: (7, 0.005),
        cost: 4,
    },
    Case {
        name: "4 MiB in which bit 5 of each byte is 1 with probability 0.6",
        draw: |random, copies| {
            dump(random, 4 << 20, copies, |random, _| {
                fair(random) | u8::from(random.random_bool(0.2)) << 5
            })
        },
        is_right: |findings, given, _| {
            matches!(findings, [Finding::Period { phases, .. }] if phases.iter().any(|own| own.phase == 2))
                && is_given(given, Stratum::Cycle { period: 8.0 })
        },
        lags: &[],
        planted: (7, 0.005),
        cost: 4,
    },
    Case {
        name: "250,000 bell-shaped 8-bit samples",
        draw: |random, copies| {
            let mut bytes: Vec<u8> = Vec::new();
            for at in 0..250_000 {
                let copied = copies
                    .iter()
                    .find(|&&(lag, weight)| lag / 8 <= at && random.random_bool(weight));
                let fresh = (0..4).map(|_| random.random_range(14..50)).sum();
                bytes.push(copied.map_or(fresh, |&(lag, _)| bytes[at - lag / 8]));
            }
            packed(bytes)
        },
        is_right: |findings, given, unit| {
            findings.is_empty() && given.is_none() && unit == Unit::Byte
        },
        lags: &[],
        planted: (8, 0.1),
        cost: 4,
    },
    Case {
        name: "200 people of 50 symbols, rates from Beta(2, 2)",
        draw: |random, copies| people(random, 200, 50, copies),
        is_right: are_records,
        lags: &[],
        planted: (3, 0.2),
        cost: 1,
    },
    Case {
        name: "2,000 people of 20 symbols, likewise",
        draw: |random, copies| people(random, 2000, 20, copies),
        is_right: are_records,
        lags: &[],
        planted: (4, 0.2),
        cost: 2,
    },
    Case {
        name: "200 trials of 1,000 spikes, rates from 0.05 to 0.2",
        draw: |random, copies| {
            records(200, |_| {
                let rate = random.random_range(0.05..0.2);
                bits(random, 1000, copies, |_, _| rate)
            })
        },
        is_right: are_records,
        lags: &[],
        planted: (7, 0.05),
        cost: 2,
    },
    Case {
        name: "100 movers and 100 stayers of 50 symbols, each of order 1",
        draw: |random, copies| {
            records(200, |record| {
                bits(random, 50, copies, |at, before| {
                    if at == 0 { 0.5 } else { staying([0.55, 0.95][record % 2], before) }
                })
            })
        },
        is_right: are_records,
        lags: &[1],
        planted: (4, 0.2),
        cost: 1,
    },
    Case {
        name: "200 Poisson trials of 500 bins with a response",
        draw: |random, copies| records(200, |_| bits(random, 500, copies, |at, _| response(at))),
        is_right: is_position,
        lags: &[],
        planted: (7, 0.05),
        cost: 2,
    },
    Case {
        name: "Two such neurons, with `--source`",
        draw: |random, copies| {
            let mut text = String::from("trial,a,b\n");
            for trial in 0..200 {
                let [a, b] =
                    [copies, &[]].map(|copies| bits(random, 500, copies, |at, _| response(at)));
                text.extend(a.iter().zip(b).map(|(a, b)| format!("{trial},{a},{b}\n")));
            }
            table(
                text,
                ReadOptions {
                    column: Some("a".into()),
                    group: Some("trial".into()),
                    sources: vec!["b".into()],
                    ..Default::default()
                },
            )
        },
        is_right: is_position,
        lags: &[],
        planted: (7, 0.05),
        cost: 2,
    },
    Case {
        name: "14 years of days, order 1 with seasons",
        draw: |random, copies| records(1, |_| seasons(random, copies)),
        is_right: is_year,
        lags: &[1],
        planted: (7, 0.15),
        cost: 1,
    },
    Case {
        name: "The same with dates",
        draw: |random, copies| dated(seasons(random, copies)),
        is_right: is_year,
        lags: &[1],
        planted: (7, 0.15),
        cost: 1,
    },
    Case {
        name: "20 years of days, order 1 with seasons and weekends",
        draw: |random, copies| records(1, |_| week_and_year(random, copies)),
        is_right: are_week_and_year,
        lags: &[1],
        planted: (7, 0.15),
        cost: 2,
    },
    Case {
        name: "Those weekends with dates",
        draw: |random, copies| dated(week_and_year(random, copies)),
        is_right: are_week_and_year,
        lags: &[1],
        planted: (7, 0.15),
        cost: 2,
    },
    Case {
        name: "20,000 symbols whose chance to stay falls from 0.8 to 0.2 halfway",
        draw: |random, copies| {
            records(1, |_| {
                bits(random, 20_000, copies, |at, before| {
                    staying(if at < 10_000 { 0.8 } else { 0.2 }, before)
                })
            })
        },
        is_right: is_change,
        lags: &[1],
        planted: (7, 0.1),
        cost: 1,
    },
];

/// Whether the findings, the order and the lags of one run are right. A planted lag need not show in
/// the order, which may not be able to pay for it.
fn run(case: &Case, is_planted: bool, seed: u64) -> [bool; 3] {
    let (copies, engine) = (Vec::from_iter(is_planted.then_some(case.planted)), &Engine::default());
    let sample = (case.draw)(&mut Random::seed_from_u64(seed), &copies);
    let order = lagscan::order(&sample, &Default::default(), engine).expect("the defaults suit");
    let lags = lagscan::lags(&sample, &Default::default(), engine).expect("the defaults suit");
    let (verdict, own) = (&order.verdict, case.lags.last().copied().unwrap_or(0));
    let truth =
        Vec::from_iter(case.lags.iter().copied().chain(copies.iter().map(|copy| copy.0 as u64)));
    let found = verdict.order as u64 * verdict.unit.symbols();
    [
        (case.is_right)(&order.findings, verdict.given.as_ref(), verdict.unit)
            && (case.is_right)(&lags.findings, lags.given.as_ref(), lags.between),
        found == own || Some(&found) == truth.last(),
        lags.lags == truth
            && lags.relations.is_empty()
            && lags.sources.iter().all(|own| own.lags.is_empty()),
    ]
}

const TEN_LAGS: [(usize, f64); 10] = {
    let (mut lags, mut at) = ([(0, 0.098); 10], 0);
    while at < 10 {
        (lags[at].0, at) = (at + 1, at + 1);
    }
    lags
};

/// A stationary chain: its copies, its share of ones, and the pause after each.
const CHAINS: [(&str, Copies, f64, usize); 13] = [
    ("Fair bits", &[], 0.5, 0),
    ("Spikes at a rate of 0.01", &[], 0.01, 0),
    ("Sticky, 0.9", &[(1, 0.9)], 0.5, 0),
    ("Sticky, 0.999", &[(1, 0.999)], 0.5, 0),
    ("Bursts of spikes", &[(1, 0.8)], 0.02, 0),
    ("Refractory for 5", &[], 0.2, 5),
    ("Refractory for 20", &[], 0.1, 20),
    ("Lags 1 and 15 at 0.16", &[(1, 0.16), (15, 0.16)], 0.5, 0),
    ("Lags 1, 2 and 3 at 0.3", &[(1, 0.3), (2, 0.3), (3, 0.3)], 0.5, 0),
    ("Lags 1 to 10 at 0.098", &TEN_LAGS, 0.5, 0),
    ("Lag 8 at 0.9", &[(8, 0.9)], 0.5, 0),
    ("Lag 100 at 0.5", &[(100, 0.5)], 0.5, 0),
    ("Lags 1 and 364", &[(1, 0.5), (364, 0.3)], 0.5, 0),
];

/// The number of records, their length, and the share of values that are missing.
const SHAPES: [(&str, usize, usize, f64); 8] = [
    ("1,000", 1, 1000, 0.0),
    ("10,000", 1, 10_000, 0.0),
    ("100,000", 1, 100_000, 0.0),
    ("10,000, 10 % missing", 1, 10_000, 0.1),
    ("10 × 2,000", 10, 2000, 0.0),
    ("80 × 400", 80, 400, 0.0),
    ("200 × 50", 200, 50, 0.0),
    ("1,000 × 12", 1000, 12, 0.0),
];

fn has_finding(chain: usize, shape: usize, seed: u64) -> bool {
    let ((_, copies, ones, pause), (_, count, len, missing)) = (CHAINS[chain], SHAPES[shape]);
    let (random, mut packed) =
        (&mut Random::seed_from_u64(seed), PackedSequence::new(2).expect("two symbols fit"));
    let early =
        (20 * copies.len().max(1) * copies.last().map_or(pause, |copy| copy.0)).min(100 * len);
    for _ in 0..count {
        let (mut path, mut wait) = (bits(random, early + len, copies, |_, _| ones), 0);
        for bit in &mut path {
            *bit *= u8::from(wait == 0);
            wait = if *bit == 1 { pause } else { wait.max(1) - 1 };
        }
        packed.end_record();
        for run in path[early..].split(|_| missing > 0.0 && random.random_bool(missing)) {
            packed.push(run).expect("they are bits");
            packed.push_missing((missing > 0.0).into());
        }
    }
    let sample = Sample::from_packed(packed, ["0", "1"].map(String::from).into());
    let options = lagscan::OrderOptions { max_order: Some(1), ..Default::default() };
    let found = lagscan::order(&sample, &options, &Engine::default()).expect("the options suit");
    // A very sticky chain may never move, and a bound of 1 does not explain a deeper chain's repeats.
    found.findings.iter().any(|found| !matches!(found, Finding::Constant | Finding::Repeats { .. }))
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let runs: u64 = arguments.next().map_or(200, |runs| runs.parse().expect("RUNS is a number"));
    let word = arguments.next().unwrap_or_default();
    println!("| Truth | Runs | Finding, order, lags | With a planted lag |\n|---|---|---|---|");
    for case in CASES.iter().filter(|case| case.name.contains(&word) || word == "cases") {
        let runs = (runs / case.cost).max(1);
        let [plain, planted] = [false, true].map(|is_planted| {
            let all: Vec<_> =
                (0..runs).into_par_iter().map(|seed| run(case, is_planted, seed)).collect();
            [0, 1, 2]
                .map(|part| {
                    (100 * all.iter().filter(|run| run[part]).count() as u64 / runs).to_string()
                })
                .join(", ")
        });
        println!("| {} | {runs} | {plain} % | {planted} % |", case.name);
    }
    println!(
        "\n| Chain | {} |\n|---|{}",
        SHAPES.map(|shape| shape.0).join(" | "),
        "---|".repeat(SHAPES.len())
    );
    for chain in
        (0..CHAINS.len()).filter(|&chain| CHAINS[chain].0.contains(&word) || word == "chains")
    {
        let rates = (0..SHAPES.len()).map(|shape| {
            let seeds =
                (0..runs).into_par_iter().map(|run| run << 16 | (chain << 8 | shape) as u64);
            let times = seeds.filter(|&seed| has_finding(chain, shape, seed)).count();
            format!("{:.1}", 100.0 * times as f64 / runs as f64)
        });
        println!("| {} | {} |", CHAINS[chain].0, Vec::from_iter(rates).join(" | "));
    }
}

#[test]
fn the_small_cases_come_out_right() {
    for case in CASES.iter().filter(|case| case.cost <= 2) {
        for is_planted in [false, true] {
            assert!((0..2).any(|seed| run(case, is_planted, seed) == [true; 3]), "{}", case.name);
        }
    }
}
