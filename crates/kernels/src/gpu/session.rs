//! One call's stream of commands: recorded, submitted in short batches, and read back.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver};

use bytemuck::Pod;
use wgpu::{Buffer, BufferUsages, SubmissionIndex};

use super::device::{Device, LOST, OUT_OF_MEMORY};
use super::resident::Resident;
use super::stages::Stage;
use super::tuning::Tuning;
use crate::job::Job;
use crate::{DenseCounts, Result};

/// The submissions that the host may be ahead of the device.
const IN_FLIGHT: usize = 3;

/// The invocations in a workgroup, in every stage but popcount.wgsl.
pub(super) const THREADS: u64 = 256;

/// `LOCAL_CELLS` in the shaders: the counters that any device's workgroup memory holds.
pub(super) const LOCAL_CELLS: u64 = 4096;

pub(super) struct Session<'a> {
    pub device: &'a Device,
    pub resident: &'a Resident,
    pub tuning: Tuning,
    pub job: Job<'a>,
    encoder: Option<wgpu::CommandEncoder>,
    unsubmitted_work: u64,
    in_flight: VecDeque<SubmissionIndex>,
}

/// A buffer that the host gets once a submission is done.
pub(super) struct Mapping {
    buffer: Buffer,
    submission: SubmissionIndex,
    mapped: Receiver<bool>,
}

/// A copy of a buffer that the host can read.
pub(super) struct Download {
    view: wgpu::BufferView,
    buffer: Buffer,
}

/// A table of 64-bit counters as the shaders keep it: the low words, then the high ones.
#[derive(Clone, Copy)]
pub(super) struct DeviceCounters<'a> {
    words: &'a [u32],
    /// The code of the first counter.
    first: u64,
}

impl<'a> Session<'a> {
    pub fn new(device: &'a Device, resident: &'a Resident, tuning: Tuning, job: Job<'a>) -> Self {
        let (encoder, unsubmitted_work, in_flight) = Default::default();
        Self { device, resident, tuning, job, encoder, unsubmitted_work, in_flight }
    }

    pub fn page_bits(&self) -> u64 {
        self.tuning.page_bytes * 8
    }

    /// A zeroed buffer. Resident input makes way for it if need be.
    pub fn allocate(&mut self, bytes: u64, usage: BufferUsages) -> Result<Buffer> {
        loop {
            if let Some(buffer) = self.device.allocate(bytes, usage) {
                return self.device.check().map(|()| buffer);
            }
            if !self.resident.evict() {
                return Err(self.device.fail(OUT_OF_MEMORY));
            }
            self.finish()?;
        }
    }

    /// Whether buffers of these sizes could be had now.
    pub fn has_room(&self, sizes: &[u64]) -> bool {
        let buffers = sizes.iter().map(|&bytes| self.device.allocate(bytes, BufferUsages::STORAGE));
        buffers.collect::<Option<Vec<_>>>().is_some()
    }

    /// A zeroed buffer for the shaders.
    pub fn storage(&mut self, bytes: u64) -> Result<Buffer> {
        self.allocate(
            bytes,
            BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
        )
    }

    /// A table of 64-bit counters, all zero.
    pub fn counters(&mut self, cells: u64) -> Result<Buffer> {
        self.storage(cells * 8)
    }

