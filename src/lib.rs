//! How much memory a sequence has, and where it lies.
//!
//! Read a [`Sample`], make an [`Engine`], and pass both to an analysis. Each returns a [`Report`],
//! which prints as the command's text and serialises as its JSON.
//!
//! ```
//! use lagscan::{Engine, LagsOptions, OrderOptions, ReadOptions, Sample};
//!
//! let engine = Engine::default();
//! let weather = ["sun", "sun", "rain"].repeat(300);
//! let sample = Sample::from_tokens(weather, &ReadOptions::default(), &engine)?;
//!
//! let report = lagscan::order(&sample, &OrderOptions::default(), &engine)?;
//! assert_eq!(report.order.bic, 2);
//! println!("{report}");
//! assert_eq!(lagscan::lags(&sample, &LagsOptions::default(), &engine)?.lags, [3]);
//! # Ok::<(), lagscan::Error>(())
//! ```
//!
//! The layers underneath work alone. This scores a stream that is never in memory at once:
//!
//! ```
//! use lagscan::kernels::{BitOrder, BlockCounter, Engine, Sequence};
//! use lagscan::scoring::order::{Extent, estimate};
//!
//! let (engine, max_order) = (Engine::default(), 6);
//! let mut counter = BlockCounter::new(2, max_order + 1)?;
//! for _ in 0..100 {
//!     counter.push(Sequence::bits(&[0b0001_0001; 4096], BitOrder::Msb), &engine)?;
//! }
//! let extent = Extent::of_runs(counter.alphabet(), counter.run_lengths());
//! let found = estimate(extent, Some(max_order), |_| Ok(counter.order_counts(&engine)?))?;
//! assert_eq!(found.order.bic, 3);
//! # Ok::<(), lagscan::Error>(())
//! ```

mod backends;
pub mod bench;
mod check;
#[cfg(feature = "cli")]
pub mod cli;
mod count;
pub mod embed;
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
pub use count::{Count, CountFormat, CountOptions, count, count_table, write_counts};
pub use error::{Error, ErrorKind, Result};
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
pub use output::{spare_inputs, write_file};
pub use predict::{ForecastFormat, Prediction, predict, write_predictions};
pub use report::Report;
pub use simulate::{PathFormat, SimulateOptions, Simulation, simulate, write_simulation};
pub use tree::{Leaf, Leaves, Tree, TreeOptions, tree};
