//! The text report of `fit`.

use std::fmt;

use lagscan_scoring::fit::{Law, ModelClass};

use super::{Fit, MtdParameters};
use crate::Report;
use crate::text::{Speller, Table, counted, listed, probability, shown_symbols};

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
            ModelClass::Full => "Markov chain",
            ModelClass::Mtd => "MTD",
            ModelClass::Minimal => "minimal Markov model",
        };
        let memory = memory(&self.lags);
        format!("{class} {} {memory}", if memory.starts_with("order") { "of" } else { "on" })
    }
}

impl fmt::Display for Report<Fit> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for finding in &self.findings {
            writeln!(f, "{finding}")?;
        }
        let classes = self.classes.as_ref().map(|classes| counted(classes.len() as u64, "class"));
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
        match self.classes {
            Some(_) => view.classes(f)?,
            None => view.contexts(f)?,
        }
        match &self.mtd {
            Some(mtd) => view.terms(mtd, f)?,
            None if self.lags.is_empty() => {}
            None => {
                let sizes = self.lags.iter().zip(&self.oscillations);
                let sizes: Vec<_> =
                    sizes.map(|(lag, &size)| format!("{} at {lag}", probability(size))).collect();
                writeln!(f, "Oscillation by lag: {}.", sizes.join(", "))?;
            }
        }
        if self.input.alphabet.len() > view.symbols.len().max(2) {
            writeln!(f, "Only the most frequent symbols are shown; --json has them all.")?;
        }
        writeln!(f, "{}", self.input)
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
        let columns =
            self.symbols.iter().map(|&symbol| format!("P({})", self.speller.name(symbol)));
        Table::new(before.iter().map(|name| name.to_string()).chain(columns))
    }

    fn spell(&self, code: u64) -> String {
        self.speller.context(&self.fit.transitions.symbols(code))
    }

    fn estimates(&self, law: &Law) -> impl Iterator<Item = String> {
        self.symbols.iter().map(|&symbol| {
            let values = [&law.p, &law.low, &law.high].map(|all| all[symbol]);
            // On much data, three decimals would hide the whole interval.
            let decimals = (-(values[2] - values[1]).log10()).ceil().min(9.0) as usize;
            let [p, low, high] = match values[0] {
                0.001.. if decimals > 3 => values.map(|value| format!("{value:.decimals$}")),
                _ => values.map(probability),
            };
            format!("{p} ({low}-{high})")
        })
    }

    /// What a table of `shown` out of `all` rows must be read with.
    fn legend(&self, shown: usize, all: usize, f: &mut fmt::Formatter) -> fmt::Result {
        let Fit { confidence, lags, unseen, .. } = self.fit;
        write!(f, "In brackets, {} % intervals.", (100.0 * confidence) as f32)?;
        if let [first, .., last] = lags[..] {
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

    fn contexts(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (transitions, mut table) = (&self.fit.transitions, self.header(&["context", "count"]));
        let shown = transitions.shown(ROWS);
        for &code in &shown {
            let law = transitions.law(code);
            let count = if law.count > 0 { law.count.to_string() } else { "never seen".into() };
            let known = law.count > 0 || self.fit.mtd.is_some();
            table.row(
                [self.spell(code), count].into_iter().chain(self.estimates(&law).filter(|_| known)),
            );
        }
        writeln!(f, "\n{table}")?;
        self.legend(shown.len(), transitions.estimate.table().contexts().len(), f)
    }

    fn classes(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const MEMBERS: usize = 4;
        let (transitions, mut table) = (&self.fit.transitions, self.header(&["contexts", "count"]));
        let classes = transitions.estimate.classes().unwrap_or_default().iter();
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
                [members.join(", "), count.to_string()].into_iter().chain(self.estimates(&law)),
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
        let first_of_two = (mtd.base.len() == 2).then_some(0);
        for (term, lag) in self.fit.lags.iter().enumerate() {
            let mut lead = [
                lag.to_string(),
                probability(mtd.weights[term + 1]),
                probability(self.fit.oscillations[term]),
            ];
            for symbol in first_of_two.into_iter().chain(self.symbols.iter().copied()) {
                let [lag, weight, size] = std::mem::take(&mut lead);
                row(
                    [lag, weight, size, self.speller.name(symbol).into()],
                    &mtd.matrices[term][symbol],
                );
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
