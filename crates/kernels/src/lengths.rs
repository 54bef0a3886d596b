//! The blocks shorter than those that were counted, as whole tables.

use crate::blocks::{Entry, Layer, heads, reserve_lists, tails};
use crate::{Engine, Error, Result, Sequence};

impl Engine {
    /// Gives `visit` each length from `longest` down to 1, with the count of every block of that
    /// length by its code. The sequence is read once.
    pub fn visit_lengths(
        &self,
        sequence: Sequence,
        longest: usize,
        mut visit: impl FnMut(usize, &[u64]),
    ) -> Result<()> {
        let alphabet = sequence.alphabet() as u64;
        let space = alphabet.saturating_pow(longest as u32);
        self.reserve("the table of these blocks", space.saturating_mul(12))?;
        let mut counts = vec![0; space as usize];
        self.visit_blocks(&[sequence], longest, |shard| {
            let codes = shard.codes();
            shard.read_all(&mut counts[codes.start as usize..codes.end as usize]);
            Ok::<_, Error>(())
        })?;
        let tails = self.install(|| tails(sequence, longest - 1));
        let mut layer = Layer::Dense { first: 0, counts };
        for len in (1..=longest).rev() {
            if len < longest {
                layer.fold(0..u128::from(alphabet).pow(len as u32 + 1), alphabet);
                layer.add(&tails[len]);
            }
            let Layer::Dense { counts, .. } = &layer else { unreachable!("it started dense") };
            visit(len, counts);
        }
        Ok(())
    }

    /// For each length from 0 to `longest`, the blocks that start a run, ascending, and how many
    /// runs each starts. The list of length 0 is empty.
    pub fn count_heads(&self, sequence: Sequence, longest: usize) -> Result<Vec<Vec<Entry>>> {
        reserve_lists(self.job(), sequence, longest)?;
        Ok(self.install(|| heads(sequence, longest)))
    }
}
