//! The lines of a text, and which of them are comments.

use std::ops::Range;

/// The number of line ends, in a file that has either `\n` or only `\r`.
pub(crate) fn count_lines(text: &[u8]) -> u64 {
    let count = |end| memchr::memchr_iter(end, text).count() as u64;
    Some(count(b'\n')).filter(|&lines| lines > 0).unwrap_or_else(|| count(b'\r'))
}

pub(crate) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Where the line that holds `at` ends, before its line end.
#[inline]
pub(crate) fn line_end(text: &[u8], at: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |len| at + len)
}

/// Where the last line of `text` starts.
pub(crate) fn last_line_start(text: &[u8]) -> usize {
    memchr::memrchr2(b'\n', b'\r', text).map_or(0, |end| end + 1)
}

/// The lines that are not blank, each with the offset at which it starts.
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut at = 0;
    let all = std::iter::from_fn(move || {
        let start = Some(at).filter(|&start| start < text.len())?;
        at = line_end(text, start) + 1;
        Some((start, &text[start..at - 1]))
    });
    all.filter(|(_, line)| !line.trim_ascii().is_empty())
}

/// The lines of `text` that are comments, without their line ends. Text that has no comment marks
/// costs one vector scan.
pub(crate) fn comments(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    let marked = std::iter::from_fn(move || {
        let start = end + memchr::memchr3(b'#', b'%', b'`', &text[end..])?;
        end = line_end(text, start);
        Some(start..end)
    });
    marked.filter(|line| {
        (line.start == 0 || is_line_end(text[line.start - 1])) && is_comment(&text[line.clone()])
    })
}

/// Whether the line that starts `text` is a comment or a code fence. `#` and `%` also occur in data,
/// as in `#N/A` and `# . . #`, so a comment needs a space or a second mark, and more than symbols.
#[inline]
pub(crate) fn is_comment(text: &[u8]) -> bool {
    match text {
        [b'#', b' ' | b'\t' | b'#', ..] | [b'%', b' ' | b'\t' | b'%', ..] => {
            let line = &text[..line_end(text, 0)];
            line.iter().any(u8::is_ascii_alphanumeric) || line.ends_with(b"-----")
        }
        _ => text.starts_with(b"```"),
    }
}
