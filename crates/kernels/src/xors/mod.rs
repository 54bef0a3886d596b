//! Counts of the xor of several bits, for memory that no single lag shows.
//!
//! [`Engine::count_xor`](crate::Engine::count_xor) judges one set of lags, on any back end and with
//! any gaps. The others search among very many sets. All but [`walsh`] read the records as
//! one stream in which a missing bit is 0, which only adds noise to a search whose finds are counted again.
//!
//! | Search | Covers |
//! |---|---|
//! | [`recurrence`] | any set whose xor is always the same |
//! | [`pairs`] | all pairs of lags |
//! | [`walsh`] | all sets of recent lags |
//! | [`phases`] | given sets, at each bit of a word |

mod count;
mod largest;
mod pairs;
mod past;
mod phases;
mod polynomial;
mod recurrence;
#[cfg(test)]
mod tests;
mod walsh;

pub use count::{Phases, XorScan};
pub use pairs::PairCount;
pub use phases::LONGEST_CYCLE;
pub(crate) use phases::{TILE_BYTES, add_ones};
pub use polynomial::Polynomial;
pub use recurrence::Lane;
pub use walsh::{WalshScan, WalshSum};
