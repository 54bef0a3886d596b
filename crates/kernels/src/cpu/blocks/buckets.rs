//! Sorts the input into buckets, so that each can then be counted on its own, in cache.
//!
//! Writing to thousands of buckets at once would miss the cache at every line. So an item first goes to
//! its bucket's *line*, and a full line goes past the cache to a *page*. A bucket gets pages as it needs
//! them, so skewed input takes no more room than fair input. With lines of two and pages of four:
//!
//! ```text
//! items     a1 b1 a2 a3 a4 b2 a5 a6 b3
//! lines     a: . .            b: b3 .
//! pages     a1 a2 a3 a4  |  b1 b2 . .  |  a5 a6 . .
//! ```

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::Pod;
use fearless_simd::dispatch;

use super::method::TASK_BLOCKS;
use super::pass::Pass;
use crate::cpu::vector::{Line, finish_streaming, stream};
use crate::workers::for_each;
use crate::zeroed::Zeroed;
use crate::{Result, Sequence};

/// Longer pages would be read no faster.
const MAX_PAGE_LINES: usize = 32;
/// An average bucket has this many pages or more, so the part of its last that is empty matters little.
const PAGES_PER_BUCKET: usize = 16;
/// How many codes are taken apart at once, by vectors.
const WAITING: usize = 1024;

/// With shorter tasks, their list would be large beside the input.
const MIN_TASK_BLOCKS: u64 = 1 << 16;
/// A thread needs room for a task beyond its share of a batch, so a share has this many.
const TASKS_PER_SHARE: u64 = 16;

/// The blocks in a task, for a batch of so many items.
pub(super) fn task_blocks(batch: u64, threads: usize) -> u64 {
    (batch / threads as u64 / TASKS_PER_SHARE).clamp(MIN_TASK_BLOCKS, TASK_BLOCKS)
}

/// Says where a code goes.
pub(super) trait Sort<T>: Copy + Sync {
    /// Its bucket, and what is kept of it there.
    fn split(self, code: u64) -> (u32, T);
}

/// The buckets of all threads, which hold one batch of the input at a time.
pub(super) struct Batch<T> {
    threads: Vec<Buckets<T>>,
    /// The first task that has not been read.
    next: AtomicUsize,
}

/// One thread's buckets.
struct Buckets<T> {
    lines: Zeroed<Line>,
    /// Where in `lines` each bucket's next item goes: always inside its own line.
    cursors: Vec<u32>,
    store: Store,
    /// How many items it holds, and how many it can.
    len: usize,
    capacity: usize,
    /// Items on their way, and the bucket of each: never past the last.
    items: [T; WAITING],
    targets: [u32; WAITING],
}

/// The full lines.
struct Store {
    lines: Zeroed<Line>,
    page_lines: usize,
    /// The first line of the next free page.
    free: usize,
    /// For each bucket, the first line of each of its pages, and where its next line goes.
    pages: Vec<Vec<usize>>,
    ends: Vec<usize>,
}

impl<T: Pod + Send + Sync> Batch<T> {
    /// Room for `items` of `pass`, and a task more on each thread.
    pub fn new(pass: &Pass, buckets: usize, items: u64) -> Result<Self> {
        let capacity = (items.div_ceil(pass.threads as u64) + pass.longest_task()) as usize;
        let threads = (0..pass.threads).map(|_| Buckets::new(buckets, capacity));
        Ok(Self { threads: threads.collect::<Result<_>>()?, next: AtomicUsize::new(0) })
    }

    /// Empties the buckets and fills them from the next tasks of `pass`, with the superblocks whose
    /// newest block lies in `codes`. Says whether the pass is at its end, and then starts over.
    pub fn fill(&mut self, pass: &Pass, codes: &Range<u128>, sort: impl Sort<T>) -> Result<bool> {
        let longest = pass.longest_task() as usize;
        for_each(&mut self.threads, |buckets| {
            buckets.clear();
            let mut scratch = Vec::new();
            while buckets.len + longest <= buckets.capacity {
                let task = self.next.fetch_add(1, Relaxed);
                let Some(&sequence) = pass.tasks.get(task) else { break };
                read(pass, sequence, codes, &mut scratch, &mut |codes| {
                    dispatch!(pass.level, _ => for codes in codes.chunks(WAITING) {
                        buckets.sort(codes, sort);
                    });
                });
                finish_streaming();
                pass.done(task)?;
            }
            Ok(())
        })?;
        let is_last = *self.next.get_mut() >= pass.tasks.len();
        if is_last {
            *self.next.get_mut() = 0;
        }
        Ok(is_last)
    }

