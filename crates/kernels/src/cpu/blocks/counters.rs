//! A table of counters that take one byte of cache each, and yet never wrap.
//!
//! A counter's low byte is in one plane and its next byte in another, which is touched once in 256
//! increments. What carries out of that goes on a list.

use fearless_simd::{Level, dispatch};

use crate::Result;
use crate::zeroed::Zeroed;

/// The bytes of memory that a counter may come to take.
pub(super) const BYTES_PER_COUNTER: u64 = 2;

/// The counts of a range of window codes.
pub(super) struct Counters {
    low: Zeroed<u8>,
    high: Zeroed<u8>,
    pub carries: Carries,
}

/// What has left the low bytes.
#[derive(Default)]
pub(super) struct Carries {
    /// Whether any high byte has been touched.
    high_used: bool,
    /// A counter's place, once for each 65,536 that it has counted.
    pub places: Vec<u32>,
}

impl Carries {
    pub fn merge(&mut self, other: Self) {
        self.high_used |= other.high_used;
        self.places.extend(other.places);
    }
}

/// Consecutive counters that one thread at a time increments.
pub(super) struct Slice<'a> {
    first: usize,
    pub low: &'a mut [u8],
    high: &'a mut [u8],
}

impl Counters {
    pub fn new(len: usize) -> Result<Self> {
        Ok(Self { low: Zeroed::new(len)?, high: Zeroed::new(len)?, carries: Carries::default() })
    }

    /// The counters in slices of `len`.
    pub fn slices(&mut self, len: usize) -> impl Iterator<Item = Slice<'_>> {
        let planes = self.low.chunks_mut(len).zip(self.high.chunks_mut(len)).enumerate();
        planes.map(move |(i, (low, high))| Slice { first: i * len, low, high })
    }

    /// Takes windows of `stride` blocks apart: adds to `counts` what the two planes hold of the
    /// blocks from `first` on, out of `space`.
    pub fn add_blocks(&self, level: Level, shape: Shape, first: usize, counts: &mut [u64]) {
        let planes = [(&self.low, 0), (&self.high, 8)];
        for (plane, shift) in &planes[..1 + usize::from(self.carries.high_used)] {
            dispatch!(level, _ => add_plane(plane, *shift, shape, first, counts));
        }
    }
}

impl Slice<'_> {
    /// Adds 1 at each of `places`, which count from the start of the slice.
    #[inline(always)]
    pub fn increment<T: Copy + Into<u32>>(&mut self, places: &[T], carries: &mut Carries) {
        let (low, high, first) = (&mut *self.low, &mut *self.high, self.first);
        let mut increment = |place: T| {
            let place = place.into() as usize;
            let counter = &mut low[place];
            *counter = counter.wrapping_add(1);
            if *counter == 0 {
                carry(high, first, place, carries);
            }
        };
        let (groups, rest) = places.as_chunks::<8>();
        for group in groups {
            group.iter().for_each(|&place| increment(place));
        }
        rest.iter().for_each(|&place| increment(place));
    }
}

#[cold]
#[inline(always)]
fn carry(high: &mut [u8], first: usize, place: usize, carries: &mut Carries) {
    carries.high_used = true;
    high[place] = high[place].wrapping_add(1);
    if high[place] == 0 {
        carries.places.push((first + place) as u32);
    }
}

/// How the windows of a table hold blocks.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub alphabet: usize,
    /// The number of different blocks.
    pub space: usize,
    /// The blocks in a window.
    pub stride: usize,
}

/// A block is the oldest of some windows, the second oldest of others, and so on. By Horner's rule:
/// start from the windows that it begins; then, `stride - 1` times, sum over the newest symbol and
/// add the windows that have one more symbol before it.
#[inline(always)]
fn add_plane(plane: &[u8], shift: u32, shape: Shape, first: usize, counts: &mut [u64]) {
    let Shape { alphabet, space, stride } = shape;
    let endings = alphabet.pow(stride as u32 - 1);
    let blocks_at_once = (16384 / endings).max(1);
    let (mut sums, mut folded) = (Vec::<u32>::new(), Vec::new());
    for (i, counts) in counts.chunks_mut(blocks_at_once).enumerate() {
        let first = first + i * blocks_at_once;
        sums.clear();
        sums.extend(
            plane[first * endings..][..counts.len() * endings].iter().map(|&n| u32::from(n)),
        );
        for before in 1..stride as u32 {
            folded.resize(sums.len() / alphabet, 0);
            sum_groups(&sums, alphabet, &mut folded);
            std::mem::swap(&mut sums, &mut folded);
            let endings = endings / alphabet.pow(before);
            for beginning in 0..alphabet.pow(before) {
                let windows = &plane[(beginning * space + first) * endings..];
                for (sum, &n) in sums.iter_mut().zip(windows) {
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
