//! The statistics of lagscan: exact counts in, scores and verdicts out.

pub mod chain;
pub mod check;
mod costs;
pub mod ctw;
mod error;
mod finding;
pub mod fit;
pub mod lags;
mod law;
pub mod mtd;
pub mod order;
mod periods;
pub mod strata;
mod tail;
pub mod tree;

pub use error::{Error, Result};
pub use finding::{Finding, Phase, percents};
