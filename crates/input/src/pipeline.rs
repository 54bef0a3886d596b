//! Parses chunks on all threads and delivers them in order.
//!
//! Each thread takes the next chunk, parses it into a sheet of its own, and then waits for the baton
//! from the thread that has the chunk before. The baton is the right to deliver. So memory is one
//! chunk a thread, a sheet is delivered while it is still in its core's cache, and unpacking an
//! archive overlaps with parsing. A thread that stops drops the baton, which stops all after it.

use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, OnceLock};

use crate::error::Fault;
use crate::piece::Sheet;
use crate::reader::Columns;
use crate::source::Source;
use crate::spool::Context;
use crate::{Error, Result};

/// A chunk and its codes fit in a second-level cache.
const CHUNK_BYTES: usize = 1 << 18;

/// Chunks that are parsed before other threads join in, so that small inputs start none.
const SERIAL_CHUNKS: usize = 4;

/// An allowance for one thread's chunk and sheet: at worst, a run and a number for every other byte.
const THREAD_BYTES: u64 = 32 * CHUNK_BYTES as u64;

/// Part of the input that can be parsed on its own.
#[derive(Clone, Copy)]
pub(crate) struct Chunk<'a> {
    pub bytes: &'a [u8],
    /// How many bytes of data precede it.
    pub offset: u64,
}

/// How messages name a place in the input.
#[derive(Clone, Copy)]
pub(crate) enum Places {
    /// By line, given how many precede the data.
    Lines(u64),
    /// By the number of an item of this many bytes.
    Items(usize),
}

/// Reads one format.
pub(crate) trait Parser: Sync {
    /// How much of `window`, which is not the end of the input, is a chunk. With 0 it asks for more.
    fn cut(&self, window: &[u8]) -> usize;

    /// Adds the symbols of `chunk` to `sheet`, as far as the first fault.
    fn parse(&self, chunk: Chunk, sheet: &mut Sheet) -> std::result::Result<(), Fault>;

    fn places(&self) -> Places;
}

/// The number of line ends, in a file that has either `\n` or only `\r`.
pub(crate) fn count_lines(text: &[u8]) -> u64 {
    let count = |end| memchr::memchr_iter(end, text).count() as u64;
    Some(count(b'\n')).filter(|&lines| lines > 0).unwrap_or_else(|| count(b'\r'))
}

/// The right to deliver the next chunk.
struct Baton<'c> {
    columns: &'c mut Columns,
    /// The lines of all chunks so far.
    lines: u64,
}

/// The rest of the input, and where the baton for its first chunk will arrive.
struct Feed<'s, 'c> {
    source: Source<'s>,
    offset: u64,
    turn: Receiver<Baton<'c>>,
}

struct Pipeline<'p, 's, 'c> {
    parser: &'p dyn Parser,
    context: &'p Context<'p>,
    chunk_bytes: usize,
    feed: Mutex<Feed<'s, 'c>>,
    /// How the reading ended.
    outcome: OnceLock<Result<()>>,
}

/// Parses `source` into `columns`, to its end or until they are full. Returns the bytes parsed.
pub(crate) fn run(
    source: Source,
    parser: &dyn Parser,
    columns: &mut Columns,
    context: &Context,
) -> Result<u64> {
    // A slow pipe must not be asked for much more than the limit needs.
    let wanted = columns.wanted().filter(|_| !source.is_complete());
    let chunk_bytes = wanted.map_or(CHUNK_BYTES, |n| n.clamp(4096, CHUNK_BYTES as u64) as usize);
    let serial = if chunk_bytes < CHUNK_BYTES { usize::MAX } else { SERIAL_CHUNKS };

    let mut sheet = Sheet::default();
    columns.reset(&mut sheet);
    let (pass, turn) = mpsc::sync_channel(1);
    pass.send(Baton { columns, lines: 0 }).expect("the receiver is at hand");
    let feed = Mutex::new(Feed { source, offset: 0, turn });
    let pipeline = Pipeline { parser, context, chunk_bytes, feed, outcome: OnceLock::new() };

    pipeline.work(&mut sheet, serial);
    if pipeline.outcome.get().is_none() {
        let affordable = (context.engine.memory() / 2 / THREAD_BYTES).max(1) as usize;
        let (pipeline, first) = (&pipeline, &sheet);
        context.engine.install(|| {
            rayon::scope(|scope| {
                for _ in 0..rayon::current_num_threads().min(affordable) {
                    scope.spawn(move |_| pipeline.work(&mut first.blank_copy(), usize::MAX));
                }
            });
        });
    }
    pipeline.outcome.into_inner().expect("threads work until there is an outcome")?;
    Ok(pipeline.feed.into_inner().expect("no thread has panicked").offset)
}

