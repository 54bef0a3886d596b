//! Reads bit dumps, text, tables, genomes and arrays as packed sequences.
//!
//! ```
//! use lagscan_input::{ReadOptions, Sample};
//! use lagscan_kernels::Engine;
//!
//! let fasta = b">a\nACNNgt\n>b\nAC\n";
//! let sample = Sample::from_content(fasta, &ReadOptions::default(), &Engine::default())?;
//! let summary = sample.summary();
//! assert_eq!((summary.symbols, summary.records, summary.missing), (6, 2, 2));
//! # Ok::<(), lagscan_input::Error>(())
//! ```
//!
//! One file of packed bits, or of bytes that take all their values, is mapped and never copied.
//! Everything else takes one path, which `reader` drives:
//!
//! 1. `input` yields the bytes of a file, a pipe or an archive, and `detect` says what they are.
//! 2. `pipeline` cuts them into chunks, which the parsers in `formats` turn into `piece`s on all
//!    threads.
//! 3. `spool` joins the pieces in order under one alphabet, in `store`s that move to a temporary
//!    file when they outgrow the memory cap.
//! 4. `finish` takes the columns through the `stages`: events, sentinels, groups, time and classes.

mod archive;
mod dates;
mod detect;
mod error;
mod file;
mod finish;
mod foreign;
mod formats;
mod formula;
mod frame;
mod input;
mod lines;
mod make;
mod mapping;
mod options;
mod parser;
mod piece;
mod pipeline;
mod reader;
mod reading;
mod sample;
mod selection;
mod sentinel;
mod spool;
mod spools;
mod stages;
mod store;
mod summary;
mod timing;
mod value;
mod word;
pub mod wording;

pub use error::{Error, Result};
pub use formula::{escape_formula, unescape_formula};
pub use frame::{Content, Frame, FrameColumn};
pub use input::SharedBytes;
pub use options::{Format, ReadOptions};
pub use sample::Sample;
pub use summary::Summary;
pub use timing::{RowOrder, Timing};
pub use word::{BitRange, Element, Word};
