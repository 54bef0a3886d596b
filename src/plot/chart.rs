//! Curves over two axes.

use plotters::prelude::*;

use super::{Area, Axis, Drawn, FONT, GRID, Plot, colour, picture, text_width};

const HEIGHT: u32 = 440;
/// The height of each of several charts.
const STACKED_HEIGHT: u32 = 330;
const BOUND_INK: RGBColor = RGBColor(90, 90, 90);
const LABEL_SIZE: i32 = 16;

/// Curves, and points that are singled out.
#[derive(Clone, Debug, Default)]
pub struct Chart {
    /// What the chart shows. Further lines are notes.
    pub title: String,
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// The curves. Several get a legend.
    pub series: Vec<Series>,
    /// Dashed lines to judge the curves by. Those with a name are in the legend.
    pub bounds: Vec<Series>,
    /// The points to ring and name.
    pub marks: Vec<Mark>,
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

impl Chart {
    /// Curves with no more points than this show each as a dot.
    const MAX_DOTS: usize = 80;

    fn shown<'a>(&'a self, series: &'a Series) -> impl Iterator<Item = (f64, f64)> + 'a {
        series.points.iter().copied().filter(|&(x, y)| self.x.shows(x) && self.y.shows(y))
    }

    fn draw(&self, area: &Area) -> Drawn {
        let lines = || self.series.iter().chain(&self.bounds).flat_map(|series| self.shown(series));
        let all = || lines().chain(self.marks.iter().map(|mark| mark.at));
        let (x, y) = (self.x.span(all().map(|at| at.0)), self.y.span(all().map(|at| at.1)));
        let (legend, area) = area.split_vertically(24);
        self.draw_legend(&legend)?;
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
        for (index, series) in self.series.iter().enumerate() {
            let (ink, few) = (colour(index), series.points.len() <= Self::MAX_DOTS);
            let points = outline(self.shown(series), |at| chart.backend_coord(at));
            let line = LineSeries::new(points, ink.filled().stroke_width(1 + u32::from(few)));
            chart.draw_series(line.point_size(if few { 3 } else { 0 }))?;
        }
        for bound in &self.bounds {
            let points = Vec::from_iter(self.shown(bound));
            chart.draw_series(DashedLineSeries::new(points, 6, 4, BOUND_INK.into()))?;
        }
        let pixels = Vec::from_iter(self.marks.iter().map(|mark| chart.backend_coord(&mark.at)));
        let top = chart.plotting_area().get_pixel_range().1.start;
        let places = label_places(&self.marks, &pixels, top);
        chart.draw_series(self.marks.iter().zip(places).map(|(Mark { label, at }, (x, y))| {
            let is_far = y.abs() > 2 * LABEL_SIZE && !label.is_empty();
            let leader =
                if is_far { vec![(5, 5 * y.signum()), (x - 1, y + 6)] } else { Vec::new() };
            EmptyElement::at(*at)
                + Circle::new((0, 0), 7, BLACK.stroke_width(2))
                + PathElement::new(leader, BOUND_INK)
                + Rectangle::new(
                    [(x, y), (x + text_width(label, LABEL_SIZE), y + 12)],
                    WHITE.mix(0.8).filled(),
                )
                + Text::new(label.clone(), (x, y), (FONT, LABEL_SIZE))
        }))?;
        Ok(())
    }

    fn draw_legend(&self, area: &Area) -> Drawn {
        let curves = self.series.iter().enumerate().filter(|_| self.series.len() > 1);
        let curves = curves.map(|(index, series)| (&series.name, colour(index), &[(0, 16)][..]));
        let bounds =
            self.bounds.iter().map(|bound| (&bound.name, BOUND_INK, &[(0, 6), (10, 16)][..]));
        let mut left = 90;
        for (name, ink, dashes) in curves.chain(bounds).filter(|entry| !entry.0.is_empty()) {
            for (from, to) in dashes {
                area.draw(&Rectangle::new([(left + from, 16), (left + to, 18)], ink.filled()))?;
            }
            area.draw(&Text::new(&**name, (left + 22, 11), (FONT, LABEL_SIZE)))?;
            left += 44 + text_width(name, LABEL_SIZE);
        }
        Ok(())
    }
}

impl Plot for Chart {
    fn svg(&self) -> String {
        picture(&self.title, HEIGHT, |area| self.draw(area))
    }
}

/// Charts under each other, and under the title of the first.
impl<const N: usize> Plot for [Chart; N] {
    fn svg(&self) -> String {
        let title = self.first().map_or("", |chart| &chart.title);
        picture(title, STACKED_HEIGHT * N as u32, |area| {
            self.iter()
                .zip(area.split_evenly((N, 1)))
                .try_for_each(|(chart, area)| chart.draw(&area))
        })
    }
}

/// Where each label goes, from its mark at these `pixels`: at the nearest height, below the `top`, at
/// which it covers no ring and no other label.
fn label_places(marks: &[Mark], pixels: &[(i32, i32)], top: i32) -> Vec<(i32, i32)> {
    const RIGHT: i32 = 10;
    let mut taken = Vec::from_iter(pixels.iter().map(|&(x, y)| [x - 8..x + 8, y - 8..y + 8]));
    let place = |(mark, &(x, y)): (&Mark, &(i32, i32))| {
        let across = x + RIGHT..x + RIGHT + 4 + text_width(&mark.label, LABEL_SIZE);
        let room = |down: i32| [across.clone(), y + down..y + down + LABEL_SIZE - 2];
        let is_free = |down: &i32| {
            let meets = |other: &[std::ops::Range<i32>; 2]| {
                other.iter().zip(room(*down)).all(|(a, b)| a.start < b.end && b.start < a.end)
            };
            mark.label.is_empty() || y + down >= top && !taken.iter().any(meets)
        };
        let mut heights = (0..).flat_map(|step| [-18 - 8 * step, -10 + 8 * step]);
        let down = heights.find(is_free).expect("there is room far enough down");
        taken.extend((!mark.label.is_empty()).then(|| room(down)));
        (RIGHT, down)
    };
    marks.iter().zip(pixels).map(place).collect()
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
