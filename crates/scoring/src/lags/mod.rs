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
mod overview;
mod pooled;
mod scan;
mod selection;
mod shares;
mod stepwise;
mod stratified;
mod table;
mod together;

pub use counter::{Candidate, Counter, LocalCounter, Request, Shape, XorRequest};
pub use cut::{Cut, Threshold};
pub(crate) use evidence::ln_p_value;
pub(crate) use options::default_max_lag;
pub use options::{LagsOptions, Method};
pub use overview::{Curve, Overview};
pub use selection::{Effect, NamedLag, PValue, RunnerUp, Selection, SourceLags, Step, Stop};
pub use stratified::Stratified;
pub(crate) use table::Table;
pub use together::{
    Brief, Proposals, Relation, SEARCHED_POSITIONS, Search, Sensitivity, propose, recurrence,
};

use crate::{Error, Result};
use scan::{Scanner, Span};
use stepwise::Stepwise;

/// The share of the level of `test` that goes to lags which matter only together.
const TOGETHER_SHARE: f64 = 0.1;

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
        return test(scanner, selection, plan.level, plan.steps);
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

/// The default method: single lags, and then those that matter only together.
fn test(scanner: Scanner, selection: Selection, level: f64, steps: usize) -> Result<Selection> {
    let (is_binary, max_lag) = (scanner.shape.alphabets[0] == 2, scanner.max_lag);
    let selection = Selection { level: Some(level), ..selection };
    let mut search = Stepwise::search(scanner, selection, level * (1.0 - TOGETHER_SHARE), steps)?;
    let effect = is_binary.then(|| search.faintest_effect());
    search.selection.sensitivity.push(Sensitivity { search: Search::Lag, max_lag, effect });
    // Small strata bias the test of a xor too, and nothing takes that out.
    if !search.scanner.counter.strata().is_some_and(Stratified::is_shuffled) {
        together::seek(&mut search, level * TOGETHER_SHARE)?;
    }
    let mut selection = search.finish()?;
    if let Some(next) = &mut selection.runner_up {
        next.level = (next.level / (1.0 - TOGETHER_SHARE)).min(1.0);
    }
    Ok(selection)
}

/// The single lags that so many `steps` find, in that order, and whether that is all of them.
pub(crate) fn single_lags(
    counter: &dyn Counter,
    max_lag: u64,
    steps: usize,
    level: f64,
) -> Result<(Vec<u64>, bool)> {
    let steps = steps.min(options::DEFAULT_TEST_STEPS as usize);
    let search =
        Stepwise::search(Scanner::new(counter, max_lag), Selection::default(), level, steps)?;
    Ok((search.held.iter().map(|held| held.lag).collect(), search.selection.is_complete()))
}
