//! The mixture of context trees against its definition.

use std::collections::BTreeMap;

use lagscan_kernels::{Engine, PackedSequence};
use lagscan_scoring::chain::Forecaster;
use lagscan_scoring::ctw::{self, Weighting};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

/// Stands before a record's first symbol.
const START: u8 = u8::MAX;

/// Context-tree weighting, plainly: the counts after every context, newest symbol first.
struct Reference {
    counts: BTreeMap<Vec<u8>, Vec<f64>>,
    alphabet: usize,
    prior: Weighting,
}

impl Reference {
    fn new(records: &[Vec<u8>], alphabet: usize, prior: Weighting) -> Self {
        let mut own = Self { counts: BTreeMap::new(), alphabet, prior };
        for record in records {
            (0..record.len()).for_each(|now| own.add(&record[..=now], 1.0));
        }
        own
    }

    /// Counts the last symbol of `block`.
    fn add(&mut self, block: &[u8], times: f64) {
        let (&symbol, past) = block.split_last().unwrap();
        let past =
            Vec::from_iter(past.iter().rev().copied().chain([START]).take(self.prior.max_depth));
        for len in 0..=past.len() {
            let row = self.counts.entry(past[..len].into()).or_insert(vec![0.0; self.alphabet]);
            row[usize::from(symbol)] += times;
        }
    }

    fn code_length(&self, context: &[u8]) -> f64 {
        let Some(counts) = self.counts.get(context) else { return 0.0 };
        let Weighting { max_depth, branching, dirichlet, .. } = self.prior;
        let rising = |weight: f64, count: f64| libm::lgamma(weight + count) - libm::lgamma(weight);
        let leaf = rising(dirichlet * self.alphabet as f64, counts.iter().sum())
            - counts.iter().map(|&count| rising(dirichlet, count)).sum::<f64>();
        if context.len() == max_depth || context.last() == Some(&START) {
            return leaf;
        }
        let longer =
            (0..self.alphabet as u8).chain([START]).map(|older| [context, &[older]].concat());
        let split: f64 = longer.map(|context| self.code_length(&context)).sum();
        let least = leaf.min(split);
        least - ((1.0 - branching) * (least - leaf).exp() + branching * (least - split).exp()).ln()
    }

    /// What one more symbol adds to the code length.
    fn surprise(&mut self, block: &[u8]) -> f64 {
        self.add(block, 1.0);
        let with = self.code_length(&[]);
        self.add(block, -1.0);
        with - self.code_length(&[])
    }
}

/// Records of a chain in which lags 1 and 3 pick among three successors.
fn records(rng: &mut Rng, alphabet: usize, count: usize, len: usize) -> Vec<Vec<u8>> {
    let table = Vec::from_iter((0..4 * alphabet).map(|_| rng.random_range(0..alphabet) as u8));
    let record = |_| {
        let mut record = vec![0; 3];
        for now in 3..len + 3 {
            let choice = usize::from(record[now - 3] % 2) + rng.random_range(0..3);
            record.push(table[4 * usize::from(record[now - 1]) + choice]);
        }
        record.split_off(3)
    };
    (0..count).map(record).collect()
}

fn packed(records: &[Vec<u8>], alphabet: usize) -> PackedSequence {
    let mut packed = PackedSequence::new(alphabet).unwrap();
    for record in records {
        packed.end_record();
        packed.push(record).unwrap();
    }
    packed
}

#[test]
fn the_evidence_and_the_predictions_are_those_of_the_mixture_of_all_trees() {
    for seed in 0..30 {
        let alphabet = [2, 3, 4, 7, 1][seed as usize % 5];
        let (count, len, depth) = [(1, 400, 6), (40, 9, 4), (3, 60, 0)][seed as usize % 3];
        let mut all = records(&mut Rng::seed_from_u64(seed), alphabet, count + 1, len);
        let new = Vec::from_iter(all.pop().unwrap().into_iter().take(40));
        let mixture =
            ctw::fit(packed(&all, alphabet).view(), Some(depth), &Engine::default()).unwrap();
        let prior = mixture.weighting;
        let mut reference = Reference::new(&all, alphabet, prior);
        assert!((reference.code_length(&[]) - prior.code_length).abs() < 1e-6, "{seed}");
        let plain = Weighting { branching: 0.5, dirichlet: 0.5, ..prior };
        assert!(
            prior.code_length <= Reference::new(&all, alphabet, plain).code_length(&[]) + 1e-6,
            "{seed}"
        );

        let (chain, path) =
            (mixture.chain().unwrap(), packed(std::slice::from_ref(&new), alphabet));
        let (mut ours, mut exact) = (0.0, 0.0);
        Forecaster::new(&chain, path.view()).each(
            depth as u64..new.len() as u64,
            |forecast, symbol| {
                ours -= forecast.p[usize::from(symbol.unwrap())].ln();
            },
        );
        (depth..new.len()).for_each(|now| exact += reference.surprise(&new[..=now]));
        assert!((ours - exact).abs() <= 0.02 * exact + 0.05, "{seed}: {ours}, not {exact}");
    }
}

#[test]
fn the_depth_grows_as_far_as_it_matters() {
    // A 1 comes after exactly 40 symbols that are 0.
    let sparse = Vec::from_iter((0..4100).map(|now| u8::from(now % 41 == 40)));
    let (path, engine) = (packed(&[sparse], 2), Engine::default());
    let mixture = ctw::fit(path.view(), None, &engine).unwrap();
    let loss = Forecaster::new(&mixture.chain().unwrap(), path.view()).loss(&engine).unwrap();
    assert!(mixture.depth() >= 40 && loss.nats < 10.0, "{} {loss:?}", mixture.depth());

    let rng = &mut Rng::seed_from_u64(1);
    let fair = packed(&[Vec::from_iter((0..50_000).map(|_| rng.random_range(0..4)))], 4);
    assert!(ctw::fit(fair.view(), None, &engine).unwrap().contexts.len() < 30);
}
