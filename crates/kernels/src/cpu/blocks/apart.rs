//! Counts windows in a table for each thread, small enough to stay in its caches.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::Pass;
use super::counters::sum_groups;
use super::windows::Take;
use crate::Result;
use crate::workers::share;
use crate::zeroed::Zeroed;

/// One thread's counts.
struct Tally {
    /// For each window. They are drained before they, or their sums, could wrap.
    windows: Zeroed<u32>,
    /// How many blocks `windows` may hold.
    pending: u64,
    /// For each block.
    blocks: Zeroed<u64>,
    scratch: Vec<u8>,
}

/// A table with a counter for every code that it will be handed.
struct Unchecked<'a>(&'a mut [u32]);

impl Take for Unchecked<'_> {
    #[inline(always)]
    fn take(&mut self, code: u64) {
        // SAFETY: `count` passes `Windows::read` the range of this table's indices, and it hands
        // over nothing beyond that range.
        *unsafe { self.0.get_unchecked_mut(code as usize) } += 1;
    }
}

/// The count of every block of `pass`.
pub(super) fn count(pass: &Pass, threads: usize) -> Result<Zeroed<u64>> {
    let alphabet = pass.alphabet();
    let [windows, blocks] =
        [pass.windows.symbols(), pass.windows.k].map(|len| alphabet.pow(len as u32));
    let start = || {
        Ok(Tally {
            windows: Zeroed::new(windows)?,
            pending: 0,
            blocks: Zeroed::new(blocks)?,
            scratch: Vec::new(),
        })
    };
    let mut tallies = share(pass.tasks.len(), threads, start, |tally, task| {
        let sequence = pass.tasks[task];
        if tally.pending + sequence.len() > u32::MAX.into() {
            tally.drain(pass);
            tally.windows.fill(0);
        }
        tally.pending += sequence.len();
        dispatch!(pass.level, simd => {
            let (codes, mut table) = (0..windows as u128, Unchecked(&mut tally.windows));
            pass.windows.read(simd, sequence, &codes, &mut tally.scratch, &mut table);
        });
        pass.done(task)
    })?;
    match &mut tallies[..] {
        [only] => only.drain(pass),
        several => several.par_iter_mut().for_each(|tally| tally.drain(pass)),
    }
    let sum = tallies.into_iter().map(|tally| tally.blocks).reduce(|mut sums, counts| {
        sums.iter_mut().zip(&*counts).for_each(|(sum, count)| *sum += count);
        sums
    });
    Ok(sum.expect("some thread has worked"))
}

impl Tally {
    /// Takes the windows apart, and leaves their table in no useful state.
    ///
    /// By Horner's rule, each round drops the oldest symbol of the sum so far, and adds the windows
    /// without one more of their newest symbols.
    fn drain(&mut self, pass: &Pass) {
        let (alphabet, mut sum) = (pass.alphabet(), &mut self.windows[..]);
        let mut beginnings = Vec::new();
        dispatch!(pass.level, _ => {
            for round in 1..pass.windows.stride {
                let mut shorter = vec![0; sum.len() / alphabet];
                sum_groups(if round == 1 { sum } else { &beginnings }, alphabet, &mut shorter);
                beginnings = shorter;
                let (kept, dropped) = sum.split_at_mut(beginnings.len());
                for terms in dropped.chunks(kept.len()).chain([&beginnings[..]]) {
                    kept.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
                }
                sum = kept;
            }
            self.blocks.iter_mut().zip(sum).for_each(|(count, sum)| *count += u64::from(*sum));
        });
        self.pending = 0;
    }
}
