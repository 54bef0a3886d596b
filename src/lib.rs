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
//! assert_eq!(report.verdict.order, 2);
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

#[cfg(feature = "cli")]
pub mod cli;
mod commands;
mod each;
pub mod embed;
mod error;
mod findings;
mod model;
mod output;
pub mod plot;
mod relations;
mod repeats;
mod report;
mod runner;
mod strata;
mod surveyed;
mod table;
mod text;

pub use commands::*;
pub use each::{Each, Named, Row, each_record};
pub use error::{Error, ErrorKind, Result};
pub use lagscan_input::{
    BitRange, Content, Element, Error as InputError, Format, Frame, FrameColumn, ReadOptions,
    RowOrder, Sample, SharedBytes, Summary, Timing, Word,
};
pub use lagscan_kernels::{Backend, BitOrder, Engine, Monitor, Settings};
pub use lagscan_scoring::strata::{Condition, Given, Stratum};
pub use lagscan_scoring::{Finding, Phase};
pub use model::{Alignment, Column, Model, PhaseBy};
pub use output::{spare_inputs, write_file};
pub use report::Report;
pub use strata::{Conditions, FittedStrata, FittedStratum};

/// What the analyses take and give of `lagscan-kernels`, which has the rest.
pub mod kernels {
    pub use lagscan_kernels::{
        Adapter, AdapterKind, BitOrder, BlockCounter, BlockCounts, CountSlice, CountsOfCounts,
        Engine, Entry, Error, LagCounts, LagScan, Level, Monitor, OrderCounts, PackedSequence,
        Result, Sequence, Settings, Shard,
    };
}

/// The statistics of `lagscan-scoring` that work on counts from anywhere, and its chains.
pub mod scoring {
    pub use lagscan_scoring::{Error, Result, chain, lags, order};
}
