//! Binary words of one type: a file of them, the data of an `.npy` file, and slices in memory.

use lagscan_kernels::Level;
use rayon::prelude::*;

use super::coder::{Coder, Meaning};
use super::letters::histogram;
use super::narrow::{self, MISSING};
use super::tokens::{Field, Spellings};
use crate::error::Fault;
use crate::input::Input;
use crate::parser::{Chunk, Heading, Numbering, Parser, Totals};
use crate::piece::{Piece, Sheet};
use crate::reading::Reading;
use crate::sentinel::sentinels;
use crate::value::{Fixed, SAMPLE_TOKENS, Value, Vocabulary, advise, only_rise};
use crate::word::{Word, WordKind};
use crate::{Error, Format, Result};

/// The parser of a binary file of numbers, by default of one symbol a byte.
pub(super) fn open(input: &Input, reading: &Reading) -> Result<Box<dyn Parser>> {
    let options = reading.options;
    let guessed =
        options.format == Format::Auto && options.word.is_none() && options.bits.is_none();
    let array = Array { guessed, ..Array::new(options.word.unwrap_or(Word::BYTE), None, reading)? };
    // Without sentinels, given breaks need not wait for the last word.
    let cuts_at_once = !options.breaks.is_empty()
        && options.missing.is_none()
        && options.alphabet.is_empty()
        && !reading.has_several
        && (options.word.is_none() || lacks_sentinels(input, array.word, reading));
    Ok(if cuts_at_once {
        Box::new(Classes { array, breaks: options.breaks.clone() })
    } else {
        Box::new(array)
    })
}

/// Whether all of `input` is to be read, and its extremes are no sentinels. Most that are spelt like
/// one are cleared by a few other numbers.
fn lacks_sentinels(input: &Input, word: Word, reading: &Reading) -> bool {
    const PART_WORDS: usize = 1 << 18;
    if !input.is_complete() || reading.options.limit.is_some() {
        return false;
    }
    let parts = input.at_hand().par_chunks(PART_WORDS * word.bytes);
    let extremes = parts.map(|part| narrow::extremes(reading.level, part, word));
    let extremes: Option<Vec<[f64; 2]>> = reading.engine.install(|| extremes.collect());
    let firsts = input.at_hand().chunks_exact(word.bytes).take(SAMPLE_TOKENS);
    let firsts: Vec<f64> = firsts.filter_map(|bytes| word.number(bytes)).collect();
    extremes.is_some_and(|all| sentinels(&[all.as_flattened(), &firsts]).is_empty())
}

pub(crate) struct Array {
    word: Word,
    /// The number of words that a header has promised.
    pub(super) expected: Option<u128>,
    /// The tokens that the words stand for, if they are codes. A negative code is missing.
    names: Option<Vec<String>>,
    vocabulary: Vocabulary,
    binned: bool,
    /// The words of a record, unless all are one.
    row_length: Option<u64>,
    /// Whether the format was guessed from samples in which every byte was below 16.
    guessed: bool,
    limit: usize,
    level: Level,
}

impl Array {
    pub fn new(word: Word, row_length: Option<u64>, reading: &Reading) -> Result<Self> {
        let options = reading.options;
        if let Some(bits) =
            options.bits.filter(|bits| word.is_integer() && bits.high as usize >= 8 * word.bytes)
        {
            return Err(Error::content(format!(
                "its integers have {} bits, from 0, so `bits={bits}` is out of range; check `word`",
                8 * word.bytes
            )));
        }
        let field = Field::new(&[], Vocabulary::new(options, true), options);
        // A single column is one record.
        let row_length = row_length.filter(|&length| length > 1);
        Ok(Self { row_length, ..Self::of_column(word, None, &field, reading) })
    }

    /// The parser of a column that is read as `field`, and whose words may stand for `names`.
    pub(super) fn of_column(
        word: Word,
        names: Option<Vec<String>>,
        field: &Field,
        reading: &Reading,
    ) -> Self {
        Self {
            word,
            expected: None,
            names,
            vocabulary: field.vocabulary.clone(),
            binned: field.binned,
            row_length: None,
            guessed: false,
            limit: reading.options.limit.map_or(usize::MAX, |limit| limit as usize),
            level: reading.level,
        }
    }

