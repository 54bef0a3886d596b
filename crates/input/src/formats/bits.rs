//! Packed bits. They are copied only from a pipe, an archive or one of several files.

use lagscan_kernels::BitOrder;

use crate::error::Fault;
use crate::piece::Sheet;
use crate::pipeline::{Chunk, Parser, Places};
use crate::reader::Reader;
use crate::source::Source;
use crate::value::{Value, Vocabulary};
use crate::{Error, Result};

pub(super) fn read(mut source: Source, reader: &mut Reader) -> Result<()> {
    if reader.borrow(&mut source, 2)? {
        return Ok(());
    }
    let vocabulary = Vocabulary::new(reader.options, true);
    for bit in Value::numbered(2) {
        vocabulary.admit(bit).map_err(Error::content)?;
    }
    reader.parse(source, &Bits(reader.options.bit_order)).map(drop)
}

struct Bits(BitOrder);

impl Parser for Bits {
    fn cut(&self, window: &[u8]) -> usize {
        window.len()
    }

    fn parse(&self, chunk: Chunk, sheet: &mut Sheet) -> std::result::Result<(), Fault> {
        let bytes = chunk.bytes.iter().copied();
        match self.0 {
            BitOrder::Msb => sheet.pieces[0].set_bits(bytes),
            BitOrder::Lsb => sheet.pieces[0].set_bits(bytes.map(u8::reverse_bits)),
        }
        Ok(())
    }

    fn places(&self) -> Places {
        Places::Items(1)
    }
}
