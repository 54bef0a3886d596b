//! A worker's side: symbols in, counts out.

use std::collections::BTreeSet;
use std::ops::Range;

use lagscan_kernels::{BlockCounter, PackedSequence};
use lagscan_scoring::lags::{Counter, LocalCounter, Request, XorRequest, propose};

use super::{Answer, Content, PieceQuestion, Selected, Task, WholeQuestion, decode, encode};
use crate::repeats::find_repeat;
use crate::surveyed::Surveyed;
use crate::{Engine, Error, Lags, ReadOptions, Result, Sample};

/// Where a piece lies among all records, laid end to end.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Place {
    /// The first position that the piece comes with.
    pub first: u64,
    /// The first that is its own.
    pub start: u64,
    /// One past its last.
    pub end: u64,
    /// Whether its record ends with it.
    pub ends_record: bool,
}

impl Place {
    /// Those of `positions` that are the piece's own, counted from its first.
    fn share_of(self, positions: Range<u64>) -> Option<Range<u64>> {
        let (start, end) = (positions.start.max(self.start), positions.end.min(self.end));
        (start < end).then(|| start - self.first..end - self.first)
    }
}

/// Answers a question for the piece at `place`, which `read` reads as one record.
pub fn answer(
    question: &[u8],
    place: Place,
    how: &ReadOptions,
    engine: &Engine,
    read: impl FnOnce(&ReadOptions) -> Result<Sample>,
) -> Result<Vec<u8>> {
    let PieceQuestion { alphabet, task } = decode(question)?;
    let mut gap = PackedSequence::new(alphabet.len().max(1))?;
    let how = if alphabet.is_empty() { how } else { &ReadOptions { alphabet, ..how.clone() } };
    let sample = match read(how) {
        Err(Error::Input(lagscan_input::Error::AllMissing { .. })) => {
            gap.push_missing(place.end - place.first);
            Sample::from_packed(gap, Vec::new())
        }
        read => read?,
    };
    // A piece cannot tell what lies far outside all the data.
    if let [sentinel, ..] = sample.summary().sentinels[..] {
        return Err(Error::InvalidArgument(format!(
            "{sentinel} may mark missing values; give `missing={sentinel}`, or an empty `missing` if it is a value"
        )));
    }
    let own = sample.sequence().slice(place.start - place.first..place.end - place.first);
    let counter = LocalCounter::new(engine, sample.sequence(), &[]);
    let content = match task {
        Task::Inventory => {
            let runs = own.runs().map(|run| place.start + run.start..place.start + run.end);
            Content::Inventory(sample.summary().alphabet.iter().cloned().collect(), runs.collect())
        }
        Task::Blocks { k } => {
            let mut counter = BlockCounter::new(own.alphabet(), k)?;
            counter.push(own, engine)?;
            if place.ends_record {
                counter.end_record();
            }
            Content::Blocks(counter)
        }
        Task::Lags { given, lags, positions, origin } => {
            let origin = origin.saturating_sub(place.first);
            let scan = |positions| {
                let request =
                    Request { given: &given, series: 0, lags, positions, origin, coarser: None };
                counter.count(&request).map(|counted| counted.counts)
            };
            Content::Lags(place.share_of(positions).map(scan).transpose()?.unwrap_or_default())
        }
        Task::Xor(request) => {
            let (share, phases) = (
                place.share_of(request.positions.clone()),
                request.phases.counted_from(place.first),
            );
            let count = |positions| counter.count_xor(&XorRequest { positions, phases, ..request });
            Content::Lags(share.map(count).transpose()?.unwrap_or_default())
        }
    };
    let backends = BTreeSet::from([engine.backend_used().to_string()]);
    Ok(encode(&Answer { backends, content }))
}

/// Answers a question about all records together.
pub fn answer_whole(question: &[u8], sample: &Sample, engine: &Engine) -> Result<Vec<u8>> {
    // A finding names its own kind, which takes a format that describes itself.
    let json = match decode(question)? {
        WholeQuestion::Relations(brief) => {
            return Ok(encode(&propose(sample.sequence(), &brief, engine)?));
        }
        WholeQuestion::Repeat { order, search } => {
            serde_json::to_vec(&find_repeat(sample.sequence(), order, search, engine)?)
        }
        WholeQuestion::Order(options, pooled) => {
            let surveyed = Surveyed::new(sample, options.brief(), engine)?;
            serde_json::to_vec(&(
                &surveyed.seen,
                surveyed.verdict(pooled, options.max_order, engine)?,
            ))
        }
        WholeQuestion::Lags(options) => {
            let surveyed = Surveyed::new(sample, Lags::brief(&options), engine)?;
            let selection =
                (!surveyed.is_plain()).then(|| Lags::select_in(&surveyed, &options, engine));
            serde_json::to_vec(&(&surveyed.seen, selection.transpose()?.map(Selected::from)))
        }
    };
    Ok(json.map_err(std::io::Error::from)?)
}