    /// Refuses a number of bytes that is not the promised one.
    pub(super) fn check_size(&self, bytes: u64) -> Result<()> {
        let found = u128::from(bytes / self.word.bytes as u64);
        Err(Error::content(match self.expected {
            Some(expected) if found < expected => format!(
                "the array is truncated after {found} of its {expected} values; save it again"
            ),
            Some(expected) if found > expected => {
                format!("more data follows the array's {expected} values; save one array to a file")
            }
            None if !bytes.is_multiple_of(self.word.bytes as u64) => format!(
                "its {bytes} bytes are no whole number of words of type {}; check `word`",
                self.word
            ),
            _ => return Ok(()),
        }))
    }

    /// The word as a table would spell it.
    fn token(&self, word: &[u8]) -> std::result::Result<String, String> {
        let Some(names) = &self.names else { return self.word.token(word) };
        Ok(self.word.index(word, names).cloned().unwrap_or_default())
    }

    fn name(&self, integer: i64) -> String {
        let Some(names) = &self.names else { return integer.to_string() };
        names.get(integer as usize).cloned().unwrap_or_default()
    }

    fn symbol(&self, token: &str) -> std::result::Result<Option<Value>, String> {
        let symbol = self.vocabulary.symbol(token)?;
        let is_large = |value: &Value| value.number >= Some(16.0);
        if self.guessed && symbol.as_ref().is_some_and(is_large) && !self.vocabulary.is_custom() {
            return Err(format!(
                "a byte of {token} follows bytes that were all below 16, so the format is unclear; give `format=bits` or `format=bytes`"
            ));
        }
        Ok(symbol)
    }

    /// Adds the words of `bytes` to `piece`. Those that are not 0 in `mask`, unless it is empty,
    /// are missing.
    pub(super) fn push(
        &self,
        bytes: &[u8],
        mask: &[u8],
        piece: &mut Piece,
    ) -> std::result::Result<(), Fault> {
        let size = self.word.bytes;
        if !self.binned
            && let Some(outcome) = self.push_narrow(bytes, mask, piece)
        {
            return outcome.map_err(|fault| Fault { offset: fault.offset * size, ..fault });
        }
        let mut spellings = Spellings::default();
        for (index, word) in bytes.chunks_exact(size).enumerate() {
            let is_masked = mask.get(index).is_some_and(|&masked| masked != 0);
            let pushed = if self.binned {
                let number = match self.word.number(word).filter(|_| self.names.is_none()) {
                    _ if is_masked => Ok(f64::NAN),
                    Some(number) => Ok(self.vocabulary.unless_missing(number)),
                    None => self.token(word).and_then(|token| self.vocabulary.number(&token)),
                };
                number.map(|number| piece.push_number(number))
            } else {
                spellings.push(if is_masked { &[] } else { word }, piece, || {
                    if is_masked { Ok(None) } else { self.symbol(&self.token(word)?) }
                })
            };
            pushed.map_err(Fault::at(index * size))?;
        }
        Ok(())
    }

    /// As [`Array::push`] and with vectors, if a byte can stand for each word.
    fn push_narrow(
        &self,
        bytes: &[u8],
        mask: &[u8],
        piece: &mut Piece,
    ) -> Option<std::result::Result<(), Fault>> {
        let (word, level) = (self.word, self.level);
        let mut code =
            |keys: &[u8], symbol: &dyn Fn(u8) -> std::result::Result<Option<Value>, String>| {
                let meaning = |key| Ok(symbol(key)?.map_or(Meaning::Missing, Meaning::Symbol));
                Some(Coder::new(level, meaning).run(keys, 0, piece).map(drop))
            };
        let is_plain = word.is_integer() && mask.is_empty();
        if let Some(bits) = self.vocabulary.bits.filter(|bits| {
            is_plain
                && self.names.is_none()
                && !self.vocabulary.has_own_marks()
                && (bits.high as usize) < 8 * word.bytes
        }) {
            return code(&narrow::picked_bits(level, bytes, word, bits)?, &|key| {
                self.vocabulary.picked(key).map(Some)
            });
        }
        if is_plain && word.bytes == 1 {
            return code(bytes, &|key| self.symbol(&self.token(&[key])?));
        }
        if is_plain && let Some(low) = narrow::low_bytes(level, bytes, word) {
            return code(&low, &|key| self.symbol(&self.name(key.into())));
        }
        let keys = narrow::small_integers(level, bytes, word, mask)?;
        code(&keys, &|key| {
            if key == MISSING { Ok(None) } else { self.symbol(&self.name((key as i8).into())) }
        })
    }
}

