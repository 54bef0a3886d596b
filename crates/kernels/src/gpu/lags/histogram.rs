//! Counts by adding each position to a cell of each lag's table.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use wgpu::Buffer;

use super::frame::Frame;
use super::masks::planes;
use super::method::DeviceMethod;
use crate::gpu::session::{DeviceCounters, LOCAL_CELLS, Session};
use crate::gpu::stages::Stage;
use crate::{DenseCounts, LagScan, Result};

/// `THREADS * POSITIONS_PER_THREAD` in histogram.wgsl.
const WORKGROUP_POSITIONS: u64 = 256 * 64;
/// More would take the shader's loops near the limit of Mesa's software adapter.
const MAX_WORKGROUP_LAGS: u64 = 32;
/// An increment costs about as much as this many words of popcounts.
const WORK_PER_POSITION: u64 = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    positions: u32,
    present_planes: u32,
    present_stride: u32,
    past_planes: u32,
    past_stride: u32,
    past_weight: u32,
    cells_per_lag: u32,
    lags: u32,
    lags_per_workgroup: u32,
    largest_lag: u32,
}

pub(super) struct Histogram {
    cells: u64,
    /// What each present plane adds to a cell's index.
    weights: Vec<u32>,
    past_weight: u64,
}

impl Histogram {
    pub fn new(scan: &LagScan) -> Self {
        let cells = scan.cells_per_lag();
        let bits = |width: usize, weight: u64| (0..width).map(move |bit| (weight << bit) as u32);
        let (mut weights, mut weight) = (Vec::new(), cells);
        for given in scan.given {
            weight /= given.series.alphabet() as u64;
            weights.extend(bits(given.series.width(), weight));
        }
        weights.extend(bits(scan.target.width(), 1));
        Self { cells, weights, past_weight: scan.target.alphabet() as u64 }
    }
}

impl DeviceMethod for Histogram {
    fn padded(&self, lags: u64) -> u64 {
        lags
    }

    fn counters(&self, lags: u64) -> u64 {
        self.cells * lags
    }

    fn work(&self) -> u64 {
        u64::from(u32::BITS) * WORK_PER_POSITION
    }

    fn masks(&self) -> Option<[&[u64]; 2]> {
        None
    }

    fn count(&self, session: &mut Session, frame: &Frame, sums: &Buffer) -> Result<u64> {
        let Frame { present, past, words, lags, .. } = frame;
        let lags_per_workgroup = match LOCAL_CELLS / self.cells {
            0 => MAX_WORKGROUP_LAGS,
            fitting => fitting.min(MAX_WORKGROUP_LAGS),
        };
        let params = Params {
            positions: (words * 32) as u32,
            present_planes: planes(&present.series) as u32,
            present_stride: present.stride as u32,
            past_planes: planes(&past.series) as u32,
            past_stride: past.stride as u32,
            past_weight: self.past_weight as u32,
            cells_per_lag: self.cells as u32,
            lags: *lags as u32,
            lags_per_workgroup: lags_per_workgroup as u32,
            largest_lag: frame.largest_lag as u32,
        };
        let weights = session.list(&self.weights)?;
        let buffers = [
            &present.planes,
            &present.masks,
            &weights,
            &past.planes,
            &past.masks,
            &frame.records,
            sums,
        ];
        let groups =
            [(words * 32).div_ceil(WORKGROUP_POSITIONS), lags.div_ceil(lags_per_workgroup)];
        session.dispatch(Stage::Histogram { records: frame.has_records }, params, &buffers, groups);
        Ok(groups[0] * groups[1])
    }

    fn unpack(
        &self,
        sums: DeviceCounters,
        lags: &Range<u64>,
        lag: u64,
        table: &mut [u64],
    ) -> Option<()> {
        sums.read((lags.end - 1 - lag) * self.cells, table);
        Some(())
    }
}
