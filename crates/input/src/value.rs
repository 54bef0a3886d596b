//! What a token means: a symbol, however it is spelt, a number to be cut into classes, or a gap.

use std::cmp::Ordering;

use unicode_normalization::UnicodeNormalization;

use crate::ReadOptions;
use crate::dates::{self, SECOND};
use crate::error::quoted;
use crate::sentinel::may_be_sentinel;
use crate::word::BitRange;

/// What R, pandas, databases and spreadsheets write for a missing value.
const USUAL_MISSING: &[&str] = &[
    "NA", "N/A", "n/a", "NaN", "nan", "NAN", "-nan", "<NA>", "NULL", "null", "?", "#N/A", "#NUM!",
    "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NULL!",
];

/// Marks that are missing values among numbers, but may be symbols among words.
const MISSING_AMONG_NUMBERS: &[&str] = &["None", "none", "na", "missing", ".", "-", "--"];

pub(crate) const TOO_MANY_SYMBOLS: &str = "there are more than 256 different symbols; cut numbers into classes with `bins=N`, keep some `bits` of integers, or give `separator` if each cell is a path of states";

pub(crate) const IS_REAL: &str = "is a real number; cut such values into classes with `bins=N` or `breaks=A,B`, or name them as symbols with `alphabet`";

/// The tokens from which a column is judged.
pub(crate) const SAMPLE_TOKENS: usize = 400;

/// With fewer tokens, a word that never comes again is no surprise.
pub(crate) const CONVINCING_TOKENS: usize = 16;

/// A symbol. `1`, `1.0` and `1e0` are the same one, but `01` is a code of its own.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Value {
    pub name: String,
    pub number: Option<f64>,
}

impl Value {
    pub fn new(token: &str) -> Self {
        let token = token.trim();
        let signed = token.replacen('\u{2212}', "-", 1);
        let Some(number) = signed.parse::<f64>().ok().filter(|number| !number.is_nan()) else {
            return Self { name: token.nfc().collect(), number: None };
        };
        let name = if token.starts_with('0') && token.bytes().all(|byte| byte.is_ascii_digit()) {
            token.to_owned()
        } else if let Ok(whole) = signed.parse::<i128>() {
            whole.to_string()
        } else if number.is_finite() {
            (number + 0.0).to_string()
        } else {
            signed
        };
        Self { name, number: Some(number) }
    }

    pub fn all(tokens: &[String]) -> Vec<Self> {
        tokens.iter().map(|token| Self::new(token)).collect()
    }

    /// The symbols `0..count`.
    pub fn numbered(count: usize) -> Vec<Self> {
        (0..count).map(|number| Self::new(&number.to_string())).collect()
    }

    /// Whether this is a number, or an open class such as `6+`, `1-5` or `>10`.
    pub fn is_quantity(&self) -> bool {
        let name = &self.name;
        let is_class = name.bytes().all(|byte| b"0123456789+-<>=".contains(&byte));
        self.number.is_some()
            || is_class && has_digit(name) && name.len() < 8 && !name.ends_with('-')
    }

    /// Numbers by value, then words.
    pub fn order(&self, other: &Self) -> Ordering {
        let number = |value: &Self| value.number.unwrap_or(f64::NAN);
        number(self).total_cmp(&number(other)).then_with(|| self.name.cmp(&other.name))
    }
}

/// The symbols that a column has whether they occur or not.
#[derive(Clone, Default)]
pub(crate) struct Fixed {
    pub values: Vec<Value>,
    /// Whether they come in this order, as the levels of a categorical column do.
    pub is_ordered: bool,
}

impl Fixed {
    pub fn sorted(values: Vec<Value>) -> Self {
        Self { values, is_ordered: false }
    }

    /// The order of the column's symbols.
    pub fn order(&self, a: &Value, b: &Value) -> Ordering {
        let rank = |value| self.values.iter().position(|own| self.is_ordered && own == value);
        rank(a).cmp(&rank(b)).then_with(|| a.order(b))
    }
}

pub(crate) const ONLY_RISE: &str = "its numbers only rise, so they are the times of events and not states; give `events=WIDTH` to read bins of that width, each with or without an event";

/// Whether the numbers of each of `records` never fall, and mostly rise.
pub(crate) fn only_rise<'a>(records: impl Iterator<Item = &'a [f64]>) -> bool {
    let (mut steps, mut rises) = (0, 0);
    for record in records {
        let numbers = record.iter().filter(|number| !number.is_nan());
        for (before, after) in numbers.clone().zip(numbers.skip(1)) {
            if after < before {
                return false;
            }
            (steps, rises) = (steps + 1, rises + usize::from(after > before));
        }
    }
    rises >= CONVINCING_TOKENS && 4 * rises > 3 * steps
}

