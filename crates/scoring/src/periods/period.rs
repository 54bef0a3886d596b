//! A period, and how well it is known.
//!
//! To label positions by their phase, it must be right to a fraction of one cycle over all the data. So
//! its strongest line is followed over ever longer spans, each of which narrows it down for the next.

use std::f64::consts::TAU;

use lagscan_kernels::Sequence;
use realfft::num_complex::Complex64;

use super::middle;
use super::probe::{Coding, Excerpts};

/// How well a line's frequency is known, in cycles over the span that showed it.
pub(super) const FREQUENCY_ERROR: f64 = 0.3;
/// Each span is this many times the one before, and this many frequencies are tried on it to each side.
const GROWTH: f64 = 8.0;
const TRIED: i32 = 64;

#[derive(Clone, Copy)]
pub(crate) struct Period {
    pub(super) length: f64,
    /// How many times the strongest line goes round in one period.
    pub(super) harmonic: f64,
    /// The length of the stretch that it was measured on.
    pub(super) span: f64,
    /// Whether its line stands higher than a chain with the same correlations could raise one.
    pub is_sure: bool,
}

impl Period {
    /// The same where each position stands for so many.
    pub(super) fn scaled(self, factor: f64) -> Self {
        Self { length: self.length * factor, span: self.span * factor, ..self }
    }

    /// So many of these periods as one.
    pub(super) fn times(self, times: f64) -> Self {
        Self { length: self.length * times, harmonic: self.harmonic * times, ..self }
    }

    fn error(self) -> f64 {
        self.length * self.length * FREQUENCY_ERROR / (self.harmonic * self.span)
    }

    pub(super) fn may_be_whole(self) -> bool {
        (self.length - self.length.round()).abs() <= self.error()
    }

    /// A whole number if it may be one, and otherwise with the decimals that are known.
    pub fn rounded(self) -> f64 {
        let decimals =
            if self.may_be_whole() { 0.0 } else { (0.5 - libm::log10(self.error())).ceil() };
        let unit = libm::pow(10.0, decimals);
        (self.length * unit).round() / unit
    }

    /// The same period, measured on all of `record` by reading `sample` symbols of each span.
    pub(super) fn refined(mut self, record: Sequence, sample: u64, coding: Coding) -> Self {
        loop {
            let part = middle(record, (GROWTH * self.span) as u64);
            let frequency = self.harmonic / self.length;
            let waves = Excerpts::new(part, sample).waves(coding, frequency);
            let power = |shift: f64| {
                let turned = waves.iter().map(|&(at, wave)| wave * turn(-shift * at));
                (turned.sum::<Complex64>().norm_sqr(), shift)
            };
            let step = 2.0 * FREQUENCY_ERROR / self.span / f64::from(TRIED);
            let tried = (-TRIED..=TRIED).map(|steps| power(f64::from(steps) * step));
            let (_, shift) = tried.max_by(|a, b| a.0.total_cmp(&b.0)).expect("some are tried");
            (self.length, self.span) = (self.harmonic / (frequency + shift), part.len() as f64);
            if part.len() == record.len() {
                return self;
            }
        }
    }
}

/// The point that lies so many `turns` round the unit circle.
pub(super) fn turn(turns: f64) -> Complex64 {
    let (sine, cosine) = libm::sincos(TAU * turns.fract());
    Complex64::new(cosine, sine)
}
