//! The blocks that a record gains when its end is joined to its start.

use crate::{PackedSequence, Result, Sequence, block_space};

/// A sequence whose `k`-blocks are those that wrap around the records of `sequence`. Counted
/// together, the two give cyclic counts: a record without gaps has as many blocks as symbols.
pub fn seams(sequence: Sequence, k: usize) -> Result<PackedSequence> {
    block_space(sequence.alphabet(), k)?;
    let reach = k as u64 - 1;
    let mut seams = PackedSequence::new(sequence.alphabet())?;
    let mut symbols = Vec::new();
    for positions in sequence.records() {
        let record = sequence.slice(positions);
        let (Some(first), Some(last)) = (record.runs().next(), record.runs().next_back()) else {
            continue;
        };
        if first.start > 0 || last.end < record.len() {
            continue;
        }
        // A record without gaps that is shorter than a block wraps more than once.
        let after = if first == last { reach } else { reach.min(first.symbols()) };
        let positions = last.end - reach.min(last.symbols())..last.end + after;
        symbols.clear();
        symbols.extend(positions.map(|position| record.symbol(position % record.len())));
        seams.push(&symbols)?;
        seams.end_record();
    }
    Ok(seams)
}
