//! From the columns as they were parsed to the sample, a stage at a time.
//!
//! | Stage | Does |
//! |---|---|
//! | `events` | turns the times of events into bins |
//! | `sentinels` | makes gaps of numbers such as -9999 |
//! | `groups` | gathers the rows of each record |
//! | `order`, `steps` | put rows in the order of their times, with a gap for each absent step |
//! | `select` | keeps what `from`, `every` and `limit` ask for |
//! | `bins` | cuts real numbers into classes |
//!
//! A stage that has nothing to do leaves the columns as they are. The others write them anew, with
//! `rewrite`.

mod bins;
mod events;
mod groups;
mod order;
mod rewrite;
mod select;
mod sentinels;
mod steps;

pub(crate) use bins::classify;
pub(crate) use events::Events;
pub(crate) use groups::{Groups, gather, gather_times};
pub(crate) use order::Arrangement;
pub(crate) use select::{select, select_packed};
pub(crate) use sentinels::remove_sentinels;
