//! Draws any chain, symbol by symbol.

use lagscan_kernels::{block_symbols, symbol_width};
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
}

/// The state of a path that is being drawn: the generator, and the newest symbols.
pub(super) struct SymbolSampler<'a> {
    chain: &'a Chain,
    lookup: Lookup<'a>,
    laws: Bounds,
    random: Xoshiro256PlusPlus,
    /// At least the symbols that the largest lag reaches.
    past: Vec<u8>,
}

impl<'a> SymbolSampler<'a> {
    /// A chain whose past is stationary if its law has been solved, and otherwise uniform.
    pub fn new(chain: &'a Chain, seed: u64) -> Self {
        let (alphabet, order) = (chain.alphabet, chain.order());
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let uniform = |_| (random.next_u64() % alphabet as u64) as u8;
        let mut past: Vec<u8> = (0..order).map(uniform).collect();
        let (lookup, laws) = match &chain.rule {
            Rule::Mtd(mtd, _) => {
                let laws = [mtd.base.clone(), mtd.matrices.concat().concat()].concat();
                let weights = Bounds::new(mtd.weights.len(), &mtd.weights);
                (Lookup::Terms(weights), Bounds::new(alphabet, &laws))
            }
            Rule::Contexts(contexts) => {
                if let Some(law) = chain.stationary() {
                    let state = Bounds::new(law.len(), law).pick(0, random.next_u64());
                    past = block_symbols(state as u64, alphabet, order);
                }
                let shortcuts = shortcuts(chain, contexts);
                (Lookup::Contexts { contexts, shortcuts }, Bounds::new(alphabet, contexts.laws()))
            }
        };
        Self { chain, lookup, laws, random, past }
    }

    /// The next `len` symbols.
    pub fn draw(&mut self, len: usize) -> &[u8] {
        let Self { chain, lookup, laws, past, .. } = self;
        let (lags, width, mut random) =
            (&chain.lags[..], symbol_width(chain.alphabet), self.random.clone());
        if past.len() > 2 * chain.order() {
            past.drain(..past.len() - chain.order());
        }
        let start = past.len();
        past.resize(start + len, 0);
        let past = &mut past[..];
        match lookup {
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
        &self.past[start..]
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
