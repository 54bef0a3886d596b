//! The flag that asks for a picture.

use std::path::PathBuf;

use crate::Result;
use crate::plot::Plot;

#[derive(clap::Args)]
pub struct PlotArgs {
    /// Also draw the result
    #[arg(long, value_name = "FILE.svg", value_parser = svg_file)]
    plot: Option<PathBuf>,
}

impl PlotArgs {
    /// Writes the picture, if one was asked for.
    pub fn draw(&self, result: &impl Plot) -> Result<()> {
        self.plot.as_ref().map_or(Ok(()), |path| result.write_svg(path))
    }
}

/// Refuses a name that promises another format, or is more likely the input's.
fn svg_file(text: &str) -> std::result::Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    let is_svg = path.extension().is_none_or(|end| end.eq_ignore_ascii_case("svg"));
    is_svg.then_some(path).ok_or("plots are SVG; give a name that ends in .svg")
}
