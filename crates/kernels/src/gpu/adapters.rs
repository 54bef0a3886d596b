//! Finds the machine's adapters, once the first caller needs one.

use std::process;
use std::sync::OnceLock;

use crate::{Adapter, AdapterKind, Error, Result};

/// The share of a device's memory past which allocations fail, rather than spill to the host.
const MEMORY_BUDGET_PERCENT: u8 = 90;

/// The GPU adapters of this machine, the one that the `gpu` back end takes first; an error if there
/// is none. `WGPU_BACKEND` and `WGPU_ADAPTER_NAME` in the environment narrow the list.
///
/// The first call loads the graphics drivers, which can take some tenths of a second.
pub fn adapters() -> Result<Vec<Adapter>> {
    Ok(ranked()?.iter().map(describe).collect())
}

/// The handles of [`adapters`].
pub(super) fn ranked() -> Result<&'static [wgpu::Adapter]> {
    static FOUND: OnceLock<Vec<wgpu::Adapter>> = OnceLock::new();
    refuse_forked_child()?;
    let wanted = std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default();
    match &FOUND.get_or_init(|| enumerate(&wanted))[..] {
        [] if wanted.is_empty() => {
            Err(Error::NoGpu("no Vulkan, Metal or DirectX 12 adapter was found".into()))
        }
        [] => Err(Error::NoGpu(format!("no adapter matches WGPU_ADAPTER_NAME={wanted}"))),
        found => Ok(found),
    }
}

/// A driver's threads do not survive a fork, so a child that used the driver would hang.
pub(super) fn refuse_forked_child() -> Result<()> {
    static OWNER: OnceLock<u32> = OnceLock::new();
    if *OWNER.get_or_init(process::id) == process::id() {
        return Ok(());
    }
    Err(Error::NoGpu("this process was forked from one that had started the GPU driver".into()))
}

pub(super) fn instance_descriptor() -> wgpu::InstanceDescriptor {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    // Reading the environment resets the budget, so it comes first.
    let mut descriptor = descriptor.with_env();
    descriptor.memory_budget_thresholds.for_resource_creation = Some(MEMORY_BUDGET_PERCENT);
    descriptor
}

fn enumerate(wanted: &str) -> Vec<wgpu::Adapter> {
    let instance = wgpu::Instance::new(instance_descriptor());
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    adapters.retain(|adapter| {
        adapter.features().contains(wgpu::Features::IMMEDIATES)
            && adapter.get_info().name.to_lowercase().contains(&wanted.to_lowercase())
    });
    adapters.sort_by_key(|adapter| describe(adapter).kind);
    adapters
}

pub(super) fn describe(adapter: &wgpu::Adapter) -> Adapter {
    let info = adapter.get_info();
    let kind = match info.device_type {
        wgpu::DeviceType::DiscreteGpu => AdapterKind::Discrete,
        wgpu::DeviceType::IntegratedGpu => AdapterKind::Integrated,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => AdapterKind::Other,
        wgpu::DeviceType::Cpu => AdapterKind::Software,
    };
    let driver = format!("{} {}", info.driver, info.driver_info).trim().into();
    Adapter { name: info.name, kind, api: info.backend.to_string(), driver }
}
