//! Correlates by one increment for each position and lag, which costs the same for any alphabet:
//! best for a large one.
//!
//! The positions are grouped by class first. The counters of one class and a few lags then fit the
//! nearest cache, and the symbols at those lags lie side by side.

use fearless_simd::{Level, dispatch};

use super::Correlator;
use super::frame::Frame;
use super::tally::Tally;
use crate::Result;
use crate::cpu::prefetch;

/// The lags that are counted at once.
pub(super) const LANES: usize = 32;
/// The most classes: they and "absent" are numbered in 16 bits.
pub(super) const MAX_CLASSES: usize = 1 << 15;
/// How many positions ahead a window is asked for.
const AHEAD: usize = 8;

/// By symbol and lane. Any `u16` and lane make an index, which spares the checks.
type Counters = [u16; (1 << u16::BITS) + LANES];

pub(super) struct Grouped {
    level: Level,
    counters: Box<Counters>,
    classes: Vec<u16>,
    /// Where the counters of each symbol of the source start.
    past: Vec<u16>,
    /// The positions of a frame, class by class.
    positions: Vec<u32>,
}

impl Grouped {
    pub fn new(level: Level) -> Self {
        let (classes, past, positions) = Default::default();
        let counters = vec![0; size_of::<Counters>() / 2].try_into().expect("the length fits");
        Self { level, counters, classes, past, positions }
    }

    /// Sorts the positions of `frame` by class, the absent last, and returns where each class ends.
    fn group(&mut self, frame: &Frame) -> Vec<u32> {
        frame.classes.write_numbers(0, &mut self.classes);
        let classes = &self.classes[..frame.len];
        let mut next = vec![0; (1 << frame.classes.digits.len()) + 2];
        classes.iter().for_each(|&class| next[usize::from(class) + 1] += 1);
        for class in 1..next.len() {
            next[class] += next[class - 1];
        }
        self.positions.resize(frame.len, 0);
        for (position, &class) in (0..).zip(classes) {
            let next = &mut next[usize::from(class)];
            self.positions[*next as usize] = position;
            *next += 1;
        }
        next
    }
}

impl Correlator for Grouped {
    fn add(&mut self, frame: &Frame, tally: &mut Tally) -> Result<()> {
        let (ends, mut start) = (self.group(frame), 0);
        frame.past.write_numbers(LANES.ilog2() as usize, &mut self.past);
        self.past.resize(frame.len + tally.lags + LANES, 0);
        for (class, &end) in ends[..tally.totals.len()].iter().enumerate() {
            let positions =
                &self.positions[std::mem::replace(&mut start, end) as usize..end as usize];
            tally.totals[class] += positions.len() as u64;
            for positions in positions.chunks(u16::MAX.into()) {
                for first in (0..tally.lags).step_by(LANES) {
                    increment(&mut self.counters, &self.past[first..], positions);
                    dispatch!(self.level, _ => drain(&mut self.counters, tally, class, first));
                }
            }
        }
        Ok(())
    }
}

/// Moves the counts of the symbols to the rows of `class`, from lane `first` on.
#[inline(always)]
fn drain(counters: &mut Counters, tally: &mut Tally, class: usize, first: usize) {
    let counters = &mut counters.as_chunks_mut::<LANES>().0[..tally.symbols];
    for (symbol, counts) in counters.iter().enumerate() {
        if *counts != [0; LANES] {
            let row = tally.row(class, symbol)[first..].iter_mut().zip(counts);
            row.for_each(|(sum, &count)| *sum += u64::from(count));
        }
    }
    counters.fill([0; LANES]);
}

/// What is absent goes to counters past those of the symbols, which wrap and are never read.
#[inline(never)]
fn increment(counters: &mut Counters, past: &[u16], positions: &[u32]) {
    for (index, &position) in positions.iter().enumerate() {
        let coming = positions.get(index + AHEAD).map_or(0, |&coming| coming as usize);
        prefetch(past.as_ptr().wrapping_add(coming).cast());
        prefetch(past.as_ptr().wrapping_add(coming + LANES - 1).cast());
        for (lane, &start) in past[position as usize..][..LANES].iter().enumerate() {
            let counter = &mut counters[usize::from(start) + lane];
            *counter = counter.wrapping_add(1);
        }
    }
}