impl Parser for Array {
    fn cut(&self, ahead: &[u8]) -> usize {
        ahead.len() - ahead.len() % self.word.bytes
    }

    fn parse(&self, chunk: Chunk, sheet: &mut Sheet) -> std::result::Result<(), Fault> {
        let piece = &mut sheet.pieces[0];
        let outcome = self.push(chunk.bytes, &[], piece);
        if let Some(length) = self.row_length {
            let first = length - chunk.offset / self.word.bytes as u64 % length;
            piece.record_ends.extend((first..=piece.len as u64).step_by(length as usize));
        }
        outcome.map_err(|fault| {
            let words = chunk.bytes.chunks_exact(self.word.bytes).take(SAMPLE_TOKENS);
            let numbers: Vec<f64> = words.filter_map(|word| self.word.number(word)).collect();
            Fault { cause: advise(fault.cause, || only_rise([&numbers[..]].into_iter())), ..fault }
        })
    }

    fn numbering(&self) -> Numbering {
        Numbering::Items(self.word.bytes)
    }

    /// Once every byte has occurred, each is its own code whatever follows.
    fn packed_alphabet(&self, data: &[u8]) -> Option<usize> {
        let is_plain = !(self.binned || self.guessed || self.vocabulary.is_custom())
            && (self.word.kind, self.word.bytes, self.vocabulary.bits)
                == (WordKind::Unsigned, 1, None)
            && self.row_length.is_none_or(|length| length == data.len() as u64);
        let head = &data[..data.len().min(self.limit).min(1 << 16)];
        (is_plain && !histogram(head).contains(&0)).then_some(256)
    }

    fn finish(&self, totals: Totals, _: &Reading) -> Result<()> {
        totals.bytes.map_or(Ok(()), |bytes| self.check_size(bytes))
    }
}

/// Cuts words into classes as they come.
struct Classes {
    array: Array,
    breaks: Vec<f64>,
}

impl Parser for Classes {
    fn cut(&self, ahead: &[u8]) -> usize {
        self.array.cut(ahead)
    }

    fn parse(
        &self,
        Chunk { bytes, .. }: Chunk,
        sheet: &mut Sheet,
    ) -> std::result::Result<(), Fault> {
        let (piece, word) = (&mut sheet.pieces[0], self.array.word);
        piece.values = Value::numbered(self.breaks.len() + 1);
        let len = bytes.len() / word.bytes;
        if narrow::classes(self.array.level, bytes, word, &self.breaks, piece.room(len)).is_some() {
            piece.len = len;
            return Ok(());
        }
        for number in bytes.chunks_exact(word.bytes).filter_map(|bytes| word.number(bytes)) {
            piece.push(
                (!number.is_nan()).then(|| self.breaks.partition_point(|&end| end < number) as u8),
            );
        }
        Ok(())
    }

    fn numbering(&self) -> Numbering {
        self.array.numbering()
    }

    fn headings(&self) -> Vec<Heading> {
        let levels = Fixed::sorted(Value::numbered(self.breaks.len() + 1));
        vec![Heading { name: String::new(), binned: false, levels }]
    }

    fn finish(&self, totals: Totals, reading: &Reading) -> Result<()> {
        self.array.finish(totals, reading)
    }
}
