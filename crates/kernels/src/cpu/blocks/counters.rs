//! A table of narrow counters that never wrap, and that threads add to at once.
//!
//! What carries out of a counter goes on a list: in bytes, 600 is 88 and a carry of 2. The table is cut
//! into slices, each with its own list and lock.

use std::ops::Range;
use std::sync::Mutex;

use bytemuck::Pod;
use fearless_simd::{Level, dispatch};
use num_traits::WrappingAdd;

use crate::zeroed::Zeroed;
use crate::{DenseCounts, Result};

/// Stretches that are added to together lie a power of two apart, and would compete for a few sets of the
/// cache. So slices have another length, and a gap after each.
const SLICE_CELLS: usize = 15 << 11;
const SPACING: usize = SLICE_CELLS + 64;
/// How many counters are checked for a carry at once.
const CHECKED_CELLS: usize = 64;

/// One byte or two.
pub(super) trait Counter:
    Pod + Ord + From<u8> + Into<u64> + WrappingAdd + Send + Sync
{
    const BITS: usize = 8 * size_of::<Self>();
}

impl Counter for u8 {}
impl Counter for u16 {}

/// The counts of a range of codes.
pub(super) struct Counters<C> {
    level: Level,
    codes: Range<u64>,
    low: Zeroed<C>,
    carries: Vec<Carries>,
}

/// For a slice: cells, and how often each has wrapped. A cell may come more than once.
#[derive(Clone, Default)]
struct Carries(Vec<(u16, u16)>);

/// [`Counters`] that are being added to.
pub(super) struct Adder<'a, C> {
    pub codes: Range<u64>,
    address: usize,
    slices: Vec<Mutex<(&'a mut [C], &'a mut Carries)>>,
}

impl<C: Counter> Counters<C> {
    pub fn new(level: Level, codes: &Range<u64>) -> Result<Self> {
        let len = (codes.end - codes.start) as usize;
        let carries = vec![Carries::default(); len.div_ceil(SLICE_CELLS)];
        Ok(Self { level, codes: codes.clone(), low: Zeroed::new(index(len))?, carries })
    }

    pub fn adder(&mut self) -> Adder<'_, C> {
        Adder {
            codes: self.codes.clone(),
            address: self.low.as_ptr().addr(),
            slices: self.low.chunks_mut(SPACING).zip(&mut self.carries).map(Mutex::new).collect(),
        }
    }
}

/// Where a cell's counter lies.
fn index(cell: usize) -> usize {
    cell / SLICE_CELLS * SPACING + cell % SLICE_CELLS
}

/// Cuts `cells` at the ends of slices.
fn pieces(mut cells: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let end = cells.end.min((cells.start + 1).next_multiple_of(SLICE_CELLS));
        (!cells.is_empty()).then(|| std::mem::replace(&mut cells.start, end)..end)
    })
}

impl<C: Counter> DenseCounts for Counters<C> {
    fn read(&self, first: u64, counts: &mut [u64]) {
        let first = (first - self.codes.start) as usize;
        for cells in pieces(first..first + counts.len()) {
            let counts = &mut counts[cells.start - first..cells.end - first];
            let low = &self.low[index(cells.start)..];
            dispatch!(self.level, _ => for (count, &low) in counts.iter_mut().zip(low) {
                *count = low.into();
            });
            for &(cell, times) in &self.carries[cells.start / SLICE_CELLS].0 {
                let at = usize::from(cell).wrapping_sub(cells.start % SLICE_CELLS);
                if let Some(count) = counts.get_mut(at) {
                    *count += u64::from(times) << C::BITS;
                }
            }
        }
    }
}

impl<C: Counter> Adder<'_, C> {
    /// The cells of those of `codes` that it has.
    fn cells(&self, codes: Range<u64>) -> Range<usize> {
        let Range { start, end } = self.codes;
        let cell = |code: u64| (code.clamp(start, end) - start) as usize;
        cell(codes.start)..cell(codes.end)
    }

    /// The addresses of their first lock and of their counters, to prefetch them.
    pub fn addresses(&self, codes: Range<u64>) -> (usize, Range<usize>) {
        let (cells, address) =
            (self.cells(codes), |cell| self.address + index(cell) * size_of::<C>());
        let lock = self.slices.as_ptr().wrapping_add(cells.start / SLICE_CELLS);
        (lock.addr(), address(cells.start)..address(cells.end))
    }

    /// Adds `amounts` to the codes from `first` on, as far as it has them.
    #[inline(always)]
    pub fn add(&self, first: u64, amounts: &[u8]) {
        for cells in pieces(self.cells(first..first + amounts.len() as u64)) {
            let (slice, start) = (cells.start / SLICE_CELLS, cells.start % SLICE_CELLS);
            let (low, carries) = &mut *self.slices[slice].lock().expect("no holder panics");
            let low = &mut low[start..][..cells.len()];
            let amounts = &amounts[(self.codes.start + cells.start as u64 - first) as usize..];
            let mut has_wrapped = false;
            for (counter, &amount) in low.iter_mut().zip(amounts) {
                *counter = counter.wrapping_add(&amount.into());
                has_wrapped |= *counter < amount.into();
            }
            if has_wrapped {
                carries.note(start, low, amounts);
            }
        }
    }

    /// Adds to one code, if it has it.
    pub fn add_one(&self, code: u64, mut amount: u64) {
        while amount > 0 {
            let part = amount.min(u8::MAX.into());
            self.add(code, &[part as u8]);
            amount -= part;
        }
    }
}

impl Carries {
    /// Lists the cells from `first` on that have wrapped in gaining `amounts`.
    #[inline(always)]
    fn note<C: Counter>(&mut self, first: usize, low: &[C], amounts: &[u8]) {
        let groups = low.chunks(CHECKED_CELLS).zip(amounts.chunks(CHECKED_CELLS));
        for (first, (low, amounts)) in (first..).step_by(CHECKED_CELLS).zip(groups) {
            let wrapped = || low.iter().zip(amounts).map(|(&low, &amount)| low < amount.into());
            if wrapped().fold(false, |any, one| any | one) {
                (first..).zip(wrapped()).filter(|cell| cell.1).for_each(|cell| self.push(cell.0));
            }
        }
    }

    #[inline(never)]
    fn push(&mut self, cell: usize) {
        let list = &mut self.0;
        if list.len() == list.capacity() {
            list.sort_unstable();
            list.dedup_by(|next, kept| {
                let sum = kept.1.checked_add(next.1).filter(|_| next.0 == kept.0);
                sum.map(|sum| kept.1 = sum).is_some()
            });
            list.reserve_exact(list.len() / 2 + 16);
        }
        list.push((cell as u16, 1));
    }
}
