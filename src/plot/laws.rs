//! A row for each context, with its probabilities: as dots, or for many symbols as shaded cells.

use std::ops::Range;

use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Area, Drawn, FONT, GRID, WIDTH, colour, text_width, tick};
use crate::text::Speller;

/// Where the first row starts, and the rightmost dot.
const TOP: i32 = 62;
const RIGHT: i32 = WIDTH as i32 - 120;
const SIZE: i32 = 15;
/// The most symbols that dots of different colours tell apart.
const DOTTED_SYMBOLS: usize = 6;

/// A context.
pub(crate) struct Row {
    pub label: String,
    pub count: u64,
    /// For each symbol: the low end, the probability and the high end.
    pub law: Vec<[f64; 3]>,
}

/// Rows with a legend and an axis above them.
pub(crate) struct Panel {
    symbols: Vec<String>,
    pub rows: Vec<Row>,
    /// Whether each symbol has a lane of its own in a row, to keep intervals apart.
    lanes: bool,
}

fn font(side: HPos) -> TextStyle<'static> {
    TextStyle::from((FONT, SIZE)).pos(Pos::new(side, VPos::Center))
}

impl Panel {
    pub fn new(alphabet: &[String], rows: Vec<Row>, lanes: bool) -> Self {
        let speller = Speller::new(alphabet);
        let symbols = (0..alphabet.len()).map(|symbol| shortened(speller.name(symbol), 12));
        Self { symbols: symbols.collect(), rows, lanes }
    }

    /// Whether the probabilities are dots, with their intervals.
    pub fn is_dotted(&self) -> bool {
        self.symbols.len() <= DOTTED_SYMBOLS
    }

    /// The symbols that are drawn. Of two, the second tells all.
    fn drawn(&self) -> Range<usize> {
        usize::from(self.symbols.len() == 2)..self.symbols.len()
    }

    fn pitch(&self) -> i32 {
        if self.lanes && self.is_dotted() { 14 + 6 * self.drawn().len() as i32 } else { 18 }
    }

    pub fn y(&self, row: usize) -> i32 {
        TOP + self.pitch() * row as i32 + self.pitch() / 2
    }

    pub fn height(&self) -> u32 {
        self.y(self.rows.len()) as u32 + 8
    }

    /// The room that the labels need.
    fn label_width(&self) -> i32 {
        let longest = self.rows.iter().map(|row| row.label.chars().count()).fold(7, usize::max);
        16 + 8 * longest as i32
    }

    /// Draws the labels from `start` on, and the probabilities to their right.
    pub fn draw(&self, area: &Area, start: i32) -> Drawn {
        let (left, right) = (start + self.label_width() + 14, WIDTH as i32 - 16);
        area.draw_text("context", &font(HPos::Right), (left - 22, TOP - 10))?;
        area.draw_text("count", &font(HPos::Right), (right, TOP - 10))?;
        for (index, row) in self.rows.iter().enumerate() {
            area.draw_text(&row.label, &font(HPos::Right), (left - 22, self.y(index)))?;
            area.draw_text(&row.count.to_string(), &font(HPos::Right), (right, self.y(index)))?;
        }
        if self.is_dotted() { self.draw_dots(area, left) } else { self.draw_cells(area, left) }
    }

    /// The probabilities that the axis spans: those estimated, and as much of their intervals as leaves
    /// the estimates a third of it.
    fn span(&self) -> Range<f64> {
        let all = || self.rows.iter().flat_map(|row| &row.law[self.drawn()]);
        let least = |end: usize| all().map(|dot| dot[end]).fold(1.0, f64::min);
        let most = |end: usize| all().map(|dot| dot[end]).fold(0.0, f64::max);
        let spread = Some(most(1) - least(1)).filter(|&spread| spread > 0.0).unwrap_or(1.0);
        let (low, high) = (least(0).max(least(1) - spread), most(2).min(most(1) + spread));
        let margin = if high > low { (high - low) / 20.0 } else { 1.0 };
        (low - margin).max(0.0)..(high + margin).min(1.0)
    }

