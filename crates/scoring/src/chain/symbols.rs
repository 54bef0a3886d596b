//! Draws any chain, symbol by symbol.

use lagscan_kernels::{Labels, block_symbols, symbol_width};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::contexts::Contexts;
use super::rule::{Chain, Rule};

/// For each of many laws, the bounds that cut a uniform 64-bit number into its symbols.
struct Bounds {
    per_law: usize,
    bounds: Vec<u64>,
}

impl Bounds {
    /// From laws of `symbols` probabilities, end to end.
    fn new(symbols: usize, laws: &[f64]) -> Self {
        let bounds = laws.chunks_exact(symbols).flat_map(|law| {
            law[..symbols - 1].iter().scan(0.0, |sum, p| {
                *sum += p;
                Some((*sum * 2f64.powi(64)) as u64)
            })
        });
        Self { per_law: symbols - 1, bounds: bounds.collect() }
    }

    #[inline(always)]
    fn pick(&self, law: usize, uniform: u64) -> usize {
        self.bounds[law * self.per_law..][..self.per_law].partition_point(|&bound| bound <= uniform)
    }
}

/// How the law of a position is found.
enum Lookup<'a> {
    /// Draw one of an MTD's terms by its weight.
    Terms(Bounds),
    /// Walk down the trie. The newest symbols, packed, index a shortcut: the node that they lead
    /// to, and the number of lags that this has used up.
    Contexts { contexts: &'a Contexts, shortcuts: Vec<(u32, u32)> },
    /// Ask the stratum of the position's label.
    Strata(&'a Labels<'static>),
}

/// The state of a path that is being drawn: the generator, and the newest symbols.
pub(super) struct SymbolSampler<'a> {
    chain: &'a Chain,
    lookup: Lookup<'a>,
    laws: Bounds,
    /// The stationary law of a whole past, if records begin by that.
    states: Option<Bounds>,
    random: Xoshiro256PlusPlus,
    /// The record so far, or at least as much of it as the chain reaches.
    past: Vec<u8>,
    /// How far into its record the next symbol lies; below 0 while the chain runs in.
    offset: i64,
}

impl<'a> SymbolSampler<'a> {
    /// Prepares the tables. A record must then [begin](Self::begin).
    pub fn new(chain: &'a Chain, seed: u64) -> Self {
        let (alphabet, random) = (chain.alphabet, Xoshiro256PlusPlus::seed_from_u64(seed));
        let mut states = None;
        let (lookup, laws) = match (chain.labels(), &chain.rule) {
            (Some(labels), _) => {
                let laws = Vec::from_iter(chain.strata().flat_map(Contexts::laws).copied());
                (Lookup::Strata(labels), Bounds::new(alphabet, &laws))
            }
            (_, Rule::Mtd(mtd, _)) => {
                let laws = [mtd.base.clone(), mtd.matrices.concat().concat()].concat();
                let weights = Bounds::new(mtd.weights.len(), &mtd.weights);
                (Lookup::Terms(weights), Bounds::new(alphabet, &laws))
            }
            (_, Rule::Contexts(contexts)) => {
                let law = chain.start().is_empty().then(|| chain.stationary()).flatten();
                states = law.map(|law| Bounds::new(law.len(), law));
                let shortcuts = shortcuts(chain, contexts);
                (Lookup::Contexts { contexts, shortcuts }, Bounds::new(alphabet, contexts.laws()))
            }
        };
        Self { chain, lookup, laws, states, random, past: Vec::new(), offset: 0 }
    }

    /// Begins a record, so many symbols early. A chain with a start has no past yet. The past of any
    /// other is stationary if its law has been solved, and otherwise uniform.
    pub fn begin(&mut self, early: u64) {
        self.offset = -(early as i64);
        let (alphabet, order) = (self.chain.alphabet, self.chain.order());
        self.past.clear();
        if self.chain.start().is_empty() {
            self.past.extend((0..order).map(|_| (self.random.next_u64() % alphabet as u64) as u8));
        }
        if let Some(states) = &self.states {
            self.past =
                block_symbols(states.pick(0, self.random.next_u64()) as u64, alphabet, order);
        }
    }

    /// The next `len` symbols.
    pub fn draw(&mut self, len: usize) -> &[u8] {
        let (chain, reach) = (self.chain, self.chain.reach());
        if self.past.len() > 2 * reach {
            self.past.drain(..self.past.len() - reach);
        }
        let (start, mut scratch) = (self.past.len(), vec![0.0; chain.alphabet]);
        while self.past.len() < reach.min(start + len) {
            let law =
                Bounds::new(chain.alphabet, chain.forecast_beginning(&self.past, &mut scratch).p);
            self.past.push(law.pick(0, self.random.next_u64()) as u8);
        }
        self.offset += len as i64;
        self.extend(start + len - self.past.len());
        &self.past[start..]
    }

    /// Adds `len` symbols that have their whole past, and end before the offset.
    fn extend(&mut self, len: usize) {
        let Self { chain, lookup, laws, past, offset, .. } = self;
        let (lags, width, mut random) =
            (&chain.lags[..], symbol_width(chain.alphabet), self.random.clone());
        let start = past.len();
        past.resize(start + len, 0);
        let past = &mut past[..];
        match lookup {
            Lookup::Strata(labels) => {
                let strata = chain.varying.as_ref().map_or(&[][..], |varying| &varying.strata);
                for (now, offset) in (start..start + len).zip(*offset - len as i64..) {
                    let (contexts, before) = &strata[usize::from(labels.at(0, offset))];
                    let (node, _) =
                        contexts.descend(0, lags.iter().map(|&lag| past[now - lag as usize]));
                    past[now] = laws.pick(before + node, random.next_u64()) as u8;
                }
            }
            Lookup::Terms(weights) => {
                for now in start..start + len {
                    let term = if lags.is_empty() { 0 } else { weights.pick(0, random.next_u64()) };
                    let law = term.checked_sub(1).map_or(0, |term| {
                        1 + term * chain.alphabet + usize::from(past[now - lags[term] as usize])
                    });
                    past[now] = laws.pick(law, random.next_u64()) as u8;
                }
            }
            Lookup::Contexts { contexts, shortcuts } => {
                let newest = past[start.saturating_sub(SHORTCUT_BITS)..start].iter();
                let mut recent =
                    newest.fold(0, |code, &symbol| code << width | usize::from(symbol));
                for now in start..start + len {
                    let (node, done) = shortcuts[recent & (shortcuts.len() - 1)];
                    let rest = lags[done as usize..].iter().map(|&lag| past[now - lag as usize]);
                    let symbol =
                        laws.pick(contexts.descend(node as usize, rest).0, random.next_u64());
                    past[now] = symbol as u8;
                    recent = recent << width | symbol;
                }
            }
        }
        self.random = random;
    }
}

/// The most bits of recent symbols that index the shortcuts.
const SHORTCUT_BITS: usize = 14;

fn shortcuts(chain: &Chain, contexts: &Contexts) -> Vec<(u32, u32)> {
    let width = symbol_width(chain.alphabet);
    let adjacent = chain.lags.iter().zip(1..).take_while(|&(&lag, back)| lag == back).count();
    let levels = adjacent.min(SHORTCUT_BITS / width);
    let shortcut = |recent: usize| {
        let symbol =
            |level: usize| (recent >> (level * width) & ((1 << width) - 1)).min(chain.alphabet - 1);
        let (node, ended) = contexts.descend(0, (0..levels).map(|level| symbol(level) as u8));
        (node as u32, if ended { chain.lags.len() } else { levels } as u32)
    };
    (0..1 << (levels * width)).map(shortcut).collect()
}
