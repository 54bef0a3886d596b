//! Sorts positions by their pasts.
//!
//! The positions are dealt into buckets by the first bits of their pasts. Each bucket is then dealt out
//! again in cache, by as many more bits as leave about one position to a place.

use lagscan_kernels::{Sequence, Tile, roomy};
use rayon::prelude::*;

/// Ranges of fewer positions stay on their thread.
pub(super) const PARALLEL: usize = 1 << 15;
const POSITIONS_PER_BUCKET: usize = 1 << 12;
const MAX_BUCKETS: usize = 1 << 12;
/// So few positions are sorted by insertion.
const FEW: usize = 16;

/// A position, in 16 bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Item {
    /// Some of its past, the newest symbol highest, and zeros where the past has ended.
    pub key: u64,
    /// From the top: 16 bits of how long its past is, 8 of its symbol, 40 of where it is.
    rest: u64,
}

impl Item {
    pub fn reach(self) -> usize {
        (self.rest >> 48) as usize
    }

    pub fn symbol(self) -> usize {
        usize::from((self.rest >> 40) as u8)
    }

    pub fn position(self) -> u64 {
        self.rest & ((1 << 40) - 1)
    }

    /// A past that ends comes before its extensions.
    fn order(&self) -> u128 {
        u128::from(self.key) << 64 | self.reach() as u128
    }
}

/// Where the pasts are read.
#[derive(Clone, Copy)]
pub(super) struct Pasts<'a> {
    sequence: Sequence<'a>,
    tile: Tile<'a>,
    width: usize,
    /// The symbols in a key.
    per_key: usize,
}

impl<'a> Pasts<'a> {
    pub fn new(sequence: Sequence<'a>, scratch: &'a mut Vec<u8>) -> Self {
        let (tile, width) = (sequence.tile(0..sequence.len(), scratch), sequence.width());
        Self { sequence, tile, width, per_key: 64 / width }
    }

    /// Every position, sorted by the newest of up to `max_depth` symbols before it.
    pub fn sorted(self, max_depth: usize) -> Vec<Item> {
        let len = self.sequence.symbols() as usize;
        let bits = (len / POSITIONS_PER_BUCKET).clamp(1, MAX_BUCKETS).ilog2();
        let mut items = roomy(len);
        if len < PARALLEL {
            self.visit(0, 1, max_depth, |item| items.push(item));
            sort(&mut items, 0, &mut Default::default());
            return items;
        }
        items.par_extend(rayon::iter::repeat_n(Item::default(), len));
        let (shares, bucket) = (rayon::current_num_threads(), |item: Item| item.key >> (64 - bits));
        let sizes = (0..shares).into_par_iter().map(|share| {
            let mut sizes = vec![0; 1 << bits];
            self.visit(share, shares, max_depth, |item| sizes[bucket(item) as usize] += 1);
            sizes
        });
        let sizes: Vec<Vec<usize>> = sizes.collect();
        let mut places: Vec<Vec<_>> = sizes.iter().map(|_| Vec::new()).collect();
        let mut rest = &mut items[..];
        for bucket in 0..1 << bits {
            for (places, sizes) in places.iter_mut().zip(&sizes) {
                places.push(
                    rest.split_off_mut(..sizes[bucket]).expect("all were counted").iter_mut(),
                );
            }
        }
        places.into_par_iter().enumerate().for_each(|(share, mut places)| {
            self.visit(share, shares, max_depth, |item| {
                *places[bucket(item) as usize].next().expect("it was counted") = item;
            });
        });
        let mut rest = &mut items[..];
        let size = |bucket: usize| sizes.iter().map(|sizes| sizes[bucket]).sum();
        let buckets: Vec<_> =
            (0..1 << bits).flat_map(|at| rest.split_off_mut(..size(at))).collect();
        buckets
            .into_par_iter()
            .for_each_init(Default::default, |room, items| sort(items, bits, room));
        items
    }

    /// Sorts by the past that lies beyond `depth`.
    pub fn sort_beyond(self, items: &mut [Item], depth: usize) {
        let fetch = |item: &mut Item| item.key = self.key(*item, depth);
        if items.len() < PARALLEL {
            items.iter_mut().for_each(fetch);
        } else {
            items.par_iter_mut().with_min_len(PARALLEL).for_each(fetch);
        }
        compare(items);
    }

    #[inline(always)]
    fn key(self, item: Item, depth: usize) -> u64 {
        let symbols = (item.reach() - depth).min(self.per_key);
        let word = self.tile.word((item.position() as usize - depth - symbols) * self.width);
        word.unbounded_shr((64 - symbols * self.width) as u32).reverse_bits()
    }

    /// Visits the positions of one of so many `shares` of the sequence.
    #[inline(always)]
    fn visit(self, share: usize, shares: usize, max_depth: usize, mut visit: impl FnMut(Item)) {
        let step = self.sequence.len().div_ceil(shares as u64);
        let (start, end) = (step * share as u64, step * (share as u64 + 1));
        let unused = 64 - self.per_key * self.width;
        for run in self.sequence.runs().skip_while(|run| run.end <= start) {
            let positions = run.start.max(start)..run.end.min(end);
            if positions.is_empty() {
                break;
            }
            let item = |now: u64, symbol: u64| {
                let reach = (now - run.start).min(max_depth as u64);
                Item { key: 0, rest: reach << 48 | symbol << 40 | now }
            };
            let mut key = self.key(item(positions.start, 0), 0);
            let kept =
                (u64::MAX << unused) & !u64::MAX.unbounded_shr((max_depth * self.width) as u32);
            for now in positions {
                let word = self.tile.word(now as usize * self.width);
                visit(Item { key, ..item(now, word >> (64 - self.width)) });
                key = (key >> self.width
                    | u64::from(REVERSED[(word >> 56) as usize]) << (64 - self.width))
                    & kept;
            }
        }
    }
}

/// Each byte with its bits in reverse.
const REVERSED: [u8; 256] = {
    let (mut bytes, mut byte) = ([0; 256], 0);
    while byte < 256 {
        bytes[byte] = (byte as u8).reverse_bits();
        byte += 1;
    }
    bytes
};

fn compare(items: &mut [Item]) {
    if items.len() < PARALLEL {
        items.sort_unstable_by_key(Item::order);
    } else {
        items.par_sort_unstable_by_key(Item::order);
    }
}

/// Sorts items whose keys agree in the first `equal` bits.
fn sort(items: &mut [Item], equal: u32, (copy, ends): &mut (Vec<Item>, Vec<u32>)) {
    if !(FEW..2 * PARALLEL).contains(&items.len()) {
        return compare(items);
    }
    let bits = items.len().ilog2() + 2;
    let place = |item: &Item| (item.key << equal >> (64 - bits)) as usize;
    ends.clear();
    ends.resize(1 << bits, 0);
    items.iter().for_each(|item| ends[place(item)] += 1);
    let (mut sum, mut crowded) = (0, Vec::new());
    for end in ends.iter_mut() {
        let len = std::mem::replace(end, sum);
        if len as usize > FEW {
            crowded.push(sum as usize..(sum + len) as usize);
        }
        sum += len;
    }
    copy.clear();
    copy.extend_from_slice(items);
    for item in copy {
        let end = &mut ends[place(item)];
        items[*end as usize] = *item;
        *end += 1;
    }
    crowded.into_iter().for_each(|range| compare(&mut items[range]));
    for next in 1..items.len() {
        let (item, mut at) = (items[next], next);
        while at > 0 && items[at - 1].order() > item.order() {
            items[at] = items[at - 1];
            at -= 1;
        }
        items[at] = item;
    }
}
