//! Periods: lines in the periodogram, which keep their phase from end to end.
//!
//! A stationary chain with a strong lag has peaks as well, but they are only as high above their
//! surroundings as its correlations allow. A sure line stands higher than that.

use std::cell::RefCell;

use realfft::RealFftPlanner;
use realfft::num_complex::Complex32;

use super::period::{FREQUENCY_ERROR, Period};

/// The chance that noise shows a line.
const LEVEL: f64 = 1e-4;
/// A period must fit this many times into the series.
const LEAST_CYCLES: usize = 8;
/// A line spills into this many bins on each side.
const SPILL: usize = 2;
/// It is compared with this many bins beyond those, on each side.
const NEIGHBOURS: usize = 24;
/// A chain that is more strongly correlated cannot be told from a cycle.
const MAX_CORRELATION: f64 = 0.99;
/// The harmonics of the period hold at least this share of the lines' power.
const HARMONIC_SHARE: f64 = 0.9;
/// Those that show lie at most so many apart.
const HARMONIC_GAP: f64 = 8.5;

thread_local! {
    /// A plan costs more than its transform, and a study analyses many series of one length.
    static PLANNER: RefCell<RealFftPlanner<f32>> = RefCell::new(RealFftPlanner::new());
}

/// The power of a series under a Hann taper, by the number of cycles that it holds.
pub(super) struct Periodogram {
    power: Vec<f32>,
}

/// A line of the periodogram.
struct Line {
    cycles: f64,
    power: f64,
    /// Its power as a multiple of the most that chance would give.
    height: f64,
}

