//! Contexts and their laws, as a trie that reads the smallest lag first.
//!
//! Every node has a law. A context's is given; any other node's is the mean of those below it, and
//! serves a past that matches no context or is partly missing.
//!
//! Where contexts are *nested*, one may end in another, and the longest that matches holds. The
//! shorter is then a leaf of its own, which takes the pasts that its node has no child for.

use crate::law::{check_law, normalise, shares, smooth};
use crate::{Error, Result};

/// A past, and what follows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Context {
    /// The symbols at the chain's smallest lags, oldest first.
    pub symbols: Vec<u8>,
    /// The positions that `p` was estimated from, if it was.
    pub count: Option<u64>,
    /// The probability of each symbol.
    pub p: Vec<f64>,
}

impl Context {
    /// The context whose law is the shares of the `counts` that follow it.
    pub fn estimated(symbols: Vec<u8>, counts: &[u64]) -> Self {
        Self { symbols, count: Some(counts.iter().sum()), p: shares(counts) }
    }
}

/// The contexts of a chain. Node 0 is the empty past, and a node comes after its parent.
#[derive(Clone, Debug)]
pub struct Contexts {
    alphabet: usize,
    /// For each node and symbol, the child, or 0.
    children: Vec<u32>,
    /// For each node, where a past ends up that it has no child for: there, or in a leaf.
    others: Vec<u32>,
    /// For each node, whether it is a context.
    ends: Vec<bool>,
    counts: Vec<Option<u64>>,
    laws: Vec<f64>,
}

impl Contexts {
    pub(super) fn new(
        alphabet: usize,
        lags: usize,
        nested: bool,
        contexts: impl IntoIterator<Item = Result<Context>>,
    ) -> Result<Self> {
        let (children, others, ends, counts, laws) = Default::default();
        let mut trie = Self { alphabet, children, others, ends, counts, laws };
        trie.add_node();
        let mut number = 0;
        for context in contexts {
            let Context { symbols, count, mut p } = context?;
            number += 1;
            let refuse = |cause: &str| Error::InvalidArgument(format!("context {number} {cause}"));
            check_law(&mut p, alphabet, || format!("the probabilities of context {number}"))?;
            if symbols.len() > lags {
                return Err(refuse("has more symbols than the model has lags"));
            }
            if symbols.iter().any(|&symbol| usize::from(symbol) >= alphabet) {
                return Err(refuse("has a symbol outside the alphabet"));
            }
            let node = trie.add_path(&symbols, nested).ok_or_else(|| {
                refuse("covers some of the same pasts as an earlier one; give each past one law")
            })?;
            (trie.ends[node], trie.counts[node]) = (true, count);
            trie.laws[node * alphabet..][..alphabet].copy_from_slice(&p);
        }
        if number == 0 {
            return Err(Error::InvalidArgument("the model has no context".into()));
        }
        trie.detach_inner_contexts();
        trie.average_upwards();
        Ok(trie)
    }

    fn add_node(&mut self) -> usize {
        self.children.resize(self.children.len() + self.alphabet, 0);
        self.laws.resize(self.children.len(), 0.0);
        self.others.push(self.ends.len() as u32);
        self.counts.push(None);
        self.ends.push(false);
        self.ends.len() - 1
    }

    /// The node for a new context, unless it clashes with an earlier one.
    fn add_path(&mut self, symbols: &[u8], nested: bool) -> Option<usize> {
        let mut node = 0;
        for &symbol in symbols.iter().rev() {
            if self.ends[node] && !nested {
                return None;
            }
            let link = node * self.alphabet + usize::from(symbol);
            if self.children[link] == 0 {
                self.children[link] = self.add_node() as u32;
            }
            node = self.children[link] as usize;
        }
        (!self.ends[node] && (nested || self.children_of(node).next().is_none())).then_some(node)
    }

    /// Moves each context that a longer one ends in to a leaf of its own.
    fn detach_inner_contexts(&mut self) {
        for node in 0..self.nodes() {
            if self.ends[node] && self.children_of(node).next().is_some() {
                let (leaf, law) = (self.add_node(), node * self.alphabet);
                self.laws.copy_within(law..law + self.alphabet, leaf * self.alphabet);
                self.counts.swap(node, leaf);
                self.ends.swap(node, leaf);
                self.others[node] = leaf as u32;
            }
        }
    }

