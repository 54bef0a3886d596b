//! Packed bits. They are copied only from a pipe, an archive or one of several files.

use lagscan_kernels::BitOrder;

use crate::error::Fault;
use crate::parser::{Chunk, Numbering, Parser};
use crate::piece::Sheet;
use crate::reading::Reading;
use crate::value::{Value, Vocabulary};
use crate::{Error, Result};

pub(super) fn open(reading: &Reading) -> Result<Box<dyn Parser>> {
    let vocabulary = Vocabulary::new(reading.options, true);
    for bit in Value::numbered(2) {
        vocabulary.admit(bit).map_err(Error::content)?;
    }
    Ok(Box::new(Bits(reading.options.bit_order)))
}

struct Bits(BitOrder);

impl Parser for Bits {
    fn cut(&self, ahead: &[u8]) -> usize {
        ahead.len()
    }

    fn parse(&self, chunk: Chunk, sheet: &mut Sheet) -> std::result::Result<(), Fault> {
        let bytes = chunk.bytes.iter().copied();
        match self.0 {
            BitOrder::Msb => sheet.pieces[0].set_bits(bytes),
            BitOrder::Lsb => sheet.pieces[0].set_bits(bytes.map(u8::reverse_bits)),
        }
        Ok(())
    }

    fn numbering(&self) -> Numbering {
        Numbering::Items(1)
    }

    fn packed_alphabet(&self, _: &[u8]) -> Option<usize> {
        Some(2)
    }
}
