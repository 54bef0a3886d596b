//! Numbers and words, one token a symbol: the cells of a table, and lists in memory.

use foldhash::HashMap;
use lagscan_kernels::Level;

use super::coder::{Coder, Meaning, leading_bytes};
use super::{decimals, paths};
use crate::error::{Fault, quoted};
use crate::piece::Piece;
use crate::value::{Decimal, SAMPLE_TOKENS, Value, Vocabulary, advise, only_rise, utf8};
use crate::{ReadOptions, dates, unescape_formula};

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
#[derive(Clone)]
pub(crate) struct Field {
    pub vocabulary: Vocabulary,
    /// Whether they are kept as numbers, to be cut into classes.
    pub binned: bool,
    /// What divides a token into states, if each is a path and so a record.
    pub separator: Option<String>,
    /// Whether the first tokens are numbers that only rise.
    pub rises: bool,
}

impl Field {
    /// The rules for tokens that start with `sample`.
    pub fn new(sample: &[&str], mut vocabulary: Vocabulary, options: &ReadOptions) -> Self {
        vocabulary.numeric = vocabulary.starts_with_numbers(sample.iter().copied());
        let numbers = sample.iter().take(SAMPLE_TOKENS).filter_map(|token| {
            vocabulary.value(token)?.number.or_else(|| Some(dates::parse(token)?.readings[0]))
        });
        let rises = only_rise([&numbers.collect::<Vec<_>>()[..]].into_iter());
        Self { vocabulary, binned: options.keeps_numbers(), separator: None, rises }
    }

    /// The same for `cells` that are to be states, unless they seem to be paths.
    pub fn of_states(
        cells: &[&str],
        vocabulary: Vocabulary,
        options: &ReadOptions,
    ) -> Result<Self, String> {
        let filled: Vec<&str> = cells.iter().copied().filter(|cell| !cell.is_empty()).collect();
        paths::refuse_joined(&filled, options)?;
        Ok(Self::new(&filled, vocabulary, options))
    }

    /// The same for `cells` that are states or paths.
    pub fn of_cells(
        cells: &[&str],
        vocabulary: Vocabulary,
        options: &ReadOptions,
    ) -> Result<Self, String> {
        let Some(separator) = paths::separator(cells, options) else {
            return Self::of_states(cells, vocabulary, options);
        };
        if cells.len() > 1 && !cells.iter().any(|cell| cell.contains(separator)) {
            return Err(format!(
                "none of its first cells has {}; check `separator`, which divides the states within a cell",
                quoted(separator)
            ));
        }
        let states = cells.iter().flat_map(|cell| cell.split(separator));
        let states: Vec<&str> =
            states.flat_map(|state| clean(unbracketed(state.as_bytes()))).collect();
        Ok(Self { separator: Some(separator.into()), ..Self::new(&states, vocabulary, options) })
    }

    /// The rules for a list in memory that starts with `sample`.
    pub fn of_list<'a>(
        sample: impl Iterator<Item = &'a str>,
        options: &ReadOptions,
    ) -> Result<Self, String> {
        let cells: Vec<&str> = sample.flat_map(|token| clean(token.as_bytes())).collect();
        Self::of_cells(&cells, Vocabulary::new(options, true), options)
    }

    /// The `cause` of a fault, with a better cure if the column has the times of events.
    pub fn advise(&self, cause: String) -> String {
        advise(cause, || self.rises)
    }

    /// Adds what a cell holds: a symbol, a number, a missing value or a path.
    #[inline]
    pub fn push(
        &self,
        cell: &[u8],
        spellings: &mut Spellings,
        piece: &mut Piece,
    ) -> Result<(), String> {
        let Some(separator) = &self.separator else {
            return self.push_token(cell, spellings, piece);
        };
        let path = clean(cell)?.trim_end_matches(separator.as_str());
        if path != "[]" && self.vocabulary.value(path).is_some() {
            let states = path
                .split(separator.as_str())
                .filter(|state| separator != " " || !state.is_empty());
            for state in states {
                self.push_token(unbracketed(state.as_bytes()), spellings, piece)?;
            }
        }
        piece.end_record();
        Ok(())
    }

    #[inline]
    fn push_token(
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
        // Integers that differ mostly in bits that do not count would each be a new spelling.
        if let Some(bits) = self.vocabulary.bits.filter(|_| !self.vocabulary.has_own_marks())
            && let Some(integer) = str::from_utf8(token).ok().and_then(|token| token.parse().ok())
        {
            let picked = bits.pick(integer);
            return spellings
                .push(&[0xff, picked], piece, || self.vocabulary.picked(picked).map(Some));
        }
        spellings
            .push(token, piece, || self.vocabulary.symbol(clean(token)?))
            .map_err(|cause| self.advise(cause))
    }

    /// Adds the numbers of a single column at once, if `text` has a plain one on each line.
    pub fn push_numbers(&self, level: Level, text: &[u8], piece: &mut Piece) -> Option<()> {
        if !self.binned
            || self.separator.is_some()
            || self.vocabulary.has_own_marks()
            || self.vocabulary.decimal == Decimal::Comma
        {
            return None;
        }
        if decimals::parse_lines(level, text, &mut piece.numbers).is_none() {
            piece.numbers.clear();
            return None;
        }
        piece.len = piece.numbers.len();
        Some(())
    }

    /// Adds the tokens of `bytes` with vectors, if each is one letter or digit before a `separator`.
    pub fn push_characters(
        &self,
        level: Level,
        bytes: &[u8],
        separator: &[u8],
        piece: &mut Piece,
    ) -> Option<Result<(), Fault>> {
        let characters = leading_bytes(level, bytes, separator)
            .filter(|_| !self.binned && self.separator.is_none())?;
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

/// An item without the brackets that start and end a list in Python or JSON. A bare word between
/// them, such as `[start]`, is no list.
#[inline]
pub(super) fn unbracketed(item: &[u8]) -> &[u8] {
    match item.trim_ascii() {
        [b'[', only @ .., b']'] if matches!(only, [] | [b'0'..=b'9' | b'"' | b'\'', ..]) => only,
        word @ [b'[', .., b']'] => word,
        [b'[', inner @ ..] | [inner @ .., b']'] | inner => inner,
    }
}

/// A token without the padding and the quotes around it, or the escape of a formula.
pub(super) fn clean(token: &[u8]) -> Result<&str, String> {
    let text = utf8(token)?;
    let text = text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}'));
    let unquoted = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    Ok(unescape_formula(unquoted.unwrap_or(text)))
}
