//! The text report of `tree`.

use std::f64::consts::LN_2;
use std::fmt;

use lagscan_scoring::fit::shares;
use lagscan_scoring::tree::Criterion;

use super::Tree;
use super::outline::{Line, outline};
use crate::findings::sentences;
use crate::text::{Cell, Speller, Table, counted, probability, shown_symbols};
use crate::{Report, Unit};

/// The most leaves that are drawn.
const ROWS: usize = 64;
/// Below this depth a last child's children join their uncles, or the tree would run off the page.
const INDENTED: usize = 8;

impl Tree {
    /// Such as `4 contexts and depth 3`.
    pub(crate) fn size(&self) -> String {
        format!(
            "{} and depth {}",
            counted(self.contexts.root.leaf_count() as u64, "context"),
            self.depth
        )
    }
}

impl fmt::Display for Report<Tree> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let criterion = if self.criterion == Criterion::Bic { "BIC" } else { "KT" };
        for sentence in sentences(&self.findings, Unit::Symbol, &self.input) {
            writeln!(f, "{sentence}")?;
        }
        writeln!(f, "The best context tree by {criterion} has {}.", self.size())?;
        let limit = self.max_depth;
        self.conditions.write_kinds(false, f)?;
        if let Some(given) = self.conditions.given.as_ref().filter(|_| self.is_cut_back) {
            writeln!(f, "Given {given}, no deeper context matters.")?;
        } else if self.exhaustive {
            writeln!(f, "No deeper tree could win.")?;
        } else if self.depth == limit {
            writeln!(
                f,
                "It reaches the limit of {limit}, so a deeper tree may win: raise `max_depth`."
            )?;
        } else {
            writeln!(
                f,
                "All trees up to depth {limit} were examined; a deeper one could still win."
            )?;
        }

        let (speller, symbols) =
            (Speller::new(&self.input.alphabet), shown_symbols(&self.contexts.root.counts));
        if let Some(strata) = &self.conditions.strata {
            strata.write_table(&speller, &symbols, f)?;
        }
        let lines = outline(&self.contexts.root, ROWS);
        let drawn = draw(&lines, &speller);
        let width =
            drawn.iter().map(|(text, _)| text.chars().count()).fold("context".len(), usize::max);
        let mut table = header(format!("{:width$}", "context"), &speller, &symbols);
        for (text, line) in drawn {
            let text = format!("{text:width$}");
            table.row(if line.open {
                vec![text.into()]
            } else {
                cells(text, &line.node.counts, &symbols)
            });
        }
        writeln!(f, "\n{table}")?;
        write!(f, "Contexts are written oldest symbol first.")?;
        if lines.iter().any(|line| line.hidden().is_some())
            || self.input.alphabet.len() > symbols.len().max(2)
        {
            write!(
                f,
                " Only the most frequent contexts and symbols are shown; `json` has them all."
            )?;
        }
        writeln!(
            f,
            "\n{criterion} is {:.1}. Context-tree weighting codes the data in {:.1} nats, {:.4} bits a symbol.",
            self.score,
            self.ctw_code_length,
            self.ctw_code_length / LN_2 / self.input.symbols as f64
        )?;
        writeln!(f, "{}", self.input)
    }
}

impl Report<Tree> {
    /// The leaves, without the branches that the text draws above them.
    pub(super) fn table(&self) -> Table {
        let (speller, all) =
            (Speller::new(&self.input.alphabet), Vec::from_iter(0..self.input.alphabet.len()));
        let mut table = header("context".into(), &speller, &all);
        for (context, counts) in self.contexts.root.leaves() {
            table.row(cells(speller.context(&context), counts, &all));
        }
        table
    }
}

fn header(context: String, speller: &Speller, symbols: &[usize]) -> Table {
    let columns = speller.headings(symbols);
    Table::new([context, "count".into()].into_iter().chain(columns))
}

fn cells(context: String, counts: &[u64], symbols: &[usize]) -> Vec<Cell> {
    let p = shares(counts);
    let numbers = symbols.iter().map(|&symbol| Cell::number(p[symbol], probability));
    [context.into(), Cell::plain(counts.iter().sum::<u64>())].into_iter().chain(numbers).collect()
}

/// The text of each line that is printed.
fn draw<'a>(lines: &'a [Line], speller: &Speller) -> Vec<(String, &'a Line<'a>)> {
    // For each line, what stands before its children.
    let (mut drawn, mut margins) = (Vec::new(), Vec::<String>::new());
    for line in lines {
        let margin = line.parent.map_or("", |parent| &margins[parent]).to_owned();
        if line.open && line.last && line.context.len() > INDENTED {
            margins.push(margin);
            continue;
        }
        let (branch, below) = match (line.parent, line.last) {
            (None, _) => ("", ""),
            (_, true) => ("└ ", "  "),
            (_, false) => ("├ ", "│ "),
        };
        let hidden = line.hidden().map_or(String::new(), |leaves| format!(" ({leaves} contexts)"));
        drawn.push((format!("{margin}{branch}{}{hidden}", speller.context(&line.context)), line));
        margins.push(margin + below);
    }
    drawn
}
