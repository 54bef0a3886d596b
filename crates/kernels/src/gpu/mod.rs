//! The `gpu` back end: compute shaders through wgpu.
//!
//! The [`Router`] decides what runs here and takes over if the device fails. Each call is a
//! `Session` that records the stages in `shaders/`, and reads its input through `pages`.

mod adapters;
mod auto;
mod backend;
mod blocks;
mod buckets;
mod counts_of_counts;
mod device;
mod lags;
mod orders;
mod pages;
mod resident;
mod router;
mod session;
mod stages;
#[cfg(test)]
mod tests;
mod tuning;

pub use adapters::adapters;
pub use backend::upload_rate;
pub(crate) use router::Router;
