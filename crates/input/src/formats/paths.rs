//! Paths: cells or lines such as `search > mail > buy`, each of which is a record of states.

use foldhash::HashSet;

use crate::ReadOptions;
use crate::error::quoted;
use crate::lines::{is_comment, lines};

/// What is a separator without being named. Those that contain another come first.
const ARROWS: [&str; 6] = ["-->", "->", "=>", "\u{2192}", ">>", ">"];

/// What may be a separator, or just as well part of a symbol.
const JOINERS: [&str; 6] = ["-", "|", ";", ",", "/", ":"];

/// How much of a text is judged.
const HEAD_BYTES: usize = 1 << 14;

/// The separator that the user has named, without the spaces around it. An empty one is none.
pub(super) fn named(options: &ReadOptions) -> Option<&str> {
    let given = options.separator.as_deref()?;
    let first = given.chars().next()?.len_utf8();
    Some(if given.trim().is_empty() { &given[..first] } else { given.trim() })
}

/// The separator of the states within `cells`: the user's, or an arrow.
pub(super) fn separator<'a>(cells: &[&str], options: &'a ReadOptions) -> Option<&'a str> {
    if options.separator.is_some()
        || options.alphabet.iter().any(|name| name.contains(['>', '\u{2192}']))
    {
        return named(options);
    }
    ARROWS.into_iter().find(|arrow| is_arrow(cells, arrow))
}

/// Whether `arrow` always stands between two states, and leads to some state that it also leaves.
fn is_arrow(cells: &[&str], arrow: &str) -> bool {
    let paths = cells.iter().filter(|cell| cell.contains(arrow));
    let paths: Vec<Vec<&str>> =
        paths.map(|cell| cell.split(arrow).map(str::trim).collect()).collect();
    // The last state may be cut off, and a row may have other cells around its path.
    let left: HashSet<&str> =
        paths.iter().flat_map(|path| &path[..path.len() - 1]).copied().collect();
    let mut reached = paths.iter().flat_map(|path| &path[1..]);
    10 * paths.len() > cells.len()
        && left.iter().all(|state| state.contains(char::is_alphanumeric))
        && reached.any(|state| left.contains(state))
}

/// What seems to join states within `cells`: they are long or varied, and made of a few words.
fn joiner(cells: &[&str]) -> Option<&'static str> {
    JOINERS.into_iter().find(|&joiner| {
        let lengths: Vec<usize> = cells.iter().map(|cell| cell.split(joiner).count()).collect();
        let parts = cells.iter().flat_map(|cell| cell.trim_end_matches(joiner).split(joiner));
        let states: HashSet<&str> = parts.map(str::trim).collect();
        let total: usize = lengths.iter().sum();
        let is_varied = cells.iter().collect::<HashSet<_>>().len() > 3 * states.len()
            && lengths.iter().any(|&len| len != lengths[0]);
        (total >= 8 * cells.len() || is_varied && total >= 2 * cells.len())
            && (2..=total / 4).contains(&states.len())
            && states.iter().all(|state| {
                state.contains(char::is_alphanumeric)
                    && !state.contains(JOINERS.map(|joiner| joiner.as_bytes()[0] as char))
            })
    })
}

/// Refuses `cells` that are to be symbols, if they seem to be paths.
pub(super) fn refuse_joined(cells: &[&str], options: &ReadOptions) -> Result<(), String> {
    match joiner(cells).filter(|_| {
        options.separator.is_none() && options.alphabet.is_empty() && !options.keeps_numbers()
    }) {
        Some(joiner) => Err(format!(
            "{} looks like a path of states; give `separator={joiner}` to read each such path as a record, or `separator=''` if it is one symbol",
            quoted(cells.iter().find(|cell| cell.contains(joiner)).unwrap_or(&""))
        )),
        None => Ok(()),
    }
}

/// Calls `look` with the first lines of `text` that are no comments.
pub(super) fn with_lines<T>(text: &[u8], look: impl FnOnce(&[&str]) -> T) -> T {
    let head = String::from_utf8_lossy(&text[..text.len().min(HEAD_BYTES)]);
    let data = lines(head.as_bytes()).filter(|(_, line)| !is_comment(line));
    look(&data.map(|(start, line)| head[start..][..line.len()].trim()).collect::<Vec<_>>())
}

/// Whether the lines of `text` are paths, or seem to be.
pub(crate) fn has_paths(text: &[u8], options: &ReadOptions) -> bool {
    with_lines(text, |lines| {
        separator(lines, options).is_some() || refuse_joined(lines, options).is_err()
    })
}
