//! Masks for a lag scan: for each combination of the symbols of some series, one bit for each
//! position of a chunk, set where the series hold that combination.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use wgpu::Buffer;

use crate::gpu::pages::Pages;
use crate::gpu::session::{Session, THREADS};
use crate::gpu::stages::Stage;
use crate::{Lagged, Result};

/// `MASKS_PER_THREAD` in masks.wgsl.
const MASKS_PER_THREAD: u64 = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Planes {
    first_bit: u32,
    words: u32,
    width: u32,
    destination: u32,
    stride: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Combine {
    words: u32,
    planes: u32,
    stride: u32,
}

pub(super) struct Masks<'a> {
    pub series: Vec<Lagged<'a>>,
    /// The bit planes of each series in turn, the lowest bit first.
    pub planes: Buffer,
    /// The masks, one after another.
    pub masks: Buffer,
    pub count: u64,
    /// The words from one plane or mask to the next.
    pub stride: u64,
    patterns: Buffer,
    /// The planes that must match a pattern.
    matched_planes: u64,
}

/// The bit planes that `series` take together.
pub(super) fn planes(series: &[Lagged]) -> u64 {
    series.iter().map(|lagged| lagged.series.width() as u64).sum()
}

impl<'a> Masks<'a> {
    /// Room for `stride` words of a mask for each of `codes`, whose digits are the symbols of `series`,
    /// the first the most significant. Without codes, one mask marks every valid position.
    pub fn new(
        session: &mut Session,
        series: Vec<Lagged<'a>>,
        codes: Option<&[u64]>,
        stride: u64,
    ) -> Result<Self> {
        let pattern = |&(mut code): &u64| {
            series.iter().rev().fold(0, |pattern, lagged| {
                let alphabet = lagged.series.alphabet() as u64;
                let symbol = code % alphabet;
                code /= alphabet;
                pattern << lagged.series.width() | symbol as u32
            })
        };
        let patterns: Vec<u32> = codes.unwrap_or(&[0]).iter().map(pattern).collect();
        let count = patterns.len() as u64;
        Ok(Self {
            planes: session.storage(planes(&series) * stride * 4)?,
            masks: session.storage(count * stride * 4)?,
            count,
            stride,
            patterns: session.list(&patterns)?,
            matched_planes: codes.map_or(0, |_| planes(&series)),
            series,
        })
    }

    /// Records the commands that fill `words` of each mask from the position `first` on. Only the
    /// positions in `valid`, which count from `first`, can be set.
    pub fn fill(
        &self,
        session: &mut Session,
        pages: &mut Pages,
        first: u64,
        words: u64,
        valid: Vec<Range<u64>>,
    ) -> Result<()> {
        for (i, lagged) in self.series.iter().enumerate() {
            self.fill_planes(session, pages, lagged, first, words, planes(&self.series[..i]))?;
        }
        let valid = session.ranges(valid)?;
        let params = Combine {
            words: words as u32,
            planes: self.matched_planes as u32,
            stride: self.stride as u32,
        };
        let buffers = [&self.planes, &self.patterns, &valid, &self.masks];
        let groups = [words.div_ceil(THREADS), self.count.div_ceil(MASKS_PER_THREAD)];
        session.dispatch(Stage::Masks, params, &buffers, groups);
        Ok(())
    }

    /// A word is made from the page that its first symbol lies in. Words that lie wholly outside the
    /// series are left as they are.
    fn fill_planes(
        &self,
        session: &mut Session,
        pages: &mut Pages,
        &Lagged { series, lag }: &Lagged,
        first: u64,
        words: u64,
        first_plane: u64,
    ) -> Result<()> {
        let (page_bits, width) = (session.page_bits(), series.width() as u64);
        let word_bits = 32 * width;
        let mut word = lag.saturating_sub(first) / 32;
        let end = words.min(series.len().saturating_add(lag).saturating_sub(first).div_ceil(32));
        while word < end {
            let position = (first + 32 * word).wrapping_sub(lag) as i64;
            let bit = series.storage().first_bit as i64 + position * width as i64;
            let page = bit.max(0) as u64 / page_bits;
            let bit = bit - (page * page_bits) as i64;
            let count = ((page_bits as i64 - bit) as u64).div_ceil(word_bits).min(end - word);
            let params = Planes {
                first_bit: bit as u32,
                words: count as u32,
                width: width as u32,
                destination: (first_plane * self.stride + word) as u32,
                stride: self.stride as u32,
            };
            let buffers = [&pages.get(session, series, page)?, &self.planes];
            session.dispatch(Stage::Planes, params, &buffers, [count.div_ceil(THREADS), width]);
            word += count;
        }
        Ok(())
    }
}
