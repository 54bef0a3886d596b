//! Curves over two axes.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::{FONT, GRID, Plot, colour, picture, tick};

/// Curves, and points that are singled out.
#[derive(Clone, Debug, Default)]
pub struct Chart {
    /// What the chart shows.
    pub title: String,
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// The curves. Several get a legend.
    pub series: Vec<Series>,
    /// The points to ring and name.
    pub marks: Vec<Mark>,
}

/// An axis, which spans the points.
#[derive(Clone, Debug, Default)]
pub struct Axis {
    label: String,
    scale: Scale,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Scale {
    #[default]
    Linear,
    Whole,
    Log,
    LogFromZero,
}

/// One curve.
#[derive(Clone, Debug, Default)]
pub struct Series {
    /// Its name in the legend.
    pub name: String,
    /// Its points, from left to right. Those that an axis cannot show are left out.
    pub points: Vec<(f64, f64)>,
}

/// A point with a name.
#[derive(Clone, Debug, Default)]
pub struct Mark {
    /// The name.
    pub label: String,
    /// The point.
    pub at: (f64, f64),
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

    /// A logarithmic axis.
    pub fn log(label: &str) -> Self {
        Self { label: label.into(), scale: Scale::Log }
    }

    /// An axis that starts at 0 and turns logarithmic above 1.
    pub fn log_from_zero(label: &str) -> Self {
        Self { label: label.into(), scale: Scale::LogFromZero }
    }

    fn span(&self, values: impl Iterator<Item = f64>) -> Span {
        let start = if self.scale == Scale::Log { (f64::MAX, f64::MIN) } else { (0.0, 0.0) };
        let places = values.map(|value| self.scale.place(value));
        let (low, high) = places.fold(start, |(low, high), at| (at.min(low), at.max(high)));
        let (low, high) = if low > high { (0.0, 0.0) } else { (low, high) };
        let high = if low == high { low + 1.0 } else { high };
        let margin = (high - low) / 25.0;
        Span { scale: self.scale, places: low - margin / 2.0..high + margin }
    }
}

impl Scale {
    fn place(self, value: f64) -> f64 {
        match self {
            Self::Linear | Self::Whole => value,
            Self::Log => value.log10(),
            Self::LogFromZero if value < 1.0 => value,
            Self::LogFromZero => 1.0 + value.log10(),
        }
    }
}

/// An axis as plotters sees it.
struct Span {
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

impl Chart {
    /// Curves with no more points than this show each as a dot.
    const MAX_DOTS: usize = 80;

    fn shown<'a>(&'a self, series: &'a Series) -> impl Iterator<Item = (f64, f64)> + 'a {
        let (across, up) = (self.x.scale, self.y.scale);
        let points = series.points.iter().copied();
        points.filter(move |&(x, y)| across.place(x).is_finite() && up.place(y).is_finite())
    }
}

impl Plot for Chart {
    fn svg(&self) -> String {
        let marked = || self.marks.iter().map(|mark| mark.at);
        let all = || self.series.iter().flat_map(|series| self.shown(series)).chain(marked());
        let (x, y) = (self.x.span(all().map(|at| at.0)), self.y.span(all().map(|at| at.1)));
        picture(&self.title, 480, |area| {
            let (legend, area) = area.split_vertically(24);
            let mut chart = ChartBuilder::on(&area)
                .margin(10)
                .margin_right(64)
                .x_label_area_size(46)
                .y_label_area_size(80)
                .build_cartesian_2d(x, y)?;
            chart
                .configure_mesh()
                .max_light_lines(0)
                .bold_line_style(GRID)
                .label_style((FONT, 15))
                .axis_desc_style((FONT, 17))
                .x_desc(&self.x.label)
                .y_desc(&self.y.label)
                .draw()?;
            let mut left = 90;
            for (index, series) in self.series.iter().enumerate() {
                let (ink, few) = (colour(index), series.points.len() <= Self::MAX_DOTS);
                let points = outline(self.shown(series), |at| chart.backend_coord(at));
                let line = LineSeries::new(points, ink.filled().stroke_width(1 + u32::from(few)));
                chart.draw_series(line.point_size(if few { 3 } else { 0 }))?;
                if self.series.len() > 1 {
                    legend.draw(&Rectangle::new([(left, 15), (left + 16, 19)], ink.filled()))?;
                    legend.draw(&Text::new(&*series.name, (left + 22, 11), (FONT, 16)))?;
                    left += 46 + 7 * series.name.chars().count() as i32;
                }
            }
            chart.draw_series(self.marks.iter().map(|Mark { label, at }| {
                EmptyElement::at(*at)
                    + Circle::new((0, 0), 7, BLACK.stroke_width(2))
                    + Text::new(label.clone(), (9, -17), (FONT, 16))
            }))?;
            Ok(())
        })
    }
}

/// Of the points in each column of pixels, the lowest and the highest. They draw the same curve,
/// with every peak, however many points there are.
fn outline(
    points: impl Iterator<Item = (f64, f64)>,
    pixel: impl Fn(&(f64, f64)) -> (i32, i32),
) -> Vec<(f64, f64)> {
    let mut columns: Vec<(i32, [(f64, f64); 2])> = Vec::new();
    for point in points {
        let column = pixel(&point).0;
        match columns.last_mut() {
            Some((last, [low, high])) if *last == column => {
                *low = if point.1 < low.1 { point } else { *low };
                *high = if point.1 > high.1 { point } else { *high };
            }
            _ => columns.push((column, [point; 2])),
        }
    }
    let in_order = |(_, [a, b]): (i32, [(f64, f64); 2])| if a.0 <= b.0 { [a, b] } else { [b, a] };
    let mut kept: Vec<_> = columns.into_iter().flat_map(in_order).collect();
    kept.dedup();
    kept
}
