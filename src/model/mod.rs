//! A chain with the names of its symbols: what `fit` and `tree` give, and `simulate`, `check` and
//! `predict` take.

use lagscan_scoring::chain::Chain;

/// A Markov chain over named symbols.
#[derive(Clone, Debug)]
pub struct Model {
    alphabet: Vec<String>,
    chain: Chain,
}

impl Model {
    /// The name of each symbol.
    pub fn alphabet(&self) -> &[String] {
        &self.alphabet
    }

    /// The probabilities.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }
}

/// The symbols are called 0, 1, 2 and so on.
impl From<Chain> for Model {
    fn from(chain: Chain) -> Self {
        Self { alphabet: (0..chain.alphabet()).map(|symbol| symbol.to_string()).collect(), chain }
    }
}
