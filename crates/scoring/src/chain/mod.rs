//! A Markov chain with all its probabilities, whichever class it was fitted in.
//!
//! ```
//! use lagscan_scoring::chain::Chain;
//!
//! let path = Chain::binary_mtd(&[(1, 0.16), (15, 0.16)])?.sample(2048, 7);
//! assert_eq!(path.view().len(), 2048);
//! # Ok::<(), lagscan_scoring::Error>(())
//! ```

mod bits;
mod contexts;
mod forecast;
mod forecaster;
mod rule;
mod sample;
mod start;
mod stationary;
mod symbols;
mod varying;

pub use contexts::{Context, Contexts};
pub use forecast::Forecast;
pub(crate) use forecaster::Observed;
pub use forecaster::{Forecaster, Loss};
pub use rule::{Chain, MAX_LAG, Rule, Source};
pub use sample::Stretch;
pub use varying::FittedContexts;
