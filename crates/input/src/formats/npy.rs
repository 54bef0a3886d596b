//! NumPy's `.npy` files.

use std::io::{self, BufRead, Read};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::array::{Array, Item, Kind};
use crate::reader::Reader;
use crate::source::Source;
use crate::spool::Context;
use crate::store::{Frozen, Store};
use crate::{Error, Result};

/// Longer than the header of any array that is read, and short enough for its parser's recursion.
const HEADER_BYTES: usize = 1024;

pub(super) fn read(mut source: Source, reader: &mut Reader) -> Result<()> {
    let header = header(&mut source)?;
    let item = item(&header.dtype())?;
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
    let expected = u128::from(rows) * u128::from(row_length);
    let check = |bytes: u64| match u128::from(bytes / item.bytes as u64) {
        found if found < expected => Err(Error::content(format!(
            "the array is truncated after {found} of its {expected} values; save it again"
        ))),
        found if found > expected => Err(Error::content(format!(
            "more data follows the array's {expected} values; save one array to a file"
        ))),
        _ => Ok(()),
    };
    if source.is_complete() {
        check(source.peek(0)?.len() as u64)?;
    }
    let array = Array::new(item, Some(row_length), reader);
    if rows <= 1 || header.order() == Order::C {
        let bytes = array.read(source, reader)?;
        return if reader.columns.wanted() == Some(0) { Ok(()) } else { check(bytes) };
    }
    // The file runs down the columns, so all of it must be at hand before one row is.
    let stored =
        (!source.is_complete()).then(|| store(&mut source, &reader.context)).transpose()?;
    let items = stored.as_deref().map_or_else(|| source.peek(0), Ok)?;
    check(items.len() as u64)?;
    let by_row = ByRow { items, item_bytes: item.bytes, rows: rows as usize, done: 0 };
    reader.parse(Source::stream(by_row), &array).map(drop)
}

/// The rest of a stream.
fn store(source: &mut Source, context: &Context) -> Result<Frozen<u8>> {
    let mut store = Store::default();
    while let bytes @ [_, ..] = source.fill_buf().map_err(Error::io)? {
        let len = bytes.len();
        store.tail.extend_from_slice(bytes);
        source.consume(len);
        store.settle(&context.budget)?;
        context.check_cancelled()?;
    }
    store.freeze(&context.budget)
}

/// A matrix that is stored column by column, read row by row.
struct ByRow<'a> {
    items: &'a [u8],
    item_bytes: usize,
    rows: usize,
    /// The bytes read so far.
    done: usize,
}

impl Read for ByRow<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let (size, mut len) = (self.item_bytes, 0);
        let count = self.items.len() / size;
        while len < out.len() && self.done < count * size {
            let (item, columns) = (self.done / size, count / self.rows);
            let start = (item % columns * self.rows + item / columns) * size;
            let rest = &mut &self.items[start + self.done % size..start + size];
            let copied = rest.read(&mut out[len..])?;
            (len, self.done) = (len + copied, self.done + copied);
        }
        Ok(len)
    }
}

fn header(source: &mut Source) -> Result<NpyHeader> {
    let invalid = |cause: &str| {
        Error::content(format!("the .npy header {cause}; save a plain array with numpy.save"))
    };
    let head = source.peek(HEADER_BYTES)?;
    let len = match *head {
        [_, _, _, _, _, _, 1, _, a, b, ..] => 10 + usize::from(u16::from_le_bytes([a, b])),
        [_, _, _, _, _, _, _, _, a, b, c, d, ..] => 12 + u32::from_le_bytes([a, b, c, d]) as usize,
        _ => return Err(invalid("is truncated")),
    };
    let text = head.get(..len.min(HEADER_BYTES)).ok_or_else(|| invalid("is truncated"))?;
    let brackets = text.iter().skip(12).filter(|byte| b"([{".contains(byte)).count();
    if len > HEADER_BYTES || brackets > 1 {
        return Err(invalid("describes a structured array, or is damaged"));
    }
    // The reader multiplies the lengths of the axes without a check.
    let numbers = text.split(|&byte| byte == b'(').next_back().unwrap_or_default();
    if numbers.iter().filter(|byte| byte.is_ascii_digit()).count() > 19 {
        return Err(invalid("gives an impossible shape"));
    }
    let header = NpyHeader::from_reader(text).map_err(|_| invalid("is damaged"))?;
    source.consume(len);
    Ok(header)
}

fn item(dtype: &DType) -> Result<Item> {
    let plain = |dtype: &DType| {
        let DType::Plain(plain) = dtype else { return None };
        let bytes = plain.num_bytes()?;
        let kind = match (plain.type_char(), bytes) {
            (TypeChar::Bool | TypeChar::Uint, 1..=8) => Kind::Unsigned,
            (TypeChar::Int, 1..=8) => Kind::Signed,
            (TypeChar::Float, 4 | 8) => Kind::Float,
            (TypeChar::ByteStr, 1..=4096) => Kind::ByteString,
            (TypeChar::UnicodeStr, 1..=4096) => Kind::String,
            _ => return None,
        };
        Some(Item { kind, bytes, big_endian: plain.endianness() == Endianness::Big })
    };
    plain(dtype).ok_or_else(|| {
        Error::content(format!(
            "values of type {} are not read; save the array as bool, integers, float32, float64 or strings",
            dtype.descr()
        ))
    })
}
