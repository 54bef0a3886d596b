//! A long Fourier transform as a matrix of short ones, which fit the cache and spread over threads:
//! down the columns, a twiddle, and along the rows. Spectra stay transposed, which a product of
//! them does not mind.

use std::f64::consts::TAU;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use num_complex::Complex64;
use rayon::prelude::*;
use rustfft::{Fft, FftPlanner, FftPlannerScalar};

use super::plane::Plane;
use crate::cpu::vector::prefetch_all;

/// The columns that are transformed together.
const STRIP: usize = 16;
/// How many rows ahead a strip is fetched: they lie too far apart for the CPU to guess.
const AHEAD: usize = 8;
/// Fewer points than this are not worth a task.
pub(super) const TASK_POINTS: usize = 1 << 17;

pub(super) struct Transform {
    pub level: Level,
    down: Arc<dyn Fft<f64>>,
    along: Arc<dyn Fft<f64>>,
    /// The twiddles of the first strip, by row.
    first_strip: Vec<[Complex64; STRIP]>,
    /// The roots of unity for the multiples of the height, and for what lies between them.
    coarse: Vec<Complex64>,
    fine: Vec<Complex64>,
}

impl Transform {
    /// The length of a quick transform of at least `points`.
    pub fn rounded(points: usize) -> usize {
        let (height, width) = Self::shape(points);
        height * width
    }

    /// Its height and width.
    fn shape(points: usize) -> (usize, usize) {
        let height = (points.isqrt() / 2).next_power_of_two();
        let least = points.div_ceil(height * STRIP);
        let widths = [1, 3, 5, 9].map(|odd| odd * least.div_ceil(odd).next_power_of_two());
        (height, STRIP * widths.into_iter().fold(usize::MAX, usize::min))
    }

    pub fn new(level: Level, points: usize) -> Self {
        let (height, width) = Self::shape(points);
        let root = |power: usize| Complex64::cis(-TAU * power as f64 / (height * width) as f64);
        Self {
            level,
            down: short_transform(level, height),
            along: short_transform(level, width),
            first_strip: (0..height).map(|row| std::array::from_fn(|at| root(row * at))).collect(),
            coarse: (0..width).map(|power| root(power * height)).collect(),
            fine: (0..height).map(root).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.down.len() * self.along.len()
    }

    pub fn buffer(&self) -> Vec<Complex64> {
        crate::zeroed::zeros(self.len())
    }

    /// Transforms the signal whose real part is `len` bits of `plane`, and whose imaginary part is
    /// as many from `half` on.
    pub fn forward(&self, plane: &Plane, half: usize, len: usize, spectrum: &mut [Complex64]) {
        self.for_each_strip(spectrum, |strip, mut rows| {
            strip.read_bits(plane, half, len);
            strip.transform();
            dispatch!(self.level, _ => for row in 0..rows.len() {
                prefetch_all(rows.get(row + AHEAD).map_or(&[], |points| points));
                rows[row].copy_from_slice(&self.twiddled(strip.row(row), row, strip.column));
            });
        });
        self.transform_rows(spectrum);
    }

    /// Adds to `counts` the start of the signal whose conjugate spectrum is `spectrum`.
    pub fn invert(&self, spectrum: &mut [Complex64], counts: &mut [u64]) {
        self.transform_rows(spectrum);
        let scale = (self.len() as f64).recip();
        self.for_each_strip(counts, |strip, mut rows| {
            let matrix = spectrum.chunks_exact(self.along.len());
            dispatch!(self.level, _ => for (row, points) in matrix.enumerate() {
                let ahead = (row + AHEAD) * self.along.len() + strip.column;
                prefetch_all(spectrum.get(ahead..ahead + STRIP).unwrap_or(&[]));
                let points = points[strip.column..].first_chunk().expect("rows are whole strips");
                strip.set_row(row, self.twiddled(*points, row, strip.column));
            });
            strip.transform();
            for row in 0..rows.len() {
                prefetch_all(rows.get(row + AHEAD).map_or(&[], |counts| counts));
                for (count, point) in rows[row].iter_mut().zip(strip.row(row)) {
                    *count += (point.re * scale + 0.5) as i64 as u64;
                }
            }
        });
    }

    fn transform_rows(&self, points: &mut [Complex64]) {
        let width = self.along.len();
        let scratch = || vec![Complex64::ZERO; self.along.get_inplace_scratch_len()];
        let rows = points.par_chunks_mut(width).with_min_len(TASK_POINTS / width);
        rows.for_each_init(scratch, |scratch, row| self.along.process_with_scratch(row, scratch));
    }

    /// Gives `visit` room for each strip, and that strip's part of each row of `matrix`.
    fn for_each_strip<T: Send>(
        &self,
        matrix: &mut [T],
        visit: impl Fn(&mut Strip, Vec<&mut [T]>) + Sync,
    ) {
        let (height, width) = (self.down.len(), self.along.len());
        let mut rows: Vec<_> = matrix.chunks_mut(width).map(|row| row.chunks_mut(STRIP)).collect();
        let parts = |column| (column, rows.iter_mut().filter_map(Iterator::next).collect());
        let strips = (0..width).step_by(STRIP).map(parts);
        let visit = |strip: &mut Strip, (column, rows)| {
            strip.column = column;
            visit(strip, rows);
        };
        if height * width < 2 * TASK_POINTS {
            let mut strip = Strip::new(self);
            strips.for_each(|rows| visit(&mut strip, rows));
        } else {
            strips.par_bridge().for_each_init(|| Strip::new(self), visit);
        }
    }

    /// `points` of `row` in the strip that starts at `column`, times their twiddles.
    #[inline(always)]
    fn twiddled(
        &self,
        mut points: [Complex64; STRIP],
        row: usize,
        column: usize,
    ) -> [Complex64; STRIP] {
        let (power, height) = (row * column, self.fine.len());
        let first = self.coarse[power >> height.trailing_zeros()] * self.fine[power & (height - 1)];
        for (point, twiddle) in points.iter_mut().zip(&self.first_strip[row]) {
            *point *= twiddle * first;
        }
        points
    }
}

/// The library would use AVX wherever the CPU has it, even at a lower `level`.
fn short_transform(level: Level, len: usize) -> Arc<dyn Fft<f64>> {
    #[cfg(target_arch = "x86_64")]
    let plain = level.as_avx2().is_none();
    #[cfg(not(target_arch = "x86_64"))]
    let plain = level.is_fallback();
    if plain {
        FftPlannerScalar::new().plan_fft_forward(len)
    } else {
        FftPlanner::new().plan_fft_forward(len)
    }
}

/// Some adjacent columns of the matrix, each contiguous.
struct Strip<'a> {
    of: &'a Transform,
    /// The first of them.
    column: usize,
    points: Vec<Complex64>,
    /// More than the height, or the columns would compete for the same cache sets.
    pitch: usize,
    scratch: Vec<Complex64>,
}

