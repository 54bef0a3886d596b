//! Numbers and words, one token a symbol: the cells of a table, and lists in memory.

use foldhash::HashMap;
use lagscan_kernels::Level;

use super::coder::{Class, Coder, leading_bytes};
use crate::error::Fault;
use crate::piece::{Piece, Sheet};
use crate::reader::Reader;
use crate::spool::BATCH;
use crate::value::{CONVINCING_TOKENS, SAMPLE_TOKENS, Value, Vocabulary, utf8};
use crate::{Error, Result};

/// The code of each spelling met in one piece, so that a spelling is interpreted only once.
#[derive(Default)]
pub(super) struct Spellings {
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
        meaning: impl FnOnce() -> std::result::Result<Option<Value>, String>,
    ) -> std::result::Result<(), String> {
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
pub(super) struct Field {
    pub vocabulary: Vocabulary,
    /// Whether they are kept as numbers, to be cut into classes.
    pub binned: bool,
}

impl Field {
    #[inline]
    pub fn push(
        &self,
        token: &[u8],
        spellings: &mut Spellings,
        piece: &mut Piece,
    ) -> std::result::Result<(), String> {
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
    ) -> Option<std::result::Result<(), Fault>> {
        let characters = leading_bytes(level, bytes, separator).filter(|_| !self.binned)?;
        let mut coder = Coder::new(level, |byte| {
            if !byte.is_ascii_alphanumeric() {
                return Ok(Class::Stop);
            }
            let symbol = self.vocabulary.symbol(utf8(&[byte])?)?;
            Ok(symbol.map_or(Class::Missing, Class::Symbol))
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

/// A token without the padding and the quotes around it.
pub(super) fn clean(token: &[u8]) -> std::result::Result<&str, String> {
    let text = utf8(token)?;
    let text = text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}'));
    let unquoted = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    Ok(unquoted('"').or_else(|| unquoted('\'')).unwrap_or(text))
}

/// Reads records of tokens that are in memory.
pub(crate) fn read(
    records: impl IntoIterator<Item = impl IntoIterator<Item = impl AsRef<str>>>,
    reader: &mut Reader,
) -> Result<()> {
    if reader.options.names_columns() {
        return Err(Error::content("a list has no columns; pass the column itself"));
    }
    let binned = reader.options.classes().is_some();
    // `None` ends a record.
    let mut tokens =
        records.into_iter().flat_map(|record| record.into_iter().map(Some).chain([None]));
    let head: Vec<_> = tokens.by_ref().take(SAMPLE_TOKENS).collect();
    let mut vocabulary = Vocabulary::new(reader.options, true);
    let sample = head.iter().flatten().flat_map(|token| clean(token.as_ref().as_bytes()));
    vocabulary.numeric = vocabulary.are_numbers(sample, CONVINCING_TOKENS);
    let field = Field { vocabulary, binned };
    let Reader { columns, context, .. } = reader;
    let (mut sheet, mut spellings) = (Sheet::default(), Spellings::default());
    columns.reset(&mut sheet);
    let mut count = 0_u64;
    for token in head.into_iter().chain(tokens) {
        let Some(token) = token else {
            sheet.pieces[0].end_record();
            continue;
        };
        count += 1;
        let piece = &mut sheet.pieces[0];
        let pushed = field.push(token.as_ref().as_bytes(), &mut spellings, piece);
        if pushed.is_err() || piece.len == BATCH {
            piece.seal(context.level);
            columns.append(&mut sheet, context)?;
            if columns.wanted() == Some(0) {
                return Ok(());
            }
            pushed.map_err(|cause| Error::content(format!("value {count}: {cause}")))?;
            context.check_cancelled()?;
            columns.reset(&mut sheet);
            spellings = Spellings::default();
        }
    }
    sheet.pieces[0].seal(context.level);
    columns.append(&mut sheet, context)
}
