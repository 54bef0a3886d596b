//! An open device, and the one place where its failures become errors.
//!
//! wgpu reports most errors to a handler rather than to the caller. The first is kept, and from then
//! on every check fails: nothing that a failed device computed is believed.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use super::adapters;
use super::stages::Stage;
use crate::{Adapter, Error, Result};

pub(super) struct Device {
    pub adapter: Adapter,
    pub handle: wgpu::Device,
    pub queue: wgpu::Queue,
    pipelines: Mutex<HashMap<Stage, wgpu::ComputePipeline>>,
    failure: Arc<OnceLock<String>>,
}

impl Device {
    /// The device that all engines share, opened anew if it has failed.
    pub fn shared() -> Result<Arc<Self>> {
        static SHARED: Mutex<Option<Arc<Device>>> = Mutex::new(None);
        adapters::refuse_forked_child()?;
        let mut shared = lock(&SHARED);
        match &*shared {
            Some(device) if device.check().is_ok() => Ok(device.clone()),
            _ => Ok(shared.insert(Arc::new(Self::open()?)).clone()),
        }
    }

    /// A new device on the best adapter.
    pub fn open() -> Result<Self> {
        let adapter = &adapters::ranked()?[0];
        let request = adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: wgpu::Features::IMMEDIATES,
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        });
        let (handle, queue) = pollster::block_on(request)
            .map_err(|error| Error::Gpu(format!("it could not be opened: {error}")))?;
        let failure = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (failure.clone(), failure.clone());
        handle.on_uncaptured_error(Arc::new(move |error| {
            on_error.get_or_init(|| match error {
                wgpu::Error::OutOfMemory { .. } => OUT_OF_MEMORY.into(),
                // What is made on a lost device is invalid, and this is often the first sign of it.
                other => {
                    let detail = other.to_string();
                    let detail: Vec<_> = detail.split_whitespace().collect();
                    format!("{LOST} or refused a command: {}", detail.join(" "))
                }
            });
        }));
        handle.set_device_lost_callback(move |_, _| {
            on_loss.get_or_init(|| LOST.into());
        });
        let adapter = adapters::describe(adapter);
        Ok(Self { adapter, handle, queue, pipelines: Mutex::default(), failure })
    }

    /// Fails if anything has gone wrong on the device so far.
    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(Error::Gpu(cause.clone())))
    }

    /// Gives the device up. The error names the first thing that went wrong.
    pub fn fail(&self, cause: &str) -> Error {
        Error::Gpu(self.failure.get_or_init(|| cause.into()).clone())
    }

    /// A zeroed buffer, or `None` if there is no memory for it.
    pub fn allocate(&self, size: u64, usage: wgpu::BufferUsages) -> Option<wgpu::Buffer> {
        let mapped_at_creation = usage.contains(wgpu::BufferUsages::MAP_WRITE);
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation };
        let scope = self.handle.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let buffer = self.handle.create_buffer(&descriptor);
        pollster::block_on(scope.pop()).is_none().then_some(buffer)
    }

    /// A stage's pipeline, compiled on first use.
    pub fn pipeline(&self, stage: Stage) -> wgpu::ComputePipeline {
        lock(&self.pipelines).entry(stage).or_insert_with(|| stage.compile(&self.handle)).clone()
    }

    /// Waits for a submission.
    pub fn wait(&self, index: wgpu::SubmissionIndex, patience: Duration) -> Result<()> {
        self.check()?;
        let wait = wgpu::PollType::Wait { submission_index: Some(index), timeout: Some(patience) };
        // wgpu panics if the device is lost during the wait.
        match catch_unwind(AssertUnwindSafe(|| self.handle.poll(wait))) {
            Ok(Ok(_)) => self.check(),
            Ok(Err(wgpu::PollError::Timeout)) => {
                Err(self.fail(&format!("it did not answer within {} s", patience.as_secs())))
            }
            _ => Err(self.fail(LOST)),
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // Closing a queue waits for its work, which a failed device may never finish.
        if self.check().is_err() {
            std::mem::forget((self.handle.clone(), self.queue.clone()));
        }
    }
}

pub(super) const OUT_OF_MEMORY: &str = "it ran out of memory";
pub(super) const LOST: &str = "the device was lost";

/// Locks data that no panic can leave half changed.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