    /// The children of `node`, and the leaf for all other pasts if it has one.
    fn below(&self, node: usize) -> impl Iterator<Item = usize> {
        let other = Some(self.others[node] as usize).filter(|&other| other != node);
        self.children_of(node).map(|(_, child)| child).chain(other)
    }

    /// Whether a context ends in another.
    pub fn is_nested(&self) -> bool {
        (0..).zip(&self.others).any(|(node, &other)| other != node)
    }

    fn children_of(&self, node: usize) -> impl DoubleEndedIterator<Item = (u8, usize)> {
        let links = self.children[node * self.alphabet..][..self.alphabet].iter().enumerate();
        links
            .filter(|&(_, &child)| child > 0)
            .map(|(symbol, &child)| (symbol as u8, child as usize))
    }

    fn average_upwards(&mut self) {
        let mut mean = vec![0.0; self.alphabet];
        for node in (0..self.nodes()).rev().filter(|&node| !self.ends[node]) {
            mean.fill(0.0);
            let mut total = Some(0u64);
            for child in self.below(node) {
                let weight = self.counts[child].unwrap_or(1).max(1) as f64;
                mean.iter_mut().zip(self.law(child)).for_each(|(mean, p)| *mean += weight * p);
                total = total.zip(self.counts[child]).map(|(sum, count)| sum.saturating_add(count));
            }
            normalise(&mut mean);
            self.laws[node * self.alphabet..][..self.alphabet].copy_from_slice(&mean);
            self.counts[node] = total;
        }
    }

    /// Smooths each law towards that of the context's more recent part.
    pub(super) fn smooth(&mut self) {
        let uniform = vec![1.0 / self.alphabet as f64; self.alphabet];
        let mut pending = vec![(0, None)];
        while let Some((node, parent)) = pending.pop() {
            let shorter = parent.map_or(&uniform[..], |parent| self.law(parent)).to_vec();
            let law = &mut self.laws[node * self.alphabet..][..self.alphabet];
            smooth(law, self.counts[node], &shorter);
            pending.extend(self.below(node).map(|child| (child, Some(node))));
        }
    }

    /// The contexts, sorted by their newest symbol, then the one before it, and so on.
    pub fn iter(&self) -> impl Iterator<Item = Context> {
        self.with_nodes().map(|(_, context)| context)
    }

    /// The same, each with its node.
    pub(super) fn with_nodes(&self) -> impl Iterator<Item = (usize, Context)> {
        let mut pending = vec![(0, Vec::new())];
        std::iter::from_fn(move || {
            loop {
                let (node, symbols) = pending.pop()?;
                let longer = |(symbol, child)| (child, [&[symbol], &symbols[..]].concat());
                pending.extend(self.children_of(node).rev().map(longer));
                let own = self.others[node] as usize;
                if self.ends[own] {
                    let (count, p) = (self.counts[own], self.law(own).into());
                    return Some((own, Context { symbols, count, p }));
                }
            }
        })
    }

    /// Follows `past`, newest first, from `node`. Returns the last node reached, and whether more
    /// of the past could not have led further.
    #[inline(always)]
    pub(super) fn descend(&self, mut node: usize, past: impl Iterator<Item = u8>) -> (usize, bool) {
        for symbol in past {
            match self.children[node * self.alphabet + usize::from(symbol)] {
                0 => return (self.others[node] as usize, true),
                child => node = child as usize,
            }
        }
        (node, self.ends[node])
    }

    /// The positions that the law of `node` was estimated from, if it was. A node that is no
    /// context stands for pasts that never occurred.
    pub(crate) fn observations(&self, node: usize) -> Option<u64> {
        self.counts[node].map(|count| if self.ends[node] { count } else { 0 })
    }

    /// Those of all contexts together.
    pub(crate) fn total_observations(&self) -> Option<u64> {
        self.counts[0]
    }

    pub(crate) fn nodes(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn law(&self, node: usize) -> &[f64] {
        &self.laws[node * self.alphabet..][..self.alphabet]
    }

    /// The law of every node, end to end.
    pub(super) fn laws(&self) -> &[f64] {
        &self.laws
    }
}
