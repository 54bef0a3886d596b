//! As much of a tree as a page or a picture has room for.

use std::collections::{BinaryHeap, HashSet};

use lagscan_scoring::tree::Node;

/// A node that is shown.
pub(crate) struct Line<'a> {
    pub node: &'a Node,
    /// Its symbols, oldest first.
    pub context: Vec<u8>,
    /// Its parent's line.
    pub parent: Option<usize>,
    /// Whether its children are shown.
    pub open: bool,
    /// Whether no sibling follows it.
    pub last: bool,
}

impl Line<'_> {
    /// The leaves that this line stands for, if they are not shown.
    pub fn hidden(&self) -> Option<usize> {
        (!self.open && !self.node.children.is_empty()).then(|| self.node.leaf_count())
    }
}

/// The nodes from the root down, each before its children. The most frequent contexts are opened
/// first, for as long as at most `most` lines remain unopened. Of siblings the deepest comes last,
/// so that a deep, thin tree reads as a list.
pub(crate) fn outline(root: &Node, most: usize) -> Vec<Line<'_>> {
    let count = |node: &Node| node.counts.iter().sum::<u64>();
    let (mut nodes, mut queue) = (vec![root], BinaryHeap::from([(0, 0)]));
    let (mut opened, mut ends) = (HashSet::new(), 1);
    while let Some((_, next)) = queue.pop() {
        let node = nodes[next];
        if node.children.is_empty() || next > 0 && ends + node.children.len() - 1 > most {
            continue;
        }
        ends += node.children.len() - 1;
        opened.insert(std::ptr::from_ref(node));
        queue.extend(node.children.iter().map(count).zip(nodes.len()..));
        nodes.extend(&node.children);
    }
    let line = |node, context, parent, last| Line {
        node,
        context,
        parent,
        open: opened.contains(&std::ptr::from_ref(node)),
        last,
    };
    let (mut lines, mut pending) = (Vec::new(), vec![line(root, Vec::new(), None, true)]);
    while let Some(next) = pending.pop() {
        let mut children: Vec<&Node> = next.node.children.iter().filter(|_| next.open).collect();
        children.sort_by_cached_key(|child| child.height());
        for (from_end, child) in children.into_iter().rev().enumerate() {
            let context = [&[child.symbol], &next.context[..]].concat();
            pending.push(line(child, context, Some(lines.len()), from_end == 0));
        }
        lines.push(next);
    }
    lines
}
