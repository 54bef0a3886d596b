//! Correlates by counting the ones that a class shares with a shifted plane, for each class, plane and
//! lag. Nothing is paid for each position: best for few classes and lags.
//!
//! ```text
//! positions of the class    1 0 0 1 1 0 1
//! the plane at lag 2        1 1 0 0 1 0 1
//! both                      1 0 0 0 1 0 1    3 times
//! ```

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::bits::add_sixteen;
use super::frame::Frame;
use super::histories::Histories;
use super::method::{Correlator, LagMethod, LagPass};
use super::problem::{Plan, Problem};
use super::tally::Tally;
use crate::Result;
use crate::cpu::vector::vector_bits;
use crate::cpu::vector::{CacheLine, load_bytes};

const TILE: usize = 1 << 16;
const MAX_LAGS: usize = 1 << 14;
/// For each row of the tally and lag: a vector, counted directly or through adders, and a frame.
const DIRECT_CYCLES: f64 = 1.5;
const ADDER_CYCLES: f64 = 2.2;
const SUM_CYCLES_PER_FRAME: f64 = 25.0;
/// To find the positions of a class.
const MASK_CYCLES_PER_POSITION: f64 = 0.03;
const MASK_CYCLES_PER_FRAME: f64 = 200.0;

#[derive(Debug)]
pub(super) struct Popcount {
    /// Whether to count each vector, rather than first compress sixteen by carry-save adders.
    pub direct: bool,
}

impl LagMethod for Popcount {
    fn sizes(&self, problem: &Problem) -> Plan {
        problem.plan(MAX_LAGS, |_| TILE)
    }

    fn cycles(&self, problem: &Problem, plan: &Plan) -> f64 {
        let (framed, frames) = (problem.framed(plan.lags), problem.frames(plan));
        let per_vector = if self.direct { DIRECT_CYCLES } else { ADDER_CYCLES };
        let per_lag =
            per_vector * framed / vector_bits(problem.level) as f64 + SUM_CYCLES_PER_FRAME * frames;
        let per_class = problem.planes as f64 * plan.lags as f64 * per_lag
            + MASK_CYCLES_PER_POSITION * framed
            + MASK_CYCLES_PER_FRAME * frames;
        problem.correlating_cycles(plan, problem.counted_classes() * per_class)
    }

    fn bytes(&self, problem: &Problem, plan: &Plan) -> f64 {
        let planes = problem.scan.source.alphabet();
        problem.correlating_bytes(plan, planes, Histories::bytes(plan, planes, 1))
    }

    fn count(&self, pass: &LagPass, table: &mut [u64]) -> Result<()> {
        let (level, direct, tile) = (pass.problem.level, self.direct, pass.plan.tile);
        pass.correlate(table, &|tally| {
            Box::new(Worker { level, direct, histories: Histories::new(tally, tile, 1) })
        })
    }
}

struct Worker {
    level: Level,
    direct: bool,
    histories: Histories,
}

/// Whether one instruction counts the ones of a vector.
pub(super) fn has_vector_popcount(level: Level) -> bool {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    return level.as_avx512().is_some();
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    return !level.is_fallback();
}

impl Correlator for Worker {
    fn add(&mut self, frame: &Frame, tally: &mut Tally) -> Result<()> {
        self.histories.reset();
        let start = self.histories.push(frame);
        frame.classes.for_each_value(&mut |class, mask| {
            tally.totals[class] += mask.count_ones();
            let mask: Vec<CacheLine> = bytemuck::pod_collect_to_vec(&mask.words);
            let mask: &[u8] = bytemuck::cast_slice(&mask);
            for (symbol, bytes) in self.histories.planes() {
                let row = tally.row(class, symbol);
                dispatch!(self.level, simd => for shift in 0..8 {
                    // The lags of one shift read the same bytes, which stay in the nearest cache.
                    for bit in (shift..row.len()).step_by(8) {
                        let offset = self.histories.offset((start + bit) as u32) as usize;
                        let history = &bytes[offset..][..mask.len()];
                        row[bit] += common_ones(simd, mask, history, self.direct);
                    }
                });
            }
        });
        Ok(())
    }
}

#[inline(always)]
fn common_ones<S: Simd>(simd: S, a: &[u8], b: &[u8], direct: bool) -> u64 {
    let (bytes, zero) = (S::u8s::LEN, S::u64s::splat(simd, 0));
    let groups = a.len() / (16 * bytes);
    let mut ones = zero;
    if direct {
        for (a, b) in a.chunks_exact(16 * bytes).zip(b.chunks_exact(16 * bytes)) {
            let mut ones_by_byte = S::u8s::splat(simd, 0);
            for index in 0..16 {
                ones_by_byte += common(simd, a, b, index).bitcast::<S::u8s>().count_ones();
            }
            ones += sum_bytes::<S>(ones_by_byte.bitcast());
        }
    } else if groups > 0 {
        let mut digits = [zero; 4];
        for (a, b) in a.chunks_exact(16 * bytes).zip(b.chunks_exact(16 * bytes)) {
            ones += add_sixteen::<S>(
                &mut digits,
                #[inline(always)]
                |i| common(simd, a, b, i),
            )
            .count_ones();
        }
        for digit in digits.into_iter().rev() {
            ones = ones + ones + digit.count_ones();
        }
    }
    for index in 16 * groups..a.len() / bytes {
        ones += common(simd, a, b, index).count_ones();
    }
    ones.reduce_sum()
}

#[inline(always)]
fn common<S: Simd>(simd: S, a: &[u8], b: &[u8], vector: usize) -> S::u64s {
    load_bytes(simd, &a[vector * S::u8s::LEN..]) & load_bytes(simd, &b[vector * S::u8s::LEN..])
}

/// The sum of the eight bytes of each lane.
#[inline(always)]
fn sum_bytes<S: Simd>(bytes: S::u64s) -> S::u64s {
    let pairs = (bytes & 0x00ff_00ff_00ff_00ff) + (bytes >> 8 & 0x00ff_00ff_00ff_00ff);
    let fours = pairs + (pairs >> 16);
    (fours + (fours >> 32)) & 0xffff
}
