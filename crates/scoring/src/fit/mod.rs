//! Transition probabilities on a set of lags: one law for each context, an MTD, or one law for each
//! class of contexts. All three are fitted to the same table, so their scores can be compared.

mod beginnings;
mod intervals;
mod minimal;
mod oscillation;
mod strata;
mod summary;

pub use beginnings::Beginnings;
pub use intervals::Intervals;
use intervals::MtdPrecision;
use lagscan_kernels::{Engine, Transitions, symbol_width};
pub use minimal::Class;
pub use strata::StrataScores;
pub(crate) use summary::Size;
pub use summary::Summary;

use crate::chain::{Chain, Context, Source};
pub use crate::law::shares;
use crate::law::{dirichlet_cost, free_parameters, normalise, row_cost};
use crate::mtd::{MtdCells, MtdFit, identifiable_parameters};
use crate::{Error, Result};

/// How the laws of the contexts are tied together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ModelClass {
    /// `Full`, unless the caller knows better.
    #[default]
    Auto,
    /// Not at all.
    Full,
    /// Each lag adds a term.
    Mtd,
    /// Contexts share a law where BIC prefers that.
    Minimal,
    /// Each is a mean over all context trees, as [`crate::ctw`] fits it.
    Ctw,
}

/// A model fitted to a table.
#[derive(Clone, Debug)]
pub struct Estimate {
    table: Transitions,
    ties: Ties,
    /// The log-likelihood of the table's positions, in nats.
    pub log_likelihood: f64,
    /// The number of free parameters.
    pub parameters: u64,
    /// The penalty for them, less the log-likelihood.
    pub bic: f64,
}

#[derive(Clone, Debug)]
enum Ties {
    Full,
    Mtd(MtdFit, Option<MtdPrecision>),
    /// The classes, and the class of each row.
    Minimal(Vec<Class>, Vec<usize>),
}

/// What follows one context.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Law {
    /// How often the context occurs.
    pub count: u64,
    /// The probability of each symbol. Where nothing is known they are equal.
    pub p: Vec<f64>,
    /// The lower ends of their confidence intervals.
    pub low: Vec<f64>,
    /// The upper ends.
    pub high: Vec<f64>,
}

/// Half the `parameters` times the log of the number of `symbols`, less the log-likelihood.
pub fn bic(log_likelihood: f64, parameters: u64, symbols: u64) -> f64 {
    parameters as f64 * (libm::log(symbols as f64) / 2.0) - log_likelihood
}

impl Estimate {
    /// Fits a model to `table`, which was counted in a sample of `symbols` symbols.
    pub fn new(
        table: Transitions,
        class: ModelClass,
        symbols: u64,
        engine: &Engine,
    ) -> Result<Self> {
        let (alphabet, lags) = (table.alphabet(), table.bases().len());
        let (per_law, price) = (alphabet as u64 - 1, libm::log(symbols as f64) / 2.0);
        let cost = |counts: &[u64]| row_cost(counts.iter().copied());
        let (ties, cost, parameters) = match class {
            ModelClass::Mtd => {
                let cells = table.cells().filter(|&(_, count)| count > 0);
                engine.reserve(
                    "the fit of this MTD",
                    (cells.count() * (36 + lags * symbol_width(alphabet))) as u64,
                )?;
                let fit =
                    engine.install(|| MtdCells::of(&table).fit(|| engine.monitor().cancelled()));
                engine.advance(0)?;
                let (cost, mtd) = (-fit.log_likelihood, fit.mtd.reversed());
                let precision = MtdPrecision::new(&table, &mtd);
                let parameters = identifiable_parameters(table.bases(), alphabet);
                (Ties::Mtd(MtdFit { mtd, ..fit }, precision), cost, parameters as u64)
            }
            _ if class == ModelClass::Ctw || lags > table.lags().len() => {
                return Err(Error::InvalidArgument(
                    "this class of model is not fitted to such a table".into(),
                ));
            }
            ModelClass::Minimal => {
                let classes =
                    engine.install(|| minimal::merge(&table, per_law as f64 * price, engine))?;
                let mut class_of = vec![0; table.contexts().len()];
                for (number, class) in classes.iter().enumerate() {
                    for context in &class.contexts {
                        class_of[table.contexts().partition_point(|code| code < context)] = number;
                    }
                }
                let cost = classes.iter().map(|class| cost(&class.counts)).sum();
                let parameters = classes.len() as u64 * per_law;
                (Ties::Minimal(classes, class_of), cost, parameters)
            }
            _ => {
                let cost: f64 = table.rows().map(|(_, counts)| cost(counts)).sum();
                (Ties::Full, cost, table.context_space() * per_law)
            }
        };
        let bic = bic(-cost, parameters, symbols);
        Ok(Self { table, ties, log_likelihood: 0.0 - cost, parameters, bic })
    }