/// The `cause` of a fault. If it advises classes for numbers that only `rise`, it advises events.
pub(crate) fn advise(cause: String, rise: impl FnOnce() -> bool) -> String {
    let advises_classes = cause.ends_with(IS_REAL) || cause == TOO_MANY_SYMBOLS;
    if advises_classes && rise() { ONLY_RISE.into() } else { cause }
}

/// Which mark stands before the fraction of a number.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Decimal {
    #[default]
    Point,
    Comma,
    Either,
    /// As `Either`, but nothing shows that a comma does not set off thousands.
    Unsettled,
}

/// Whether `token` can only be a number with a decimal comma, as `1,23` and `0,234` can.
pub(crate) fn is_comma_fraction(token: &str) -> bool {
    token.contains(',')
        && !may_be_thousands(token, ',')
        && Value::new(&token.replacen(',', ".", 1)).number.is_some()
}

/// Whether `token` is like `1,234` with this `mark`, which is either a fraction or over a thousand.
pub(crate) fn may_be_thousands(token: &str, mark: char) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let parts = token.trim_start_matches(['+', '-', '\u{2212}']).split_once(mark);
    parts.is_some_and(|(whole, rest)| {
        matches!((whole.as_bytes(), rest.len()), ([b'1'..=b'9', ..], 3) if whole.len() <= 3)
            && digits(whole)
            && digits(rest)
    })
}

fn has_digit(token: &str) -> bool {
    token.contains(|c: char| c.is_ascii_digit())
}

/// The rules by which the tokens of one column are read.
#[derive(Clone, Default)]
pub(crate) struct Vocabulary {
    /// The user's marks for a missing value, which replace the usual ones.
    missing: Option<Vec<Value>>,
    /// The user's alphabet, or nothing.
    declared: Vec<Value>,
    /// Whether the tokens are numbers, so that a word among them is a mistake.
    pub numeric: bool,
    pub decimal: Decimal,
    /// The bits of each integer that are its symbol.
    pub bits: Option<BitRange>,
    /// Whether a date is a number: its seconds from 1970.
    counts_dates: bool,
}

impl Vocabulary {
    /// The rules of the main column, or of another, for which the declared alphabet does not hold.
    pub fn new(options: &ReadOptions, main: bool) -> Self {
        let declares = main && !options.keeps_numbers();
        Self {
            missing: options.missing.as_deref().map(Value::all),
            declared: if declares { Value::all(&options.alphabet) } else { Vec::new() },
            counts_dates: options.events.is_some(),
            bits: options.bits.filter(|_| main),
            ..Self::default()
        }
    }

    /// Declares the levels of a categorical column, unless the user has declared the symbols, and
    /// returns those that are symbols.
    pub fn declare(&mut self, levels: &[String]) -> Fixed {
        if !self.declared.is_empty() || self.bits.is_some() || levels.len() > 256 {
            return Fixed::default();
        }
        for level in Value::all(levels) {
            if !(level.name.is_empty() || self.is_missing(&level, false) || self.declares(&level)) {
                self.declared.push(level);
            }
        }
        Fixed { values: self.declared.clone(), is_ordered: true }
    }

    /// The same rules, for tokens that are numbers.
    pub fn among_numbers(&self) -> Self {
        Self { numeric: true, ..self.clone() }
    }

    /// Whether `token` is neither a number nor missing.
    pub fn is_word(&self, token: &str) -> bool {
        token.parse::<f64>().is_err()
            && self.value(token).is_some_and(|value| !value.is_quantity() && !self.declares(&value))
    }

