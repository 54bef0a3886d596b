//! A sample with its symbols numbered as in a model.

use lagscan_kernels::{PackedSequence, Sequence, symbol_width};

use crate::text::listed;
use crate::{Engine, Error, Result, Sample};

pub(super) enum Matched<'a> {
    Same(Sequence<'a>),
    Renumbered(PackedSequence),
}

impl<'a> Matched<'a> {
    /// Symbols are matched by name, and the sample need not have all of `alphabet`.
    pub fn new(sample: &'a Sample, alphabet: &[String], engine: &Engine) -> Result<Self> {
        let (summary, sequence) = (sample.summary(), sample.sequence());
        if summary.alphabet == alphabet {
            return Ok(Self::Same(sequence));
        }
        let refuse = |what: String| {
            let alphabet = listed(alphabet.iter().map(|name| name.escape_debug()), 12);
            Error::InvalidArgument(format!(
                "{} {what}, but the model's alphabet is {alphabet}; read both with the same flags, and fit with an `alphabet` that has all the symbols to come",
                sample.name()
            ))
        };
        let number = |name| {
            let number = alphabet.iter().position(|own| own == name);
            number.map(|at| at as u8).ok_or_else(|| refuse(format!("has the symbol {name:?}")))
        };
        let numbers: Vec<u8> = summary.alphabet.iter().map(number).collect::<Result<_>>()?;
        // Packed bits cannot lack a third symbol by chance.
        if summary.format.is_bits() && alphabet.len() != 2 {
            return Err(refuse("is packed bits".into()));
        }
        let width = symbol_width(alphabet.len()) as u64;
        engine.reserve("the data in the model's alphabet", sequence.len() * width / 8)?;
        Ok(Self::Renumbered(renumbered(sequence, &numbers, alphabet.len())?))
    }

    pub fn sequence(&self) -> Sequence<'_> {
        match self {
            Self::Same(sequence) => *sequence,
            Self::Renumbered(packed) => packed.view(),
        }
    }
}

fn renumbered(sequence: Sequence, numbers: &[u8], alphabet: usize) -> Result<PackedSequence> {
    const CHUNK: u64 = 1 << 16;
    let (mut packed, mut symbols) = (PackedSequence::new(alphabet)?, Vec::new());
    for positions in sequence.records() {
        let (record, mut done) = (sequence.slice(positions), 0);
        packed.end_record();
        for run in record.runs() {
            packed.push_missing(run.start - done);
            for start in (run.start..run.end).step_by(CHUNK as usize) {
                let chunk = start..run.end.min(start + CHUNK);
                symbols.clear();
                symbols.extend(chunk.map(|position| numbers[usize::from(record.symbol(position))]));
                packed.push(&symbols)?;
            }
            done = run.end;
        }
        packed.push_missing(record.len() - done);
    }
    Ok(packed)
}
