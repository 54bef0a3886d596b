//! The shaders. Each stage is a file in `shaders/`, followed by the shared files that it calls.

macro_rules! wgsl {
    ($($file:literal),*) => { concat!($(include_str!(concat!("../../shaders/", $file, ".wgsl"))),*) };
}

/// A shader, with the constants that it is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Stage {
    Orient,
    Count { walk: Walk, local_cells: u32 },
    Partition(Walk),
    Drain { wraps: bool },
    Fold,
    Tails,
    CountsOfCounts,
    Planes,
    Masks,
    Records,
    Popcount { records: bool },
    Histogram { records: bool },
}

/// The constants of walk.wgsl, and whether a count may reach 2^32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Walk {
    pub width: u32,
    pub prefix_bits: u32,
    pub wraps: bool,
}

impl Walk {
    fn constants(self) -> Vec<(&'static str, f64)> {
        let Self { width, prefix_bits, wraps } = self;
        vec![("WIDTH", width.into()), ("PREFIX_BITS", prefix_bits.into()), ("WRAPS", wraps.into())]
    }
}

impl Stage {
    pub fn source(self) -> &'static str {
        match self {
            Self::Orient => wgsl!("orient"),
            Self::Count { .. } => wgsl!("count", "walk", "bits", "counters", "ranges"),
            Self::Partition(_) => wgsl!("partition", "walk", "bits", "counters", "ranges"),
            Self::Drain { .. } => wgsl!("drain", "counters"),
            Self::Fold => wgsl!("fold"),
            Self::Tails => wgsl!("tails", "counters"),
            Self::CountsOfCounts => wgsl!("counts_of_counts", "counters"),
            Self::Planes => wgsl!("planes", "bits"),
            Self::Masks => wgsl!("masks", "bits", "ranges"),
            Self::Records => wgsl!("records", "bits", "ranges"),
            Self::Popcount { .. } => wgsl!("popcount", "bits", "counters"),
            Self::Histogram { .. } => wgsl!("histogram", "bits", "counters"),
        }
    }

    fn constants(self) -> Vec<(&'static str, f64)> {
        match self {
            Self::Count { walk, local_cells } => {
                [walk.constants(), vec![("LOCAL_CELLS", local_cells.into())]].concat()
            }
            Self::Partition(walk) => walk.constants(),
            Self::Drain { wraps } => vec![("WRAPS", wraps.into())],
            Self::Popcount { records } | Self::Histogram { records } => {
                vec![("RECORDS", records.into())]
            }
            _ => Vec::new(),
        }
    }

    pub fn compile(self, device: &wgpu::Device) -> wgpu::ComputePipeline {
        let label = format!("{self:?}");
        let source = wgpu::ShaderSource::Wgsl(self.source().into());
        let shader = wgpu::ShaderModuleDescriptor { label: Some(&label), source };
        // A 64-bit exit counter in every loop would keep drivers from unrolling them.
        let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..Default::default() };
        // SAFETY: bounds are still checked, and every loop in these shaders ends: each moves an index
        // towards a bound that the host set, or towards the sentinel that `Session::ranges` appends.
        let module = unsafe { device.create_shader_module_trusted(shader, checks) };
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(&label),
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &self.constants(),
                // The shaders clear what they use, with all their threads.
                zero_initialize_workgroup_memory: false,
            },
            cache: None,
        })
    }
}
