//! The source planes of recent frames, end to end, and copied at each shift within a byte, so that
//! any history starts at a whole byte: that of position 19 starts at byte 2 of the copy shifted by 3.

use std::ops::{Add, BitAnd, Mul, Shr};

use fearless_simd::dispatch;

use super::frame::Frame;
use super::problem::Plan;
use super::tally::Tally;

pub(super) struct Histories {
    /// Histories start only at multiples of this, which spares the other copies.
    stride: usize,
    /// The words from one copy to the next.
    pitch: usize,
    bytes_per_shift: u32,
    /// The words at the start of each copy that stay clear: a history that adds nothing.
    clear: usize,
    used: usize,
    /// The copies of each plane, empty until they are needed.
    copies: Vec<Vec<u64>>,
    /// The planes that some frame since the last [`Self::reset`] has had.
    live: Vec<usize>,
}

impl Histories {
    /// A bound on the memory for so many `planes`.
    pub fn bytes(plan: &Plan, planes: usize, stride: usize) -> f64 {
        const PADDING: usize = 4096;
        let bits = plan.tile * plan.tiles_held + 3 * plan.lags + PADDING;
        (bits * planes) as f64 / stride as f64
    }

    /// Room for at least one frame of `positions`.
    pub fn new(tally: &Tally, positions: usize, stride: usize) -> Self {
        let clear = tally.lags.div_ceil(512) * 8 + 8;
        // An odd number of cache lines keeps the copies in different sets.
        let pitch = (positions.div_ceil(512) * 8 + 3 * clear) | 8;
        let copies = vec![Vec::new(); tally.symbols];
        let bytes_per_shift = (pitch * 8 / stride) as u32;
        Self { stride, pitch, bytes_per_shift, clear, used: clear, copies, live: Vec::new() }
    }

    pub fn has_room(&self, frame: &Frame) -> bool {
        self.used + frame.len.div_ceil(512) * 8 + 2 * self.clear <= self.pitch
    }

    pub fn reset(&mut self) {
        self.used = self.clear;
        self.live.clear();
    }

    /// Appends the source of `frame`, and returns the position at which it starts.
    pub fn push(&mut self, frame: &Frame) -> usize {
        let (start, end) = (self.used, self.used + frame.len.div_ceil(512) * 8 + self.clear);
        self.used = end;
        let planes = frame.planes();
        for &symbol in &self.live {
            if planes.binary_search_by_key(&symbol, |plane| plane.0).is_err() {
                let copies = self.copies[symbol].chunks_exact_mut(self.pitch);
                copies.for_each(|copy| copy[start..end].fill(0));
            }
        }
        for (symbol, plane) in &planes {
            let copies = &mut self.copies[*symbol];
            if copies.is_empty() {
                *copies = vec![0; self.pitch * 8 / self.stride];
                self.live.push(*symbol);
            } else if !self.live.contains(symbol) {
                copies.chunks_exact_mut(self.pitch).for_each(|copy| copy[..start].fill(0));
                self.live.push(*symbol);
            }
            for (index, copy) in copies.chunks_exact_mut(self.pitch).enumerate() {
                let shift = index * self.stride;
                dispatch!(plane.level, _ => copy_shifted(&plane.words, shift, &mut copy[start..]));
            }
        }
        start * 64
    }

    /// The byte at which the history of `position` starts. That of position 0 is clear.
    #[inline(always)]
    pub fn offset<T>(&self, position: T) -> T
    where
        T: Copy
            + BitAnd<u32, Output = T>
            + Mul<u32, Output = T>
            + Shr<u32, Output = T>
            + Add<Output = T>,
    {
        (position & 7) * self.bytes_per_shift + (position >> 3)
    }

    /// Each plane that may hold a one, by its symbol.
    #[inline(always)]
    pub fn planes(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.live.iter().map(|&symbol| (symbol, bytemuck::cast_slice(&self.copies[symbol])))
    }
}

#[inline(always)]
fn copy_shifted(words: &[u64], shift: usize, copy: &mut [u64]) {
    for ((word, low), high) in copy.iter_mut().zip(words).zip(&words[1..]) {
        *word = low >> shift | high << 1 << (63 - shift);
    }
    copy[words.len() - 1] = words[words.len() - 1] >> shift;
}
