//! A block's *code* is its value in base `alphabet`, the oldest symbol the most significant digit,
//! so that codes sort as blocks do: in DNA, `GAT` is 2 * 16 + 0 * 4 + 3.

use crate::{Error, Result, Sequence, symbol_width};

/// The most bits that a packed block may take.
pub const MAX_BLOCK_BITS: usize = 64;

/// The most symbols that a block may have.
pub fn longest_block(alphabet: usize) -> usize {
    MAX_BLOCK_BITS / symbol_width(alphabet)
}

/// The number of different `k`-blocks, if they can be counted.
pub fn block_space(alphabet: usize, k: usize) -> Result<u128> {
    let longest = longest_block(alphabet);
    if (1..=longest).contains(&k) {
        Ok((alphabet as u128).pow(k as u32))
    } else {
        Err(Error::BlockLength { k, alphabet, longest })
    }
}

/// The number of `k`-blocks in `parts`.
pub fn total_blocks(parts: &[Sequence], k: usize) -> u64 {
    parts.iter().map(|part| part.blocks(k)).sum()
}

/// The `len` symbols of the block with this code, oldest first.
pub fn block_symbols(mut code: u64, alphabet: usize, len: usize) -> Vec<u8> {
    let mut symbols = vec![0; len];
    for symbol in symbols.iter_mut().rev() {
        *symbol = (code % alphabet as u64) as u8;
        code /= alphabet as u64;
    }
    symbols
}
