//! Counts as the positions that two masks share: a *present* mask, for a context and a present symbol,
//! and a *past* mask, for a symbol of the source, shifted by the lag. Masks whose counts follow by
//! subtraction are left out.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use wgpu::Buffer;

use super::frame::Frame;
use super::method::DeviceMethod;
use crate::gpu::session::{DeviceCounters, Session};
use crate::gpu::stages::Stage;
use crate::{LagCounts, LagScan, Lagged, Result};

/// `GROUP_LAGS` in popcount.wgsl.
const GROUP_LAGS: u64 = 256;
/// `4 * SPAN_VECTORS` in popcount.wgsl.
const SPAN_WORDS: u64 = 1024;
/// The workgroup size of popcount.wgsl, in teams.
const WORKGROUP_TEAMS: u64 = 4;

/// With more counts for each lag, a histogram is faster even if most follow by subtraction.
const MAX_CELLS: u64 = 2048;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    vectors: u32,
    present_masks: u32,
    present_stride: u32,
    past_masks: u32,
    past_stride: u32,
    lag_groups: u32,
    largest_lag: u32,
}

pub(super) struct Popcount<'a> {
    scan: &'a LagScan<'a>,
    /// The context and present symbol of each present mask, as one code.
    present: Vec<u64>,
    /// The symbol of each past mask. If 0 has none, it gets what the others leave of a present mask.
    past: Vec<u64>,
    /// Counts without the context's last series, and the alphabet of that series. If they are set, the
    /// contexts that end in 0 have no mask and get what the others leave of these.
    coarser: Option<(&'a LagCounts, usize)>,
}

impl<'a> Popcount<'a> {
    pub fn new(scan: &'a LagScan<'a>) -> Option<Self> {
        if scan.cells_per_lag() > MAX_CELLS {
            return None;
        }
        let never_missing = |&Lagged { series, lag }: &Lagged| {
            let reaches = scan.target.records().len() == 1 && lag <= scan.positions.start;
            reaches && series.is_unbroken() && series.alphabet() > 1
        };
        let coarser = scan.usable_coarser().filter(|(_, last)| never_missing(last));
        let coarser = coarser.map(|(coarser, last)| (coarser, last.series.alphabet()));
        let symbols = scan.target.alphabet() as u64;
        let needed = |code: &u64| {
            coarser.is_none_or(|(_, last)| !(code / symbols).is_multiple_of(last as u64))
        };
        let whole_past = never_missing(&Lagged { series: scan.source, lag: scan.lags.end - 1 });
        Some(Self {
            scan,
            present: (0..scan.contexts() * symbols).filter(needed).collect(),
            past: (u64::from(whole_past)..scan.source.alphabet() as u64).collect(),
            coarser,
        })
    }

    fn cells(&self) -> u64 {
        (self.present.len() * self.past.len()) as u64
    }
}

impl DeviceMethod for Popcount<'_> {
    fn padded(&self, lags: u64) -> u64 {
        lags.next_multiple_of(GROUP_LAGS)
    }

    fn counters(&self, lags: u64) -> u64 {
        self.cells() * lags + self.present.len() as u64
    }

    fn work(&self) -> u64 {
        self.cells()
    }

    fn masks(&self) -> Option<[&[u64]; 2]> {
        Some([&self.present, &self.past])
    }

    fn count(&self, session: &mut Session, frame: &Frame, sums: &Buffer) -> Result<u64> {
        let Frame { present, past, words, .. } = frame;
        let groups = frame.lags / GROUP_LAGS;
        let params = Params {
            vectors: (words / 4) as u32,
            present_masks: present.count as u32,
            present_stride: (present.stride / 4) as u32,
            past_masks: past.count as u32,
            past_stride: (past.stride / 4) as u32,
            lag_groups: groups as u32,
            largest_lag: frame.largest_lag as u32,
        };
        let teams = groups * past.count * present.count.div_ceil(2) * words.div_ceil(SPAN_WORDS);
        let stage = Stage::Popcount { records: frame.has_records };
        let buffers = [&present.masks, &past.masks, &frame.records, sums];
        session.dispatch(stage, params, &buffers, [teams.div_ceil(WORKGROUP_TEAMS), 1]);
        Ok(teams)
    }

    fn unpack(
        &self,
        sums: DeviceCounters,
        lags: &Range<u64>,
        lag: u64,
        table: &mut [u64],
    ) -> Option<()> {
        let (symbols, lagged) = (self.scan.target.alphabet(), self.scan.source.alphabet());
        let (row_len, offset) = (lags.end - lags.start, lags.end - 1 - lag);
        for (mask, &code) in (0..).zip(&self.present) {
            let (context, symbol) = (code as usize / symbols, code as usize % symbols);
            let cell = |past: u64| (context * lagged + past as usize) * symbols + symbol;
            let mut rest = sums.get(self.cells() * row_len + mask);
            for (row, &past) in (mask..).step_by(self.present.len()).zip(&self.past) {
                table[cell(past)] = sums.get(row * row_len + offset);
                rest = rest.checked_sub(table[cell(past)])?;
            }
            if self.past[0] > 0 {
                table[cell(0)] = rest;
            }
        }
        if let Some((coarser, last)) = self.coarser {
            let pairs = symbols * lagged;
            for (family, totals) in
                table.chunks_mut(last * pairs).zip(coarser.table(lag).chunks(pairs))
            {
                for (pair, total) in totals.iter().enumerate() {
                    family[pair] = total.checked_sub(family[pair..].iter().step_by(pairs).sum())?;
                }
            }
        }
        Some(())
    }
}
