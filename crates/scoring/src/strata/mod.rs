//! Memory, or something else? Whatever makes some positions differ from others makes symbols look
//! dependent: a burst, a cycle, unlike records, a stimulus. A [`survey`] finds such strata, and the
//! order and the lags are then judged within them.
//!
//! One pass proposes strata. Each proposal is then tested given the lags that matter within it, so
//! that a chain which only wanders, or echoes, is left whole.
//!
//! | Module | Job |
//! |---|---|
//! | `changes`, `cycles`, `records` | the proposals |
//! | `surveyor`, `tables` | the pass, the memory within strata, and the test of strata given that |
//! | `labellings`, `segments` | the labels and the stretches that pass it |
//! | `diffuse`, `copies` | what that test would be taken in by: thinly spread memory, and copied records |
//! | `survey`, `describe` | the choice among them, and the findings |
//! | `spread` | how much less a pooled estimate is worth |
//! | `order` | the order within strata; `lags::Stratified` has the lags |
//! | `watch` | changes in a live stream |
//! | `bytes` | whether bits are samples of eight |

mod bytes;
mod changes;
mod copies;
mod cycles;
mod describe;
mod diffuse;
mod given;
mod labellings;
mod order;
mod records;
mod segments;
mod spread;
mod survey;
mod surveyor;
mod tables;
mod watch;

pub use bytes::are_bytes;
pub use copies::Originals;
pub use cycles::{Dates, estimate_phase};
pub use given::{Condition, Given, Stratum};
pub use order::{OrderGiven, Pooled, order_given};
pub use segments::{Segments, segments};
pub use spread::design_effects;
pub use survey::{Asked, Survey, survey};
pub use watch::Watcher;

/// The default chance of a false finding, or of a false lag.
pub const DEFAULT_LEVEL: f64 = 0.01;

/// Refuses a level that is no chance.
pub fn check_level(level: Option<f64>) -> crate::Result<()> {
    match level.filter(|&level| !(level > 0.0 && level < 1.0)) {
        Some(level) => Err(crate::Error::InvalidArgument(format!(
            "`level` must lie between 0 and 1, not {level}"
        ))),
        None => Ok(()),
    }
}
