//! The slides' forward steps (FS): again and again, add the lag of largest ν given those before.

use super::evidence::ln_p_value;
use super::scan::{Scanner, Span};
use super::shares::Shares;
use super::table::Joint;
use super::{Candidate, Overview, Selection, Step};
use crate::Result;
use crate::strata::DEFAULT_LEVEL;

/// Values of ν that differ by a smaller share are equal but for the order of their sums.
const ROUNDING: f64 = 1e-12;

/// Takes `steps` steps, at least one, and notes them in `selection`. Returns the counts of the lags.
pub(super) fn forward(
    scanner: &mut Scanner,
    span: &Span,
    steps: usize,
    selection: &mut Selection,
) -> Result<Joint> {
    let mut chosen: Vec<Candidate> = Vec::new();
    let shares = Shares::new(scanner.max_lag, scanner.shape.alphabets.len());
    loop {
        let mut nu = Vec::with_capacity(scanner.candidates());
        let (mut levels, mut shifts) = (Vec::new(), Vec::new());
        scanner.scan(&chosen, span, |tables| {
            tables
                .score(|lag, table| if chosen.contains(&lag) { -1.0 } else { table.nu() }, &mut nu);
            if chosen.is_empty() {
                tables
                    .score(|lag, table| shares.ln_level(lag, ln_p_value(table), &[]), &mut levels);
                tables.score(|_, table| table.shift().unwrap_or(0.0), &mut shifts);
            }
        })?;
        let tied = nu.iter().copied().fold(0.0, f64::max) * (1.0 - ROUNDING);
        let best = (0..nu.len()).filter(|&i| nu[i] >= tied).map(|i| scanner.candidate(i)).min();
        chosen.push(best.expect("there are no more steps than lags"));
        if chosen.len() == 1 {
            selection.overview = Overview::new(scanner, DEFAULT_LEVEL, &levels, &shifts);
        }
        let joint = scanner.joint(&chosen, span)?;
        selection.steps.push(Step::last_of(&joint, scanner.shape));
        if chosen.len() == steps {
            return Ok(joint);
        }
    }
}
