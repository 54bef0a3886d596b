//! The text report of `fit`.

use std::fmt;

use lagscan_scoring::fit::{Estimate, Law, ModelClass};
use serde_json::json;

use super::{Fit, MtdParameters};
use crate::each::{Cells, kinds, spelt};
use crate::findings::sentences;
use crate::text::{
    Cell, Speller, Table, counted, listed, probability, shown_symbols, spell_context,
};
use crate::{Report, Row, Unit};

/// The most contexts or classes in a table.
const ROWS: usize = 32;

/// `order 2`, or `lags 1, 5`.
fn memory(lags: &[u64]) -> String {
    match lags {
        [] => "order 0".into(),
        [.., last] if *last == lags.len() as u64 => format!("order {last}"),
        [only] => format!("lag {only}"),
        _ => format!("lags {}", listed(lags, usize::MAX)),
    }
}

impl Fit {
    /// What kind of model this is, such as `MTD on lags 1, 5`.
    pub(crate) fn title(&self) -> String {
        let class = match self.model {
            ModelClass::Ctw => {
                return format!("mixture of context trees of depth {}", self.lags.len());
            }
            ModelClass::Auto | ModelClass::Full => "Markov chain",
            ModelClass::Mtd => "MTD",
            ModelClass::Minimal => "minimal Markov model",
        };
        let memory = memory(&self.lags);
        let sources = self.sources.iter().filter(|source| !source.lags.is_empty()).map(|source| {
            let plural = if source.lags.len() > 1 { "s" } else { "" };
            format!(" and lag{plural} {} of {:?}", listed(&source.lags, usize::MAX), source.name)
        });
        let sources: String = sources.collect();
        format!(
            "{class} {} {memory}{sources}",
            if memory.starts_with("order") { "of" } else { "on" }
        )
    }
}

impl fmt::Display for Report<Fit> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for sentence in sentences(&self.findings, Unit::Symbol, &self.input) {
            writeln!(f, "{sentence}")?;
        }
        if let Some(weighting) = &self.weighting {
            writeln!(
                f,
                "The fitted {} codes {} in {:.1} nats. The evidence chose branching {} and Dirichlet weight {}, on trees up to depth {}.",
                self.title(),
                counted(self.positions, "symbol"),
                weighting.code_length,
                weighting.branching,
                probability(weighting.dirichlet),
                weighting.max_depth,
            )?;
        } else {
            let classes =
                self.classes.as_ref().map(|classes| counted(classes.len() as u64, "class"));
            writeln!(
                f,
                "The fitted {} has {}{} and BIC {:.1}: log-likelihood {:.1} over {}.",
                self.title(),
                classes.map_or(String::new(), |classes| classes + ", "),
                counted(self.parameters, "parameter"),
                self.bic,
                self.log_likelihood,
                counted(self.positions, "position"),
            )?;
        }
        self.conditions.write_kinds(true, f)?;
        if let Some(holdout) = &self.holdout {
            writeln!(
                f,
                "On the newest {}, which it was not fitted to, it loses {:.4} bits a symbol.",
                counted(holdout.symbols, "symbol"),
                holdout.bits_per_symbol
            )?;
        }
        if self.is_by_kt {
            writeln!(f, "KT chose the order, since it charges only for the contexts that occur.")?;
        }
        if let [order, lags] = &self.compared[..] {
            writeln!(
                f,
                "On the {} that both cover, BIC is {:.1} for {} and {:.1} for {}.",
                counted(order.positions, "position"),
                order.bic,
                memory(&order.lags),
                lags.bic,
                memory(&lags.lags)
            )?;
            if self.lags != if lags.bic < order.bic { lags } else { order }.lags {
                let lead = (order.kt - lags.kt).abs();
                writeln!(
                    f,
                    "KT, which charges only for the contexts that occur, overrules that by {lead:.1}."
                )?;
            }
        }
        let view = View {
            fit: self,
            speller: Speller::new(&self.input.alphabet),
            symbols: shown_symbols(&self.transitions.frequencies()),
        };
        if let Some(strata) = &self.conditions.strata {
            strata.write_table(&view.speller, &view.symbols, f)?;
        }
        match self.classes {
            Some(_) => view.classes(f)?,
            None => view.contexts(f)?,
        }
        match &self.mtd {
            Some(mtd) => view.terms(mtd, f)?,
            None if self.oscillations.is_empty() => {}
            None => {
                let sizes = self.lags.iter().zip(&self.oscillations);
                let sizes: Vec<_> =
                    sizes.map(|(lag, &size)| format!("{} at {lag}", probability(size))).collect();
                writeln!(f, "Oscillation by lag: {}.", sizes.join(", "))?;
            }
        }
        view.summary(f)?;
        if self.input.alphabet.len() > view.symbols.len().max(2) {
            writeln!(f, "Only the most frequent symbols are shown; `json` has them all.")?;
        }
        writeln!(f, "{}", self.input)
    }
}