    /// Whether `tokens` are numbers: with no word among them, or with at least `least` numbers and
    /// only a few words, none of them twice.
    pub fn are_numbers<'a>(&self, tokens: impl Iterator<Item = &'a str>, least: usize) -> bool {
        let rules = self.among_numbers();
        let (mut words, others): (Vec<_>, Vec<_>) = tokens.partition(|token| rules.is_word(token));
        let numbers = others.iter().filter(|token| has_digit(token)).count();
        let needed = if words.is_empty() { 1 } else { least.max(10 * words.len()) };
        words.sort_unstable();
        numbers >= needed && words.windows(2).all(|pair| pair[0] != pair[1])
    }

    /// Whether the first of `tokens` are enough numbers to make a word among them a mistake.
    pub fn starts_with_numbers<'a>(&self, tokens: impl Iterator<Item = &'a str>) -> bool {
        self.are_numbers(tokens.take(SAMPLE_TOKENS), CONVINCING_TOKENS)
    }

    /// Whether the user has named `value` as a symbol.
    pub fn declares(&self, value: &Value) -> bool {
        self.declared.contains(value)
    }

    /// Whether the user has said what is missing, or what the symbols are.
    pub fn is_custom(&self) -> bool {
        self.missing.is_some() || !self.declared.is_empty()
    }

    /// Whether `value` marks a gap, given whether it `usually` does in this format.
    pub fn is_missing(&self, value: &Value, usually: bool) -> bool {
        match &self.missing {
            Some(marks) => marks.contains(value),
            None => usually && !self.declares(value),
        }
    }

    /// The value of a token, or `None` if it is missing.
    pub fn value(&self, token: &str) -> Option<Value> {
        let mut value = Value::new(token);
        if self.decimal != Decimal::Point && token.contains(',') {
            let pointed = Value::new(&token.replacen(',', ".", 1));
            value = if pointed.number.is_some() { pointed } else { value };
        }
        let name = value.name.as_str();
        let usually =
            USUAL_MISSING.contains(&name) || self.numeric && MISSING_AMONG_NUMBERS.contains(&name);
        (!name.is_empty() && !self.is_missing(&value, usually)).then_some(value)
    }

    /// The symbol that a token stands for, or `None` if it is missing.
    pub fn symbol(&self, token: &str) -> Result<Option<Value>, String> {
        self.check_comma(token)?;
        let Some(value) = self.value(token) else { return Ok(None) };
        let Some(bits) = self.bits else { return self.admit(value).map(Some) };
        let hex = value.name.strip_prefix("0x").map(|digits| i128::from_str_radix(digits, 16));
        match hex.unwrap_or_else(|| value.name.parse()) {
            Ok(integer) => self.picked(bits.pick(integer)).map(Some),
            Err(_) => Err(format!("{} is no integer, so it has no `bits`", quoted(token))),
        }
    }

    /// The symbol of an integer whose chosen bits are `bits`.
    pub fn picked(&self, bits: u8) -> Result<Value, String> {
        self.admit(Value::new(&bits.to_string()))
    }

    /// Whether the user has said what is missing.
    pub fn has_own_marks(&self) -> bool {
        self.missing.is_some()
    }

    /// Refuses a number whose comma could mean two things.
    fn check_comma(&self, token: &str) -> Result<(), String> {
        if self.decimal == Decimal::Unsettled && may_be_thousands(token, ',') {
            let token = quoted(token);
            return Err(format!(
                "the comma in {token} may mark decimals or thousands; save numbers with decimal points and without thousands separators"
            ));
        }
        Ok(())
    }

    /// Checks that `value` can be a symbol.
    pub fn admit(&self, value: Value) -> Result<Value, String> {
        let cause = match value.number {
            _ if self.declares(&value) => return Ok(value),
            _ if !self.declared.is_empty() => {
                "is not in the alphabet; add it to `alphabet` or to `missing`"
            }
            // Whether it is one shows only at the end.
            Some(number) if number.fract() != 0.0 && !may_be_sentinel(number) => IS_REAL,
            None if self.numeric && !value.is_quantity() => {
                "stands among numbers; correct it, or name it in `missing` or in `alphabet`"
            }
            _ => return Ok(value),
        };
        Err(format!("{} {cause}", quoted(&value.name)))
    }

    /// The number that a token stands for; NaN if it is missing.
    pub fn number(&self, token: &str) -> Result<f64, String> {
        self.check_comma(token)?;
        if self.decimal == Decimal::Comma && token.contains('.') && self.value(token).is_some() {
            let token = quoted(token);
            return Err(format!(
                "the point in {token} may set off thousands, as it does beside decimal commas; save the table with commas between cells, and without thousands separators"
            ));
        }
        if let Some(number) = self.plain_number(token.as_bytes()) {
            return Ok(number);
        }
        self.value(token).map_or(Ok(f64::NAN), |value| {
            let date = || dates::parse(token).filter(|date| self.counts_dates && date.readings[0] == date.readings[1]);
            value.number.or_else(|| Some(date()?.readings[0] / SECOND)).ok_or_else(|| {
                let token = quoted(token);
                format!("{token} is not a plain number, as classes and events need; correct it or name it in `missing`")
            })
        })
    }

    /// As [`Vocabulary::number`] and much sooner, if the token is nothing but a number.
    #[inline]
    pub fn plain_number(&self, token: &[u8]) -> Option<f64> {
        let number = fast_float2::parse(token).ok()?;
        let has_foreign_point = self.decimal == Decimal::Comma && token.contains(&b'.');
        (!has_foreign_point).then(|| self.unless_missing(number))
    }

    /// `number`, or NaN if the user marks gaps with it.
    pub fn unless_missing(&self, number: f64) -> f64 {
        let mut marks = self.missing.iter().flatten();
        if marks.any(|mark| mark.number == Some(number)) { f64::NAN } else { number + 0.0 }
    }
}

/// Bytes of a file as text.
pub(crate) fn utf8(bytes: &[u8]) -> Result<&str, String> {
    str::from_utf8(bytes).map_err(|_| "the text is not UTF-8; save it as UTF-8".into())
}
