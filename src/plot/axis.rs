//! The axes of a chart: what they span, and where their ticks go.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::tick;

/// An axis, which spans the points.
#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub(super) label: String,
    scale: Scale,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Scale {
    #[default]
    Linear,
    Whole,
    Fitted,
    Log,
    LogFromZero,
}

impl Axis {
    /// A linear axis that includes 0.
    pub fn linear(label: &str) -> Self {
        Self { label: label.into(), scale: Scale::Linear }
    }

    /// A linear axis of whole numbers that includes 0.
    pub fn whole(label: &str) -> Self {
        Self { label: label.into(), scale: Scale::Whole }
    }

    /// A linear axis that spans no more than its points.
    pub fn fitted(label: &str) -> Self {
        Self { label: label.into(), scale: Scale::Fitted }
    }

    /// A logarithmic axis.
    pub fn log(label: &str) -> Self {
        Self { label: label.into(), scale: Scale::Log }
    }

    /// An axis that starts at 0 and turns logarithmic above 1.
    pub fn log_from_zero(label: &str) -> Self {
        Self { label: label.into(), scale: Scale::LogFromZero }
    }

    pub(super) fn shows(&self, value: f64) -> bool {
        self.scale.place(value).is_finite()
    }

    pub(super) fn span(&self, values: impl Iterator<Item = f64>) -> Span {
        let is_free = matches!(self.scale, Scale::Log | Scale::Fitted);
        let start = if is_free { (f64::MAX, f64::MIN) } else { (0.0, 0.0) };
        let places = values.map(|value| self.scale.place(value));
        let (low, high) = places.fold(start, |(low, high), at| (at.min(low), at.max(high)));
        let (low, high) = if low > high { (0.0, 0.0) } else { (low, high) };
        let high = if low == high { low + 1.0 } else { high };
        let margin = (high - low) / 25.0;
        Span { scale: self.scale, places: low - margin..high + 2.0 * margin }
    }
}

impl Scale {
    fn place(self, value: f64) -> f64 {
        match self {
            Self::Linear | Self::Whole | Self::Fitted => value,
            Self::Log => value.log10(),
            Self::LogFromZero if value < 1.0 => value,
            Self::LogFromZero => 1.0 + value.log10(),
        }
    }
}

/// An axis as plotters sees it.
pub(super) struct Span {
    scale: Scale,
    places: Range<f64>,
}

impl Ranged for Span {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, limit: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.places.clone()).map(&self.scale.place(*value), limit)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let most = hint.max_num_points();
        let mut ticks = RangedCoordf64::from(self.places.clone()).key_points(most);
        // Steps that add up to 0 may miss it by a rounding error.
        let tiny = 1e-9 * (self.places.end - self.places.start);
        ticks.iter_mut().filter(|at| at.abs() < tiny).for_each(|at| *at = 0.0);
        if matches!(self.scale, Scale::Log | Scale::LogFromZero) {
            let decades = self.places.start.floor() as i32 - 1..=self.places.end.ceil() as i32;
            let steps = if self.places.end - self.places.start < 3.0 { 3 } else { 1 };
            let round =
                |power| [1.0, 2.0, 5.0].map(|m| m * 10f64.powi(power)).into_iter().take(steps);
            ticks = [0.0].into_iter().chain(decades.flat_map(round)).collect();
            ticks.retain(|&at| self.places.contains(&self.scale.place(at)));
        }
        if matches!(self.scale, Scale::Whole | Scale::LogFromZero) {
            ticks.retain(|at| (at - at.round()).abs() < 1e-9);
        }
        if most == 0 { Vec::new() } else { ticks }
    }

    fn range(&self) -> Range<f64> {
        let value = |at: f64| match self.scale {
            Scale::Log => 10f64.powf(at),
            Scale::LogFromZero if at > 1.0 => 10f64.powf(at - 1.0),
            _ => at,
        };
        value(self.places.start)..value(self.places.end)
    }
}

impl ValueFormatter<f64> for Span {
    fn format(value: &f64) -> String {
        tick(*value)
    }
}
