//! A chain with the names of its symbols: what `fit` and `tree` give, and `simulate`, `check` and
//! `predict` take.

mod file;

use lagscan_kernels::{PackedSequence, Sequence};
use lagscan_scoring::chain::Chain;

use crate::text::listed;
use crate::{Engine, Error, Format, Result, Sample};

/// A Markov chain over named symbols.
#[derive(Clone, Debug)]
pub struct Model {
    alphabet: Vec<String>,
    chain: Chain,
    /// Where numbers were cut into the symbols, if they were.
    breaks: Vec<f64>,
}

impl Model {
    /// A chain with a name for each of its symbols.
    pub fn new(alphabet: Vec<String>, chain: Chain) -> Result<Self> {
        let twice = alphabet.iter().enumerate().find(|&(i, name)| alphabet[..i].contains(name));
        let cause = match twice {
            Some((_, name)) => format!("the alphabet has {name:?} twice"),
            None if alphabet.len() == chain.alphabet() => {
                return Ok(Self { alphabet, chain, breaks: Vec::new() });
            }
            None => format!(
                "the alphabet has {} symbols, and the probabilities are for {}",
                alphabet.len(),
                chain.alphabet()
            ),
        };
        Err(Error::InvalidArgument(cause))
    }

    /// The same model, of numbers that were cut into its symbols at `breaks`.
    pub(crate) fn cut_at(self, breaks: &[f64]) -> Self {
        Self { breaks: breaks.into(), ..self }
    }

    /// The name of each symbol.
    pub fn alphabet(&self) -> &[String] {
        &self.alphabet
    }

    /// The probabilities.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// Gives `work` the sample with its symbols numbered as in the model. They are matched by name,
    /// and the sample need not have them all.
    pub(crate) fn with_symbols_of<T>(
        &self,
        sample: &Sample,
        engine: &Engine,
        work: impl FnOnce(Sequence) -> Result<T>,
    ) -> Result<T> {
        let (summary, sequence) = (sample.summary(), sample.sequence());
        if !summary.breaks.is_empty() && !self.breaks.is_empty() && summary.breaks != self.breaks {
            let breaks: Vec<_> = self.breaks.iter().map(f64::to_string).collect();
            return Err(Error::InvalidArgument(format!(
                "{} was cut into other classes than the model's; read it with `breaks={}`",
                sample.name(),
                breaks.join(",")
            )));
        }
        if summary.alphabet == self.alphabet {
            return work(sequence);
        }
        let refuse = |what: String| {
            let alphabet = listed(self.alphabet.iter().map(|name| name.escape_debug()), 12);
            Error::InvalidArgument(format!(
                "{} {what}, but the model's alphabet is {alphabet}; use a model of such data, and read both with the same flags",
                sample.name()
            ))
        };
        let number = |name| {
            let number = self.alphabet.iter().position(|own| own == name);
            number.map(|at| at as u8).ok_or_else(|| refuse(format!("has the symbol {name:?}")))
        };
        let numbers: Vec<u8> = summary.alphabet.iter().map(number).collect::<Result<_>>()?;
        // Packed bits cannot lack a third symbol by chance.
        if summary.format == Format::Bits && self.alphabet.len() != 2 {
            return Err(refuse("is packed bits".into()));
        }
        let width = lagscan_kernels::symbol_width(self.alphabet.len()) as u64;
        engine.reserve("the data in the model's alphabet", sequence.len() * width / 8)?;
        work(renumbered(sequence, &numbers, self.alphabet.len())?.view())
    }
}

/// The symbols are called 0, 1, 2 and so on.
impl From<Chain> for Model {
    fn from(chain: Chain) -> Self {
        Self {
            alphabet: (0..chain.alphabet()).map(|symbol| symbol.to_string()).collect(),
            chain,
            breaks: Vec::new(),
        }
    }
}

fn renumbered(sequence: Sequence, numbers: &[u8], alphabet: usize) -> Result<PackedSequence> {
    const PIECE: u64 = 1 << 16;
    let (mut packed, mut symbols) = (PackedSequence::new(alphabet)?, Vec::new());
    for positions in sequence.records() {
        let (record, mut done) = (sequence.slice(positions), 0);
        packed.end_record();
        for run in record.runs() {
            packed.push_missing(run.start - done);
            for start in (run.start..run.end).step_by(PIECE as usize) {
                let piece = start..run.end.min(start + PIECE);
                symbols.clear();
                symbols.extend(piece.map(|position| numbers[usize::from(record.symbol(position))]));
                packed.push(&symbols)?;
            }
            done = run.end;
        }
        packed.push_missing(record.len() - done);
    }
    Ok(packed)
}
