//! How long a simulated path is, and where it has records and gaps.

use lagscan_kernels::{Run, Sequence};
use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

use crate::chain::Chain;

/// The bounds on a path of a chain of low order.
const FEWEST_SYMBOLS: u64 = 1 << 12;
const MOST_SYMBOLS: u64 = 1 << 19;
/// How many times a path outlasts the chain's memory.
const MEMORIES: u64 = 256;
/// The longest pause between two runs.
const LONGEST_PAUSE: u64 = 1 << 10;

/// The length of a path, unless the data is shorter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Budget {
    pub symbols: u64,
    /// Whether the chain is known to remember its start for longer, as a periodic one does. A count's
    /// variance then tells nothing of that in longer data; otherwise it grows in proportion.
    pub is_outlasted: bool,
}

impl Budget {
    /// Enough for the chain to forget its start many times over, and for its rarest state to come often.
    pub fn of(chain: &Chain) -> Self {
        let most = MOST_SYMBOLS.max(MEMORIES * chain.order() as u64);
        let Some((steps, law)) = chain.settling_time(most as usize).zip(chain.stationary()) else {
            return Self { symbols: most, is_outlasted: chain.stationary().is_some() };
        };
        let rarest = law.iter().copied().filter(|&p| p > 0.0).fold(1.0, f64::min);
        let enough = steps as f64 * (4.0 / rarest).max(MEMORIES as f64);
        Self { symbols: (enough as u64).clamp(FEWEST_SYMBOLS, most), is_outlasted: false }
    }
}

/// The runs of a path.
pub(super) struct Pattern(Vec<Part>);

struct Part {
    symbols: u64,
    /// The missing values before it, unless it starts a record.
    gap: Option<u64>,
}

impl Pattern {
    /// About `budget` symbols in runs like those of `like`, from all along it. Runs of each size keep
    /// their share of the symbols, and none is cut to less than an eighth of the budget.
    pub fn new(like: Sequence, budget: u64) -> Self {
        let share = (budget as f64 / like.symbols() as f64).min(1.0);
        let (mut parts, mut owed_by_size) = (Vec::new(), [0.0; u64::BITS as usize]);
        like.for_each_record(|_, runs| {
            let mut last_end = None;
            for run in runs {
                let least = run.symbols().min(budget / 8);
                let owed = &mut owed_by_size[least.ilog2() as usize];
                *owed += share * run.symbols() as f64;
                if 2.0 * *owed >= least as f64 {
                    let symbols = (owed.round() as u64).clamp(least, run.symbols());
                    parts.push(Part { symbols, gap: last_end.map(|end| run.start - end) });
                    *owed -= symbols as f64;
                }
                last_end = Some(run.end);
            }
        });
        Self(parts)
    }

    /// Where the runs lie. One path serves for all records, so each starts after a pause of random
    /// length, lest it continue the phase of the last.
    pub fn layout(&self, seed: u64) -> Vec<Run> {
        let (mut random, mut last) = (SplitMix64::seed_from_u64(!seed), Run { start: 0, end: 0 });
        let next_run = |&Part { symbols, gap }: &Part| {
            let pause = || random.next_u64() % (2 * last.symbols() + 1).min(LONGEST_PAUSE);
            let start = last.end + gap.unwrap_or_else(pause).min(LONGEST_PAUSE);
            last = Run { start, end: start + symbols };
            last
        };
        self.0.iter().map(next_run).collect()
    }
}

#[cfg(test)]
mod tests {
    use lagscan_kernels::PackedSequence;

    use super::*;

    #[test]
    fn long_runs_among_single_symbols_keep_their_share() {
        let mut packed = PackedSequence::new(2).unwrap();
        for run in 0..400_000 {
            packed.push(&[0; 400][..if run % 400 == 399 { 400 } else { 1 }]).unwrap();
            packed.push_missing(1);
        }
        let Pattern(parts) = Pattern::new(packed.view(), 16_000);
        let in_runs_of = |len| parts.iter().filter(|part| part.symbols == len).count() as u64 * len;
        assert!([1, 400].iter().all(|&len| in_runs_of(len).abs_diff(8000) <= 400));
    }

    #[test]
    fn only_a_chain_that_forgets_soon_gets_short_paths() {
        let budgets = [0.1, 0.999, -1.0]
            .map(|effect| Budget::of(&Chain::binary_mtd(&[(1, effect)]).unwrap()));
        let expected = [(FEWEST_SYMBOLS, false), (MOST_SYMBOLS, false), (MOST_SYMBOLS, true)];
        assert_eq!(budgets.map(|budget| (budget.symbols, budget.is_outlasted)), expected);
    }
}
