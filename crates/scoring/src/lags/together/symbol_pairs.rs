//! For more than two symbols: searches for two lags that matter only together, as in
//! x(t) = x(t-2) + x(t-5) mod 4. The second is tested, like any lag, given the first.

use lagscan_kernels::{Engine, LagScan, Lagged, Phases, Sequence};

use super::{Brief, Known, PROPOSING_LEVEL, Proposal, Proposals, Reach, Search};
use crate::Result;
use crate::lags::evidence::ln_p_value;
use crate::lags::table::Table;

/// Near pairs are searched on many positions, and far ones on fewer: the largest lag, and the most
/// positions.
const ROUNDS: [(u64, u64); 2] = [(12, 1 << 20), (256, 1 << 14)];
/// The most counts that a round scores, and how many for each position of the data.
const MAX_CELLS: u64 = 1 << 21;
const CELLS_PER_POSITION: u64 = 64;
/// How many pairs are proposed.
const PROPOSED: usize = 3;

pub(super) fn search(
    symbols: Sequence,
    brief: &Brief,
    known: &Known,
    engine: &Engine,
    found: &mut Proposals,
) -> Result<()> {
    let alphabet = symbols.alphabet();
    let cells = (known.counts.len() * alphabet * alphabet) as u64;
    // A pair's table needs a few positions in each context.
    if alphabet < 2 || cells / alphabet as u64 > symbols.symbols() / 2 {
        return Ok(());
    }
    let affordable = (2 * MAX_CELLS.min(CELLS_PER_POSITION * symbols.len()) / cells).isqrt();
    let (mut finds, mut searched) = (Vec::new(), 1);
    for (max_lag, len) in ROUNDS {
        let max_lag = max_lag.min(affordable).min(brief.max_lag);
        let part = symbols.slice(0..len.max(4 * cells));
        let rivals = (max_lag * max_lag * ROUNDS.len() as u64) as f64 / 2.0;
        engine.monitor().begin("looking for pairs of lags", max_lag * part.len());
        for first in (1..max_lag).filter(|lag| max_lag > searched && !known.lags.contains(lag)) {
            let given = known.lags.iter().chain([&first]).map(|&lag| Lagged { series: part, lag });
            let (given, lags) = (Vec::from_iter(given), first.max(searched) + 1..max_lag + 1);
            let positions = 0..part.len();
            let scan = LagScan {
                target: part,
                given: &given,
                source: part,
                lags,
                positions,
                coarser: None,
            };
            let counts = engine.scan_lags(&scan)?;
            for second in scan.lags {
                let table =
                    Table { counts: counts.table(second), rows: alphabet, columns: alphabet };
                let ln_level = ln_p_value(table) + libm::log(rivals);
                if ln_level <= libm::log(PROPOSING_LEVEL) {
                    finds.push((
                        ln_level,
                        Proposal::new(Search::Pair, vec![first, second], Phases::ALL, rivals),
                    ));
                }
            }
        }
        searched = searched.max(max_lag);
    }
    finds.sort_by(|a, b| a.0.total_cmp(&b.0));
    found.all.extend(finds.into_iter().take(PROPOSED).map(|find| find.1));
    let reach = Reach { search: Search::Pair, max_lag: searched, part: None };
    found.reach.extend((searched > 1).then_some(reach));
    Ok(())
}
