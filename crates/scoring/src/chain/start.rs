//! How the records of a panel begin, where that is not as the chain goes on.

use super::contexts::Context;
use crate::law::check_law;
use crate::{Error, Result};

/// For some beginnings of a record, the law of the next symbol. The empty one gives the first.
#[derive(Clone, Debug, Default)]
pub(super) struct Start {
    /// By length, and then by symbols.
    pub laws: Vec<Context>,
}

impl Start {
    /// Each of `laws` has the whole of a beginning as its symbols, and fewer than `reach`.
    pub fn new(alphabet: usize, reach: usize, mut laws: Vec<Context>) -> Result<Self> {
        for (Context { symbols, p, .. }, number) in laws.iter_mut().zip(1..) {
            check_law(p, alphabet, || format!("the probabilities of beginning {number}"))?;
            if symbols.len() >= reach || symbols.iter().any(|&s| usize::from(s) >= alphabet) {
                return Err(Error::InvalidArgument(format!(
                    "beginning {number} must have fewer than {reach} symbols, all of the alphabet"
                )));
            }
        }
        laws.sort_by(|a, b| key(&a.symbols).cmp(&key(&b.symbols)));
        if laws.windows(2).any(|pair| pair[0].symbols == pair[1].symbols) {
            return Err(Error::InvalidArgument("give each beginning one law".into()));
        }
        Ok(Self { laws })
    }

    /// How many of a record's first symbols may have a law here.
    pub fn depth(&self) -> usize {
        self.laws.last().map_or(0, |law| law.symbols.len() + 1)
    }

    /// The index of the law that follows `beginning`.
    pub fn find(&self, beginning: &[u8]) -> Option<usize> {
        self.laws.binary_search_by(|law| key(&law.symbols).cmp(&key(beginning))).ok()
    }
}

fn key(beginning: &[u8]) -> (usize, &[u8]) {
    (beginning.len(), beginning)
}
