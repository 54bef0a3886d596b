//! A row for each context, with its probabilities as dots.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Area, Drawn, FONT, GRID, WIDTH, colour, tick};
use crate::text::Speller;

/// Where the first row starts, and the rightmost dot.
const TOP: i32 = 62;
const RIGHT: i32 = WIDTH as i32 - 120;

/// A context.
pub(crate) struct Row {
    pub label: String,
    pub count: u64,
    /// For each symbol shown: the low end, the probability and the high end. None if unknown.
    pub dots: Vec<[f64; 3]>,
}

/// Rows with a legend and an axis above them.
pub(crate) struct Panel {
    symbols: Vec<String>,
    pub rows: Vec<Row>,
    /// Whether each symbol has a lane of its own in a row, to keep intervals apart.
    lanes: bool,
}

fn font(side: HPos) -> TextStyle<'static> {
    TextStyle::from((FONT, 15)).pos(Pos::new(side, VPos::Center))
}

impl Panel {
    pub fn new(speller: &Speller, symbols: &[usize], rows: Vec<Row>, lanes: bool) -> Self {
        let symbols =
            symbols.iter().map(|&symbol| format!("P({})", shortened(speller.name(symbol), 12)));
        Self { symbols: symbols.collect(), rows, lanes }
    }

    fn pitch(&self) -> i32 {
        if self.lanes { 14 + 6 * self.symbols.len() as i32 } else { 18 }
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

    /// Draws the labels from `start` on, and the dots to their right.
    pub fn draw(&self, area: &Area, start: i32) -> Drawn {
        let (left, bottom) =
            (start + self.label_width() + 14, self.y(self.rows.len()) - self.pitch() / 2);
        // Rare events get an axis of their own size.
        let highest =
            self.rows.iter().flat_map(|row| &row.dots).map(|dot| dot[1]).fold(1e-9, f64::max);
        let round = (0..10).flat_map(|power| [1.0, 0.5, 0.2].map(|step| step / 10f64.powi(power)));
        let top = round.take_while(|&top| top >= 1.2 * highest).last().unwrap_or(1.0);
        let x = |p: f64| left + (p.min(top) / top * f64::from(RIGHT - left)) as i32;
        for p in (0..=5).map(|step| top * f64::from(step) / 5.0) {
            area.draw(&PathElement::new([(x(p), TOP), (x(p), bottom)], GRID))?;
            area.draw_text(&tick(p), &font(HPos::Center), (x(p), TOP - 10))?;
        }
        area.draw_text("context", &font(HPos::Right), (left - 22, TOP - 10))?;
        area.draw_text("count", &font(HPos::Right), (WIDTH as i32 - 16, TOP - 10))?;
        let widths = self.symbols.iter().map(|name| 28 + 8 * name.chars().count() as i32);
        let mut legend = ((left + RIGHT - widths.clone().sum::<i32>()) / 2)
            .min(WIDTH as i32 - widths.clone().sum::<i32>());
        for ((index, name), width) in self.symbols.iter().enumerate().zip(widths) {
            area.draw(&Circle::new((legend + 5, 24), 4, colour(index).filled()))?;
            area.draw_text(name, &font(HPos::Left), (legend + 15, 24))?;
            legend += width;
        }
        for (index, row) in self.rows.iter().enumerate() {
            let y = self.y(index);
            area.draw(&PathElement::new([(left, y), (RIGHT, y)], GRID))?;
            area.draw_text(&row.label, &font(HPos::Right), (left - 22, y))?;
            let count = if row.count > 0 { row.count.to_string() } else { "never seen".into() };
            area.draw_text(&count, &font(HPos::Right), (WIDTH as i32 - 16, y))?;
            for (index, &[low, p, high]) in row.dots.iter().enumerate() {
                let y = y + i32::from(self.lanes)
                    * (6 * index as i32 - 3 * (row.dots.len() as i32 - 1));
                area.draw(&PathElement::new(
                    [(x(low), y), (x(high), y)],
                    colour(index).stroke_width(2),
                ))?;
                area.draw(&Circle::new((x(p), y), 4, colour(index).filled()))?;
            }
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