    fn draw_dots(&self, area: &Area, left: i32) -> Drawn {
        let (span, bottom) = (self.span(), self.y(self.rows.len()) - self.pitch() / 2);
        let axis = RangedCoordf64::from(span.clone());
        let x = |p: f64| axis.map(&p.clamp(span.start, span.end), (left, RIGHT));
        for p in axis.key_points(((RIGHT - left) / 60).max(2) as usize) {
            area.draw(&PathElement::new([(x(p), TOP), (x(p), bottom)], GRID))?;
            area.draw_text(&tick(p), &font(HPos::Center), (x(p), TOP - 10))?;
        }
        let names =
            Vec::from_iter(self.symbols[self.drawn()].iter().map(|name| format!("P({name})")));
        let width = |name: &String| 30 + text_width(name, SIZE);
        let all: i32 = names.iter().map(width).sum();
        let mut legend = ((left + RIGHT - all) / 2).min(WIDTH as i32 - all);
        for (index, name) in names.iter().enumerate() {
            area.draw(&Circle::new((legend + 5, 24), 4, colour(index).filled()))?;
            area.draw_text(name, &font(HPos::Left), (legend + 15, 24))?;
            legend += width(name);
        }
        for (index, row) in self.rows.iter().enumerate() {
            let y = self.y(index);
            area.draw(&PathElement::new([(left, y), (RIGHT, y)], GRID))?;
            for (lane, &[low, p, high]) in row.law[self.drawn()].iter().enumerate() {
                let offset = 6 * lane as i32 - 3 * (names.len() as i32 - 1);
                let (y, ink) = (y + i32::from(self.lanes) * offset, colour(lane));
                area.draw(&PathElement::new([(x(low), y), (x(high), y)], ink.stroke_width(2)))?;
                area.draw(&Circle::new((x(p), y), 4, ink.filled()))?;
            }
        }
        Ok(())
    }

    fn draw_cells(&self, area: &Area, left: i32) -> Drawn {
        let count = self.symbols.len() as i32;
        let x = |symbol: usize| left + (RIGHT - left) * symbol as i32 / count;
        let most = self.rows.iter().flat_map(|row| &row.law).map(|dot| dot[1]).fold(0.0, f64::max);
        let widest = self.symbols.iter().map(|name| 6 + text_width(name, SIZE)).fold(1, i32::max);
        let step = (widest * count / (RIGHT - left) + 1) as usize;
        let named =
            if step > 1 { format!(" One symbol in {step} is named.") } else { String::new() };
        let key =
            format!("The next symbol's probability, from 0 (white) to {most:.3} (darkest).{named}");
        area.draw_text(&key, &font(HPos::Right), (RIGHT, 24))?;
        for (symbol, name) in self.symbols.iter().enumerate().step_by(step) {
            area.draw_text(
                name,
                &font(HPos::Center),
                (x(symbol).midpoint(x(symbol + 1)), TOP - 10),
            )?;
        }
        for (index, row) in self.rows.iter().enumerate() {
            let y = self.y(index);
            for (symbol, dot) in row.law.iter().enumerate().filter(|(_, dot)| dot[1] > 0.0) {
                let shade = colour(0).mix((100.0 * dot[1] / most).ceil() / 100.0);
                area.draw(&Rectangle::new(
                    [(x(symbol), y - 8), (x(symbol + 1), y + 8)],
                    shade.filled(),
                ))?;
            }
            area.draw(&PathElement::new([(left, y + 9), (RIGHT, y + 9)], GRID))?;
        }
        Ok(())
    }
}

/// The end of `text`, which in a context is its newest part.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    match text.chars().count().checked_sub(most + 1) {
        None => text.into(),
        Some(excess) => ['…'].into_iter().chain(text.chars().skip(excess + 2)).collect(),
    }
}
