//! The pieces that text reports are made of.

use lagscan_input::escape_formula;
pub(crate) use lagscan_input::wording::{counted, listed, word};
use lagscan_kernels::block_symbols;

pub(crate) use crate::table::{Cell, Table};

/// Spells blocks and contexts, oldest symbol first: joined if every name is one character, and
/// otherwise with spaces between them.
pub(crate) struct Speller {
    names: Vec<String>,
    separator: &'static str,
}

impl Speller {
    pub fn new(alphabet: &[String]) -> Self {
        let names: Vec<String> = alphabet.iter().map(|name| quote(name)).collect();
        let separator = if names.iter().all(|name| name.chars().count() == 1) { "" } else { " " };
        Self { names, separator }
    }

    /// What stands between two symbols.
    pub fn separator(&self) -> &'static str {
        self.separator
    }

    /// One symbol.
    pub fn name(&self, symbol: usize) -> &str {
        &self.names[symbol]
    }

    /// The heading of each of these `symbols`' probabilities, such as `P(1)`.
    pub fn headings(&self, symbols: &[usize]) -> impl Iterator<Item = String> {
        symbols.iter().map(|&symbol| format!("P({})", self.name(symbol)))
    }

    /// A context, with a long run of one symbol shortened to `0{40}`.
    pub fn context(&self, symbols: &[u8]) -> String {
        let spell = |run: &[u8]| match (self.name(run[0].into()), run.len()) {
            (name, len @ 10..) if symbols.len() > 24 => format!("{name}{{{len}}}"),
            (name, len) => vec![name; len].join(self.separator),
        };
        let runs: Vec<String> = symbols.chunk_by(u8::eq).map(spell).collect();
        if runs.is_empty() { "(any)".into() } else { runs.join(self.separator) }
    }

    /// The `k`-block with this code.
    pub fn block(&self, code: u64, k: usize) -> String {
        names(&self.names, &block_symbols(code, self.names.len(), k)).join(self.separator)
    }
}

/// A context that is given by the names of its symbols.
pub(crate) fn spell_context(context: &[impl ToString]) -> String {
    let names = Vec::from_iter(context.iter().map(ToString::to_string));
    Speller::new(&names).context(&Vec::from_iter(0..names.len() as u8))
}

/// The names of `symbols`.
pub(crate) fn names<'a>(alphabet: &'a [String], symbols: &[u8]) -> Vec<&'a str> {
    symbols.iter().map(|&symbol| &*alphabet[usize::from(symbol)]).collect()
}

/// A symbol's name, as a JSON string if it would otherwise be taken for several symbols or break
/// its line.
pub(crate) fn quote(name: &str) -> String {
    let unclear =
        name.starts_with('"') || name.contains(|c: char| c.is_whitespace() || c.is_control());
    if unclear || name.is_empty() { serde_json::Value::from(name).to_string() } else { name.into() }
}

/// Symbols that a [`Speller`] has spelt, as a cell that a spreadsheet will not run as a formula.
pub(crate) fn text_cell(spelt: &str) -> String {
    // A spreadsheet looks inside a cell's quotes.
    match spelt.strip_prefix('"').and_then(|rest| rest.split_once('"')) {
        Some((first, rest)) => format!("\"{}\"{rest}", escape_formula(first)),
        None => escape_formula(spelt).into(),
    }
}

/// `1`, `1 and 5`, `1, 5 and 9`.
pub(crate) fn in_words(items: impl IntoIterator<Item = impl ToString>) -> String {
    match &Vec::from_iter(items.into_iter().map(|item| item.to_string()))[..] {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        few => few.concat(),
    }
}

/// `message` with what `spell` makes of each text in backticks, such as the option `format=bits`.
/// Text that it does not know stays as it is.
pub fn respell(message: &str, spell: impl Fn(&str) -> Option<String>) -> String {
    let (mut spelt, mut rest) = (String::new(), message);
    while let Some((before, after)) = rest.split_once('`') {
        let known = after.split_once('`').and_then(|(name, after)| Some((spell(name)?, after)));
        let (text, after) = known.unwrap_or(("`".into(), after));
        spelt.extend([before, &text]);
        rest = after;
    }
    spelt + rest
}

/// `19,937`.
pub(crate) fn with_commas(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", with_commas(number / 1000), number % 1000),
    }
}

/// A probability to three decimals, or to two digits if it is small.
pub(crate) fn probability(p: f64) -> String {
    if p > 0.0 && p < 0.001 { format!("{p:.1e}") } else { format!("{p:.3}") }
}

/// The same, but for one too small to tell from 0.
pub(crate) fn p_value(p: f64) -> String {
    if p < 1e-15 { "<1e-15".into() } else { probability(p) }
}

/// The symbols whose probabilities a table or picture has room for, ascending: of two the second,
/// and of more the most frequent.
pub(crate) fn shown_symbols(frequencies: &[u64]) -> Vec<usize> {
    const SHOWN: usize = 6;
    let mut symbols: Vec<usize> =
        (usize::from(frequencies.len() == 2)..frequencies.len()).collect();
    symbols.sort_by_key(|&symbol| std::cmp::Reverse(frequencies[symbol]));
    symbols.truncate(SHOWN);
    symbols.sort_unstable();
    symbols
}
