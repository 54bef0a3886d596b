//! Which lags matter: the estimators of Ost and Takahashi, and a calibrated default. "The slides"
//! here are theirs: *Sparse Markov Models for High-Dimensional Inference* (2022).
//!
//! ```
//! use lagscan_kernels::{Engine, PackedSequence};
//! use lagscan_scoring::lags::{LagsOptions, LocalCounter, select};
//!
//! let symbols: Vec<u8> = (0..900).map(|t| [0, 0, 1][t % 3]).collect();
//! let (packed, engine) = (PackedSequence::from_symbols(&symbols, 2)?, Engine::default());
//! let counter = LocalCounter::new(&engine, packed.view(), &[]);
//! assert_eq!(select(&counter, &LagsOptions::default())?.lags, [3]);
//! # Ok::<(), lagscan_scoring::Error>(())
//! ```

mod bic;
mod counter;
mod cut;
mod deviation;
mod evidence;
mod forward;
mod options;
mod scan;
mod selection;
mod stepwise;
mod table;

pub use counter::{Candidate, Counter, LocalCounter, Request, Shape};
pub use cut::{Cut, Threshold};
pub use options::{LagsOptions, Method};
pub use selection::{Effect, NamedLag, PValue, RunnerUp, Selection, SourceLags, Step, Stop};

use crate::{Error, Result};
use scan::{Scanner, Span};

/// Chooses lags from the counts that `counter` gives. Large tables are scored in the current rayon
/// pool; the result does not depend on its size, nor on the memory.
pub fn select(counter: &dyn Counter, options: &LagsOptions) -> Result<Selection> {
    let (shape, method) = (counter.shape(), options.method);
    let plan = options.plan(shape, counter.memory())?;
    let max_lag = plan.max_lag;
    let source = |name: &String| SourceLags { name: name.clone(), lags: Vec::new() };
    let sources = shape.source_names.iter().map(source).collect();
    let mut selection = Selection { method, max_lag, sources, cut: plan.cut, ..Default::default() };
    let mut scanner = Scanner::new(counter, max_lag);

    if method == Method::Test {
        selection.level = Some(plan.level);
        if let Some(joint) =
            stepwise::stepwise(&mut scanner, plan.level, plan.steps, &mut selection)?
        {
            selection.choose(&joint, &joint.lags, &[], shape);
        }
        return Ok(selection);
    }

    let split = if method == Method::Fsc { shape.len / 2 } else { shape.len };
    let span = Span::published(shape, 0..split, max_lag);
    let mut joint = if plan.candidates.is_empty() {
        selection.stop = Some(Stop::Steps);
        forward::forward(&mut scanner, &span, plan.steps, &mut selection)?
    } else {
        scanner.joint(&plan.candidates, &span)?
    };
    if method == Method::Fsc {
        joint = scanner.joint(&joint.lags, &Span::published(shape, split..shape.len, max_lag))?;
    }
    if joint.table().total() == 0 {
        return Err(Error::InvalidArgument(
            "gaps and the ends of records leave no position with all of the candidate lags; use fewer or shorter lags, or `method=test`".into(),
        ));
    }

    let (mut kept, mut margins) = (joint.lags.clone(), Vec::new());
    if let Some(cut) = plan.cut {
        margins = kept.iter().map(|&lag| cut.margin(joint.given(lag, &kept).table())).collect();
        let mut margins = margins.iter();
        kept.retain(|_| cut.keeps(margins.next().copied().flatten()));
    } else if method == Method::Bic {
        let (bic, best) = bic::best_subset(&joint, shape.symbols);
        (selection.bic, kept) = (Some(bic), best);
    }
    selection.choose(&joint, &kept, &margins, shape);
    Ok(selection)
}
