//! Correlates by one increment for each position and lag, which costs the same for any alphabet:
//! best for a large one.
//!
//! The positions are grouped by class first. The counters of one class and a few lags then fit the
//! nearest cache, and the symbols at those lags lie side by side. A position whose history is
//! `b a a c` adds 1 to the counters `[b][0]`, `[a][1]`, `[a][2]` and `[c][3]`.

use fearless_simd::{Level, dispatch};

use super::frame::Frame;
use super::method::{Correlator, LagMethod, LagPass};
use super::problem::{Plan, Problem};
use super::tally::Tally;
use crate::Result;
use crate::cpu::vector::prefetch;

/// The lags that are counted at once.
const LANES: usize = 32;
/// The most classes: they and "absent" are numbered in 16 bits.
const MAX_CLASSES: usize = 1 << 15;
/// How many positions ahead a history is asked for.
const AHEAD: usize = 8;

const MAX_LAGS: usize = 1 << 14;
const MAX_CELLS_PER_PASS: usize = 1 << 23;
/// A tile is long enough that each counter is incremented several times before it is moved.
const TILE_PER_CELL: usize = 32;
const MIN_TILE: usize = 1 << 17;
const MAX_TILE: usize = 1 << 21;
/// To sort a position, to increment a counter, and to move one to the tally.
const SORT_CYCLES: f64 = 25.0;
const INCREMENT_CYCLES: f64 = 2.1;
const MOVE_CYCLES: f64 = 2.0;
/// The source stays a column: eight digits at most, and two planes more.
const MAX_PLANES: usize = 10;

#[derive(Debug)]
pub(super) struct Grouped;

impl LagMethod for Grouped {
    fn allows(&self, problem: &Problem) -> bool {
        problem.classes <= MAX_CLASSES
    }

    fn sizes(&self, problem: &Problem) -> Plan {
        let lags = (MAX_CELLS_PER_PASS / problem.cells()).clamp(1, MAX_LAGS);
        let tile = (TILE_PER_CELL * problem.cells()).clamp(MIN_TILE, MAX_TILE);
        problem.plan(lags.next_multiple_of(LANES), |_| tile)
    }

    fn cycles(&self, problem: &Problem, plan: &Plan) -> f64 {
        let most_rows = problem.share * plan.tile as f64 * LANES as f64;
        let moved = problem.frames(plan) * problem.rows().min(most_rows);
        let per_lane =
            INCREMENT_CYCLES * problem.share * problem.positions as f64 + MOVE_CYCLES * moved;
        let counting = plan.lags.next_multiple_of(LANES) as f64 * per_lane;
        problem.correlating_cycles(plan, SORT_CYCLES * problem.framed(plan.lags) + counting)
    }

    fn bytes(&self, problem: &Problem, plan: &Plan) -> f64 {
        let lists = size_of::<(u16, u16, u32)>() as f64 * plan.plane_bits();
        let counters = size_of::<u32>() * problem.classes + (size_of::<u16>() << u16::BITS);
        let planes = problem.scan.source.alphabet().min(MAX_PLANES);
        problem.correlating_bytes(plan, planes, lists + counters as f64)
    }

    fn count(&self, pass: &LagPass, table: &mut [u64]) -> Result<()> {
        pass.correlate(table, &|_| Box::new(Worker::new(pass.problem.level)))
    }
}

/// By symbol and lane. Any `u16` and lane make an index, which spares the checks.
type LaneCounters = [u16; (1 << u16::BITS) + LANES];

struct Worker {
    level: Level,
    counters: Box<LaneCounters>,
    classes: Vec<u16>,
    /// Where the counters of each symbol of the source start.
    past: Vec<u16>,
    /// The positions of a frame, class by class.
    positions: Vec<u32>,
}

impl Worker {
    fn new(level: Level) -> Self {
        let (classes, past, positions) = Default::default();
        let counters = vec![0; size_of::<LaneCounters>() / 2].try_into().expect("the length fits");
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

impl Correlator for Worker {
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
fn drain(counters: &mut LaneCounters, tally: &mut Tally, class: usize, first: usize) {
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
fn increment(counters: &mut LaneCounters, past: &[u16], positions: &[u32]) {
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
