//! Parses chunks on all threads and delivers them in order.
//!
//! Each thread takes the next chunk, parses it into a sheet of its own, and then waits for the baton
//! from the thread that has the chunk before. The baton is the right to deliver. So memory is one
//! chunk a thread, a sheet is delivered while it is still in its core's cache, and unpacking an
//! archive overlaps with parsing. A thread that stops drops the baton, which stops all after it.

use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, OnceLock};

use crate::error::Fault;
use crate::input::Input;
use crate::lines::count_lines;
use crate::parser::{Chunk, Numbering, Parser};
use crate::piece::Sheet;
use crate::reading::Reading;
use crate::spools::Spools;
use crate::{Error, Result};

/// A chunk and its codes fit in a second-level cache.
const CHUNK_BYTES: usize = 1 << 18;

/// Chunks that are parsed before other threads join in, so that small inputs start none.
const SERIAL_CHUNKS: usize = 4;

/// An allowance for one thread's chunk and sheet: at worst, a run and a number for every other byte.
const THREAD_BYTES: u64 = 32 * CHUNK_BYTES as u64;

/// The right to deliver the next chunk.
struct Baton<'c> {
    spools: &'c mut Spools,
    /// The lines of all chunks so far.
    lines: u64,
}

/// The rest of the input, and where the baton for its first chunk will arrive.
struct Feed<'s, 'c> {
    input: Input<'s>,
    offset: u64,
    turn: Receiver<Baton<'c>>,
}

struct Pipeline<'p, 's, 'c> {
    parser: &'p dyn Parser,
    reading: &'p Reading<'p>,
    chunk_bytes: usize,
    feed: Mutex<Feed<'s, 'c>>,
    /// How the reading ended.
    outcome: OnceLock<Result<()>>,
}

/// Parses `input` into `spools`, to its end or until they are full. Returns the bytes parsed.
pub(crate) fn run(
    input: Input,
    parser: &dyn Parser,
    spools: &mut Spools,
    reading: &Reading,
) -> Result<u64> {
    // A slow pipe must not be asked for much more than the limit needs.
    let wanted = spools.wanted().filter(|_| !input.is_complete());
    let chunk_bytes = wanted.map_or(CHUNK_BYTES, |n| n.clamp(4096, CHUNK_BYTES as u64) as usize);
    let serial = if chunk_bytes < CHUNK_BYTES { usize::MAX } else { SERIAL_CHUNKS };

    let mut sheet = Sheet::default();
    spools.reset(&mut sheet);
    let (pass, turn) = mpsc::sync_channel(1);
    pass.send(Baton { spools, lines: 0 }).expect("the receiver is at hand");
    let feed = Mutex::new(Feed { input, offset: 0, turn });
    let pipeline = Pipeline { parser, reading, chunk_bytes, feed, outcome: OnceLock::new() };

    pipeline.work(&mut sheet, serial);
    if pipeline.outcome.get().is_none() {
        let affordable = (reading.engine.memory() / 2 / THREAD_BYTES).max(1) as usize;
        let (pipeline, first) = (&pipeline, &sheet);
        reading.engine.install(|| {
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
            let measured = self.measure(&mut feed.input);
            let len = *measured.as_ref().unwrap_or(&0);
            let chunk = Chunk { bytes: feed.input.next(len, &mut scratch), offset: feed.offset };
            feed.offset += len as u64;
            drop(feed);

            let parsed = self.parser.parse(chunk, sheet);
            sheet.pieces.iter_mut().for_each(|piece| piece.seal(self.reading.level));
            let has_lines = matches!(self.parser.numbering(), Numbering::Lines(_));
            let lines = if has_lines { count_lines(chunk.bytes) } else { 0 };

            let Ok(baton) = turn.recv() else { return };
            let delivered = measured.and_then(|_| baton.spools.append(sheet, self.reading));
            let outcome = match (delivered, parsed) {
                (Err(error), _) => Err(error),
                // What lies beyond the limit is not the user's concern, faults included.
                _ if baton.spools.wanted() == Some(0) => Ok(()),
                (_, Err(fault)) => Err(self.locate(fault, chunk, baton.lines)),
                _ if len == 0 => Ok(()),
                _ => {
                    baton.spools.reset(sheet);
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
    fn measure(&self, input: &mut Input) -> Result<usize> {
        self.reading.check_cancelled()?;
        let mut size = self.chunk_bytes;
        loop {
            let ahead = input.peek(size)?;
            if ahead.len() < size {
                return Ok(ahead.len());
            }
            match self.parser.cut(&ahead[..size]) {
                0 if size as u64 > (self.reading.engine.memory() / 32).clamp(1 << 20, 1 << 28) => {
                    return Err(Error::content(format!(
                        "the line or quoted cell at byte {} runs on for over {} MiB; check `format`, or raise `memory`",
                        input.taken,
                        size >> 20
                    )));
                }
                0 => size *= 2,
                len => return Ok(len),
            }
        }
    }

    fn locate(&self, Fault { offset, cause }: Fault, chunk: Chunk, lines: u64) -> Error {
        Error::content(match self.parser.numbering() {
            Numbering::Lines(before) => {
                let line = before + lines + count_lines(&chunk.bytes[..offset]) + 1;
                format!("line {line}: {cause}")
            }
            Numbering::Items(bytes) => {
                format!("value {}: {cause}", (chunk.offset + offset as u64) / bytes as u64 + 1)
            }
        })
    }
}
