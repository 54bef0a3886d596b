//! Reads the symbols of a short stretch on the calling thread, where an engine's plan would cost
//! more than the work.

use crate::Sequence;

impl Sequence<'_> {
    /// Visits each symbol with its position.
    #[inline]
    pub fn for_each_symbol(self, mut visit: impl FnMut(u64, u8)) {
        let width = self.width();
        self.for_each_word(|mut word, first, len| {
            for position in first..first + len as u64 {
                visit(position, (word >> (64 - width)) as u8);
                word <<= width;
            }
        });
    }

    /// The symbol at each position, where there is one.
    pub fn unpacked(self) -> Vec<Option<u8>> {
        let mut symbols = vec![None; self.len() as usize];
        self.for_each_symbol(|at, symbol| symbols[at as usize] = Some(symbol));
        symbols
    }

    /// How often each symbol occurs.
    pub fn count_symbols(self) -> Vec<u64> {
        let (width, mut counts) = (self.width(), vec![0; 1 << self.width()]);
        if width > 2 {
            self.for_each_symbol(|_, symbol| counts[usize::from(symbol)] += 1);
        } else {
            let lowest_bits = u64::MAX / ((1 << width) - 1);
            self.for_each_word(|word, _, len| {
                for (symbol, count) in (1..).zip(&mut counts[1..]) {
                    let differing = (word >> (64 - len * width)) ^ (symbol * lowest_bits);
                    let equal = !(differing | differing >> (width - 1)) & lowest_bits;
                    *count += u64::from(equal.count_ones());
                }
            });
            counts[0] = self.symbols() - counts.iter().sum::<u64>();
        }
        counts.truncate(self.alphabet());
        counts
    }

    /// Visits as many symbols of a run at a time as fit a word, the first in its highest bits. With
    /// them come the position of the first and their number.
    #[inline]
    fn for_each_word(self, mut visit: impl FnMut(u64, u64, usize)) {
        let (width, mut scratch) = (self.width(), Vec::new());
        for run in self.runs() {
            let (tile, len) = (self.tile(run.start..run.end, &mut scratch), run.symbols() as usize);
            for first in (0..len).step_by(64 / width) {
                let position = run.start + first as u64;
                visit(tile.word(first * width), position, (64 / width).min(len - first));
            }
        }
    }
}
