//! The picture of `tree`: its branches, and a row of probabilities for each leaf.

use lagscan_scoring::fit::shares;
use plotters::prelude::*;

use super::Tree;
use super::outline::{Line, outline};
use crate::findings::sentences;
use crate::plot::laws::{Panel, Row, shortened};
use crate::plot::{Area, Drawn, GRID, Plot, picture};
use crate::text::Speller;
use crate::{Report, Unit};

const MAX_ROWS: usize = 128;

impl Plot for Report<Tree> {
    fn svg(&self) -> String {
        let speller = Speller::new(&self.input.alphabet);
        let lines = outline(&self.contexts.root, MAX_ROWS);
        let row = |line: &Line| {
            let (context, p) =
                (shortened(&speller.context(&line.context), 26), shares(&line.node.counts));
            Row {
                label: line
                    .hidden()
                    .map_or(context.clone(), |leaves| format!("({leaves} under) {context}")),
                count: line.node.counts.iter().sum(),
                law: p.into_iter().map(|p| [p; 3]).collect(),
            }
        };
        let leaves = lines.iter().filter(|line| !line.open).map(row).collect();
        let panel = Panel::new(&self.input.alphabet, leaves, false);
        let depth = lines.iter().map(|line| line.context.len()).fold(1, usize::max) as i32;
        let width = (44 * depth).min(230);
        let notes = sentences(&self.findings, Unit::Symbol, &self.input);
        let title = self.title_with(&format!("Context tree with {}", self.size()), notes);
        picture(&title, panel.height(), |area| {
            branches(area, &lines, &panel, |level| 24 + width * level as i32 / depth, 24 + width)?;
            panel.draw(area, 28 + width)
        })
    }
}

/// Draws the tree with its root on the left. `x` places a depth, and the rows start at `end`.
fn branches(
    area: &Area,
    lines: &[Line],
    panel: &Panel,
    x: impl Fn(usize) -> i32,
    end: i32,
) -> Drawn {
    // The highest and lowest of each line's children; a parent stands midway between them.
    let (mut spans, mut row) = (vec![(i32::MAX, 0); lines.len()], panel.rows.len());
    for (index, line) in lines.iter().enumerate().rev() {
        let ((top, bottom), depth) = (spans[index], line.context.len());
        let y = if line.open {
            area.draw(&PathElement::new([(x(depth), top), (x(depth), bottom)], BLACK))?;
            top.midpoint(bottom)
        } else {
            row -= 1;
            let (y, ink) = (
                panel.y(row),
                ShapeStyle { filled: line.node.children.is_empty(), ..BLACK.into() },
            );
            area.draw(&PathElement::new([(x(depth), y), (end, y)], GRID))?;
            area.draw(&Circle::new((x(depth), y), 3, ink))?;
            y
        };
        if let Some(parent) = line.parent {
            area.draw(&PathElement::new([(x(depth - 1), y), (x(depth), y)], BLACK))?;
            spans[parent] = (spans[parent].0.min(y), spans[parent].1.max(y));
        }
    }
    Ok(())
}
