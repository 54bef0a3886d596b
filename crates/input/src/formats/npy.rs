//! NumPy's `.npy` files.

use std::io::{self, BufRead, Read};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::array::Array;
use crate::input::Input;
use crate::parser::Parser;
use crate::reading::Reading;
use crate::store::{Frozen, Store};
use crate::word::{Word, WordKind};
use crate::{Error, Result};

/// Longer than the description of any array that is read, and short enough for its parser's recursion.
const DESCRIPTION_BYTES: usize = 1024;

/// The longest header, with its padding.
const HEADER_BYTES: usize = 1 << 24;

pub(super) fn open(input: &mut Input, reading: &Reading) -> Result<Box<dyn Parser>> {
    let header = header(input)?;
    let word = word(&header.dtype())?;
    let axes: Vec<u64> = header.shape().iter().copied().filter(|&len| len != 1).collect();
    let (rows, row_length) = match axes[..] {
        [] => (1, 1),
        [len] => (1, len),
        [rows, row_length] => (rows, row_length),
        _ => {
            let cause = format!("the array has {} dimensions; reshape it to 1 or 2", axes.len());
            return Err(Error::content(cause));
        }
    };
    let mut array = Array::new(word, Some(row_length), reading)?;
    array.expected = Some(u128::from(rows) * u128::from(row_length));
    if input.is_complete() {
        array.check_size(input.at_hand().len() as u64)?;
    }
    if rows > 1 && header.order() == Order::Fortran {
        // The file runs down the columns, so all of it must be at hand before one row is.
        let mut rest = std::mem::replace(input, Input::whole(&[]));
        let items: Box<dyn AsRef<[u8]> + Send> =
            if rest.is_complete() { Box::new(rest) } else { Box::new(store(&mut rest, reading)?) };
        array.check_size((*items).as_ref().len() as u64)?;
        *input =
            Input::stream(ByRow { items, item_bytes: word.bytes, rows: rows as usize, done: 0 });
    }
    Ok(Box::new(array))
}

/// The rest of a stream.
fn store(input: &mut Input, reading: &Reading) -> Result<Frozen<u8>> {
    let mut store = Store::default();
    while let bytes @ [_, ..] = input.fill_buf().map_err(Error::io)? {
        let len = bytes.len();
        store.tail.extend_from_slice(bytes);
        input.consume(len);
        store.settle(&reading.budget)?;
        reading.check_cancelled()?;
    }
    store.freeze(&reading.budget)
}

/// A matrix that is stored column by column, read row by row.
struct ByRow<'a> {
    items: Box<dyn AsRef<[u8]> + Send + 'a>,
    item_bytes: usize,
    rows: usize,
    /// The bytes read so far.
    done: usize,
}

impl Read for ByRow<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let (size, mut len) = (self.item_bytes, 0);
        let items = (*self.items).as_ref();
        let count = items.len() / size;
        while len < out.len() && self.done < count * size {
            let (item, columns) = (self.done / size, count / self.rows);
            let start = (item % columns * self.rows + item / columns) * size;
            let rest = &mut &items[start + self.done % size..start + size];
            let copied = rest.read(&mut out[len..])?;
            (len, self.done) = (len + copied, self.done + copied);
        }
        Ok(len)
    }
}

fn header(input: &mut Input) -> Result<NpyHeader> {
    let invalid = |cause: &str| {
        Error::content(format!("the .npy header {cause}; save a plain array with numpy.save"))
    };
    let (start, len) = match *input.peek(12)? {
        [_, _, _, _, _, _, 1, _, a, b, ..] => (10, 10 + usize::from(u16::from_le_bytes([a, b]))),
        [_, _, _, _, _, _, _, _, a, b, c, d, ..] => {
            (12, 12 + u32::from_le_bytes([a, b, c, d]) as usize)
        }
        _ => return Err(invalid("is truncated")),
    };
    let head = input.peek(len.min(HEADER_BYTES))?;
    if !head.starts_with(b"\x93NUMPY") || len > HEADER_BYTES {
        return Err(invalid("is damaged"));
    }
    let text = head.get(start..len).ok_or_else(|| invalid("is truncated"))?.trim_ascii();
    if text.len() > DESCRIPTION_BYTES
        || text.iter().filter(|byte| b"([{".contains(byte)).count() > 2
    {
        return Err(invalid("describes a structured array, or is damaged"));
    }
    // The reader multiplies the lengths of the axes without a check.
    let numbers = text.split(|&byte| byte == b'(').next_back().unwrap_or_default();
    if numbers.iter().filter(|byte| byte.is_ascii_digit()).count() > 19 {
        return Err(invalid("gives an impossible shape"));
    }
    // Without its padding, the description fits a header of the first version.
    let short = [b"\x93NUMPY\x01\0", &(text.len() as u16).to_le_bytes()[..], text].concat();
    let header = NpyHeader::from_reader(&short[..]).map_err(|_| invalid("is damaged"))?;
    input.consume(len);
    Ok(header)
}

fn word(dtype: &DType) -> Result<Word> {
    let plain = |dtype: &DType| {
        let DType::Plain(plain) = dtype else { return None };
        let bytes = plain.num_bytes()?;
        let kind = match (plain.type_char(), bytes) {
            (TypeChar::Bool | TypeChar::Uint, 1..=8) => WordKind::Unsigned,
            (TypeChar::Int, 1..=8) => WordKind::Signed,
            (TypeChar::Float, 4 | 8) => WordKind::Float,
            (TypeChar::ByteStr, 1..=4096) => WordKind::ByteString,
            (TypeChar::UnicodeStr, 1..=4096) => WordKind::String,
            _ => return None,
        };
        Some(Word { kind, bytes, big_endian: plain.endianness() == Endianness::Big })
    };
    plain(dtype).ok_or_else(|| {
        Error::content(format!(
            "values of type {} are not read; save the array as bool, integers, float32, float64 or strings",
            dtype.descr()
        ))
    })
}
