//! Stands in for the `gpu` module in a build without that feature.

use crate::cpu::Cpu;
use crate::{Adapter, Backend, Error, Monitor, Result, Sequence};

/// The GPU adapters of this machine; an error, since this build has no `gpu` feature.
pub fn adapters() -> Result<Vec<Adapter>> {
    Err(unavailable())
}

/// The bytes a second at which input streams to the GPU; an error, for the same reason.
pub fn upload_rate(_sequence: Sequence) -> Result<f64> {
    Err(unavailable())
}

fn unavailable() -> Error {
    Error::NoGpu("this build of lagscan has no `gpu` feature".into())
}

/// Keeps all the work on the CPU.
pub(crate) type Router = Cpu;

impl Router {
    pub fn new(backend: Backend, cpu: Cpu, _monitor: &dyn Monitor) -> Result<Self> {
        if backend == Backend::Gpu { Err(unavailable()) } else { Ok(cpu) }
    }

    pub fn for_call(&self) -> Self {
        *self
    }

    pub fn on_cpu(&self) -> Self {
        *self
    }

    pub fn use_cpu(&self) -> Cpu {
        *self
    }

    pub fn gpu_used(&self) -> Option<Backend> {
        None
    }

    pub fn with_resident<T>(&self, _sequences: &[Sequence], work: impl FnOnce() -> T) -> T {
        work()
    }
}
