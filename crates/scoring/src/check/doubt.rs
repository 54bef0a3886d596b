//! How far a fitted chain may be from the source that it was fitted to.
//!
//! The *doubt* of a context is the number of its visits in the data over that in the fit. The error
//! of its fitted law then has so many times the variance of the data's own frequencies. A law that
//! was not estimated has none.

use std::collections::HashMap;

use crate::chain::{Chain, Contexts, Rule};

/// What a context that the fit never saw is worth, in observations.
const UNSEEN: f64 = 0.25;

/// The doubt of each of the chain's contexts, given their `visits` in the data.
pub(super) fn doubts(chain: &Chain, visits: &[u64]) -> Vec<f64> {
    let (mut of_rule, of_start) = visits.split_at(visits.len() - chain.start().len());
    let mut doubts = match chain.rule() {
        _ if chain.labels().is_some() => {
            let of_stratum = |own: &Contexts| {
                of_contexts(own, of_rule.split_off(..own.nodes()).expect("each has visits"))
            };
            chain.strata().flat_map(of_stratum).collect()
        }
        Rule::Mtd(_, fitted) => vec![doubt(of_rule.iter().sum(), *fitted); of_rule.len()],
        Rule::Contexts(contexts) => of_contexts(contexts, of_rule),
    };
    doubts
        .extend(of_start.iter().zip(chain.start()).map(|(&visits, law)| doubt(visits, law.count)));
    doubts
}

fn doubt(visits: u64, fitted: Option<u64>) -> f64 {
    fitted.map_or(0.0, |fitted| visits.max(1) as f64 / UNSEEN.max(fitted as f64))
}

fn of_contexts(contexts: &Contexts, visits: &[u64]) -> Vec<f64> {
    // The contexts of one class of a minimal model each carry the count of all.
    let class = |node: usize| {
        let fitted = contexts.observations(node);
        let law = contexts.law(node).iter().fold(0u64, |hash, p| hash.rotate_left(7) ^ p.to_bits());
        (fitted, if fitted == Some(0) { node as u64 } else { law })
    };
    let mut of_class = HashMap::<_, u64>::new();
    for (node, visits) in visits.iter().enumerate() {
        *of_class.entry(class(node)).or_default() += visits;
    }
    (0..visits.len()).map(class).map(|class| doubt(of_class[&class], class.0)).collect()
}
