//! Quantities side by side.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{FONT, Plot, WIDTH, colour, picture};

/// Horizontal bars on one scale from 0, top to bottom.
#[derive(Clone, Debug, Default)]
pub struct Bars {
    /// What the bars measure, with the unit. Further lines are notes.
    pub title: String,
    /// The bars.
    pub bars: Vec<Bar>,
}

/// One of [`Bars`].
#[derive(Clone, Debug, Default)]
pub struct Bar {
    /// What stands before it.
    pub label: String,
    /// Its length.
    pub value: f64,
    /// What stands after it, such as the value with its unit.
    pub note: String,
    /// Bars of one group share a colour.
    pub group: usize,
}

impl Plot for Bars {
    fn svg(&self) -> String {
        const ROW: i32 = 28;
        let room = |text: fn(&Bar) -> &String| {
            let longest = self.bars.iter().map(|bar| text(bar).chars().count()).max();
            (30 + 8 * longest.unwrap_or(0) as i32).min(WIDTH as i32 / 3)
        };
        let (left, right) = (room(|bar| &bar.label), WIDTH as i32 - room(|bar| &bar.note));
        let largest = self.bars.iter().map(|bar| bar.value).fold(f64::MIN_POSITIVE, f64::max);
        let font = |side| TextStyle::from((FONT, 16)).pos(Pos::new(side, VPos::Center));
        picture(&self.title, (ROW * (self.bars.len() as i32 + 1)) as u32, |area| {
            for (bar, y) in self.bars.iter().zip((ROW..).step_by(ROW as usize)) {
                let end = left + 1 + (bar.value / largest * f64::from(right - left)) as i32;
                area.draw(&Rectangle::new(
                    [(left, y - 10), (end, y + 10)],
                    colour(bar.group).filled(),
                ))?;
                area.draw_text(&bar.label, &font(HPos::Right), (left - 8, y))?;
                area.draw_text(&bar.note, &font(HPos::Left), (end + 8, y))?;
            }
            Ok(())
        })
    }
}
