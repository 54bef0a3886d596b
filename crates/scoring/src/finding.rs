//! What breaks the assumption of a stationary Markov chain.

use std::fmt;

/// Something in the data that the verdict must be read with.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Finding {
    /// The bits, or one bit of each word, follow a linear recurrence.
    Recurrence {
        /// Its largest lag.
        order: u64,
    },
    /// A long stretch occurs again.
    Repeats {
        /// How many positions later.
        distance: u64,
        /// How many symbols are known to be equal.
        length: u64,
    },
    /// The symbols' frequencies change slowly from one end of the data to the other.
    Drift {
        /// The symbol whose share moves most.
        symbol: String,
        /// Its least share in an eighth of the data, estimated from a sample.
        least: f64,
        /// Its greatest.
        most: f64,
    },
    /// The symbols' frequencies go round a cycle that keeps its phase.
    Period {
        /// The cycle's length in symbols: a whole number unless the data rules that out.
        #[serde(serialize_with = "whole_or_real")]
        period: f64,
    },
}

fn whole_or_real<S: serde::Serializer>(value: &f64, to: S) -> Result<S::Ok, S::Error> {
    if value.fract() == 0.0 { to.serialize_u64(*value as u64) } else { to.serialize_f64(*value) }
}

/// A whole sentence.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Recurrence { order } => {
                write!(f, "The bits follow a linear recurrence that reaches {order} back.")
            }
            Self::Repeats { distance, length } => write!(
                f,
                "The sequence repeats: at least {length} symbols occur again {distance} symbols later."
            ),
            Self::Drift { symbol, least, most } => {
                let decimals = (1.5 - libm::log10(100.0 * (most - least))).clamp(0.0, 6.0) as usize;
                let [least, most] = [least, most].map(|share| 100.0 * share);
                write!(
                    f,
                    "The sequence drifts: the share of {symbol:?} ranges from {least:.decimals$}% to {most:.decimals$}% along it."
                )
            }
            Self::Period { period } => write!(
                f,
                "The sequence has period {period}: its symbols' frequencies go round a fixed cycle."
            ),
        }
    }
}
