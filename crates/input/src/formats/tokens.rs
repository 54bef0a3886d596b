//! Numbers and words, one token a symbol: the cells of a table, and lists in memory.

use foldhash::HashMap;
use lagscan_kernels::Level;

use super::coder::{Coder, Meaning, leading_bytes};
use crate::error::Fault;
use crate::piece::Piece;
use crate::value::{CONVINCING_TOKENS, Value, Vocabulary, utf8};
use crate::{ReadOptions, unescape_formula};

/// The code of each spelling met in one piece, so that a spelling is interpreted only once.
#[derive(Default)]
pub(crate) struct Spellings {
    /// Those of up to 8 bytes, by their length and bytes.
    short: HashMap<(u8, u64), Option<u8>>,
    long: HashMap<Box<[u8]>, Option<u8>>,
}

impl Spellings {
    /// Adds the symbol that is spelt `token` to `piece`. If it is new, `meaning` says which it is.
    #[inline]
    pub fn push(
        &mut self,
        token: &[u8],
        piece: &mut Piece,
        meaning: impl FnOnce() -> Result<Option<Value>, String>,
    ) -> Result<(), String> {
        let word = || token.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let key = (token.len() <= 8).then(|| (token.len() as u8, word()));
        let known = key.map_or_else(|| self.long.get(token), |key| self.short.get(&key));
        let code = match known {
            Some(&code) => code,
            None => {
                let code = meaning()?.map(|value| piece.code(value)).transpose()?;
                match key {
                    Some(key) => self.short.insert(key, code),
                    None => self.long.insert(token.into(), code),
                };
                code
            }
        };
        piece.push(code);
        Ok(())
    }
}

/// How the tokens of one column are read.
pub(crate) struct Field {
    pub vocabulary: Vocabulary,
    /// Whether they are kept as numbers, to be cut into classes.
    pub binned: bool,
}

impl Field {
    /// The rules for a list in memory that starts with `sample`.
    pub fn of_list<'a>(sample: impl Iterator<Item = &'a str>, options: &ReadOptions) -> Self {
        let mut vocabulary = Vocabulary::new(options, true);
        let sample = sample.flat_map(|token| clean(token.as_bytes()));
        vocabulary.numeric = vocabulary.are_numbers(sample, CONVINCING_TOKENS);
        Self { vocabulary, binned: options.classes().is_some() }
    }

    #[inline]
    pub fn push(
        &self,
        token: &[u8],
        spellings: &mut Spellings,
        piece: &mut Piece,
    ) -> Result<(), String> {
        if self.binned {
            let number = match self.vocabulary.plain_number(token) {
                Some(number) => number,
                None => self.vocabulary.number(clean(token)?)?,
            };
            piece.push_number(number);
            return Ok(());
        }
        spellings.push(token, piece, || self.vocabulary.symbol(clean(token)?))
    }

    /// Adds the tokens of `bytes` with vectors, if each is one letter or digit before a `separator`.
    pub fn push_characters(
        &self,
        level: Level,
        bytes: &[u8],
        separator: &[u8],
        piece: &mut Piece,
    ) -> Option<Result<(), Fault>> {
        let characters = leading_bytes(level, bytes, separator).filter(|_| !self.binned)?;
        let mut coder = Coder::new(level, |byte| {
            if !byte.is_ascii_alphanumeric() {
                return Ok(Meaning::Stop);
            }
            let symbol = self.vocabulary.symbol(utf8(&[byte])?)?;
            Ok(symbol.map_or(Meaning::Missing, Meaning::Symbol))
        });
        let known = piece.values.clone();
        match coder.run(&characters, 0, piece) {
            Ok(end) if end == characters.len() => Some(Ok(())),
            Ok(_) => {
                piece.reset(&known);
                None
            }
            Err(fault) => {
                Some(Err(Fault { offset: fault.offset * (1 + separator.len()), ..fault }))
            }
        }
    }
}

/// A token without the padding and the quotes around it, or the escape of a formula.
pub(super) fn clean(token: &[u8]) -> Result<&str, String> {
    let text = utf8(token)?;
    let text = text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}'));
    let unquoted = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    Ok(unescape_formula(unquoted.unwrap_or(text)))
}
