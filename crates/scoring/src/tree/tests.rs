//! Both walks against a search that lists every tree.

use std::f64::consts::LN_2;

use lagscan_kernels::PackedSequence;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

/// Runs of symbols, and the definitions of the costs.
struct Case {
    alphabet: usize,
    runs: Vec<Vec<u8>>,
    criterion: Criterion,
}

/// A tree's cost and its leaves.
type Scored = (f64, Vec<Vec<u8>>);

impl Case {
    /// Paths of a random chain of order 2 in which some transitions never happen.
    fn new(seed: u64, alphabet: usize, runs: usize, longest: usize) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut symbol = || random.random_range(0..alphabet) as u8;
        let choices: Vec<[u8; 3]> =
            (0..alphabet.pow(2)).map(|_| [symbol(), symbol(), symbol()]).collect();
        let mut run = || {
            let mut run = vec![random.random_range(0..alphabet) as u8; 2];
            for now in 0..random.random_range(1..longest) {
                let context = usize::from(run[now]) * alphabet + usize::from(run[now + 1]);
                run.push(choices[context][random.random_range(0..3)]);
            }
            run.split_off(1)
        };
        let criterion = if seed.is_multiple_of(2) { Criterion::Bic } else { Criterion::Kt };
        Self { alphabet, runs: (0..runs).map(|_| run()).collect(), criterion }
    }

    fn packed(&self) -> PackedSequence {
        let mut packed = PackedSequence::new(self.alphabet).unwrap();
        for (number, run) in self.runs.iter().enumerate() {
            packed.push(run).unwrap();
            if number % 2 == 0 { packed.end_record() } else { packed.push_missing(2) }
        }
        packed
    }

    /// What follows `context`: anywhere, or only where it starts a run.
    fn counts(&self, context: &[u8], heads: bool) -> Vec<u64> {
        let mut counts = vec![0; self.alphabet];
        for run in &self.runs {
            let blocks = run.windows(context.len() + 1).take(if heads { 1 } else { usize::MAX });
            blocks
                .filter(|b| b.starts_with(context))
                .for_each(|b| counts[b[context.len()] as usize] += 1);
        }
        counts
    }

    fn kt(&self, counts: &[u64]) -> f64 {
        let steps = counts.iter().flat_map(|&count| 0..count).enumerate();
        steps
            .map(|(all, same)| {
                ((all as f64 + self.alphabet as f64 / 2.0) / (same as f64 + 0.5)).ln()
            })
            .sum()
    }

    fn children(&self, context: &[u8]) -> Vec<Vec<u8>> {
        let longer = (0..self.alphabet).map(|symbol| [&[symbol as u8], context].concat());
        longer.filter(|child| self.counts(child, false).iter().any(|&count| count > 0)).collect()
    }

    /// Every tree under `context` that is at most `depth` deeper.
    fn trees(&self, context: &[u8], depth: usize) -> Vec<Scored> {
        let (counts, size) = (self.counts(context, false), self.alphabet as f64);
        let charge = |these: &[u64]| -> f64 {
            let total = counts.iter().sum::<u64>() as f64;
            these
                .iter()
                .zip(&counts)
                .map(|(&n, &all)| n as f64 * (total / all.max(1) as f64).ln())
                .sum()
        };
        let heads = self.counts(context, true);
        let (leaf, inner) = match (self.criterion, self.runs.len()) {
            (Criterion::Auto | Criterion::Bic, runs) => (
                charge(&counts) + (size - 1.0) / 2.0 * (self.runs.concat().len() as f64).ln(),
                if runs == 1 { 0.0 } else { charge(&heads) },
            ),
            (Criterion::Kt, 1) => (self.kt(&counts) + LN_2, self.kt(&heads) + LN_2),
            (Criterion::Kt, _) => (self.kt(&counts) + LN_2, charge(&heads) + LN_2),
        };
        let mut trees: Vec<Scored> = vec![(inner, Vec::new())];
        for child in self.children(context).iter().filter(|_| depth > 0) {
            let subtrees = self.trees(child, depth - 1);
            let pairs = trees.iter().flat_map(|a| subtrees.iter().map(move |b| (a, b)));
            trees = pairs.map(|(a, b)| (a.0 + b.0, [&a.1[..], &b.1].concat())).collect();
        }
        trees.retain(|(_, leaves)| leaves.len() > 1);
        trees.push((leaf, vec![context.to_vec()]));
        trees
    }

    fn ctw(&self, context: &[u8], depth: usize) -> f64 {
        let own = self.kt(&self.counts(context, false));
        if depth == 0 {
            return own;
        }
        let below: f64 =
            self.children(context).iter().map(|child| self.ctw(child, depth - 1)).sum();
        let split = below + self.kt(&self.counts(context, true));
        -((-own).exp() / 2.0 + (-split).exp() / 2.0).ln()
    }

    /// The results of both walks, which must agree.
    fn grow(&self, depth: usize) -> (rating::Rating, Node) {
        let (packed, engine) = (self.packed(), Engine::default());
        let rater =
            Rater::new(self.criterion, self.alphabet, packed.view().symbols(), self.runs.len());
        let (rating, root) = sorted::grow(packed.view(), depth, &rater, &engine).unwrap();
        let (other, same) = table::grow(packed.view(), depth, &rater, &engine).unwrap();
        assert_eq!((&root, rating.is_final()), (&same, other.is_final()));
        assert!(
            (rating.best() - other.best()).abs() < 1e-6
                && (rating.ctw.nats() - other.ctw.nats()).abs() < 1e-6
        );
        (rating, root)
    }
}

