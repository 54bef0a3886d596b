//! What people take from a fitted chain: where it settles, and how predictable it is.

use std::f64::consts::LN_2;

use super::intervals::Intervals;
use crate::chain::Chain;
use crate::law::entropy;

/// The most transition probabilities of a chain above order 1 that is solved for its summary.
const SOLVED_CELLS: u64 = 1 << 14;

/// A chain's long-run behaviour. Entropies are in bits a symbol.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Summary {
    /// The share of each symbol in the long run.
    pub stationary: Vec<f64>,
    /// The entropy of a symbol given its context, in the long run.
    pub entropy_rate: f64,
    /// Its confidence interval, which allows for the estimate being too low on little data.
    pub entropy_rate_interval: [f64; 2],
    /// Minus the log of the greatest probability that any context gives a symbol.
    pub min_entropy: f64,
    /// The index of that context; of several, the most frequent.
    #[serde(skip)]
    pub most_predictable: usize,
}

/// How large a fitted chain is.
pub(crate) struct Size {
    pub alphabet: usize,
    /// Those that occur.
    pub contexts: usize,
    pub lags: usize,
    pub parameters: u64,
}

impl Summary {
    pub(crate) fn is_worth_solving(alphabet: usize, lags: &[u64]) -> bool {
        let order = lags.last().map_or(0, |&lag| lag.min(64) as u32);
        order <= 1 || (alphabet.max(2) as u64).saturating_pow(order + 1) <= SOLVED_CELLS
    }

    /// `context` writes the law of a context and returns its count. The contexts are weighted as
    /// in the long run of `chain` if that can be solved, and otherwise by their counts.
    pub(crate) fn new(
        size: Size,
        context: impl Fn(usize, &mut [f64]) -> u64,
        chain: Option<&Chain>,
        intervals: &Intervals,
    ) -> Self {
        let (mut law, mut stationary) = (vec![0.0; size.alphabet], vec![0.0; size.alphabet]);
        let (mut positions, mut sum, mut squares, mut within) = (0.0, 0.0, 0.0, 0.0);
        let (mut greatest, mut most_predictable) = ((0.0, 0), 0);
        for index in 0..size.contexts {
            let count = context(index, &mut law);
            let likeliest = (law.iter().copied().fold(0.0, f64::max).min(1.0), count);
            if likeliest > greatest {
                (greatest, most_predictable) = (likeliest, index);
            }
            let (count, (entropy, variance)) = (count as f64, entropy(&law));
            stationary.iter_mut().zip(&law).for_each(|(mass, p)| *mass += count * p);
            (positions, within) = (positions + count, within + count * variance);
            (sum, squares) = (sum + count * entropy, squares + count * entropy * entropy);
        }
        stationary.iter_mut().for_each(|mass| *mass /= positions);
        let mut rate = sum / positions;
        // Contexts share symbols, so their entropies vary together over about as many positions as
        // there are lags. A solved chain needs no such guess.
        let between = (squares / positions - rate * rate).max(0.0) * (2 * size.lags + 1) as f64;
        let mut variance = ((within / positions).sqrt() + between.sqrt()).powi(2);
        if let Some(chain) = chain.filter(|chain| chain.order() > 0)
            && let Some((states, solved)) = chain.stationary().zip(chain.entropy_rate())
        {
            stationary =
                states.chunks(states.len() / size.alphabet).map(|p| p.iter().sum()).collect();
            (rate, variance) = (solved.0, solved.1.unwrap_or(variance));
        }
        // A fit explains its own sample too well, by half a χ² with a degree for each parameter.
        let bias = size.parameters as f64 / 2.0 / positions;
        let margin = intervals.z * ((variance + bias) / positions).sqrt();
        let most = libm::log(size.alphabet as f64);
        let interval =
            [(rate + bias - margin).clamp(0.0, rate), (rate + bias + margin).min(most).max(rate)];
        Self {
            stationary,
            entropy_rate: rate / LN_2,
            entropy_rate_interval: interval.map(|nats| nats / LN_2),
            min_entropy: 0.0 - libm::log2(greatest.0),
            most_predictable,
        }
    }
}
