//! Searches for one lag that acts in only some bits of a word, and for one at a power of two.
//!
//! The bits that lie at one phase of a word form a *lane*. Its covariance at a lag is compared with
//! that of all lanes, so neither a bias of the lane nor a lag that acts everywhere makes a find.

use std::ops::Range;

use lagscan_kernels::{Engine, LONGEST_CYCLE, Phases, Sequence};

use super::{Part, Proposal, Proposals, Reach, Search};
use crate::Result;

const WORDS: [usize; 7] = [2, 4, 8, 16, 24, 32, 64];
/// The largest lag that is tried in lanes, the powers of two aside.
const MAX_LAG: u64 = 8192;
/// The positions times the lags that each of the two sets of lags may cost.
const WORK: u64 = 3 << 35;
/// The most positions for a set of lags, and for each power of two.
const POSITIONS: u64 = 1 << 29;
const POWER_POSITIONS: u64 = 1 << 25;
/// The fewest positions that are searched: 128 for each lane of the longest word.
const FEWEST_POSITIONS: u64 = 8192;
/// The normal score by which a power of two must stand out from the lags beside it. A slow drift
/// makes all far lags look alike.
const PEAK_SCORE: f64 = 3.0;
/// Effects that are within so many standard errors of each other count as the same.
const SAME_LANES: f64 = 4.0;
const SAME_LAGS: f64 = 2.0;

/// For each phase, the covariance of the bits as ±1 and those a lag before, times their number.
type Covariances = [f64; LONGEST_CYCLE];

/// A lag that acts in some lanes.
struct Find {
    lag: u64,
    phases: Phases,
    /// Its covariance there, and the standard error of that.
    effect: f64,
    noise: f64,
    /// The effect, less what the choice among so many may have added.
    least_effect: f64,
}

impl Find {
    /// `sum` is of the covariances at `phases` among `len` positions, and `least` the normal score
    /// that it takes to stand out.
    fn new(lag: u64, phases: Phases, sum: f64, len: u64, least: f64) -> Self {
        let positions = len as f64 * phases.iter().count() as f64 / phases.cycle as f64;
        let (effect, noise) = (sum.abs() / positions, positions.sqrt().recip());
        Self { lag, phases, effect, noise, least_effect: effect - least * noise }
    }
}

pub(super) fn search(
    bits: Sequence,
    max_lag: u64,
    engine: &Engine,
    found: &mut Proposals,
) -> Result<()> {
    let near = max_lag.min(MAX_LAG);
    let room = |lag: u64| bits.len().checked_sub(lag).filter(|&room| room >= FEWEST_POSITIONS);
    let Some(room_near) = room(near) else { return Ok(()) };
    let lanes = WORDS.iter().sum::<usize>() as f64;

    // A word's own past lies at whole bytes, so those lags get more positions than the others.
    let (whole_bytes, others): (Vec<u64>, Vec<u64>) = (1..=near).partition(|lag| lag % 8 == 0);
    let (rivals, mut finds) = (near as f64 * lanes, Vec::new());
    for (lags, is_told) in
        [(others, false), (whole_bytes, true)].into_iter().filter(|set| !set.0.is_empty())
    {
        let len = room_near.min(POSITIONS).min(WORK / lags.len() as u64);
        engine.monitor().begin("looking in each bit of a word", len);
        let part = Part { share: 1.0 / 32.0, ..Part::new(len, rivals) };
        let all = covariances(bits, &lags, near..near + len, engine)?;
        finds.extend(
            lags.iter().zip(&all).filter_map(|(&lag, at)| in_lanes(lag, at, len, part.score)),
        );
        let reach = Reach { search: Search::Lane, max_lag: near, part: Some(part) };
        found.reach.extend(is_told.then_some(reach));
    }
    found.all.extend(best(finds, Search::Lane, rivals));

    let powers = (1..u64::BITS).map(|power| 1 << power).filter(|&lag| lag > near);
    let powers =
        Vec::from_iter(powers.map_while(|lag| Some((lag, room(lag + 1)?.min(POWER_POSITIONS)))));
    let (rivals, mut finds) = (powers.len() as f64 * (lanes + 1.0), Vec::new());
    let score = Part::new(0, rivals).score;
    engine.monitor().begin("looking at powers of two", powers.iter().map(|power| power.1).sum());
    for &(lag, len) in &powers {
        let positions = lag + 1..lag + 1 + len;
        let own = &covariances(bits, &[lag], positions.clone(), engine)?[0];
        finds.extend(in_lanes(lag, own, len, score));
        let pooled = |all: &Covariances| all.iter().sum::<f64>() / (len as f64).sqrt();
        if lag > max_lag && pooled(own).abs() >= score {
            let beside = covariances(bits, &[lag - 1, lag + 1], positions, &engine.quiet())?;
            let peak = pooled(own) - (pooled(&beside[0]) + pooled(&beside[1])) / 2.0;
            let is_peak = peak.abs() >= PEAK_SCORE.max(pooled(own).abs() / 4.0);
            let everywhere = Find::new(lag, Phases::ALL, own.iter().sum(), len, score);
            finds.extend(is_peak.then_some(everywhere));
        }
    }
    found.all.extend(best(finds, Search::Power, rivals));
    // The last power may have few positions, so the one before it is what is promised.
    let told = powers.iter().rev().find(|(lag, _)| *lag <= bits.len() / 2);
    found.reach.extend(told.map(|&(max_lag, positions)| Reach {
        search: Search::Power,
        max_lag,
        part: Some(Part::new(positions, rivals)),
    }));
    Ok(())
}

