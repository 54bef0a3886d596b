//! A folder for each command: its options, its analysis, its text and its picture.

mod backends;
pub mod bench;
mod check;
mod count;
mod fit;
mod lags;
mod order;
mod predict;
mod scan;
mod simulate;
mod tree;

pub use self::backends::*;
pub use self::bench::{Bench, bench};
pub use self::check::*;
pub use self::count::*;
pub use self::fit::*;
pub use self::lags::*;
pub use self::order::*;
pub use self::predict::*;
pub use self::scan::*;
pub use self::simulate::*;
pub use self::tree::*;
use crate::runner::FrontEnd;

/// Offers every command to a front end, in the order of the help.
pub(crate) fn offer_all(to: &mut impl FrontEnd) {
    to.offer::<OrderOptions>();
    to.offer::<LagsOptions>();
    to.offer::<ScanOptions>();
    to.offer::<CountOptions>();
    to.offer::<FitOptions>();
    to.offer::<TreeOptions>();
    to.offer::<SimulateCommand>();
    to.offer::<CheckCommand>();
    to.offer::<PredictCommand>();
    to.offer::<bench::BenchCommand>();
}