impl<'a> Strip<'a> {
    fn new(of: &'a Transform) -> Self {
        let pitch = of.down.len() + 4;
        let [points, scratch] =
            [STRIP * pitch, of.down.get_inplace_scratch_len()].map(bytemuck::zeroed_vec);
        Self { of, column: 0, points, pitch, scratch }
    }

    /// See [`Transform::forward`].
    fn read_bits(&mut self, plane: &Plane, half: usize, len: usize) {
        let (height, width) = (self.of.down.len(), self.of.along.len());
        let bits_of_row = |row: usize| {
            let at = row * width + self.column;
            let inside = (1 << len.saturating_sub(at).min(STRIP)) - 1;
            [plane.word_at(at) & inside, plane.word_at(half + at) & inside]
        };
        let rows: Vec<_> = (0..height).map(bits_of_row).collect();
        for (column, points) in self.points.chunks_exact_mut(self.pitch).enumerate() {
            let values = bytemuck::cast_slice_mut(points);
            dispatch!(self.of.level, _ => expand(values, rows.as_flattened(), column));
        }
    }

    #[inline(always)]
    fn row(&self, row: usize) -> [Complex64; STRIP] {
        let mut points = [Complex64::ZERO; STRIP];
        for (column, point) in points.iter_mut().enumerate() {
            *point = self.points[column * self.pitch + row];
        }
        points
    }

    #[inline(always)]
    fn set_row(&mut self, row: usize, points: [Complex64; STRIP]) {
        let (columns, pitch) = (&mut self.points[row..], self.pitch);
        for (column, point) in points.into_iter().enumerate() {
            columns[column * pitch] = point;
        }
    }

    fn transform(&mut self) {
        let down = &self.of.down;
        for column in self.points.chunks_exact_mut(self.pitch) {
            down.process_with_scratch(&mut column[..down.len()], &mut self.scratch);
        }
    }
}

/// Sets each of `values` to one `bit` of its word.
#[inline(always)]
fn expand(values: &mut [f64], words: &[u64], bit: usize) {
    for (value, word) in values.iter_mut().zip(words) {
        *value = if word & 1 << bit == 0 { 0.0 } else { 1.0 };
    }
}