    pub fn buckets(&self) -> usize {
        self.threads[0].cursors.len()
    }

    /// The items of a bucket, in parts.
    pub fn bucket(&self, bucket: usize) -> impl Iterator<Item = &[T]> {
        self.threads.iter().flat_map(move |buckets| buckets.parts(bucket))
    }
}

/// Gives `send` what [`Batch::fill`] asks for of a task.
fn read(
    pass: &Pass,
    task: Sequence,
    codes: &Range<u128>,
    scratch: &mut Vec<u8>,
    send: &mut dyn FnMut(&[u64]),
) {
    dispatch!(pass.level, simd => pass.superblocks.select(simd, task, codes, scratch, send));
}

impl<T: Pod> Buckets<T> {
    const LINE: usize = size_of::<Line>() / size_of::<T>();

    fn new(buckets: usize, capacity: usize) -> Result<Self> {
        let full_lines = capacity / Self::LINE;
        let page_lines =
            1 << (full_lines / buckets / PAGES_PER_BUCKET).clamp(1, MAX_PAGE_LINES).ilog2();
        let lines = Zeroed::new(full_lines + buckets * (page_lines - 1))?;
        let (pages, ends) = (vec![Vec::new(); buckets], vec![0; buckets]);
        Ok(Self {
            lines: Zeroed::new(buckets)?,
            cursors: vec![0; buckets],
            store: Store { lines, page_lines, free: 0, pages, ends },
            len: 0,
            capacity,
            items: [T::zeroed(); WAITING],
            targets: [0; WAITING],
        })
    }

    fn clear(&mut self) {
        let starts = (0..).step_by(Self::LINE);
        self.cursors.iter_mut().zip(starts).for_each(|(cursor, start)| *cursor = start);
        self.store.pages.iter_mut().for_each(Vec::clear);
        self.store.ends.fill(0);
        (self.store.free, self.len) = (0, 0);
    }

    /// Puts up to [`WAITING`] codes in their buckets.
    #[inline(always)]
    fn sort(&mut self, codes: &[u64], sort: impl Sort<T>) {
        let last = self.cursors.len() as u32 - 1;
        for ((target, item), &code) in self.targets.iter_mut().zip(&mut self.items).zip(codes) {
            let (bucket, kept) = sort.split(code);
            (*target, *item) = (bucket.min(last), kept);
        }
        self.extend(codes.len());
    }

    /// Moves the first `len` items on their way to their buckets.
    #[inline(never)]
    fn extend(&mut self, len: usize) {
        let (lines, cursors) = (&mut self.lines[..], &mut self.cursors[..]);
        let (store, ends) = (&mut self.store.lines[..], &mut self.store.ends[..]);
        let page_lines = self.store.page_lines;
        for (&bucket, &item) in self.targets[..len].iter().zip(&self.items) {
            let bucket = bucket as usize;
            // SAFETY: `sort` has given no bucket past the last cursor.
            let cursor = unsafe { cursors.get_unchecked_mut(bucket) };
            let at = *cursor;
            // SAFETY: a cursor starts inside its line, and is set back below when it reaches the end.
            unsafe { lines.as_mut_ptr().cast::<T>().add(at as usize).write(item) };
            *cursor = at + 1;
            if (at + 1).is_multiple_of(Self::LINE as u32) {
                *cursor = at + 1 - Self::LINE as u32;
                if ends[bucket] & (page_lines - 1) == 0 {
                    self.store.pages[bucket].push(self.store.free);
                    ends[bucket] = self.store.free;
                    self.store.free += page_lines;
                }
                // SAFETY: a line is written once in a batch, and `fill` finishes after each task.
                unsafe { stream(&lines[bucket], &mut store[ends[bucket]]) };
                ends[bucket] += 1;
            }
        }
        self.len += len;
    }

    fn parts(&self, bucket: usize) -> impl Iterator<Item = &[T]> {
        let Store { lines, page_lines, pages, ends, .. } = &self.store;
        let page = move |&first: &usize| {
            bytemuck::cast_slice(&lines[first..ends[bucket].min(first + page_lines)])
        };
        let waiting = bucket * Self::LINE..self.cursors[bucket] as usize;
        pages[bucket].iter().map(page).chain([&bytemuck::cast_slice(&self.lines)[waiting]])
    }
}
