//! Packed bits. They are copied only from a pipe, an archive or one of several files.

use std::borrow::Cow;

use lagscan_kernels::BitOrder;

use crate::error::Fault;
use crate::parser::{Chunk, Numbering, Parser};
use crate::piece::Sheet;
use crate::reading::Reading;
use crate::value::{Value, Vocabulary};
use crate::{Error, ReadOptions, Result};

pub(super) fn open(reading: &Reading) -> Result<Box<dyn Parser>> {
    admit_bits(reading.options)?;
    Ok(Box::new(Bits(reading.options.bit_order)))
}

/// Checks that the user's alphabet, if there is one, has `0` and `1`.
pub(super) fn admit_bits(options: &ReadOptions) -> Result<()> {
    let vocabulary = Vocabulary::new(options, true);
    Value::numbered(2)
        .into_iter()
        .try_for_each(|bit| vocabulary.admit(bit).map(drop).map_err(Error::content))
}

struct Bits(BitOrder);

impl Parser for Bits {
    fn cut(&self, ahead: &[u8]) -> usize {
        ahead.len()
    }

    fn parse(&self, chunk: Chunk, sheet: &mut Sheet) -> std::result::Result<(), Fault> {
        let bytes = match self.0 {
            BitOrder::Msb => Cow::Borrowed(chunk.bytes),
            BitOrder::Lsb => chunk.bytes.iter().map(|byte| byte.reverse_bits()).collect(),
        };
        sheet.pieces[0].push_bits(&bytes, 8 * bytes.len());
        Ok(())
    }

    fn numbering(&self) -> Numbering {
        Numbering::Items(1)
    }

    fn alphabet(&self) -> Vec<Value> {
        Value::numbered(2)
    }

    fn packed_alphabet(&self, _: &[u8]) -> Option<usize> {
        Some(2)
    }
}