fn covariances(
    bits: Sequence,
    lags: &[u64],
    positions: Range<u64>,
    engine: &Engine,
) -> Result<Vec<Covariances>> {
    let cycle = LONGEST_CYCLE as u64;
    let before = |end: u64, phase: usize| (end + cycle - 1 - phase as u64) / cycle;
    let sizes: Covariances = std::array::from_fn(|phase| {
        (before(positions.end, phase) - before(positions.start, phase)) as f64
    });
    let sets = Vec::from_iter(lags.iter().map(std::slice::from_ref).chain([&[][..]]));
    let mut counts = engine.xors_by_phase(bits, &sets, positions)?;
    let ones = counts.pop().expect("the last set is the empty one");
    let means: Covariances =
        std::array::from_fn(|phase| 1.0 - 2.0 * ones[phase] as f64 / sizes[phase]);
    let of_lag = |(lag, unequal): (&u64, [u64; LONGEST_CYCLE])| {
        let mut earlier = means;
        earlier.rotate_right((lag % cycle) as usize);
        std::array::from_fn(|at| {
            sizes[at] * (1.0 - means[at] * earlier[at]) - 2.0 * unequal[at] as f64
        })
    };
    Ok(lags.iter().zip(counts).map(of_lag).collect())
}

/// The word whose lanes differ most at a lag, if one of them reaches the `least` normal score.
fn in_lanes(lag: u64, covariances: &Covariances, len: u64, least: f64) -> Option<Find> {
    let (by_64, by_24) = (folded(covariances, 64), folded(covariances, 24));
    let total: f64 = by_24[..24].iter().sum();
    let of_word = |word: usize| {
        let sums = if word == 24 { by_24 } else { folded(&by_64, word) };
        let share = 1.0 / word as f64;
        let excess = |phase: u64| sums[phase as usize] - total * share;
        let noise = (len as f64 * share * (1.0 - share)).sqrt();
        let differs = |phase: &u64| excess(*phase).abs() >= least * noise;
        let strength = |phase: &u64| sums[*phase as usize].abs();
        let best =
            (0..word as u64).filter(differs).max_by(|a, b| strength(a).total_cmp(&strength(b)))?;
        let is_alike = |phase| (excess(phase) - excess(best)).abs() <= SAME_LANES * noise;
        let phases = Phases::of(word as u64, |phase| differs(&phase) && is_alike(phase));
        let sum = phases.iter().map(|phase| sums[phase as usize]).sum();
        Some(Find::new(lag, phases, sum, len, least))
    };
    // A longer word can hold the same lanes, and must do better than by chance.
    let finds = WORDS.into_iter().filter_map(of_word);
    finds.reduce(|best, find| {
        if find.least_effect > best.least_effect + SAME_LAGS * best.noise { find } else { best }
    })
}

/// The sums at each phase of a `word`.
#[inline(always)]
fn folded(by_phase: &[f64], word: usize) -> [f64; 64] {
    let mut sums = [0.0; 64];
    for cycle in by_phase.chunks_exact(word) {
        sums.iter_mut().zip(cycle).for_each(|(sum, more)| *sum += more);
    }
    sums
}

/// The strongest find, or a shorter lag that is as strong.
fn best(finds: Vec<Find>, search: Search, rivals: f64) -> Option<Proposal> {
    let strongest = finds.iter().max_by(|a, b| a.least_effect.total_cmp(&b.least_effect))?;
    let tied = finds.iter().filter(|find| {
        find.effect >= strongest.effect - SAME_LAGS * strongest.noise
            && find.noise <= 4.0 * strongest.noise
    });
    let find = tied.min_by_key(|find| find.lag)?;
    Some(Proposal::new(search, vec![find.lag], find.phases, rivals))
}
