//! The statistics of lagscan: exact counts in, scores and verdicts out.

pub mod chain;
mod error;
mod finding;
pub mod lags;
pub mod mtd;
pub mod order;
mod stationarity;
mod tail;

pub use error::{Error, Result};
pub use finding::Finding;
pub use stationarity::drift_and_period;
