//! The lines of a table of counts.

use lagscan_kernels::CountSlice;

use crate::text::{Speller, text_cell};

/// A text of up to this many bytes is copied whole, which takes no call.
const SHORT: usize = 16;

/// A text, padded to at least [`SHORT`] bytes.
struct Spelling {
    bytes: Vec<u8>,
    len: usize,
}

impl Spelling {
    fn new(text: String) -> Self {
        let (len, mut bytes) = (text.len(), text.into_bytes());
        bytes.resize(len.max(SHORT), 0);
        Self { bytes, len }
    }

    fn append_to(&self, line: &mut Vec<u8>) {
        let end = line.len() + self.len;
        match <&[u8; SHORT]>::try_from(&self.bytes[..]) {
            Ok(short) => line.extend_from_slice(short),
            Err(_) => line.extend_from_slice(&self.bytes),
        }
        line.truncate(end);
    }
}

/// Writes blocks from a table of the spellings of short groups of symbols.
pub(super) struct TsvLines {
    /// For each group, oldest first: the code of its unit, and its spellings with what follows them.
    groups: Vec<(u64, Vec<Spelling>)>,
    /// Whether every symbol starts with a letter or a digit, so that no block looks like a formula.
    is_harmless: bool,
}

impl TsvLines {
    pub fn new(alphabet: &[String], k: usize) -> Self {
        let (speller, base) = (Speller::new(alphabet), alphabet.len() as u64);
        let group = 256u64.ilog(base.max(2)) as usize;
        let groups = (0..k).step_by(group).map(|start| {
            let len = group.min(k - start);
            let rest = k - start - len;
            let after = if rest == 0 { "\t" } else { speller.separator() };
            let spellings = (0..base.pow(len as u32)).map(|code| speller.block(code, len) + after);
            (base.pow(rest as u32), spellings.map(Spelling::new).collect())
        });
        let is_harmless = alphabet.iter().all(|name| name.starts_with(char::is_alphanumeric));
        Self { groups: groups.collect(), is_harmless }
    }

    pub fn of(&self, counts: CountSlice) -> Vec<u8> {
        let mut lines = Vec::new();
        for entry in counts.entries() {
            let (mut code, start) = (entry.code, lines.len());
            for (unit, spellings) in &self.groups {
                let group = if unit.is_power_of_two() { code >> unit.ilog2() } else { code / unit };
                spellings[group as usize].append_to(&mut lines);
                code -= group * unit;
            }
            if !self.is_harmless {
                let cell = text_cell(&String::from_utf8_lossy(&lines[start..lines.len() - 1]));
                lines.splice(start..lines.len() - 1, cell.into_bytes());
            }
            lines.extend_from_slice(itoa::Buffer::new().format(entry.count).as_bytes());
            lines.push(b'\n');
        }
        lines
    }
}