impl Periodogram {
    /// Of nearly all of `series`, whose mean is 0: the transform is quickest at round lengths.
    pub fn new(mut series: Vec<f32>) -> Self {
        if series.len() < 4 * (LEAST_CYCLES + NEIGHBOURS) {
            return Self { power: Vec::new() };
        }
        let unit = 1 << (series.len().ilog2() - 3);
        let len = [16, 15, 12, 10, 9, 8]
            .map(|units| units * unit)
            .into_iter()
            .find(|&len| len <= series.len());
        series.truncate(len.expect("there are 8 to 15 units"));
        let transform = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(series.len()));
        let mut bins = transform.make_output_vec();
        transform.process(&mut series, &mut bins).expect("the lengths are the plan's");
        // Both ends are mirrors, and the taper mixes each bin with its neighbours.
        let (first, last) = ([bins[1].conj(), bins[0], bins[1]], &bins[bins.len() - 2..]);
        let last = [last[0], last[1], last[0].conj()];
        let tapered = |x: &[Complex32]| (x[1] - (x[0] + x[2]) * 0.5).norm_sqr();
        let all = [&first[..]].into_iter().chain(bins.windows(3)).chain([&last[..]]);
        Self { power: all.map(tapered).collect() }
    }

    /// The length of the series.
    fn len(&self) -> usize {
        2 * self.power.len().saturating_sub(1)
    }

    /// The correlation at each lag from 0 to half the length; none for a short or constant series.
    fn correlations(&self) -> Vec<f64> {
        if self.power.iter().all(|&power| power == 0.0) {
            return Vec::new();
        }
        let transform = PLANNER.with_borrow_mut(|planner| planner.plan_fft_inverse(self.len()));
        let mut power: Vec<Complex32> = self.power.iter().map(|&power| power.into()).collect();
        let mut covariances = transform.make_output_vec();
        transform.process(&mut power, &mut covariances).expect("the power is real");
        covariances[..self.power.len()].iter().map(|c| f64::from(c / covariances[0])).collect()
    }

    /// The period of the series, if it has one, and that of the lines which are no harmonics of it.
    pub fn periods(&self) -> Vec<Period> {
        let mut lines = self.lines();
        (0..2).map_while(|_| self.take_period(&mut lines)).collect()
    }

    /// The period of the strongest of `lines`, which loses its harmonics.
    fn take_period(&self, lines: &mut Vec<Line>) -> Option<Period> {
        let strongest = lines.iter().max_by(|a, b| a.power.total_cmp(&b.power))?.cycles;
        // Correlations that end sooner make peaks wider than the neighbourhood.
        let first_lag = 1 + self.len() / (8 * NEIGHBOURS);
        let correlation = largest(self.correlations().into_iter().skip(first_lag));
        let peak = inflation(correlation.min(MAX_CORRELATION));
        let is_sure = lines.iter().any(|line| line.height > peak);
        let total: f64 = lines.iter().map(|line| line.power).sum();
        let error = |line: &Line| FREQUENCY_ERROR * (1.0 + line.cycles / strongest);
        let is_harmonic = |line: &Line, fundamental: f64| {
            (line.cycles - (line.cycles / fundamental).round() * fundamental).abs() <= error(line)
        };
        let explains = |&fundamental: &f64| {
            let harmonics = lines.iter().filter(|line| is_harmonic(line, fundamental));
            harmonics.map(|line| line.power).sum::<f64>() >= HARMONIC_SHARE * total
        };
        let mut fundamentals = (1..=strongest as usize / NEIGHBOURS).map(|k| strongest / k as f64);
        let length = self.len() as f64 / fundamentals.find(explains).unwrap_or(strongest);
        let span = self.len() as f64;
        let period =
            Period { length, harmonic: (strongest * length / span).round(), span, is_sure };
        // A lone line of 7/3 belongs to a period of 7. Longer multiples would be whole by chance.
        let multiples = (1..).map(|times| period.times(times.into()));
        let mut short = multiples.take_while(|p| p.length <= (self.len() as f64).sqrt() / 2.0);
        let period = short.find(|multiple| multiple.may_be_whole()).unwrap_or(period);
        // Far up, any line might be a harmonic, but a real one has others below it.
        let (fundamental, mut last) = (span / period.length, strongest);
        lines.retain(|line| {
            let is_told =
                4.0 * error(line) < fundamental || line.cycles < last + HARMONIC_GAP * fundamental;
            let is_taken = is_told && is_harmonic(line, fundamental);
            last = if is_taken { last.max(line.cycles) } else { last };
            !is_taken
        });
        Some(period)
    }

    /// The peaks that noise of a smooth spectrum would not make.
    fn lines(&self) -> Vec<Line> {
        let Some(last) = self.power.len().checked_sub(1) else { return Vec::new() };
        let power = |bin: usize| f64::from(self.power[bin.min(2 * last - bin)]);
        let mut sums = Vec::with_capacity(last + SPILL + NEIGHBOURS + 2);
        let mut total = 0.0;
        sums.extend((0..last + SPILL + NEIGHBOURS + 2).map(|bin| {
            let before = total;
            total += power(bin);
            before
        }));
        let surprise = libm::log(last as f64 / LEVEL);
        let line = |bin: usize| {
            let left = bin.saturating_sub(SPILL + NEIGHBOURS).max(1)..bin - SPILL;
            let right = bin + SPILL + 1..bin + SPILL + 1 + NEIGHBOURS;
            let sum = sums[left.end] - sums[left.start] + (sums[right.end] - sums[right.start]);
            // Most bins fail this rough test. Far below the total there is only rounding.
            let own = power(bin);
            if own * (2 * NEIGHBOURS) as f64 <= surprise * sum || own < 1e-6 * total {
                return None;
            }
            // Under the taper, two neighbours are worth one independent bin.
            let independent = (left.len() + NEIGHBOURS) as f64 / 2.0;
            let height = own / (sum / 2.0 * libm::expm1(surprise / independent));
            let [before, peak, after] = [bin - 1, bin, bin + 1].map(|bin| power(bin).sqrt());
            let cycles = bin as f64 + 2.0 * (after - before) / (before + 2.0 * peak + after);
            let is_peak = peak > before && peak >= after;
            (is_peak && height > 1.0).then_some(Line { cycles, power: own, height })
        };
        (LEAST_CYCLES..=last).filter_map(line).collect()
    }
}

fn largest(correlations: impl Iterator<Item = f64>) -> f64 {
    correlations.map(f64::abs).fold(0.0, f64::max)
}

/// How many times more a long mean varies than if the symbols were independent, in a chain with this
/// correlation at its one lag.
fn inflation(correlation: f64) -> f64 {
    (1.0 + correlation) / (1.0 - correlation).max(f64::EPSILON)
}
