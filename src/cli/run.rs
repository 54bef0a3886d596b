//! The flags that say how to run.

use std::num::NonZeroUsize;
use std::sync::Arc;

use crate::embed::memory_size;
use crate::{Backend, Engine, Result, Settings};
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use super::progress::Progress;

#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub struct RunArgs {
    /// Where to count: auto, scalar, simd or gpu
    #[arg(long, default_value = "auto", value_parser = word::<Backend>)]
    backend: Backend,

    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// A cap on working memory, such as 2G [default: half of what the process may use]
    #[arg(long, value_name = "SIZE", value_parser = memory_size)]
    memory: Option<u64>,
}

impl RunArgs {
    pub fn engine(&self) -> Result<Engine> {
        Ok(Engine::new(self.settings())?)
    }

    pub fn settings(&self) -> Settings {
        Settings {
            backend: self.backend,
            threads: self.threads,
            memory: self.memory,
            monitor: Some(Arc::new(Progress)),
            ..Settings::default()
        }
    }
}

/// Parses a flag's value into the library's enum, by the names that the JSON uses.
pub fn word<T: DeserializeOwned>(text: &str) -> std::result::Result<T, value::Error> {
    T::deserialize(text.into_deserializer())
}

/// Parses a number of symbols.
pub fn length(text: &str) -> std::result::Result<u64, &'static str> {
    let length = match text.split_once('^') {
        Some((base, power)) => {
            base.parse().ok().zip(power.parse().ok()).and_then(|(b, p)| u64::checked_pow(b, p))
        }
        None => {
            text.parse::<f64>().ok().filter(|n| *n >= 0.0 && n.fract() == 0.0).map(|n| n as u64)
        }
    };
    length.ok_or("give a whole number, such as 5000, 1e9 or 2^33")
}
