//! How much memory a sequence has, and where it lies.
//!
//! Read a [`Sample`], make an [`Engine`], and pass both to an analysis. Each returns a [`Report`],
//! which prints as the command's text and serialises as its JSON.

mod backends;
pub mod bench;
mod check;
mod count;
mod error;
mod findings;
mod fit;
mod lags;
mod model;
mod order;
mod output;
pub mod plot;
mod predict;
mod repeats;
mod report;
mod simulate;
mod text;
mod tree;

pub use backends::{Backends, Offer, backends};
pub use bench::{Bench, bench};
pub use check::{BlockCheck, Check, CheckOptions, check};
pub use count::{Count, CountFormat, CountOptions, count, write_counts};
pub use error::{Error, Result};
pub use fit::{
    Candidate, ContextClass, Fit, FitOptions, MtdParameters, Transition, TransitionTable, fit,
};
pub use lags::{Lags, lags};
pub use lagscan_input::{Element, Format, ReadOptions, Sample, SharedBytes, Summary};
pub use lagscan_kernels::{self as kernels, Backend, BitOrder, Engine, Monitor, Settings};
pub use lagscan_scoring::fit::ModelClass;
pub use lagscan_scoring::lags::{LagsOptions, Method, Stop, Threshold};
pub use lagscan_scoring::tree::Criterion;
pub use lagscan_scoring::{self as scoring, Finding};
pub use model::Model;
pub use order::{Order, OrderOptions, order};
pub use output::write_file;
pub use predict::{ForecastFormat, Prediction, predict, write_predictions};
pub use report::Report;
pub use simulate::{PathFormat, SimulateOptions, Simulation, simulate, write_simulation};
pub use tree::{Leaf, Leaves, Tree, TreeOptions, tree};
