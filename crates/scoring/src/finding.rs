//! What breaks the assumption of a stationary Markov chain.

use std::fmt;

/// Something in the data that the verdict must be read with.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Finding {
    /// A long stretch occurs again.
    Repeats {
        /// How many positions later.
        distance: u64,
        /// How many symbols are known to be equal.
        length: u64,
    },
}

/// A whole sentence.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Repeats { distance, length } => write!(
                f,
                "The sequence repeats: at least {length} symbols occur again {distance} symbols later."
            ),
        }
    }
}