    /// A buffer that holds exactly `items`, of which there must be some.
    pub fn list<T: Pod>(&mut self, items: &[T]) -> Result<Buffer> {
        let buffer = self.storage(size_of_val(items) as u64)?;
        self.device.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(items));
        // Counted as work, so that lists cannot pile up in wgpu's staging memory.
        self.worked(size_of_val(items) as u64 * 1024)?;
        Ok(buffer)
    }

    /// Ascending ranges in the form of `ranges.wgsl`.
    pub fn ranges(&mut self, ranges: impl IntoIterator<Item = Range<u64>>) -> Result<Buffer> {
        let pairs = ranges.into_iter().map(|range| [range.start as u32, range.end as u32]);
        self.list(&pairs.chain([[u32::MAX; 2]]).collect::<Vec<_>>())
    }

    pub fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        let device = &self.device.handle;
        self.encoder.get_or_insert_with(|| device.create_command_encoder(&Default::default()))
    }

    /// Records a run of `stage` on x by y workgroups, with `buffers` in the order of its bindings.
    pub fn dispatch(
        &mut self,
        stage: Stage,
        params: impl Pod,
        buffers: &[&Buffer],
        groups: [u64; 2],
    ) {
        let pipeline = self.device.pipeline(stage);
        let entries = (0..).zip(buffers).map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        });
        let bindings = self.device.handle.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries.collect::<Vec<_>>(),
        });
        let mut pass = self.encoder().begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        if size_of_val(&params) > 0 {
            pass.set_immediates(0, bytemuck::bytes_of(&params));
        }
        pass.dispatch_workgroups(groups[0] as u32, groups[1] as u32, 1);
    }

    /// Notes that about `work` word operations were recorded, and submits once there are enough.
    pub fn worked(&mut self, work: u64) -> Result<()> {
        self.unsubmitted_work += work;
        if self.unsubmitted_work >= self.tuning.submission_work {
            self.submit()?;
        }
        Ok(())
    }

    /// Waits until all that is recorded has run.
    pub fn finish(&mut self) -> Result<()> {
        let submission = self.submit()?;
        self.device.wait(submission, self.tuning.patience)
    }

    fn submit(&mut self) -> Result<SubmissionIndex> {
        self.unsubmitted_work = 0;
        let commands = self.encoder.take().map(wgpu::CommandEncoder::finish);
        let submission =
            self.device.queue.submit(commands).ok_or_else(|| self.device.fail(LOST))?;
        self.in_flight.push_back(submission.clone());
        if self.in_flight.len() > IN_FLIGHT
            && let Some(oldest) = self.in_flight.pop_front()
        {
            self.device.wait(oldest, self.tuning.patience)?;
        }
        self.device.check().map(|()| submission)
    }

    /// Submits what is recorded, and asks for `buffer` after it.
    pub fn submit_and_map(&mut self, buffer: Buffer, mode: wgpu::MapMode) -> Result<Mapping> {
        let (sender, mapped) = mpsc::channel();
        // Nobody listens if the call has ended meanwhile.
        let tell = move |outcome: std::result::Result<(), _>| _ = sender.send(outcome.is_ok());
        self.encoder().map_buffer_on_submit(&buffer, mode, .., tell);
        Ok(Mapping { buffer, submission: self.submit()?, mapped })
    }

    /// Waits until the host has the buffer.
    pub fn receive(&self, mapping: Mapping) -> Result<Buffer> {
        self.device.wait(mapping.submission, self.tuning.patience)?;
        // Another thread's wait may be the one that completes the mapping.
        match mapping.mapped.recv_timeout(self.tuning.patience) {
            Ok(true) => Ok(mapping.buffer),
            _ => Err(self.device.fail(LOST)),
        }
    }

    /// Gives the device up unless its results are `consistent`. Some drivers drop work in silence.
    pub fn verify(&self, consistent: bool) -> Result<()> {
        if consistent { Ok(()) } else { Err(self.device.fail("its counts do not add up")) }
    }

    /// The first `bytes` of `source`, once all that is recorded has run.
    pub fn download(&mut self, source: &Buffer, bytes: u64) -> Result<Download> {
        let buffer = self.download_buffer(bytes)?;
        self.download_into(source, buffer)
    }

    pub fn download_buffer(&mut self, bytes: u64) -> Result<Buffer> {
        self.allocate(bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST)
    }

    /// As much of `source` as `buffer` holds.
    pub fn download_into(&mut self, source: &Buffer, buffer: Buffer) -> Result<Download> {
        self.encoder().copy_buffer_to_buffer(source, 0, &buffer, 0, buffer.size());
        let mapping = self.submit_and_map(buffer, wgpu::MapMode::Read)?;
        let buffer = self.receive(mapping)?;
        let view = buffer.get_mapped_range(..).map_err(|_| self.device.fail(LOST))?;
        Ok(Download { view, buffer })
    }
}

impl Download {
    /// The buffer, ready for the next download.
    pub fn recycle(self) -> Buffer {
        drop(self.view);
        self.buffer.unmap();
        self.buffer
    }

    pub fn words(&self) -> &[u32] {
        bytemuck::cast_slice(&self.view)
    }

    /// The content as counters, the first of which has the code `first`.
    pub fn counters(&self, first: u64) -> DeviceCounters<'_> {
        DeviceCounters { words: self.words(), first }
    }
}

impl DeviceCounters<'_> {
    pub fn get(&self, code: u64) -> u64 {
        let cell = (code - self.first) as usize;
        u64::from(self.words[self.words.len() / 2 + cell]) << 32 | u64::from(self.words[cell])
    }

    /// The counters from the code `first` on.
    pub fn from(&self, first: u64) -> impl Iterator<Item = u64> {
        let (low, high) = self.words.split_at(self.words.len() / 2);
        let cell = (first - self.first) as usize;
        let halves = low[cell..].iter().zip(&high[cell..]);
        halves.map(|(&low, &high)| u64::from(high) << 32 | u64::from(low))
    }
}

impl DenseCounts for DeviceCounters<'_> {
    fn read(&self, first: u64, counts: &mut [u64]) {
        counts.iter_mut().zip(self.from(first)).for_each(|(count, counter)| *count = counter);
    }
}
