//! What is found of the blocks of one length, and which lengths are examined.

use lagscan_kernels::{Sequence, longest_block};

use crate::order::Extent;
use crate::{Error, Result};

/// By default, blocks are examined while each possible one is expected this often.
pub(super) const ENOUGH: f64 = 10.0;

/// The blocks of one length.
#[derive(Clone, Debug, PartialEq)]
pub struct BlockFit {
    /// The largest |frequency / probability - 1| among the blocks that have a probability.
    pub max_ratio_error: f64,
    /// The code of the block that has it.
    pub worst: u64,
    /// How many different blocks occur that the chain cannot produce.
    pub impossible: u64,
    /// How likely the chain is to stray as far.
    pub p_value: f64,
}

impl BlockFit {
    /// The ratios of `counts` to `total` times their `law`, as yet with no p-value.
    pub(super) fn new(counts: &[u64], law: &[f64], total: f64) -> Self {
        let mut fit = Self { max_ratio_error: -1.0, worst: 0, impossible: 0, p_value: 1.0 };
        for (code, (&count, &p)) in (0..).zip(counts.iter().zip(law)) {
            let error = (count as f64 / (total * p) - 1.0).abs();
            if p == 0.0 {
                fit.impossible += u64::from(count > 0);
            } else if error > fit.max_ratio_error {
                (fit.max_ratio_error, fit.worst) = (error, code);
            }
        }
        fit
    }
}

/// The longest blocks that are `asked` for, if they are at most `most` different ones. Otherwise the
/// longest that could be expected often enough, and are at most `usual`. The cap on memory has no
/// say, since the verdict depends on this.
pub(super) fn block_length(
    sequence: Sequence,
    asked: Option<usize>,
    usual: u64,
    most: u64,
) -> Result<usize> {
    let base = sequence.alphabet().max(2) as u64;
    let Extent { longest_run, symbols, .. } = sequence.into();
    let room = longest_run.min(longest_block(sequence.alphabet()) as u64);
    let most = room.min(most.ilog(base).into()) as usize;
    let cells = usual.min(symbols / ENOUGH as u64);
    let len = asked.unwrap_or_else(|| (cells.max(base).ilog(base) as usize).min(most));
    if !(1..=most).contains(&len) {
        return Err(Error::InvalidArgument(format!(
            "blocks of {len} symbols cannot be checked with this model and data; choose a `max_order` from 1 to {most}"
        )));
    }
    Ok(len)
}
