//! Seeded inputs and vector levels, for the tests here and for those in `src`.
#![allow(dead_code, reason = "each test program uses a part")]

use std::ops::Range;

use lagscan_kernels::{LagScan, Lagged, Level, PackedSequence, Sequence, Shard};
use rand::{Rng as _, RngExt, SeedableRng, seq::IndexedRandom};
pub use rand_xoshiro::Xoshiro256PlusPlus as Rng;

/// Each level that this CPU has, the best first; or only that which `LAGSCAN_REQUIRE_LEVEL` names.
pub fn levels() -> Vec<Level> {
    let best = Level::new();
    if let Ok(required) = std::env::var("LAGSCAN_REQUIRE_LEVEL") {
        assert!(format!("{best:?}").starts_with(&required), "{best:?} is not {required}");
        return vec![best];
    }
    let mut levels = vec![Some(best)];
    #[cfg(target_arch = "x86_64")]
    levels.extend([best.as_avx2().map(Level::Avx2), best.as_sse4_2().map(Level::Sse4_2)]);
    levels.push(Some(Level::baseline()));
    levels.dedup_by_key(|level| format!("{level:?}"));
    levels.into_iter().flatten().collect()
}

/// How many random cases to try: a quarter if `LAGSCAN_EMULATED` is set.
pub fn cases(usual: u64) -> u64 {
    if std::env::var_os("LAGSCAN_EMULATED").is_some() { usual / 4 } else { usual }
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    *choices.choose(rng).unwrap()
}

pub fn random_bytes(len: usize, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; len];
    Rng::seed_from_u64(seed).fill_bytes(&mut bytes);
    bytes
}

/// The lengths of one record, of a few, or of many short ones.
pub fn lengths(rng: &mut Rng) -> Vec<usize> {
    match rng.random_range(0..4) {
        0 => (0..50).map(|_| rng.random_range(1..45)).collect(),
        1 => (0..4).map(|_| pick(rng, &[1, 2, 32, 64, 333, 700])).collect(),
        _ => vec![pick(rng, &[0, 1, 2, 31, 32, 33, 63, 64, 65, 511, 512, 513, 1025, 2500, 2500])],
    }
}

/// Records of fair, skewed or constant symbols, with or without gaps.
pub fn records(rng: &mut Rng, alphabet: usize, lengths: &[usize]) -> PackedSequence {
    let (skew, gaps) = (pick(rng, &[0.0, 0.0, 0.0, 0.95, 1.0]), pick(rng, &[0.0, 0.0, 0.02, 0.5]));
    series(rng, alphabet, lengths, skew, gaps)
}

/// A position is missing with probability `gaps`, and has the usual symbol with probability `skew`.
pub fn series(
    rng: &mut Rng,
    alphabet: usize,
    lengths: &[usize],
    skew: f64,
    gaps: f64,
) -> PackedSequence {
    let usual = pick(rng, &[0, alphabet / 2, alphabet - 1]);
    let mut packed = PackedSequence::new(alphabet).unwrap();
    for &length in lengths {
        packed.end_record();
        for _ in 0..length {
            match (rng.random_bool(gaps), rng.random_bool(skew)) {
                (true, _) => packed.push_missing(1),
                (_, true) => packed.push(&[usual as u8]).unwrap(),
                _ => packed.push(&[rng.random_range(0..alphabet) as u8]).unwrap(),
            }
        }
    }
    packed
}

/// A scan of a series' own past, at all positions.
pub fn plain<'a>(series: Sequence<'a>, given: &'a [Lagged<'a>], lags: Range<u64>) -> LagScan<'a> {
    let positions = 0..series.len();
    LagScan { target: series, given, source: series, lags, positions, coarser: None }
}

/// Gives `test` a scan among three series, whose lags and positions lie near the ends of words.
pub fn with_random_scan(rng: &mut Rng, test: impl FnOnce(&mut Rng, &LagScan)) {
    let (lengths, cut) = (lengths(rng), pick(rng, &[0, 0, 1, 7]));
    let alphabets = pick(rng, &[&[2][..], &[2], &[1, 2, 3, 4], &[2, 5, 7, 20], &[2, 33, 100, 256]]);
    let owned = [(); 3].map(|()| pick(rng, alphabets)).map(|size| records(rng, size, &lengths));
    let views = owned.each_ref().map(|series| series.view().slice(cut..u64::MAX));
    let given: Vec<_> = (0..pick(rng, &[0, 0, 1, 2, 3, 5]))
        .map(|_| Lagged { series: pick(rng, &views), lag: pick(rng, &[1, 2, 31, 32, 64, 65, 400]) })
        .collect();
    let (first, len) = (pick(rng, &[1, 1, 1, 2, 31, 64, 600]), views[0].len());
    let lags = first..first + pick(rng, &[1, 2, 31, 32, 33, 63, 64, 65, 256, 257, 600]);
    let start = pick(rng, &[0, 0, 33, lags.end - 1, lags.end + 400]).min(len);
    let positions = start..pick(rng, &[len, len, start.midpoint(len)]);
    let mut scan =
        LagScan { source: pick(rng, &views), positions, ..plain(views[0], &given, lags) };
    while scan.bytes_per_lag() > 1 << 13 && !scan.given.is_empty() {
        scan.given = &scan.given[1..];
    }
    scan.lags.end = scan.lags.end.min(first + 2 + (1 << 20) / scan.bytes_per_lag());
    // Some methods take seconds over a large table that is well filled.
    if scan.cells_per_lag() > 1 << 12 {
        scan.positions.end = scan.positions.end.min(start + 250);
    }
    test(rng, &scan);
}

/// Gathers each block that occurs and its count, from shards that must follow one another.
#[derive(Default)]
pub struct Gathered {
    pub entries: Vec<(u64, u64)>,
    pub covered: u128,
    pub shards: usize,
}

impl Gathered {
    pub fn add(&mut self, shard: &Shard) -> lagscan_kernels::Result<()> {
        assert_eq!(shard.codes().start, self.covered);
        (self.covered, self.shards) = (shard.codes().end, self.shards + 1);
        for codes in shard.slice_ranges() {
            let scratch = &mut Vec::new();
            self.entries.extend(shard.slice(codes, scratch).entries().map(|e| (e.code, e.count)));
        }
        Ok(())
    }
}