impl Report<Fit> {
    pub(super) fn table(&self) -> Table {
        let (speller, symbols) =
            (Speller::new(&self.input.alphabet), Vec::from_iter(0..self.input.alphabet.len()));
        View { fit: self, speller, symbols }.table(&self.transitions.shown(usize::MAX))
    }
}

impl Row for Report<Fit> {
    fn row(&self) -> Cells {
        let mut row = vec![
            ("symbols", json!(self.input.symbols)),
            ("lags", json!(self.lags)),
            ("parameters", json!(self.parameters)),
            ("bic", json!(self.bic)),
            ("entropy_rate", json!(self.summary.entropy_rate)),
            ("min_entropy", json!(self.summary.min_entropy)),
        ];
        row.extend(self.holdout.map(|holdout| ("holdout", json!(holdout.bits_per_symbol))));
        row.extend([("given", spelt(&self.conditions.given)), ("findings", kinds(&self.findings))]);
        row
    }
}

struct View<'a> {
    fit: &'a Fit,
    speller: Speller,
    /// The symbols that get a column.
    symbols: Vec<usize>,
}

impl View<'_> {
    fn header(&self, before: &[&str]) -> Table {
        let columns = self.speller.headings(&self.symbols);
        Table::new(before.iter().map(|name| name.to_string()).chain(columns))
    }

    /// The header of a table of [`View::estimates`].
    fn estimates_header(&self, first: &str) -> Table {
        let columns = self.symbols.iter().flat_map(|&symbol| {
            let [p, low, high] =
                ["P", "low", "high"].map(|kind| format!("{kind}({})", self.speller.name(symbol)));
            [p.into(), Cell::unprinted(low), Cell::unprinted(high)]
        });
        Table::new([first.into(), "count".into()].into_iter().chain(columns))
    }

    fn spell(&self, code: u64) -> String {
        self.fit.transitions.spell(code, &self.speller)
    }

    fn estimates(&self, law: &Law) -> impl Iterator<Item = Cell> {
        self.symbols.iter().flat_map(|&symbol| {
            let values = [&law.p, &law.low, &law.high].map(|all| all[symbol]);
            // On much data, three decimals would hide the whole interval.
            let decimals = (-(values[2] - values[1]).log10()).ceil().min(9.0) as usize;
            let [p, low, high] = match values[0] {
                0.001.. if decimals > 3 => values.map(|value| format!("{value:.decimals$}")),
                _ => values.map(probability),
            };
            let estimate = Cell::new(values[0], format!("{p} ({low}-{high})"));
            [estimate, Cell::unprinted(values[1]), Cell::unprinted(values[2])]
        })
    }

    /// What a table of `shown` out of `all` rows must be read with.
    fn legend(&self, shown: usize, all: usize, f: &mut fmt::Formatter) -> fmt::Result {
        let Fit { confidence, lags, unseen, .. } = self.fit;
        write!(f, "In brackets, {} % intervals.", (100.0 * confidence) as f32)?;
        if self.fit.weighting.is_some() {
            write!(
                f,
                " Contexts run from the oldest symbol, and a past takes the longest that it has."
            )?;
        } else if !self.fit.transitions.others.is_empty() {
            write!(f, " Contexts run from the last term below to the first.")?;
        } else if let [first, .., last] = lags[..] {
            write!(f, " Contexts run from lag {last} to lag {first}.")?;
        }
        if shown < all {
            write!(f, " These are the {shown} most frequent of {all}.")?;
        }
        if *unseen > 0 {
            write!(f, " Never seen: {}.", counted(*unseen, "context"))?;
        }
        writeln!(f)
    }

    fn summary(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Fit { summary, most_predictable, start, .. } = self.fit;
        let shares = |law: &[f64]| {
            let counts = Vec::from_iter(law.iter().map(|p| (p * 1e9) as u64));
            let shown =
                shown_symbols(&counts).into_iter().filter(|&s| law.len() == 2 || law[s] >= 5e-4);
            let shares =
                shown.map(|s| format!("P({}) = {}", self.speller.name(s), probability(law[s])));
            listed(shares, usize::MAX)
        };
        if let Some(start) = start {
            writeln!(f, "Records begin with {}.", shares(start))?;
        }
        let (rate, [low, high]) = (summary.entropy_rate, summary.entropy_rate_interval);
        writeln!(
            f,
            "In the long run {}, and the entropy rate is {rate:.4} bits a symbol ({low:.4}-{high:.4}).",
            shares(&summary.stationary)
        )?;
        write!(f, "The min-entropy is {:.4} bits", summary.min_entropy)?;
        if !most_predictable.is_empty() {
            write!(f, ", in the most predictable context, {}", spell_context(most_predictable))?;
        }
        writeln!(f, ". This is no SP 800-90B assessment.")
    }

    /// The contexts with these codes.
    fn table(&self, codes: &[u64]) -> Table {
        let (transitions, mut table) = (&self.fit.transitions, self.estimates_header("context"));
        for &code in codes {
            let law = transitions.law(code);
            let count =
                if law.count > 0 { Cell::plain(law.count) } else { Cell::new(0, "never seen") };
            let known = transitions.is_known(&law);
            table.row(
                [self.spell(code).into(), count]
                    .into_iter()
                    .chain(self.estimates(&law).filter(|_| known)),
            );
        }
        table
    }

    fn contexts(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shown = self.fit.transitions.shown(ROWS);
        writeln!(f, "\n{}", self.table(&shown))?;
        self.legend(shown.len(), self.fit.transitions.counts().len(), f)
    }

    fn classes(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const MEMBERS: usize = 4;
        let (transitions, mut table) = (&self.fit.transitions, self.estimates_header("contexts"));
        let classes = transitions.estimate().and_then(Estimate::classes).unwrap_or_default().iter();
        let mut classes: Vec<_> =
            classes.map(|class| (class.counts.iter().sum::<u64>(), &class.contexts)).collect();
        classes.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
        for &(count, contexts) in classes.iter().take(ROWS) {
            let mut members: Vec<String> =
                contexts.iter().take(MEMBERS).map(|&code| self.spell(code)).collect();
            members.extend(
                (contexts.len() > MEMBERS).then(|| format!("{} more", contexts.len() - MEMBERS)),
            );
            let law = transitions.law(contexts[0]);
            table.row(
                [members.join(", ").into(), Cell::plain(count)]
                    .into_iter()
                    .chain(self.estimates(&law)),
            );
        }
        writeln!(f, "\n{table}")?;
        self.legend(classes.len().min(ROWS), classes.len(), f)
    }

    fn terms(&self, fitted: &MtdParameters, f: &mut fmt::Formatter) -> fmt::Result {
        let (mtd, mut table) =
            (&fitted.mtd, self.header(&["lag", "weight", "oscillation", "after"]));
        let mut row = |lead: [String; 4], law: &[f64]| {
            table.row(
                lead.into_iter()
                    .chain(self.symbols.iter().map(|&symbol| format!("{:.3}", law[symbol]))),
            );
        };
        row(["none".into(), probability(mtd.weights[0]), String::new(), String::new()], &mtd.base);
        let own = self.fit.lags.iter().map(u64::to_string);
        let others = self.fit.sources.iter().flat_map(|source| {
            source.lags.iter().map(move |lag| format!("{lag} of {:?}", source.name))
        });
        let alphabets = self.fit.transitions.others.iter().rev().map(Some);
        for (term, (lag, alphabet)) in
            own.map(|lag| (lag, None)).chain(others.zip(alphabets)).enumerate()
        {
            let mut lead =
                [lag, probability(mtd.weights[term + 1]), probability(self.fit.oscillations[term])];
            let speller = Speller::new(alphabet.unwrap_or(&self.fit.transitions.alphabet));
            let after = match mtd.matrices[term].len() {
                rows if rows == 2 || alphabet.is_some() => (0..rows.min(ROWS)).collect(),
                _ => self.symbols.clone(),
            };
            for symbol in after {
                let [lag, weight, size] = std::mem::take(&mut lead);
                row([lag, weight, size, speller.name(symbol).into()], &mtd.matrices[term][symbol]);
            }
        }
        writeln!(f, "\n{table}")?;
        writeln!(
            f,
            "Each weight is the least that its lag can have; data identify no other split."
        )?;
        if !fitted.converged {
            writeln!(
                f,
                "EM was stopped after {} updates, still gaining a little.",
                fitted.iterations
            )?;
        }
        Ok(())
    }
}
