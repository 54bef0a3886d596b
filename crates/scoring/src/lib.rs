//! The statistics of lagscan: exact counts in, scores and verdicts out.

pub mod chain;
mod error;
mod finding;
pub mod mtd;

pub use error::{Error, Result};
pub use finding::Finding;
