//! Exact counts over packed sequences: the kernels of lagscan.
//!
//! A [`Sequence`] goes in and integers come out. An [`Engine`] picks a back end at run time, and
//! every back end gives the integers that the plain loops in [`reference`] give.
//!
//! ```
//! use lagscan_kernels::{BitOrder, Engine, Sequence};
//!
//! let bits = Sequence::bits(&[0b0101_0101], BitOrder::Msb);
//! let counts = Engine::default().count_blocks(bits, 2)?;
//! assert_eq!((counts.get(0b01), counts.get(0b10)), (4, 3));
//! # Ok::<(), lagscan_kernels::Error>(())
//! ```
//!
//! The slice is borrowed, and the work runs in the caller's rayon pool. A [`BlockCounter`] takes a
//! sequence in pieces, and a [`Monitor`] hears of progress and may cancel.

mod backend;
mod blocks;
mod counter;
mod cover;
mod cpu;
mod engine;
mod error;
#[cfg_attr(not(feature = "gpu"), path = "no_gpu.rs")]
mod gpu;
mod job;
mod kernels;
mod lags;
mod lengths;
mod memory;
mod pack;
mod profile;
pub mod reference;
mod repeats;
mod sequence;
mod strata;
mod symbols;
#[cfg(test)]
#[path = "../tests/common/mod.rs"]
mod testing;
mod transitions;
mod workers;
mod xors;
#[doc(hidden)]
pub mod yardstick;
mod zeroed;

#[cfg(test)]
extern crate self as lagscan_kernels;

pub use backend::{Adapter, AdapterKind, Backend};
pub use blocks::{
    BlockCounts, CountSlice, CountsOfCounts, DenseCounts, Entry, MAX_BLOCK_BITS, OrderCounts,
    Shard, StoredCounts, block_space, block_symbols, longest_block, seams, total_blocks,
};
pub use counter::BlockCounter;
pub use engine::{Engine, Settings};
pub use error::{Error, Result};
pub use fearless_simd::Level;
pub use gpu::adapters;
#[doc(hidden)]
pub use gpu::upload_rate;
pub use job::Monitor;
pub use lags::{LagCounts, LagScan, Lagged};
pub use pack::{PackedSequence, append_bits, pack_symbols};
pub use profile::{PairCells, Profile, Streak};
pub use repeats::{Repeat, RepeatSearch};
pub use sequence::{BitOrder, Layout, Run, Sequence, Tile, symbol_width};
pub use strata::{Labels, Listing, Strata};
pub use transitions::Transitions;
pub use xors::{LONGEST_CYCLE, Lane, PairCount, Phases, Polynomial, WalshScan, WalshSum, XorScan};
pub use zeroed::roomy;

#[doc(hidden)]
#[deprecated = "renamed to `CountsOfCounts`"]
pub type Spectrum = CountsOfCounts;
