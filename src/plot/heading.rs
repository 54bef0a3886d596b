//! What stands above a picture: its title, and notes on the input and the findings.

use plotters::prelude::*;

use super::{Area, Drawn, FONT, WIDTH, text_width};
use crate::Report;
use crate::plot::laws::shortened;
use crate::text::{respell, with_commas};

const MARGIN: i32 = 16;
const TITLE_SIZE: i32 = 21;
const NOTE_SIZE: i32 = 16;
const NOTE_INK: RGBColor = RGBColor(70, 70, 70);
/// The most letters of an input's name.
const NAME_LETTERS: usize = 60;

impl<T> Report<T> {
    /// The `title` of a picture, then the input and its size, and then each of the `notes`.
    pub(crate) fn title_with(
        &self,
        title: &str,
        notes: impl IntoIterator<Item = String>,
    ) -> String {
        let name = shortened(&self.name.replace(char::is_control, "?"), NAME_LETTERS);
        let mut input = format!("{name}: {} symbols", with_commas(self.input.symbols));
        if self.input.records > 1 {
            input += &format!(" in {} records", with_commas(self.input.records));
        }
        let option = |text: &str| {
            text.chars().all(|c| c.is_ascii_alphanumeric() || "_=".contains(c)).then(|| text.into())
        };
        let notes = notes.into_iter().map(|note| respell(&note, option));
        Vec::from_iter([title.into(), input].into_iter().chain(notes)).join("\n")
    }
}

/// Lines that fit the width, each with the size of its letters.
pub(super) struct Heading(Vec<(String, i32)>);

impl Heading {
    pub fn new(title: &str) -> Self {
        let mut lines = Vec::new();
        for (index, paragraph) in title.lines().enumerate() {
            let (mut line, size) = (String::new(), if index == 0 { TITLE_SIZE } else { NOTE_SIZE });
            for word in paragraph.split_inclusive(' ') {
                if text_width(&line, size) + text_width(word, size) > WIDTH as i32 - 2 * MARGIN {
                    lines.push((std::mem::take(&mut line), size));
                }
                line += word;
            }
            lines.push((line, size));
        }
        Self(lines)
    }

    pub fn height(&self) -> u32 {
        (MARGIN + self.0.iter().map(|(_, size)| size + 3).sum::<i32>()) as u32
    }

    pub fn draw(&self, area: &Area) -> Drawn {
        let mut y = MARGIN;
        for (line, size) in &self.0 {
            let ink = if *size == TITLE_SIZE { &BLACK } else { &NOTE_INK };
            area.draw_text(line.trim_end(), &(FONT, *size).into_font().color(ink), (MARGIN, y))?;
            y += size + 3;
        }
        Ok(())
    }
}
