//! A table of counters that take one byte of cache each, and yet never wrap.
//!
//! A counter's low byte is in one layer and its next byte in another, which is touched once in 256
//! increments. What carries out of that goes on a list: 70,000 is 112 + 17 * 256 + one entry.

use fearless_simd::{Level, dispatch};

use crate::Result;
use crate::zeroed::Zeroed;

/// The bytes of memory that a counter may come to take.
pub(super) const BYTES_PER_COUNTER: u64 = 2;

/// The counts of a range of superblock codes.
pub(super) struct SplitCounters {
    low: Zeroed<u8>,
    high: Zeroed<u8>,
    pub carries: Carries,
}

/// What has left the low bytes.
#[derive(Default)]
pub(super) struct Carries {
    /// Whether any high byte has been touched.
    high_used: bool,
    /// A counter's index, once for each 65,536 that it has counted.
    pub indices: Vec<u32>,
}

impl Carries {
    pub fn merge(&mut self, other: Self) {
        self.high_used |= other.high_used;
        self.indices.extend(other.indices);
    }
}

/// Consecutive counters that one thread at a time increments.
pub(super) struct Slice<'a> {
    first: usize,
    pub low: &'a mut [u8],
    high: &'a mut [u8],
}

impl SplitCounters {
    pub fn new(len: usize) -> Result<Self> {
        Ok(Self { low: Zeroed::new(len)?, high: Zeroed::new(len)?, carries: Carries::default() })
    }

    /// The counters in slices of `len`.
    pub fn slices(&mut self, len: usize) -> impl Iterator<Item = Slice<'_>> {
        let layers = self.low.chunks_mut(len).zip(self.high.chunks_mut(len)).enumerate();
        layers.map(move |(i, (low, high))| Slice { first: i * len, low, high })
    }

    /// Adds to `counts` what the two layers hold of the blocks from `first` on.
    pub fn add_blocks(&self, level: Level, nesting: Nesting, first: usize, counts: &mut [u64]) {
        let layers = [(&self.low, 0), (&self.high, 8)];
        for (layer, shift) in &layers[..1 + usize::from(self.carries.high_used)] {
            dispatch!(level, _ => add_layer(layer, *shift, nesting, first, counts));
        }
    }
}

impl Slice<'_> {
    /// Adds 1 at each of `offsets`, which count from the start of the slice.
    #[inline(always)]
    pub fn increment<T: Copy + Into<u32>>(&mut self, offsets: &[T], carries: &mut Carries) {
        let (low, high, first) = (&mut *self.low, &mut *self.high, self.first);
        let mut increment = |offset: T| {
            let offset = offset.into() as usize;
            let counter = &mut low[offset];
            *counter = counter.wrapping_add(1);
            if *counter == 0 {
                carry(high, first, offset, carries);
            }
        };
        let (groups, rest) = offsets.as_chunks::<8>();
        for group in groups {
            group.iter().for_each(|&offset| increment(offset));
        }
        rest.iter().for_each(|&offset| increment(offset));
    }
}

#[cold]
#[inline(always)]
fn carry(high: &mut [u8], first: usize, offset: usize, carries: &mut Carries) {
    carries.high_used = true;
    high[offset] = high[offset].wrapping_add(1);
    if high[offset] == 0 {
        carries.indices.push((first + offset) as u32);
    }
}

/// How the superblocks of a table hold blocks.
#[derive(Clone, Copy)]
pub(super) struct Nesting {
    pub alphabet: usize,
    /// The number of different blocks.
    pub space: usize,
    /// The blocks in a superblock.
    pub stride: usize,
}

/// A block is the oldest of some superblocks, the second oldest of others, and so on. By Horner's rule:
/// start from the superblocks that it begins; then, `stride - 1` times, sum over the newest symbol and
/// add the superblocks that have one more symbol before it.
#[inline(always)]
fn add_layer(layer: &[u8], shift: u32, nesting: Nesting, first: usize, counts: &mut [u64]) {
    let Nesting { alphabet, space, stride } = nesting;
    let endings = alphabet.pow(stride as u32 - 1);
    let blocks_at_once = (16384 / endings).max(1);
    let (mut sums, mut folded) = (Vec::<u32>::new(), Vec::new());
    for (i, counts) in counts.chunks_mut(blocks_at_once).enumerate() {
        let first = first + i * blocks_at_once;
        sums.clear();
        sums.extend(
            layer[first * endings..][..counts.len() * endings].iter().map(|&n| u32::from(n)),
        );
        for before in 1..stride as u32 {
            folded.resize(sums.len() / alphabet, 0);
            sum_groups(&sums, alphabet, &mut folded);
            std::mem::swap(&mut sums, &mut folded);
            let endings = endings / alphabet.pow(before);
            for beginning in 0..alphabet.pow(before) {
                let superblocks = &layer[(beginning * space + first) * endings..];
                for (sum, &n) in sums.iter_mut().zip(superblocks) {
                    *sum += u32::from(n);
                }
            }
        }
        for (count, &sum) in counts.iter_mut().zip(&sums) {
            *count += u64::from(sum) << shift;
        }
    }
}

/// Sums over the newest symbol.
#[inline(always)]
pub(super) fn sum_groups(values: &[u32], alphabet: usize, sums: &mut [u32]) {
    #[inline(always)]
    fn sum(values: &[u32], alphabet: usize, sums: &mut [u32]) {
        for (sum, values) in sums.iter_mut().zip(values.chunks_exact(alphabet)) {
            *sum = values.iter().sum();
        }
    }
    // A constant lets the compiler use vectors.
    match alphabet {
        2 => sum(values, 2, sums),
        4 => sum(values, 4, sums),
        _ => sum(values, alphabet, sums),
    }
}
