//! Finds long stretches that occur twice.
//!
//! An *anchor* is a position where the bits at a fixed set of distances match a pattern, so two copies
//! have their anchors at the same positions, however they are aligned. With the distances a byte apart,
//! a few vector operations test every bit position at once. Anchors that are followed by the same
//! bits suggest a distance, which is then checked symbol by symbol.

use fearless_simd::{Level, dispatch};

use crate::blocks::sort;
use crate::job::Job;
use crate::workers::share;
use crate::{Result, Run, Sequence, Tile};

/// The bits after an anchor that must agree.
const KEY_BITS: usize = 256;

/// The bits that a thread searches at a time.
const TASK_BITS: u64 = 1 << 19;

/// How many of the most suggested distances are checked.
const CHECKED: usize = 4;

/// A stretch that occurs again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Repeat {
    /// Where the first copy starts.
    pub start: u64,
    /// How many positions later the second does.
    pub distance: u64,
    /// The symbols in each, up to [`Repeat::LONGEST`]; neither leaves its run.
    pub length: u64,
}

impl Repeat {
    /// Copies are not followed further than this.
    pub const LONGEST: u64 = 1 << 22;
}

/// Where to look for repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum RepeatSearch {
    /// Everywhere. Copies of a few times the square root of the input's bits are found.
    Thorough,
    /// In a part that is sure to meet both copies if the input starts over, and that grows only as
    /// the square root of the input.
    Quick,
}

#[derive(Clone, Copy)]
struct Anchor {
    key: u64,
    position: u64,
}

/// The bits that an anchor has at distances 0, 8, 16 and so on, each spread over a byte and inverted.
type Pattern = Vec<u8>;

pub(crate) fn find(
    level: Level,
    job: Job,
    sequence: Sequence,
    search: RepeatSearch,
) -> Result<Vec<Repeat>> {
    let width = sequence.width() as u64;
    let bits = sequence.len() * width;
    if bits <= KEY_BITS as u64 {
        return Ok(Vec::new());
    }
    let spacing_bits = (bits.ilog2() / 2).min(17);
    let (task_len, key_len) = (TASK_BITS / width, (KEY_BITS as u64).div_ceil(width));
    let all = sequence.len().div_ceil(task_len);
    // Whatever the distance, a task at a multiple of `gap` lies that far after some of the first.
    let gap = if search == RepeatSearch::Quick { all.isqrt() } else { 1 };
    let tasks: Vec<u64> =
        (0..all).filter(|&task| task <= gap || task % gap == 0 || task + 1 == all).collect();

    let pattern = choose_pattern(level, sequence, spacing_bits);
    job.monitor.begin("Looking for repeats", tasks.len() as u64 * task_len);
    let found = share(
        tasks.len(),
        usize::MAX,
        || Ok((Vec::new(), Vec::new())),
        |(found, scratch), task| {
            let start = tasks[task] * task_len;
            let part = sequence.slice(start..start + task_len + key_len);
            let most = 8 * (part.len() >> spacing_bits) as usize + 8;
            let anchors = anchors(level, part, &pattern, most, scratch).into_iter();
            let own = anchors.filter(|anchor| anchor.position < task_len);
            found.extend(own.map(|anchor| Anchor { position: start + anchor.position, ..anchor }));
            job.advance(task_len)
        },
    )?;
    let mut anchors: Vec<Anchor> = found.into_iter().flat_map(|(found, _)| found).collect();
    sort(&mut anchors, |anchor| (anchor.key, anchor.position));

    let twins = anchors.windows(2).filter(|pair| pair[0].key == pair[1].key);
    let mut twins: Vec<_> =
        twins.map(|pair| (pair[1].position - pair[0].position, pair[0].position)).collect();
    sort(&mut twins, |&twin| twin);
    let mut by_distance: Vec<_> = twins.chunk_by(|a, b| a.0 == b.0).collect();
    by_distance.sort_by_key(|twins| std::cmp::Reverse(twins.len()));
    let middles = by_distance.iter().take(CHECKED).map(|twins| twins[twins.len() / 2]);
    Ok(middles.filter_map(|(distance, position)| follow(sequence, position, distance)).collect())
}

