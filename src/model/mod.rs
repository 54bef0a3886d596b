//! A chain with the names of its symbols: what `fit` and `tree` give, and `simulate`, `check` and
//! `predict` take.

mod file;
mod matched;
mod phase;

use std::collections::BTreeMap;

use lagscan_kernels::{Labels, block_symbols};
use lagscan_scoring::chain::{Chain, Context, Forecaster};

use self::matched::Matched;
pub(crate) use self::phase::Clock;
pub use self::phase::{Alignment, PhaseBy};
use crate::text::names;
use crate::{Engine, Error, Result, Sample};

const MAX_MATRIX_CELLS: u64 = 1 << 22;

/// A Markov chain over named symbols.
#[derive(Clone, Debug)]
pub struct Model {
    alphabet: Vec<String>,
    chain: Chain,
    /// Where numbers were cut into the symbols, if they were.
    breaks: Vec<f64>,
    /// The names of the chain's sources.
    sources: Vec<Column>,
    /// The dates of its cycle, if it has both.
    clock: Option<Clock>,
}

/// Another column that a model reads.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Column {
    /// Its name in the table.
    pub name: String,
    /// The name of each of its symbols.
    pub alphabet: Vec<String>,
    /// Where numbers were cut into those symbols, if they were.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub breaks: Vec<f64>,
}

impl Model {
    /// A chain with a name for each of its symbols.
    pub fn new(alphabet: Vec<String>, chain: Chain) -> Result<Self> {
        Self::with_sources(alphabet, chain, Vec::new())
    }

    /// The same, with a column for each of the chain's sources.
    pub fn with_sources(alphabet: Vec<String>, chain: Chain, sources: Vec<Column>) -> Result<Self> {
        check_names(&alphabet, chain.alphabet())?;
        if sources.len() != chain.sources().len() {
            return Err(Error::InvalidArgument("name each series that the chain reads".into()));
        }
        for (column, source) in sources.iter().zip(chain.sources()) {
            check_names(&column.alphabet, source.shares.len())?;
        }
        Ok(Self { alphabet, chain, breaks: Vec::new(), sources, clock: None })
    }

    /// The chain of order 1 that goes from the state of each row to that of each column.
    pub fn from_matrix(states: Vec<String>, rows: Vec<Vec<f64>>) -> Result<Self> {
        if rows.len() != states.len() || rows.iter().any(|row| row.len() != rows.len()) {
            let cause =
                format!("the matrix needs a row and a column for each of {} states", states.len());
            return Err(Error::InvalidArgument(cause));
        }
        let row = |(state, p)| Ok(Context { symbols: vec![state], count: None, p });
        let chain = Chain::contexts(states.len(), &[1], (0..=u8::MAX).zip(rows).map(row))?;
        Self::new(states, chain)
    }

    /// Independent symbols with these probabilities. They are called 0, 1, 2 and so on, unless
    /// `sample` has as many symbols with other names.
    pub fn iid_for(sample: &Sample, probabilities: &[f64]) -> Result<Self> {
        let (model, own) = (Self::from(Chain::iid(probabilities)?), &sample.summary().alphabet);
        if own.len() == probabilities.len() {
            return Self::new(own.clone(), model.chain);
        } else if own.iter().all(|name| model.alphabet.contains(name)) {
            return Ok(model);
        }
        Err(Error::InvalidArgument(format!(
            "{} has {} different symbols, and `iid` gives {} probabilities; give one for each, in the order of the alphabet",
            sample.name(),
            own.len(),
            probabilities.len()
        )))
    }

    /// The same model, of numbers that were cut into its symbols at `breaks`.
    pub(crate) fn cut_at(self, breaks: &[f64]) -> Self {
        Self { breaks: breaks.into(), ..self }
    }

    /// The same model, with contexts of their own for the positions that have each of the `labels`.
    pub(crate) fn varying(
        self,
        labels: Labels<'static>,
        strata: Vec<Vec<Context>>,
        clock: Option<Clock>,
    ) -> Result<Self> {
        let chain = self.chain.varying(labels, strata)?.at_phases(Vec::new());
        Ok(Self { chain, clock, ..self })
    }

    /// The name of each symbol.
    pub fn alphabet(&self) -> &[String] {
        &self.alphabet
    }

    /// The probabilities.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// The other columns that the model reads.
    pub fn sources(&self) -> &[Column] {
        &self.sources
    }

