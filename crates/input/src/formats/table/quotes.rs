//! Finds the quotes that would make a cell swallow the rows after it.

use crate::lines::{comments, is_line_end};

/// What is amiss with the quotes of a text. Only a quote at a cell's start opens a quoted cell.
#[derive(Default)]
pub(super) struct Quotes {
    /// The quotes in comments, which open nothing.
    pub commented: Vec<usize>,
    /// Where the first cell starts that spans lines and goes on after its closing quote.
    pub runaway: Option<usize>,
    /// Where the quoted cell starts in which the text ends.
    pub open: Option<usize>,
}

impl Quotes {
    pub fn new(text: &[u8], has_comments: bool, separates: impl Fn(u8) -> bool) -> Self {
        let is_edge = |byte: u8| separates(byte) || is_line_end(byte);
        let mut found = Self::default();
        let mut comments = comments(if has_comments { text } else { &[] }).peekable();
        let mut quotes = memchr::memchr_iter(b'"', text);
        // A line that starts inside a quoted cell is no comment.
        let mut outside = 0;
        while let Some(at) = quotes.next() {
            while comments.next_if(|line| line.end <= at || line.start < outside).is_some() {}
            if comments.peek().is_some_and(|line| line.start <= at) {
                found.commented.push(at);
                continue;
            }
            if at > 0 && !is_edge(text[at - 1]) {
                continue;
            }
            let close = loop {
                match quotes.next() {
                    Some(doubled) if text.get(doubled + 1) == Some(&b'"') => _ = quotes.next(),
                    Some(close) => break close,
                    None => return Self { open: Some(at), ..found },
                }
            };
            outside = close + 1;
            let next = text[outside..].iter().find(|&&byte| is_edge(byte) || byte != b' ');
            if next.is_some_and(|&byte| !is_edge(byte))
                && text[at..close].iter().copied().any(is_line_end)
            {
                found.runaway.get_or_insert(at);
            }
        }
        found
    }

    /// The offset and the cause of the first fault, in a text that should end with a whole row.
    pub fn fault(&self) -> Option<(usize, &'static str)> {
        let runaway = "a quote opens a cell that swallows the next lines; remove the quote, or double it and put the cell in quotes";
        let open = "a quote is never closed, so the file is truncated or damaged";
        self.runaway.map(|at| (at, runaway)).or(self.open.map(|at| (at, open)))
    }
}
