//! Keeps a spreadsheet from running a symbol such as `=cmd()` as a formula.

use std::borrow::Cow;

/// `cell` as TSV and CSV should have it: after an apostrophe if a spreadsheet would run it. Signs
/// and numbers alone, as in `+-+` and `-1 0`, stay as they are.
///
/// ```
/// use lagscan_input::{escape_formula, unescape_formula};
///
/// assert_eq!(["=cmd()", "'=x", "-1", "'tis"].map(escape_formula), ["'=cmd()", "''=x", "-1", "'tis"]);
/// assert_eq!(unescape_formula("''=x"), "'=x");
/// ```
pub fn escape_formula(cell: &str) -> Cow<'_, str> {
    if !is_formula(cell) && unescape_formula(cell) == cell {
        return cell.into();
    }
    // With an apostrophe at both ends, the cell would be taken for a quoted one, so it becomes one.
    format!("'{cell}{}", if cell.ends_with('\'') { "'" } else { "" }).into()
}

/// The inverse of [`escape_formula`]. It also takes a cell out of single quotes.
pub fn unescape_formula(cell: &str) -> &str {
    let Some(rest) = cell.strip_prefix('\'') else { return cell };
    let is_escaped = is_formula(rest.trim_start_matches('\''));
    rest.strip_suffix('\'').unwrap_or(if is_escaped { rest } else { cell })
}

fn is_formula(cell: &str) -> bool {
    let is_harmless = |word: &str| {
        word.bytes().all(|byte| b"0123456789+-.,".contains(&byte)) || word.parse::<f64>().is_ok()
    };
    cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && !cell.split(' ').all(is_harmless)
}