/// Of a few patterns taken from the data, the one that matches nearest to once in 2^`spacing_bits`.
/// A fixed pattern might never match biased bits, or always.
fn choose_pattern(level: Level, sequence: Sequence, spacing_bits: u32) -> Pattern {
    const CANDIDATES: u64 = 8;
    let trial = sequence
        .slice(sequence.len() / 4..sequence.len() / 4 + (8 << spacing_bits) + KEY_BITS as u64);
    let (len, scratch) = (spacing_bits as usize, &mut Vec::new());
    let from_data = (0..CANDIDATES).map(|i| {
        let start = (sequence.len() - (KEY_BITS / sequence.width()) as u64) / CANDIDATES * i;
        let tile = sequence.tile(start..start + 1, scratch);
        (0..len).map(|j| if tile.word(8 * j) >> 63 == 1 { 0 } else { 0xff }).collect()
    });
    // In very biased data, the patterns that match now and then have one or two of the rare bit.
    let lopsided = [(1, 0), (1, 0xff), (2, 0), (2, 0xff)].map(|(rare, byte): (usize, u8)| {
        (0..len).map(|j| if j < rare { byte } else { !byte }).collect()
    });
    let candidates: Vec<Pattern> = from_data.chain(lopsided).collect();
    let miss = |pattern: &Pattern| {
        anchors(level, trial, pattern, 1 << 10, scratch)
            .len()
            .checked_ilog2()
            .map_or(u32::MAX, |log| log.abs_diff(3))
    };
    candidates.into_iter().min_by_key(miss).expect("there are candidates")
}

/// The first `most` anchors of `sequence` whose keys it holds.
fn anchors(
    level: Level,
    sequence: Sequence,
    pattern: &[u8],
    most: usize,
    scratch: &mut Vec<u8>,
) -> Vec<Anchor> {
    let width = sequence.width();
    let Some(last_bit) = (sequence.len() as usize * width).checked_sub(KEY_BITS) else {
        return Vec::new();
    };
    let mut anchors = Vec::new();
    dispatch!(level, _ => {
        let tile = sequence.tile(0..sequence.len(), scratch);
        for start in (0..=(tile.first_bit + last_bit) / 8).step_by(128) {
            let matches = match_bytes(&tile.bytes[start..], pattern);
            if matches.iter().fold(0, |any, byte| any | byte) == 0 {
                continue;
            }
            for (i, word) in matches.as_chunks().0.iter().enumerate() {
                let mut word = u64::from_be_bytes(*word).reverse_bits();
                while word != 0 && anchors.len() < most {
                    let bit = (8 * start + 64 * i + word.trailing_zeros() as usize).wrapping_sub(tile.first_bit);
                    if bit <= last_bit && bit.is_multiple_of(width) {
                        anchors.push(Anchor { key: key(tile, bit), position: (bit / width) as u64 });
                    }
                    word &= word - 1;
                }
            }
            if anchors.len() == most {
                break;
            }
        }
    });
    anchors
}

/// A bit for each position of 128 bytes, set where the pattern matches.
#[inline(always)]
fn match_bytes(bytes: &[u8], pattern: &[u8]) -> [u8; 128] {
    let mut matches = [0xff; 128];
    for (bytes, inverted) in bytes.windows(128).zip(pattern) {
        for (matched, byte) in matches.iter_mut().zip(bytes) {
            *matched &= byte ^ inverted;
        }
    }
    matches
}

fn key(tile: Tile, bit: usize) -> u64 {
    let mix = |key: u64, word| {
        (key.rotate_left(29) ^ tile.word(bit + 64 * word)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    (0..KEY_BITS / 64).fold(0, mix)
}

/// The repeat at this distance that covers `position`, if the symbols there are equal.
fn follow(sequence: Sequence, position: u64, distance: u64) -> Option<Repeat> {
    let room = |at: u64| {
        let run = sequence.runs().find(|run| run.end > at).filter(|run| run.start <= at);
        run.map(|Run { start, end }| (at - start, end - at))
    };
    let (first, second) = (room(position)?, room(position + distance)?);
    let step = 64 / sequence.width() as u64;
    let is_equal = |at: u64, len: u64| {
        sequence.packed_block(at, len as usize)
            == sequence.packed_block(at + distance, len as usize)
    };
    // How far `is_equal(done, len)` holds: by whole words, and then by symbols.
    let reach = |most: u64, is_equal: &dyn Fn(u64, u64) -> bool| {
        [step, 1].into_iter().fold(0, |mut done, len| {
            while done + len <= most && is_equal(done, len) {
                done += len;
            }
            done
        })
    };
    let after = reach(first.1.min(second.1).min(Repeat::LONGEST), &|done, len| {
        is_equal(position + done, len)
    });
    let most = first.0.min(second.0).min(Repeat::LONGEST - after);
    let before = reach(most, &|done, len| is_equal(position - done - len, len));
    (after > 0).then_some(Repeat { start: position - before, distance, length: before + after })
}
