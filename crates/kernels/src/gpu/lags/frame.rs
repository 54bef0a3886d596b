//! A chunk of a scan's positions as the shaders read it: its present, its past, and its records.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use wgpu::Buffer;

use super::masks::{Masks, planes};
use crate::cover::{covered, present};
use crate::gpu::pages::Pages;
use crate::gpu::session::{Session, THREADS};
use crate::gpu::stages::Stage;
use crate::{LagScan, Lagged, Result};

/// With this limit no dispatch has more than 65,535 workgroups in a row.
const MAX_WORDS: u64 = 1 << 23;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Records {
    words: u32,
    first_position: u32,
}

pub(super) struct Frame<'a> {
    scan: &'a LagScan<'a>,
    /// The number of lags, and the largest.
    pub lags: u64,
    pub largest_lag: u64,
    /// The context and the present symbol.
    pub present: Masks<'a>,
    /// The source at the largest lag, for the chunk and as many positions after it as there are lags.
    pub past: Masks<'a>,
    /// What records.wgsl writes, if a record starts within reach of the chunk.
    pub records: Buffer,
    pub has_records: bool,
    /// The length of the chunk, a multiple of 8.
    pub words: u64,
}

/// The context's series, and then the target.
pub(super) fn present_series<'a>(scan: &LagScan<'a>) -> Vec<Lagged<'a>> {
    scan.given.iter().copied().chain([Lagged { series: scan.target, lag: 0 }]).collect()
}

impl<'a> Frame<'a> {
    /// `codes` and `work` are what the method's `masks` and `work` say.
    pub fn new(
        session: &mut Session,
        scan: &'a LagScan<'a>,
        lags: &Range<u64>,
        codes: Option<[&[u64]; 2]>,
        work: u64,
    ) -> Result<Self> {
        let (largest_lag, lags) = (lags.end - 1, lags.end - lags.start);
        let present = present_series(scan);
        let past = vec![Lagged { series: scan.source, lag: largest_lag }];
        let [present_codes, past_codes] = codes.map_or([None; 2], |codes| codes.map(Some));

        let tuning = session.tuning;
        let masks = codes.map_or(0, |[present, past]| present.len().max(past.len()));
        let rows = planes(&present).max(planes(&past)).max(masks as u64).max(2);
        let ranges = |Lagged { series, .. }: &Lagged| series.runs().len() + series.records().len();
        let fragmented =
            present.iter().chain(&past).map(ranges).sum::<usize>() > tuning.list_pairs();
        let limits = [
            tuning.scratch_bytes / 4 / rows,
            tuning.submission_work / (lags * work),
            if fragmented { tuning.list_pairs() as u64 / 32 } else { u64::MAX },
            (scan.positions.end - scan.positions.start).div_ceil(32),
        ];
        let words = limits.into_iter().fold(MAX_WORDS, u64::min).max(1).next_multiple_of(8);
        Ok(Self {
            scan,
            lags,
            largest_lag,
            present: Masks::new(session, present, present_codes, words)?,
            // popcount.wgsl loads a vector past the last word that it needs.
            past: Masks::new(session, past, past_codes, words + lags.div_ceil(32) + 4)?,
            records: session.storage(if scan.target.records().len() > 1 {
                words * 8
            } else {
                8
            })?,
            has_records: false,
            words,
        })
    }

    /// The scan's positions, in chunks that the frame has room for.
    pub fn chunks(&self) -> impl Iterator<Item = Range<u64>> + use<> {
        let (Range { start, end }, step) = (self.scan.positions.clone(), self.present.stride * 32);
        (start..end).step_by(step as usize).map(move |first| first..end.min(first + step))
    }

    /// Records the commands that fill the frame with a chunk.
    pub fn load(
        &mut self,
        session: &mut Session,
        pages: &mut Pages,
        chunk: Range<u64>,
    ) -> Result<()> {
        self.words = (chunk.end - chunk.start).div_ceil(32).next_multiple_of(8);
        let in_reach = present(self.past.series[0], &(chunk.start..chunk.end + self.lags));
        self.past.fill(
            session,
            pages,
            chunk.start,
            self.words + self.lags.div_ceil(32),
            in_reach.collect(),
        )?;
        let countable = covered(self.scan.target, &self.present.series, &chunk);
        self.present.fill(session, pages, chunk.start, self.words, countable)?;

        let from = chunk.start.saturating_sub(self.largest_lag);
        let records = self.scan.target.slice(from..chunk.end).records();
        self.has_records = records.len() > 1;
        if self.has_records {
            let first_position = chunk.start - from;
            let ranges = session.ranges(records.filter(|record| record.end > first_position))?;
            let params =
                Records { words: self.words as u32, first_position: first_position as u32 };
            let groups = [self.words.div_ceil(THREADS), 1];
            session.dispatch(Stage::Records, params, &[&ranges, &self.records], groups);
        }
        Ok(())
    }
}
