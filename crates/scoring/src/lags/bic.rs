//! The slides' BIC estimator: the subset of the candidates whose MTD scores best, by the MTD's own
//! likelihood and its own number of parameters.

use rayon::prelude::*;

use super::Candidate;
use super::table::Joint;
use crate::law::row_cost;
use crate::mtd;

/// The least BIC over the subsets of `joint`'s lags, the empty one included, and that subset.
pub(super) fn best_subset(joint: &Joint, symbols: u64) -> (f64, Vec<Candidate>) {
    let (alphabet, ln_n) = (joint.alphabets[0], libm::log(symbols as f64));
    let sizes = |part: &Joint| -> Vec<usize> {
        part.lags.iter().map(|lag| joint.alphabets[lag.series]).collect()
    };
    let penalty =
        |part: &Joint| mtd::nominal_parameters(&sizes(part), alphabet) as f64 / 2.0 * ln_n;
    let subset = |members: usize| {
        let lags = joint.lags.iter().enumerate().filter(|(i, _)| members >> i & 1 == 1);
        joint.marginal(&lags.map(|(_, &lag)| lag).collect::<Vec<_>>())
    };
    // No MTD is more likely than the full chain on its lags, so most subsets need no fit.
    let bound = |members| {
        let part = subset(members);
        let rows = part.counts.chunks_exact(alphabet);
        (penalty(&part) + rows.map(|row| row_cost(row.iter().copied())).sum::<f64>(), members)
    };
    let mut bounds: Vec<_> = (0..1 << joint.lags.len()).into_par_iter().map(bound).collect();
    bounds.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut best = (f64::INFINITY, Vec::new());
    for (bound, members) in bounds {
        if bound >= best.0 {
            break;
        }
        let part = subset(members);
        let bic = penalty(&part) - mtd::fit(&part.counts, &sizes(&part), alphabet).log_likelihood;
        if bic < best.0 {
            best = (bic, part.lags);
        }
    }
    best
}