impl Pipeline<'_, '_, '_> {
    /// Parses and delivers at most `chunks` chunks.
    fn work(&self, sheet: &mut Sheet, chunks: usize) {
        let mut scratch = Vec::new();
        for _ in 0..chunks {
            let Ok(mut feed) = self.feed.lock() else { return };
            if self.outcome.get().is_some() {
                return;
            }
            let (pass, next_turn) = mpsc::sync_channel(1);
            let turn = std::mem::replace(&mut feed.turn, next_turn);
            let measured = self.measure(&mut feed.source);
            let len = *measured.as_ref().unwrap_or(&0);
            let chunk = Chunk { bytes: feed.source.next(len, &mut scratch), offset: feed.offset };
            feed.offset += len as u64;
            drop(feed);

            let parsed = self.parser.parse(chunk, sheet);
            sheet.pieces.iter_mut().for_each(|piece| piece.seal(self.context.level));
            let has_lines = matches!(self.parser.places(), Places::Lines(_));
            let lines = if has_lines { count_lines(chunk.bytes) } else { 0 };

            let Ok(baton) = turn.recv() else { return };
            let delivered = measured.and_then(|_| baton.columns.append(sheet, self.context));
            let outcome = match (delivered, parsed) {
                (Err(error), _) => Err(error),
                // What lies beyond the limit is not the user's concern, faults included.
                _ if baton.columns.wanted() == Some(0) => Ok(()),
                (_, Err(fault)) => Err(self.locate(fault, chunk, baton.lines)),
                _ if len == 0 => Ok(()),
                _ => {
                    baton.columns.reset(sheet);
                    // The next thread is gone only if it has panicked, which its scope reports.
                    let _ = pass.send(Baton { lines: baton.lines + lines, ..baton });
                    continue;
                }
            };
            self.outcome.get_or_init(|| outcome);
            return;
        }
    }

    /// The length of the next chunk; 0 at the end.
    fn measure(&self, source: &mut Source) -> Result<usize> {
        self.context.check_cancelled()?;
        let mut size = self.chunk_bytes;
        loop {
            let window = source.peek(size)?;
            if window.len() < size {
                return Ok(window.len());
            }
            match self.parser.cut(&window[..size]) {
                0 if size as u64 > (self.context.engine.memory() / 32).clamp(1 << 20, 1 << 28) => {
                    return Err(Error::content(format!(
                        "the line or quoted cell at byte {} runs on for over {} MiB; check `format`, or raise `memory`",
                        source.taken,
                        size >> 20
                    )));
                }
                0 => size *= 2,
                len => return Ok(len),
            }
        }
    }

    fn locate(&self, Fault { offset, cause }: Fault, chunk: Chunk, lines: u64) -> Error {
        Error::content(match self.parser.places() {
            Places::Lines(before) => {
                let line = before + lines + count_lines(&chunk.bytes[..offset]) + 1;
                format!("line {line}: {cause}")
            }
            Places::Items(bytes) => {
                format!("value {}: {cause}", (chunk.offset + offset as u64) / bytes as u64 + 1)
            }
        })
    }
}
