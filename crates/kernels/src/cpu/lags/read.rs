//! Turns packed symbols into [`Column`]s.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::bits::repeated;
use super::column::{Column, digits_for};
use super::plane::{Move, Plane};
use crate::cover::far_into_record;
use crate::{Lagged, Sequence, Tile};

/// The context that `given` forms at `positions` of `target`.
pub(super) fn context(
    level: Level,
    target: Sequence,
    given: &[Lagged],
    positions: &Range<u64>,
) -> Column {
    let empty = Column::zero(level, (positions.end - positions.start) as usize);
    given
        .iter()
        .fold(empty, |context, &given| context.append(lagged(level, target, given, positions)))
}

/// The symbols that lie a lag before `positions`, and in the same record of `target`.
pub(super) fn lagged(
    level: Level,
    target: Sequence,
    Lagged { series, lag }: Lagged,
    positions: &Range<u64>,
) -> Column {
    let mut column = shifted(level, series, lag, positions);
    let records = far_into_record(target, lag, positions);
    if records.len() > 1 {
        let old_enough = records.map(|range| range.start as usize..range.end as usize);
        let len = (positions.end - positions.start) as usize;
        column.valid.keep(&Plane::from_ranges(level, len, old_enough), true);
    }
    column
}

/// The symbols that lie `lag` before `positions`, whatever their record.
pub(super) fn shifted(level: Level, series: Sequence, lag: u64, positions: &Range<u64>) -> Column {
    let part = series.slice(positions.start.saturating_sub(lag)..positions.end.saturating_sub(lag));
    let (len, found) = ((positions.end - positions.start) as usize, part.len() as usize);
    let column = symbols(level, part);
    if found == len {
        return column;
    }
    column.rearranged(len, &[Move { from: 0..found, to: len - found }])
}

fn symbols(level: Level, series: Sequence) -> Column {
    let len = series.len() as usize;
    let valid = if series.is_unbroken() {
        Plane::ones(level, len)
    } else {
        Plane::from_ranges(
            level,
            len,
            series.runs().map(|run| run.start as usize..run.end as usize),
        )
    };
    let mut digits = vec![valid.blank(); digits_for(series.alphabet())];
    let mut scratch = Vec::new();
    let tile = series.tile(0..series.len(), &mut scratch);
    let words = len.div_ceil(64);
    dispatch!(level, _ => match &mut digits[..] {
        [] => {}
        [digit] => split_bits(tile, &mut digit.words[..words]),
        [low, high] => split_pairs(tile, &mut low.words[..words], &mut high.words[..words]),
        digits => split_fields(tile, len, digits),
    });
    Column { digits, valid, values: series.alphabet() }
}

/// Fills `words` with the bits of `tile`, the oldest the least significant.
#[inline(always)]
fn split_bits(tile: Tile, words: &mut [u64]) {
    for (word, bits) in words.iter_mut().zip(tile.words(0)) {
        *word = bits.reverse_bits();
    }
}

#[inline(always)]
fn split_pairs(tile: Tile, low: &mut [u64], high: &mut [u64]) {
    let mut mixed = vec![0; 2 * low.len()];
    split_bits(tile, &mut mixed);
    for word in &mut mixed {
        for shift in [1, 2, 4, 8, 16] {
            *word = swap_bits(*word, repeated(shift, 4 * shift) << shift, shift);
        }
    }
    for ((low, high), &[first, second]) in low.iter_mut().zip(high).zip(mixed.as_chunks().0) {
        (*low, *high) = (first >> 32 | second >> 32 << 32, first << 32 >> 32 | second << 32);
    }
}

/// Spreads each eight symbols over the bytes of a word, and transposes that square of bits.
#[inline(always)]
fn split_fields(tile: Tile, len: usize, digits: &mut [Plane]) {
    let width = digits.len();
    let mut squares = vec![0; len.div_ceil(8)];
    for (index, square) in squares.iter_mut().enumerate() {
        *square = tile.word(index * 8 * width) >> (64 - 8 * width);
    }
    let halves = [4, 2, 1].map(|symbols| (symbols, repeated(symbols * width, symbols * 16)));
    for square in &mut squares {
        for (symbols, mask) in halves {
            *square = *square & mask | (*square >> (symbols * width) & mask) << (symbols * 8);
        }
        *square = swap_bits(square.swap_bytes(), 0x00aa_00aa_00aa_00aa, 7);
        *square = swap_bits(*square, 0x0000_cccc_0000_cccc, 14);
        *square = swap_bits(*square, 0x0000_0000_f0f0_f0f0, 28);
    }
    for (power, digit) in digits.iter_mut().enumerate() {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut digit.words);
        for (byte, square) in bytes.iter_mut().zip(&squares) {
            *byte = (square >> (8 * power)) as u8;
        }
    }
}

/// Swaps the bits in `mask` with those `distance` above them.
#[inline(always)]
fn swap_bits(word: u64, mask: u64, distance: usize) -> u64 {
    let differ = (word >> distance ^ word) & mask;
    word ^ differ ^ differ << distance
}
