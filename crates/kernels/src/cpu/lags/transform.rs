//! A long Fourier transform as a matrix of short ones, which fit the cache and spread over threads:
//! down the columns, a twiddle, and along the rows. Spectra stay transposed, which a product of
//! them does not mind.

use std::f64::consts::TAU;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use num_complex::Complex64;
use rayon::prelude::*;
use rustfft::{Fft, FftPlanner};

use super::plane::Plane;

/// The columns that are transformed together.
const STRIP: usize = 16;
/// Fewer points than this are not worth a task.
const TASK_POINTS: usize = 1 << 17;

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
    /// The height and width of a quick transform of at least `points`.
    pub fn shape(points: usize) -> (usize, usize) {
        let height = (points.isqrt() / 2).next_power_of_two();
        let least = points.div_ceil(height * STRIP);
        let widths = [1, 3, 5, 9].map(|odd| odd * least.div_ceil(odd).next_power_of_two());
        (height, STRIP * widths.into_iter().fold(usize::MAX, usize::min))
    }

    pub fn new(level: Level, points: usize) -> Self {
        let (height, width) = Self::shape(points);
        let root = |power: usize| Complex64::cis(-TAU * power as f64 / (height * width) as f64);
        let mut planner = FftPlanner::new();
        Self {
            level,
            down: planner.plan_fft_forward(height),
            along: planner.plan_fft_forward(width),
            first_strip: (0..height).map(|row| std::array::from_fn(|at| root(row * at))).collect(),
            coarse: (0..width).map(|power| root(power * height)).collect(),
            fine: (0..height).map(root).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.down.len() * self.along.len()
    }

    pub fn buffer(&self) -> Vec<Complex64> {
        crate::huge::zeros(self.len())
    }

    /// The twiddles of `row` in the strip that starts at `column`.
    #[inline(always)]
    fn twiddles(&self, row: usize, column: usize) -> impl Iterator<Item = Complex64> {
        let (power, height) = (row * column, self.fine.len());
        let first = self.coarse[power >> height.ilog2()] * self.fine[power & (height - 1)];
        self.first_strip[row].iter().map(move |twiddle| twiddle * first)
    }

    /// Room for a strip, and the scratch that its transforms need.
    fn strip_space(&self) -> [Vec<Complex64>; 2] {
        let strip = STRIP * self.column_pitch();
        [strip, self.down.get_inplace_scratch_len()].map(|len| vec![Complex64::ZERO; len])
    }

    /// More than the height, or the columns of a strip would compete for the same cache sets.
    fn column_pitch(&self) -> usize {
        self.down.len() + 4
    }

    fn transform_strip(&self, [columns, scratch]: &mut [Vec<Complex64>; 2]) {
        for column in columns.chunks_exact_mut(self.column_pitch()) {
            self.down.process_with_scratch(&mut column[..self.down.len()], scratch);
        }
    }

    /// The first stage for the signal whose real part is `len` bits of `plane`, and whose imaginary
    /// part is as many from `half` on. `strips` is indexed by `[strip][row][column]`.
    pub fn columns(&self, plane: &Plane, half: usize, len: usize, strips: &mut [Complex64]) {
        let (height, width, pitch) = (self.down.len(), self.along.len(), self.column_pitch());
        let strips =
            strips.par_chunks_mut(height * STRIP).with_min_len(TASK_POINTS / (height * STRIP));
        strips.enumerate().for_each_init(|| self.strip_space(), |space, (index, strip)| {
            dispatch!(self.level, _ => for row in 0..height {
                let at = row * width + index * STRIP;
                let inside = (1 << len.saturating_sub(at).min(STRIP)) - 1;
                let (real, imaginary) = (plane.word_at(at) & inside, plane.word_at(half + at) & inside);
                let pairs = [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)].map(|(re, im)| Complex64 { re, im });
                for column in 0..STRIP {
                    let pair = real >> column & 1 | (imaginary >> column & 1) << 1;
                    space[0][column * pitch + row] = pairs[pair as usize];
                }
            });
            self.transform_strip(space);
            dispatch!(self.level, _ => for (row, points) in strip.chunks_exact_mut(STRIP).enumerate() {
                for (column, twiddle) in self.twiddles(row, index * STRIP).enumerate() {
                    points[column] = space[0][column * pitch + row] * twiddle;
                }
            });
        });
    }

    /// The second stage. For each row and each of `outputs`, `combine` gets the index of the
    /// output, where the row starts, its spectrum, and the same row of the output.
    pub fn rows(
        &self,
        strips: &[Complex64],
        outputs: Vec<&mut Vec<Complex64>>,
        combine: impl Fn(usize, usize, &[Complex64], &mut [Complex64]) + Sync,
    ) {
        let (height, width) = (self.down.len(), self.along.len());
        let mut rows: Vec<Vec<_>> = (0..height).map(|_| Vec::new()).collect();
        for output in outputs {
            rows.iter_mut()
                .zip(output.chunks_exact_mut(width))
                .for_each(|(row, part)| row.push(part));
        }
        let space =
            || [width, self.along.get_inplace_scratch_len()].map(|len| vec![Complex64::ZERO; len]);
        let rows = rows.into_par_iter().with_min_len(TASK_POINTS / width).enumerate();
        rows.for_each_init(space, |[points, scratch], (row, outputs)| {
            let strips = strips.as_chunks::<STRIP>().0.chunks_exact(height);
            for (points, strip) in points.as_chunks_mut().0.iter_mut().zip(strips) {
                *points = strip[row];
            }
            self.along.process_with_scratch(points, scratch);
            for (index, output) in outputs.into_iter().enumerate() {
                combine(index, row * width, points, output);
            }
        });
    }

    /// Adds to `counts` the start of the signal whose conjugate spectrum is `spectrum`.
    pub fn invert(&self, spectrum: &mut [Complex64], counts: &mut [u64]) {
        let (height, width, pitch) = (self.down.len(), self.along.len(), self.column_pitch());
        let scratch = || vec![Complex64::ZERO; self.along.get_inplace_scratch_len()];
        let rows = spectrum.par_chunks_mut(width).with_min_len(TASK_POINTS / width);
        rows.for_each_init(scratch, |scratch, row| self.along.process_with_scratch(row, scratch));

        let mut strips: Vec<Vec<_>> = (0..width / STRIP).map(|_| Vec::new()).collect();
        for row in counts.chunks_mut(width) {
            strips.iter_mut().zip(row.chunks_mut(STRIP)).for_each(|(strip, part)| strip.push(part));
        }
        let scale = (self.len() as f64).recip();
        let strips =
            strips.into_par_iter().with_min_len(TASK_POINTS / (height * STRIP)).enumerate();
        strips.for_each_init(
            || self.strip_space(),
            |space, (index, strip)| {
                dispatch!(self.level, _ => for row in 0..height {
                    let points = &spectrum[row * width + index * STRIP..][..STRIP];
                    for (column, twiddle) in self.twiddles(row, index * STRIP).enumerate() {
                        space[0][column * pitch + row] = points[column] * twiddle;
                    }
                });
                self.transform_strip(space);
                for (row, counts) in strip.into_iter().enumerate() {
                    for (column, count) in counts.iter_mut().enumerate() {
                        *count += (space[0][column * pitch + row].re * scale + 0.5) as i64 as u64;
                    }
                }
            },
        );
    }
}
