//! What positions are judged given: as it is asked for, and as it is reported.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::finding::whole_or_real;

/// The option `given`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Condition {
    /// Whatever the data call for.
    #[default]
    Auto,
    /// Nothing: all positions are pooled.
    None,
    /// This, whatever the data.
    On(Stratum),
}

/// A kind of label that each position has regardless of the symbols before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Stratum {
    /// Its phase in a cycle.
    Cycle {
        /// The cycle's length in symbols.
        #[serde(serialize_with = "whole_or_real")]
        period: f64,
    },
    /// Which stretch between changes it lies in.
    Segment,
    /// Its record.
    Record,
    /// Its distance from the start of its record.
    Position,
    /// Another column's value in its row.
    Column {
        /// That column.
        name: String,
    },
}

/// What each position was judged given, besides its past.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Given {
    /// The kind of strata.
    #[serde(flatten)]
    pub stratum: Stratum,
    /// The other kinds, if the data called for several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub and: Option<Box<Given>>,
}

impl Given {
    /// All of `kinds`, if there are any.
    pub(super) fn all(kinds: impl DoubleEndedIterator<Item = Stratum>) -> Option<Self> {
        kinds.rfold(None, |and, stratum| Some(Self { stratum, and: and.map(Box::new) }))
    }

    /// Each kind.
    pub fn kinds(&self) -> impl Iterator<Item = &Stratum> {
        std::iter::successors(Some(self), |given| given.and.as_deref()).map(|given| &given.stratum)
    }
}

impl Condition {
    /// The column that must be read for it.
    pub fn column(&self) -> Option<&str> {
        match self {
            Self::On(Stratum::Column { name }) => Some(name),
            _ => None,
        }
    }
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self::On(match text.split_once(':').unwrap_or((text, "")) {
            ("auto", "") => return Ok(Self::Auto),
            ("none", "") => return Ok(Self::None),
            ("segment", "") => Stratum::Segment,
            ("record", "") => Stratum::Record,
            ("position", "") => Stratum::Position,
            ("column", name) if !name.is_empty() => Stratum::Column { name: name.into() },
            ("cycle", period) => {
                let period =
                    period.parse().ok().filter(|period: &f64| *period >= 2.0 && period.is_finite());
                Stratum::Cycle {
                    period: period.ok_or(
                        "a cycle takes a period of at least 2, as in cycle:7 or cycle:365.25",
                    )?,
                }
            }
            _ => {
                return Err(
                    "choose from auto, none, cycle:P, segment, record, position and column:NAME"
                        .into(),
                );
            }
        }))
    }
}

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Condition> for String {
    fn from(condition: Condition) -> Self {
        match condition {
            Condition::Auto => "auto".into(),
            Condition::None => "none".into(),
            Condition::On(Stratum::Cycle { period }) => format!("cycle:{period}"),
            Condition::On(Stratum::Segment) => "segment".into(),
            Condition::On(Stratum::Record) => "record".into(),
            Condition::On(Stratum::Position) => "position".into(),
            Condition::On(Stratum::Column { name }) => format!("column:{name}"),
        }
    }
}

/// What follows "given".
impl fmt::Display for Stratum {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cycle { period } => write!(f, "the phase in a cycle of {period}"),
            Self::Segment => f.write_str("the segment"),
            Self::Record => f.write_str("the record"),
            Self::Position => f.write_str("the position in the record"),
            Self::Column { name } => write!(f, "the column {name:?}"),
        }
    }
}

impl fmt::Display for Given {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.stratum)?;
        self.and.iter().try_for_each(|second| write!(f, " and {second}"))
    }
}
