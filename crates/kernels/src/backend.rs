//! The back ends, and what this machine offers them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Where the kernels run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// The fastest for each job.
    #[default]
    Auto,
    /// One thread, and only the instructions that every CPU of its kind has.
    Scalar,
    /// All threads, and the widest vectors that the CPU has.
    Simd,
    /// The first of [`adapters`](crate::adapters), for all the work that it has a kernel for.
    Gpu,
    /// In a result: some of the work ran on the GPU, and some on the CPU. As a setting it is
    /// [`Backend::Auto`].
    #[serde(rename = "gpu+simd", skip_deserializing)]
    Mixed,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// A device that the `gpu` back end can run on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Adapter {
    /// What its driver calls it.
    pub name: String,
    /// What sort of device it is.
    pub kind: AdapterKind,
    /// `vulkan`, `metal` or `dx12`.
    pub api: String,
    /// The driver's name and version.
    pub driver: String,
}

/// The sorts of adapter, the most promising first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AdapterKind {
    /// A card with memory of its own.
    Discrete,
    /// A GPU that shares the machine's memory.
    Integrated,
    /// A virtual device, or one that does not say.
    Other,
    /// A driver that runs shaders on the CPU.
    Software,
}

impl AdapterKind {
    /// Whether [`Backend::Auto`] gives large jobs to such an adapter.
    pub fn suits_auto(self) -> bool {
        self == Self::Discrete
    }
}

impl fmt::Display for AdapterKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({}, {}, {})", self.name, self.kind, self.api, self.driver)
    }
}
