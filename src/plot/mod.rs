//! Pictures of results, as SVG.
//!
//! A report becomes a picture through [`Plot`]. Most are a [`Chart`] or [`Bars`].

mod axis;
mod bars;
mod chart;
mod heading;
pub(crate) mod laws;

use std::path::Path;

pub use axis::Axis;
pub use bars::{Bar, Bars};
pub use chart::{Chart, Mark, Series};
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::Result;
use crate::output::write_file;

/// Something that can be drawn.
pub trait Plot {
    /// The picture, as a whole SVG document.
    fn svg(&self) -> String;

    /// Writes the picture to a file.
    fn write_svg(&self, path: &Path) -> Result<()> {
        write_file(path, |out| Ok(out.write_all(self.svg().as_bytes())?))
    }
}

const WIDTH: u32 = 860;
const FONT: &str = "sans-serif";
pub(crate) const GRID: RGBColor = RGBColor(228, 228, 228);

/// Colours that stay apart for colour-blind readers (Okabe and Ito), in turn.
fn colour(index: usize) -> RGBColor {
    const COLOURS: [u32; 7] =
        [0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x555555];
    let [_, red, green, blue] = COLOURS[index % COLOURS.len()].to_be_bytes();
    RGBColor(red, green, blue)
}

pub(crate) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(crate) type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// A white picture, with `height` pixels for `draw` under its `title`. The lines of that after the
/// first are notes.
pub(crate) fn picture(title: &str, height: u32, draw: impl FnOnce(&Area) -> Drawn) -> String {
    let (mut svg, heading) = (String::new(), heading::Heading::new(title));
    let size = (WIDTH, heading.height() + height);
    let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    let (above, below) = root.split_vertically(heading.height());
    root.fill(&WHITE)
        .and_then(|()| heading.draw(&above))
        .and_then(|()| draw(&below))
        .and_then(|()| root.present())
        .expect("drawing into a string cannot fail");
    drop((root, above, below));
    svg
}

/// About how many pixels wide `text` is, in letters of `size` pixels.
fn text_width(text: &str, size: i32) -> i32 {
    text.chars().count() as i32 * size * 9 / 20
}

/// A number for an axis: short, with no trailing zeros.
fn tick(value: f64) -> String {
    let rounded: f64 = format!("{value:.6e}").parse().unwrap_or(value);
    match rounded.abs() {
        0.0 => "0".into(),
        1e-4..1e7 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}
