// Shared: strings of bits. The first bit of a word is its most significant.

const ALL = 0xffffffffu;

// The 32 bits that start `offset` bits into `first`. The offset is below 32. The second word is
// shifted twice because a shift by 32 does not give zero.
fn join(first: u32, second: u32, offset: u32) -> u32 {
    return (first << offset) | (second >> 1u >> (31u - offset));
}

// A word in which the bits from `first` on are set, if there are any.
fn bits_from(first: u32) -> u32 {
    return select(ALL >> (first & 31u), 0u, first >= 32u);
}
