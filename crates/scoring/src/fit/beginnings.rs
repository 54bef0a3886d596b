//! Learns how the records of a panel begin.
//!
//! The symbol at each of a record's first positions is given a law for every beginning before it.
//! Its prior is what the chain itself expects there, with the weight that the evidence favours: next
//! to none if all records start alike, and much if they are stretches of a stationary path.

use lagscan_kernels::{Engine, Entry, Layout, Run, Sequence, block_symbols, longest_block};

use crate::Result;
use crate::chain::{Chain, Context};
use crate::law::{PRIOR_WEIGHTS, best_prior_weight, dirichlet_cost, normalise, shares};

/// By how many nats a position's own laws must beat the chain's.
const MARGIN: f64 = 2.0;

/// The first blocks of a sample's records, counted for each length from 1 up.
#[derive(Clone, Debug, Default)]
pub struct Beginnings(Vec<Vec<Entry>>);

impl Beginnings {
    /// Those that a chain with this `reach` needs. A single record has none: it is taken for a
    /// stretch of a stationary path.
    pub fn count(sequence: Sequence, reach: u64, engine: &Engine) -> Result<Self> {
        let (mut runs, offset) = (Vec::new(), sequence.offset());
        sequence.for_each_record(|record, own| {
            let first = own.first().filter(|run| run.start == record.start);
            runs.extend(first.map(|run| Run { start: run.start + offset, end: run.end + offset }));
        });
        if runs.len() < 2 {
            return Ok(Self::default());
        }
        let longest = reach.clamp(1, longest_block(sequence.alphabet()) as u64 - 1) as usize;
        let firsts = sequence.with_layout(Layout { runs: &runs, record_breaks: &[] });
        let mut blocks = engine.count_heads(firsts, longest)?.split_off(1);
        // Once most beginnings are those of a single record, there is nothing to learn after them.
        let shared = blocks.iter().take_while(|blocks| 2 * blocks.len() <= runs.len()).count();
        blocks.truncate(shared + 1);
        Ok(Self(blocks))
    }

    /// The share of the records that begin with each symbol, if there are many.
    pub fn first_shares(&self, alphabet: usize) -> Option<Vec<f64>> {
        let mut counts = vec![0; alphabet];
        self.0.first()?.iter().for_each(|first| counts[first.code as usize] = first.count);
        Some(shares(&counts))
    }

    /// `chain`, which was fitted to the same sample, with the start that it has there.
    pub fn start(&self, mut chain: Chain) -> Result<Chain> {
        if self.0.is_empty() {
            return Ok(chain);
        }
        let (smoothed, mut laws) = (chain.smoothed(), Vec::new());
        for (position, blocks) in self.0.iter().enumerate().take(chain.reach().max(1)) {
            let rows = Row::all(&smoothed, blocks, position);
            let (cost, weight) =
                best_prior_weight(|weight| rows.iter().map(|row| row.cost(weight)).sum());
            let differs = cost + MARGIN < rows.iter().map(Row::cost_by_chain).sum();
            if differs && chain.reach() == 0 {
                chain = without(chain, &rows[0].counts)?;
            }
            // The first law is kept anyway, since its count says how well the start is known.
            if differs || position == 0 {
                laws.extend(rows.into_iter().map(|row| row.law(weight, differs)));
            }
        }
        chain.starting_with(laws)
    }
}

/// What follows one beginning, and what the chain expects there.
struct Row {
    beginning: Vec<u8>,
    counts: Vec<u64>,
    expected: Vec<f64>,
}

impl Row {
    /// Those of the beginnings of `len` symbols, from the `blocks` that are one longer.
    fn all(chain: &Chain, blocks: &[Entry], len: usize) -> Vec<Self> {
        let (alphabet, base) = (chain.alphabet(), chain.alphabet() as u64);
        let row = |cells: &[Entry]| {
            let (mut counts, mut scratch) = (vec![0; alphabet], vec![0.0; alphabet]);
            cells.iter().for_each(|cell| counts[(cell.code % base) as usize] = cell.count);
            let beginning = block_symbols(cells[0].code / base, alphabet, len);
            let expected = chain.forecast_beginning(&beginning, &mut scratch).p.into();
            Self { beginning, counts, expected }
        };
        blocks.chunk_by(|a, b| a.code / base == b.code / base).map(row).collect()
    }

    fn cost(&self, weight: f64) -> f64 {
        dirichlet_cost(&self.counts, |symbol| weight * self.expected[symbol])
    }

    fn cost_by_chain(&self) -> f64 {
        let seen = self.counts.iter().zip(&self.expected).filter(|&(&count, _)| count > 0);
        seen.map(|(&count, &p)| -(count as f64) * libm::log(p)).sum()
    }

    /// Laws that are far from the chain's keep their zeros, so that no path begins as no record did.
    fn law(self, weight: f64, differs: bool) -> Context {
        let weight =
            if differs && weight <= PRIOR_WEIGHTS[1] { 0.0 } else { weight.max(PRIOR_WEIGHTS[1]) };
        let masses = self.counts.iter().zip(self.expected).map(|(&n, p)| n as f64 + weight * p);
        let mut p: Vec<f64> = masses.collect();
        normalise(&mut p);
        Context { symbols: self.beginning, count: Some(self.counts.iter().sum()), p }
    }
}

/// A chain of order 0 was fitted to the first symbols too. This one is of the others alone.
fn without(chain: Chain, firsts: &[u64]) -> Result<Chain> {
    let (all, mut scratch) = (chain.observations().unwrap_or(0), vec![0.0; firsts.len()]);
    let law = chain.forecast_beginning(&[], &mut scratch).p;
    let rest = |(p, &first): (&f64, &u64)| ((p * all as f64).round() as u64).saturating_sub(first);
    let counts: Vec<u64> = law.iter().zip(firsts).map(rest).collect();
    if counts.iter().all(|&count| count == 0) {
        return Ok(chain);
    }
    Chain::contexts(chain.alphabet(), &[], [Ok(Context::estimated(Vec::new(), &counts))])
}
