//! Numbers or words in a column, in rows, or in a table with a header.

use crate::reader::Reader;
use crate::source::Source;
use crate::{Error, Result};

pub(super) fn read(_: Source, _: &mut Reader) -> Result<()> {
    Err(Error::content("tables are not read yet; give --format text"))
}
