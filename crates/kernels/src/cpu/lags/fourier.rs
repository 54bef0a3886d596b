//! Correlates by Fourier transforms, whose cost hardly depends on the number of lags.
//!
//! The halves of a frame are the real and imaginary parts of one signal: the real part of the
//! correlation of two such signals is the sum of those of their halves. Products of spectra are
//! summed over many frames, and inverted once.
//!
//! The rounding error of a correlation of zeros and ones over `n` positions is a small multiple of
//! `n log(n) / 2^53`, and summing the spectra of `f` frames adds at most `n f / 2^53`. With `n f`
//! kept under [`EXACT_UP_TO`], both are far below the half that would change an integer.

use std::collections::BTreeMap;

use fearless_simd::dispatch;
use num_complex::Complex64;

use super::Correlator;
use super::frame::Frame;
use super::tally::Tally;
use super::transform::Transform;

const EXACT_UP_TO: u64 = 1 << 42;

pub(super) struct Fourier<'a> {
    transform: &'a Transform,
    /// Whether there is room to sum spectra over frames.
    hold: bool,
    /// By class and plane.
    sums: BTreeMap<(usize, usize), Vec<Complex64>>,
    frames: u64,
    spare: Vec<Vec<Complex64>>,
    strips: Vec<Complex64>,
}

impl<'a> Fourier<'a> {
    pub fn new(transform: &'a Transform, hold: bool) -> Self {
        let (sums, spare) = Default::default();
        Self { transform, hold, sums, frames: 0, spare, strips: transform.buffer() }
    }

    fn buffer(&mut self) -> Vec<Complex64> {
        self.spare.pop().unwrap_or_else(|| self.transform.buffer())
    }
}

impl Correlator for Fourier<'_> {
    fn add(&mut self, frame: &Frame, tally: &mut Tally) {
        let (transform, half) = (self.transform, frame.len.div_ceil(2));
        let mut source = Vec::new();
        for (symbol, plane) in &frame.source {
            let mut spectrum = self.buffer();
            transform.columns(plane, half, half + tally.lags - 1, &mut self.strips);
            transform
                .rows(&self.strips, vec![&mut spectrum], |_, _, row, to| to.copy_from_slice(row));
            source.push((*symbol, spectrum));
        }
        frame.classes.for_each_value(&mut |class, mask| {
            tally.totals[class] += mask.count_ones();
            let held: Vec<_> =
                source.iter().map(|(symbol, _)| self.sums.remove(&(class, *symbol))).collect();
            let keep: Vec<_> = held.iter().map(Option::is_some).collect();
            let mut sums: Vec<_> =
                held.into_iter().map(|sum| sum.unwrap_or_else(|| self.buffer())).collect();
            transform.columns(&mask, half, half, &mut self.strips);
            transform.rows(&self.strips, sums.iter_mut().collect(), |plane, start, row, sums| {
                if !keep[plane] {
                    sums.fill(Complex64::ZERO);
                }
                let factors = row.iter().zip(&source[plane].1[start..]);
                dispatch!(transform.level, _ => for (sum, (a, b)) in sums.iter_mut().zip(factors) {
                    *sum += a * b.conj();
                });
            });
            self.sums.extend(source.iter().map(|(symbol, _)| (class, *symbol)).zip(sums));
            if !self.hold {
                self.finish(tally);
            }
        });
        self.spare.extend(source.into_iter().map(|(_, spectrum)| spectrum));
        self.frames += 1;
        if (self.frames + 1).pow(2) * 2 * transform.len() as u64 > EXACT_UP_TO {
            self.finish(tally);
        }
    }

    fn finish(&mut self, tally: &mut Tally) {
        self.frames = 0;
        while let Some(((class, symbol), mut sum)) = self.sums.pop_first() {
            self.transform.invert(&mut sum, tally.row(class, symbol));
            self.spare.push(sum);
        }
    }
}
