//! `count`, `order` and `lags` of records that lie in pieces on many machines.
//!
//! A [`Driver`] does the statistics, and puts questions to a [`Cluster`]. Workers [`answer`] them for
//! their pieces and [`merge`] the answers in a tree. Questions and answers are opaque bytes, so a
//! cluster only has to move them, and may compute any of them again after a failure.

mod driver;
mod worker;

use std::collections::BTreeSet;
use std::ops::Range;

use lagscan_kernels::{BlockCounter, RepeatSearch};
use lagscan_scoring::lags::{Brief, Candidate, Overview, Selection, XorRequest};
use lagscan_scoring::strata::Pooled;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::driver::Driver;
pub use self::worker::{Place, answer, answer_whole};
use crate::{Error, LagsOptions, OrderOptions, Result};

/// Machines that hold the records.
pub trait Cluster: Sync {
    /// Has every piece [`answer`] the question, and [`merge`]s the answers in the order of the pieces.
    /// Each piece must come with the `lead` positions before it, as far as its record has them.
    fn ask_pieces(&self, question: &[u8], lead: u64) -> Result<Vec<u8>>;

    /// Has one worker give [`answer_whole`], or gives nothing if findings are not wanted.
    fn ask_whole(&self, question: &[u8]) -> Result<Option<Vec<u8>>>;

    /// The same for a question that needs only the first `positions`, and that is asked whether or
    /// not findings are wanted.
    fn ask_start(&self, question: &[u8], _positions: u64) -> Result<Option<Vec<u8>>> {
        self.ask_whole(question)
    }
}

#[derive(Serialize, Deserialize)]
struct PieceQuestion {
    /// The symbols of all pieces; empty until the inventory has found them.
    alphabet: Vec<String>,
    task: Task,
}

#[derive(Serialize, Deserialize)]
enum Task {
    Inventory,
    Blocks { k: usize },
    Lags { given: Vec<Candidate>, lags: Range<u64>, positions: Range<u64>, origin: u64 },
    Xor(XorRequest),
}

/// These compare distant positions, so they do not add up over pieces.
#[derive(Serialize, Deserialize)]
enum WholeQuestion {
    Repeat {
        order: usize,
        search: RepeatSearch,
    },
    /// What a survey sees, and the verdict unless it is the pooled one.
    Order(OrderOptions, Pooled),
    /// The same with the [`Selected`] lags.
    Lags(LagsOptions),
    Relations(Brief),
}

/// A selection with what its JSON leaves out: the overview, and which relations are recurrences.
#[derive(Serialize, Deserialize)]
struct Selected(Selection, Overview, Vec<bool>);

impl From<Selection> for Selected {
    fn from(mut own: Selection) -> Self {
        let (overview, are_recurrences) = (
            std::mem::take(&mut own.overview),
            own.relations.iter().map(|own| own.is_recurrence).collect(),
        );
        Self(own, overview, are_recurrences)
    }
}

impl From<Selected> for Selection {
    fn from(Selected(mut own, overview, are_recurrences): Selected) -> Self {
        own.relations.iter_mut().zip(are_recurrences).for_each(|(own, is)| own.is_recurrence = is);
        Self { overview, ..own }
    }
}

#[derive(Serialize, Deserialize)]
struct Answer {
    /// The names of the back ends that counted.
    backends: BTreeSet<String>,
    content: Content,
}

#[derive(Serialize, Deserialize)]
enum Content {
    /// The symbols that occur, and the runs, cut at the ends of pieces.
    Inventory(BTreeSet<String>, Vec<Range<u64>>),
    Blocks(BlockCounter),
    /// The counts of a scan or of a xor, or none for pieces outside its positions.
    Lags(Vec<u64>),
}

/// The answer of consecutive pieces together.
pub fn merge<'a>(answers: impl IntoIterator<Item = &'a [u8]>) -> Result<Vec<u8>> {
    let mut answers = answers.into_iter().map(decode::<Answer>);
    let mut sum = answers.next().ok_or_else(garbled)??;
    for answer in answers {
        let Answer { backends, content } = answer?;
        sum.backends.extend(backends);
        match (&mut sum.content, content) {
            (Content::Inventory(symbols, runs), Content::Inventory(more, later)) => {
                symbols.extend(more);
                runs.extend(later);
            }
            (Content::Blocks(counter), Content::Blocks(later)) => counter.merge(later)?,
            (Content::Lags(counts), Content::Lags(more)) => {
                counts.resize(counts.len().max(more.len()), 0);
                counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
            }
            _ => return Err(garbled()),
        }
    }
    Ok(encode(&sum))
}

/// Counts take only as many bytes as their size needs.
fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("messages hold only lists of known length")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| garbled())
}

fn garbled() -> Error {
    let cure = "install the same version of lagscan on every machine";
    Error::InvalidArgument(format!("a message of the cluster cannot be understood; {cure}"))
}
