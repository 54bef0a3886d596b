//! How much memory a sequence has, and where it lies.
//!
//! Read a [`Sample`], make an [`Engine`], and pass both to an analysis. Each returns a [`Report`],
//! which prints as the command's text and serialises as its JSON.

mod backends;
pub mod bench;
mod count;
mod error;
mod findings;
mod lags;
mod model;
mod order;
mod output;
pub mod plot;
mod repeats;
mod report;
mod simulate;
mod text;

pub use backends::{Backends, Offer, backends};
pub use bench::{Bench, bench};
pub use count::{Count, CountFormat, CountOptions, count, write_counts};
pub use error::{Error, Result};
pub use lags::{Lags, lags};
pub use lagscan_input::{Element, Format, ReadOptions, Sample, SharedBytes, Summary};
pub use lagscan_kernels::{self as kernels, Backend, BitOrder, Engine, Monitor, Settings};
pub use lagscan_scoring::lags::{LagsOptions, Method, Stop, Threshold};
pub use lagscan_scoring::{self as scoring, Finding};
pub use model::Model;
pub use order::{Order, OrderOptions, order};
pub use output::write_file;
pub use report::Report;
pub use simulate::{PathFormat, SimulateOptions, Simulation, simulate, write_simulation};
