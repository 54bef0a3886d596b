//! What the characters of a text or a genome mean.

use super::coder::Meaning;
use crate::ReadOptions;
use crate::error::quoted;
use crate::value::{Value, Vocabulary};

/// IUPAC's codes for an uncertain base, and the marks of masked and aligned sequences.
const UNCERTAIN_BASES: &str = "NRYSWKMBDHVX-.*?";
const UNCERTAIN_RESIDUES: &str = "XBZJ-.*?";

/// The marks among them, which are not letters.
pub(super) const GAP_MARKS: &[u8] = b"-.*?";

/// The kind of sequence that characters spell.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Each character is a symbol.
    Any,
    /// Digits, with `?` for a missing one.
    Digits,
    /// These four bases, in either case.
    Bases(&'static str),
    /// Amino acids or other letters, in either case.
    Residues,
}

impl Kind {
    /// The bases of `sample`, if it is mostly DNA or RNA and has no letter that only proteins have.
    pub fn bases(sample: &[u8]) -> Option<Self> {
        let counts = histogram(sample);
        let count = |letters: &str| -> usize {
            let both = |letter: u8| counts[usize::from(letter)] + counts[usize::from(letter | 32)];
            letters.bytes().map(both).sum()
        };
        let visible: usize = counts[usize::from(b'!')..].iter().sum();
        let marks: usize = GAP_MARKS.iter().map(|&mark| counts[usize::from(mark)]).sum();
        let nucleic = count("EFILPQ") == 0 && 2 * (count("ACGTUN") + marks) >= visible;
        nucleic.then(|| Self::Bases(if count("U") > count("T") { "ACGU" } else { "ACGT" }))
    }
}

/// How often each byte occurs.
pub(super) fn histogram(bytes: &[u8]) -> [usize; 256] {
    let mut counts = [0; 256];
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    counts
}

/// The rules by which characters are read.
pub(super) struct Letters {
    kind: Kind,
    vocabulary: Vocabulary,
}

impl Letters {
    pub fn new(kind: Kind, options: &ReadOptions) -> Self {
        Self { kind, vocabulary: Vocabulary::new(options, true) }
    }

    /// All four bases are symbols of DNA, whether they occur or not.
    pub fn alphabet(&self) -> Vec<Value> {
        let Kind::Bases(bases) = self.kind else { return Vec::new() };
        bases.matches(|_| true).map(Value::new).collect()
    }

    pub fn meaning(&self, character: char) -> std::result::Result<Meaning, String> {
        // Files that were joined may have byte-order marks inside, and old ones end with Ctrl-Z.
        if character.is_whitespace() || matches!(character, '\u{feff}' | '\x1a') {
            return Ok(Meaning::Blank);
        }
        let value = |character: char| Value::new(character.encode_utf8(&mut [0; 4]));
        let folds = matches!(self.kind, Kind::Bases(_) | Kind::Residues)
            && !self.vocabulary.declares(&value(character));
        let folded = if folds { character.to_ascii_uppercase() } else { character };
        let (usually_missing, expected) = match self.kind {
            Kind::Any => (false, None),
            Kind::Digits => (folded == '?', Some("0123456789")),
            Kind::Bases(bases) => (UNCERTAIN_BASES.contains(folded), Some(bases)),
            Kind::Residues => (UNCERTAIN_RESIDUES.contains(folded), None),
        };
        if self.vocabulary.is_missing(&value(folded), usually_missing)
            || self.vocabulary.is_missing(&value(character), false)
        {
            return Ok(Meaning::Missing);
        }
        let stray = expected.filter(|expected| !expected.contains(folded) && !usually_missing);
        if let Some(expected) = stray.filter(|_| !self.vocabulary.is_custom()) {
            return Err(format!(
                "{} stands in a sequence of {expected}; correct it, or name it in `missing` or in `alphabet`",
                quoted(&character.to_string())
            ));
        }
        self.vocabulary.admit(value(folded)).map(Meaning::Symbol)
    }
}