fn least(trees: &[Scored]) -> f64 {
    trees.iter().map(|tree| tree.0).fold(f64::INFINITY, f64::min)
}

#[test]
fn the_tree_is_the_best_of_all_trees() {
    let (mut depths, mut finals) = ([0; 5], [0; 2]);
    for seed in 0..1200 {
        let (alphabet, depth) = [(2, 4), (3, 2), (2, 1), (3, 3), (5, 2)][seed as usize % 5];
        let (runs, longest) = [(1, 200), (4, 30), (40, 5)][seed as usize % 3];
        let case = Case::new(seed, alphabet, runs, longest);
        let ((rating, root), trees) = (case.grow(depth), case.trees(&[], depth));
        let leaves: Vec<Vec<u8>> = root.leaves().map(|leaf| leaf.0).collect();
        let ours = trees.iter().find(|tree| tree.1 == leaves).expect("it is one of the trees");
        assert!(ours.0 - least(&trees) < 1e-7 && (rating.best() - ours.0).abs() < 1e-7, "{seed}");
        assert!(root.leaves().all(|(context, counts)| case.counts(&context, false) == counts));
        assert!((rating.ctw.nats() - case.ctw(&[], depth)).abs() < 1e-7, "{seed}");
        if rating.is_final() {
            let deeper = best_tree(case.packed().view(), 200, case.criterion, &Engine::default());
            assert!(deeper.unwrap().score > ours.0 - 1e-7, "{seed}");
        }
        depths[leaves.iter().map(Vec::len).max().unwrap()] += 1;
        finals[usize::from(rating.is_final())] += 1;
    }
    assert!(depths.iter().chain(&finals).all(|&cases| cases > 0), "{depths:?} {finals:?}");
}

#[test]
fn the_walks_agree_where_they_use_threads() {
    for (seed, alphabet, depth, runs) in
        [(1, 2, 17, 3), (2, 3, 11, 2000), (4, 4, 8, 2), (6, 40, 2, 5)]
    {
        Case::new(seed, alphabet, runs, 400_000 / runs).grow(depth);
    }
}

#[test]
fn contexts_may_be_longer_than_a_key() {
    // A 1 comes after exactly 150 symbols that are 0, or, with five symbols, after 50.
    for (alphabet, gap) in [(2, 150), (5, 50)] {
        let run = (0..400 * (gap + 1)).map(|now| u8::from(now % (gap + 1) == gap)).collect();
        let case = Case { alphabet, runs: vec![run], criterion: Criterion::Bic };
        let tree =
            best_tree(case.packed().view(), 300, case.criterion, &Engine::default()).unwrap();
        let leaves: Vec<_> = tree.root.leaves().collect();
        assert_eq!((leaves.len(), &leaves[0].0, tree.exhaustive), (gap + 1, &vec![0; gap], true));
        assert_eq!(leaves[0].1[..2], [0, 400]);
    }
}