    /// The counts.
    pub fn table(&self) -> &Transitions {
        &self.table
    }

    /// The counts, to fit another model to.
    pub fn into_table(self) -> Transitions {
        self.table
    }

    /// The fit of an MTD, its matrices from the smallest lag up.
    pub fn mtd(&self) -> Option<&MtdFit> {
        if let Ties::Mtd(fit, _) = &self.ties { Some(fit) } else { None }
    }

    /// The classes of a minimal model.
    pub fn classes(&self) -> Option<&[Class]> {
        if let Ties::Minimal(classes, _) = &self.ties { Some(classes) } else { None }
    }

    /// The counts that the law of a row is estimated from.
    fn pooled(&self, row: usize) -> &[u64] {
        match &self.ties {
            Ties::Minimal(classes, class_of) => &classes[class_of[row]].counts,
            _ => self.table.row(row),
        }
    }

    /// For each lag, ascending, how much changing its symbol moves the law of the present one.
    pub fn oscillations(&self, engine: &Engine) -> Vec<f64> {
        match self.mtd() {
            Some(fit) => fit.mtd.oscillations(),
            None => {
                engine.install(|| oscillation::oscillations(&self.table, |row| self.pooled(row)))
            }
        }
    }

    /// What follows the context with this code.
    pub fn law(&self, context: u64, intervals: &Intervals) -> Law {
        let (alphabet, row) =
            (self.table.alphabet(), self.table.contexts().binary_search(&context));
        let count = row.map_or(0, |row| self.table.row(row).iter().sum());
        let unseen = vec![0; alphabet];
        let pooled = row.map_or(&unseen[..], |row| self.pooled(row));
        let mut p = shares(pooled);
        let mut trials = vec![pooled.iter().sum::<u64>() as f64; alphabet];
        if let Ties::Mtd(fit, precision) = &self.ties {
            let past = self.table.symbols(context);
            fit.mtd.law(past.iter().rev().copied(), &mut p);
            for (symbol, (p, trials)) in p.iter_mut().zip(&mut trials).enumerate() {
                *p = p.min(1.0);
                if let Some(precision) = precision {
                    *trials = precision.trials(&past, symbol, *p, *trials);
                }
            }
        }
        let (low, high) =
            p.iter().zip(trials).map(|(&p, trials)| intervals.bounds(p, trials)).unzip();
        Law { count, p, low, high }
    }

    /// What people take from the chain. Its most predictable context is a row of the table.
    pub fn summary(&self, intervals: &Intervals) -> Result<Summary> {
        let table = &self.table;
        let row = |row: usize, law: &mut [f64]| {
            if let Some(fit) = self.mtd() {
                fit.mtd.law(table.symbols(table.contexts()[row]).into_iter().rev(), law);
            } else {
                law.iter_mut().zip(self.pooled(row)).for_each(|(p, &count)| *p = count as f64);
                normalise(law);
            }
            table.row(row).iter().sum()
        };
        let is_solved = table.bases().len() == table.lags().len()
            && Summary::is_worth_solving(table.alphabet(), table.lags());
        let chain = is_solved.then(|| self.chain()).transpose()?;
        // The parameters that the data leave at 0 add no bias.
        let parameters =
            self.parameters.min(table.rows().map(|(_, counts)| free_parameters(counts)).sum());
        let size = Size {
            alphabet: table.alphabet(),
            contexts: table.contexts().len(),
            lags: table.bases().len(),
            parameters,
        };
        Ok(Summary::new(size, row, chain.as_ref(), intervals))
    }

    /// The KT code length of the table's positions, with a law for each context, in nats.
    pub fn kt_code_length(&self) -> f64 {
        self.table.rows().map(|(_, counts)| dirichlet_cost(counts, |_| 0.5)).sum()
    }

    /// The model, to simulate, check or predict with.
    pub fn chain(&self) -> Result<Chain> {
        self.chain_reading(Vec::new())
    }

    /// The same, where the table has digits of these `sources`.
    pub fn chain_reading(&self, sources: Vec<Source>) -> Result<Chain> {
        let table = &self.table;
        if let Some(fit) = self.mtd() {
            let chain = Chain::joint_mtd(table.lags(), sources, fit.mtd.clone())?;
            return Ok(chain.estimated_from(Some(table.positions())));
        }
        let context = |(row, &code)| Ok(Context::estimated(table.symbols(code), self.pooled(row)));
        Chain::contexts(
            table.alphabet(),
            table.lags(),
            table.contexts().iter().enumerate().map(context),
        )
    }
}
