//! The statistics of lagscan: exact counts in, scores and verdicts out.

mod error;
mod finding;

pub use error::{Error, Result};
pub use finding::Finding;