    /// Where those of them that were numbers were cut, as [`ReadOptions`](crate::ReadOptions) takes it.
    pub fn source_breaks(&self) -> BTreeMap<String, Vec<f64>> {
        let cut = self.sources.iter().filter(|column| !column.breaks.is_empty());
        cut.map(|column| (column.name.clone(), column.breaks.clone())).collect()
    }

    /// Each context on the model's lags, oldest symbol first, with the law that follows it. A model
    /// of order 0 gives the square matrix of order 1.
    pub fn transition_matrix(&self) -> Result<Vec<(Vec<&str>, Vec<f64>)>> {
        let (alphabet, len) = (self.alphabet.len(), self.chain.lags().len().max(1));
        let rows = (alphabet as u64).saturating_pow(len as u32);
        if !self.sources.is_empty() || rows.saturating_mul(alphabet as u64) > MAX_MATRIX_CELLS {
            return Err(Error::InvalidArgument(format!(
                "a transition matrix has at most {MAX_MATRIX_CELLS} cells, and no other series in its contexts; read the fit's `transitions`"
            )));
        }
        let contexts = (0..rows).map(|code| block_symbols(code, alphabet, len));
        Ok(contexts
            .map(|past| (names(&self.alphabet, &past), self.chain.law_after(&past)))
            .collect())
    }

    /// Gives `work` the forecasts of `chain`, which is the model's or that smoothed, for `sample`.
    pub(crate) fn forecasting<T>(
        &self,
        chain: &Chain,
        sample: &Sample,
        engine: &Engine,
        work: impl FnOnce(&Forecaster) -> Result<T>,
    ) -> Result<T> {
        let cuts = &sample.summary().breaks;
        if !cuts.is_empty() && !self.breaks.is_empty() && *cuts != self.breaks {
            let breaks: Vec<_> = self.breaks.iter().map(f64::to_string).collect();
            return Err(Error::InvalidArgument(format!(
                "{} was cut into other classes than the model's; read it with `breaks={}`",
                sample.name(),
                breaks.join(",")
            )));
        }
        let source = |Column { name, alphabet, breaks }: &Column| {
            let found = sample.sources().iter().find(|source| source.name() == name);
            let found = found.ok_or_else(|| self.lacking_sources())?;
            let cuts = &found.summary().breaks;
            if !cuts.is_empty() && !breaks.is_empty() && cuts != breaks {
                return Err(Error::InvalidArgument(format!(
                    "the source {name:?} was cut into other classes than the model's; read it with `source_breaks={}`",
                    serde_json::json!(self.source_breaks())
                )));
            }
            Matched::new(found, alphabet, engine)
        };
        let sources: Vec<_> = self.sources.iter().map(source).collect::<Result<_>>()?;
        let sources: Vec<_> = sources.iter().map(Matched::sequence).collect();
        let own = Matched::new(sample, &self.alphabet, engine)?;
        work(&Forecaster::with_sources(chain, own.sequence(), &sources))
    }

    /// Gives notice of each source of `sample` that the model has no use for.
    pub(crate) fn note_unread_sources(&self, sample: &Sample, engine: &Engine) {
        for name in sample.sources().iter().map(Sample::name) {
            if self.sources.iter().all(|column| column.name != name) {
                engine
                    .monitor()
                    .notice(&format!("the model reads no lag of the `source` {name:?}"));
            }
        }
    }

    fn lacking_sources(&self) -> Error {
        let names = Vec::from_iter(self.sources.iter().map(|column| &*column.name)).join(",");
        Error::InvalidArgument(format!("the model reads other columns too; give `source={names}`"))
    }
}

/// The symbols are called 0, 1, 2 and so on.
impl From<Chain> for Model {
    fn from(chain: Chain) -> Self {
        Self {
            alphabet: (0..chain.alphabet()).map(|symbol| symbol.to_string()).collect(),
            chain,
            breaks: Vec::new(),
            sources: Vec::new(),
            clock: None,
        }
    }
}

fn check_names(names: &[String], symbols: usize) -> Result<()> {
    let cause = if names.len() != symbols {
        format!("the alphabet has {} symbols, and the probabilities are for {symbols}", names.len())
    } else if let Some(i) = (0..symbols).find(|&i| names[..i].contains(&names[i])) {
        format!("the alphabet has {:?} twice", names[i])
    } else {
        return Ok(());
    };
    Err(Error::InvalidArgument(cause))
}
