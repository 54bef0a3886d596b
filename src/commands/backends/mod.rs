//! `backends`: what this machine offers.

use std::fmt;

use lagscan_kernels::{Adapter, Level, adapters};

use crate::Backend;

/// The back ends of this machine, and what `auto` picks.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Backends {
    /// What `auto` tries on a long job, and keeps if it is the faster. All other jobs go to `simd`.
    pub auto: Backend,
    /// Each back end.
    pub backends: Vec<Offer>,
    /// Every GPU adapter; the `gpu` back end takes the first.
    pub adapters: Vec<Adapter>,
}

/// A back end on this machine.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Offer {
    /// Its name.
    pub backend: Backend,
    /// Whether it can run.
    pub available: bool,
    /// What it runs on, or why it cannot.
    pub detail: String,
}

/// Looks at the CPU, the current thread pool and the GPU drivers.
pub fn backends() -> Backends {
    let found = adapters();
    let offer = |backend, available, detail| Offer { backend, available, detail };
    let cpu = |backend, threads: usize, level: Level| {
        let level = format!("{level:?}").to_uppercase();
        let (vectors, _) = level.split_once('(').unwrap_or((&level, ""));
        offer(
            backend,
            true,
            format!("{}, {vectors}", crate::text::counted(threads as u64, "thread")),
        )
    };
    let gpu = match &found {
        Ok(adapters) => offer(Backend::Gpu, true, adapters[0].to_string()),
        Err(lagscan_kernels::Error::NoGpu(cause)) => offer(Backend::Gpu, false, cause.clone()),
        Err(error) => offer(Backend::Gpu, false, error.to_string()),
    };
    let adapters = found.unwrap_or_default();
    let suitable = adapters.first().is_some_and(|adapter| adapter.kind.suits_auto());
    Backends {
        auto: if suitable { Backend::Gpu } else { Backend::Simd },
        backends: vec![
            cpu(Backend::Scalar, 1, Level::baseline()),
            cpu(Backend::Simd, rayon::current_num_threads(), Level::new()),
            gpu,
        ],
        adapters,
    }
}

impl fmt::Display for Backends {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rule = match self.auto {
            Backend::Gpu => {
                "gpu for a long job on which a trial shows it to be faster, and otherwise simd"
            }
            _ if self.adapters.is_empty() => "simd",
            _ => "simd: it takes only a discrete GPU",
        };
        writeln!(f, "On this machine auto picks {rule}.\n")?;
        for Offer { backend, available, detail } in &self.backends {
            let state = if *available { "" } else { "unavailable: " };
            writeln!(f, "{:6}  {state}{detail}", backend.to_string())?;
        }
        for adapter in self.adapters.iter().skip(1) {
            writeln!(f, "{:6}  or, named in WGPU_ADAPTER_NAME, {adapter}", "")?;
        }
        Ok(())
    }
}
