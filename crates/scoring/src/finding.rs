//! What breaks the assumption of a stationary Markov chain.

use std::fmt;

/// Something in the data that the verdict must be read with.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Finding {
    /// There is only one symbol.
    Constant,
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
    /// Some records are copies of earlier ones, exact or nearly so. Memory is judged without them.
    Copies {
        /// How many.
        records: u64,
    },
    /// The symbols' frequencies change slowly from one end of the data to the other.
    Drift {
        /// The symbol whose share moves most.
        symbol: String,
        /// Its least share in an eighth of the data.
        least: f64,
        /// Its greatest.
        most: f64,
    },
    /// A stretch differs from the usual one.
    Change {
        /// Its first position.
        from: u64,
        /// One past its last.
        to: u64,
        /// The symbol whose share differs most; none if it is rather how often symbols repeat.
        symbol: Option<String>,
        /// The share of that symbol, or of those that repeat the one before, in the stretch.
        share: f64,
        /// The same in the usual stretch.
        usual: f64,
    },
    /// The records do not all follow one law.
    Records,
    /// The law depends on how far into its record a position lies.
    Position,
    /// The law goes round a cycle that keeps its phase.
    Period {
        /// The cycle's length in symbols: a whole number unless the data rules that out.
        #[serde(serialize_with = "whole_or_real")]
        period: f64,
        /// The phases that stand out.
        phases: Vec<Phase>,
    },
}

/// A phase of a cycle, or in a long cycle the first of some that are judged together.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Phase {
    /// `position % period`.
    pub phase: u64,
    /// The share of each symbol there.
    pub shares: Vec<f64>,
}

/// Two shares in per cent, with the decimals that tell them apart.
pub fn percents(one: f64, other: f64) -> [String; 2] {
    let gap = 100.0 * (one - other).abs();
    let decimals = if gap > 0.0 { (1.5 - libm::log10(gap)).clamp(0.0, 6.0) as usize } else { 0 };
    [one, other].map(|share| format!("{:.decimals$} %", 100.0 * share))
}

pub(crate) fn whole_or_real<S: serde::Serializer>(value: &f64, to: S) -> Result<S::Ok, S::Error> {
    if value.fract() == 0.0 { to.serialize_u64(*value as u64) } else { to.serialize_f64(*value) }
}

/// A whole sentence.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Constant => f.write_str("The sequence is constant: it has only one symbol."),
            Self::Recurrence { order } => {
                write!(f, "The bits follow a linear recurrence that reaches {order} back.")
            }
            Self::Repeats { distance, length } => write!(
                f,
                "The sequence repeats: at least {length} symbols occur again {distance} symbols later."
            ),
            Self::Copies { records: 1 } => f.write_str(
                "One record is a copy of an earlier one, so memory is judged without it.",
            ),
            Self::Copies { records } => {
                write!(
                    f,
                    "{records} records are copies of earlier ones, so memory is judged without them."
                )
            }
            Self::Drift { symbol, least, most } => {
                let [least, most] = percents(*least, *most);
                write!(
                    f,
                    "The sequence drifts: the share of {symbol:?} ranges from {least} to {most} along it."
                )
            }
            Self::Change { from, to, symbol, share, usual } => {
                write!(f, "The sequence changes: from position {from} to {to}, ")?;
                match (symbol, percents(*share, *usual)) {
                    (Some(symbol), [share, usual]) => {
                        write!(f, "the share of {symbol:?} is {share}, not {usual}.")
                    }
                    (None, [share, usual]) => {
                        write!(f, "{share} of the symbols repeat the one before, not {usual}.")
                    }
                }
            }
            Self::Records => f.write_str("The records differ: they do not all follow one law."),
            Self::Position => {
                f.write_str("The law of a symbol changes with its position in the record.")
            }
            Self::Period { period, .. } => write!(
                f,
                "The sequence has period {period}: its symbols' frequencies go round a fixed cycle."
            ),
        }
    }
}
