//! A context tree, as it is handed to the caller.

use crate::law::dirichlet_cost;

/// A context, and the longer ones that it splits into.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// Its oldest symbol; 0 at the root.
    pub symbol: u8,
    /// How often each symbol follows it.
    pub counts: Vec<u64>,
    /// Those that occur of the contexts that are one symbol longer, ascending. None at a leaf.
    pub children: Vec<Node>,
}

impl Node {
    /// The number of nodes, this one included.
    pub fn nodes(&self) -> usize {
        1 + self.children.iter().map(Self::nodes).sum::<usize>()
    }

    /// The number of leaves.
    pub fn leaf_count(&self) -> usize {
        self.children.iter().map(Self::leaf_count).sum::<usize>().max(1)
    }

    /// The KT code length of the symbols under this tree, with ln 2 for each node, in nats.
    pub fn kt_code_length(&self) -> f64 {
        let mut own = self.counts.clone();
        for child in &self.children {
            own.iter_mut().zip(&child.counts).for_each(|(own, below)| *own -= below);
        }
        let below: f64 = self.children.iter().map(Self::kt_code_length).sum();
        std::f64::consts::LN_2 + dirichlet_cost(&own, |_| 0.5) + below
    }

    /// The length of the longest way down.
    pub fn height(&self) -> usize {
        self.children.iter().map(|child| 1 + child.height()).max().unwrap_or(0)
    }

    /// The leaves' contexts, oldest symbol first, with their counts.
    pub fn leaves(&self) -> impl Iterator<Item = (Vec<u8>, &[u64])> {
        let mut pending = vec![(Vec::new(), self)];
        std::iter::from_fn(move || {
            loop {
                let (context, node) = pending.pop()?;
                if node.children.is_empty() {
                    return Some((context, &node.counts[..]));
                }
                let longer = node.children.iter().rev();
                pending
                    .extend(longer.map(|child| ([&[child.symbol], &context[..]].concat(), child)));
            }
        })
    }
}
