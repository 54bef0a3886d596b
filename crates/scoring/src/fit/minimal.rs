//! The minimal Markov model: contexts that the data cannot tell apart share one law.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use lagscan_kernels::{Engine, Transitions};
use rayon::prelude::*;

use crate::law::row_cost;
use crate::{Error, Result};

/// The most contexts that are merged. The time grows with their square.
const MAX_CONTEXTS: usize = 1 << 14;

/// Contexts with one law.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class {
    /// Their codes, ascending.
    pub contexts: Vec<u64>,
    /// How often each symbol follows any of them.
    pub counts: Vec<u64>,
}

/// From one class for each context that occurs, merges the two that lose the least likelihood, for
/// as long as that is less than `penalty`, the price of a class. The classes are sorted by their
/// first context.
pub(super) fn merge(table: &Transitions, penalty: f64, engine: &Engine) -> Result<Vec<Class>> {
    let seen = table.contexts().len();
    if seen > MAX_CONTEXTS {
        return Err(Error::InvalidArgument(format!(
            "a minimal model merges at most {MAX_CONTEXTS} contexts, and {seen} occur; give fewer lags, or use `tree`"
        )));
    }
    // A merged class takes a new number, so a number always means the same counts.
    let class =
        |(context, counts): (u64, &[u64])| Class { contexts: vec![context], counts: counts.into() };
    let mut classes: Vec<Class> = table.rows().map(class).collect();
    let mut costs: Vec<f64> =
        classes.iter().map(|class| row_cost(class.counts.iter().copied())).collect();
    let mut alive: Vec<usize> = (0..seen).collect();
    // Each class looks among the earlier ones. A loss is not negative, so its bits sort as it does.
    let nearest = |classes: &[Class], costs: &[f64], alive: &[usize], i: usize| {
        let loss = |&j: &usize| {
            let pooled = classes[i].counts.iter().zip(&classes[j].counts).map(|(a, b)| a + b);
            let loss = row_cost(pooled) - costs[i] - costs[j];
            (if loss > 0.0 { loss.to_bits() } else { 0 }, Reverse(j))
        };
        let earlier = &alive[..alive.partition_point(|&j| j < i)];
        let (loss, Reverse(j)) = earlier.par_iter().with_min_len(512).map(loss).min()?;
        Some((Reverse(loss), i, j))
    };
    let mut pairs: BinaryHeap<_> =
        (0..seen).filter_map(|i| nearest(&classes, &costs, &alive, i)).collect();
    while let Some((Reverse(loss), mut i, j)) = pairs.pop() {
        if f64::from_bits(loss) >= penalty {
            break;
        }
        engine.advance(0)?;
        let Ok(later) = alive.binary_search(&i) else { continue };
        if let Ok(earlier) = alive.binary_search(&j) {
            let mut contexts = std::mem::take(&mut classes[i].contexts);
            contexts.extend(std::mem::take(&mut classes[j].contexts));
            let counts = classes[i].counts.iter().zip(&classes[j].counts).map(|(a, b)| a + b);
            costs.push(row_cost(counts.clone()));
            classes.push(Class { contexts, counts: counts.collect() });
            i = classes.len() - 1;
            alive.remove(later);
            alive.remove(earlier);
            alive.push(i);
        }
        pairs.extend(nearest(&classes, &costs, &alive, i));
    }
    classes.retain(|class| !class.contexts.is_empty());
    classes.iter_mut().for_each(|class| class.contexts.sort_unstable());
    classes.sort_by_key(|class| class.contexts[0]);
    Ok(classes)
}
