//! Paths of a chain. They depend on the seed alone, and a shorter path is the start of a longer.

use lagscan_kernels::PackedSequence;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Chain;
use super::bits::BitSampler;

/// The most symbols in a [`Stretch`].
const STRETCH: u64 = 1 << 21;

/// A part of a path. Every part but the last is a whole number of bytes of bits.
#[derive(Clone, Copy, Debug)]
pub enum Stretch<'a> {
    /// This many bits, the oldest the highest of the first word.
    Bits(&'a [u64], usize),
    /// One symbol a byte.
    Symbols(&'a [u8]),
}

impl<'a> Stretch<'a> {
    /// The number of symbols.
    pub fn count(self) -> usize {
        match self {
            Self::Bits(_, len) => len,
            Self::Symbols(symbols) => symbols.len(),
        }
    }

    /// One symbol a byte.
    pub fn symbols(self, scratch: &'a mut Vec<u8>) -> &'a [u8] {
        match self {
            Self::Symbols(symbols) => symbols,
            Self::Bits(words, len) => {
                scratch.resize(64 * words.len(), 0);
                for (symbols, word) in scratch.chunks_exact_mut(64).zip(words) {
                    for (eight, byte) in symbols.chunks_exact_mut(8).zip(word.to_be_bytes()) {
                        let spread = u64::from(byte).wrapping_mul(0x8040_2010_0804_0201) >> 7;
                        eight.copy_from_slice(&(spread & 0x0101_0101_0101_0101).to_le_bytes());
                    }
                }
                &scratch[..len]
            }
        }
    }

    /// The whole bytes of a binary path, eight symbols each, the oldest the highest bit.
    pub fn bits(self) -> Vec<u8> {
        match self {
            Self::Bits(words, len) => {
                let mut bytes: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
                bytes.truncate(len / 8);
                bytes
            }
            Self::Symbols(symbols) => {
                let gather = |eight| u64::from_le_bytes(eight).wrapping_mul(0x8040_2010_0804_0201);
                symbols.as_chunks().0.iter().map(|&eight| (gather(eight) >> 56) as u8).collect()
            }
        }
    }
}

impl Chain {
    /// A stationary path of `n` symbols.
    pub fn sample(&self, n: u64, seed: u64) -> PackedSequence {
        let mut path = PackedSequence::new(self.alphabet).expect("the alphabet was checked");
        let mut scratch = Vec::new();
        self.stream(n, seed, |stretch| path.push(stretch.symbols(&mut scratch)))
            .expect("a chain draws only its own symbols");
        path
    }

    /// Hands the same path as [`Self::sample`] to `visit`, stretch by stretch.
    pub fn stream<E>(
        &self,
        n: u64,
        seed: u64,
        mut visit: impl FnMut(Stretch) -> Result<(), E>,
    ) -> Result<(), E> {
        let lengths =
            |n: u64| (0..n).step_by(STRETCH as usize).map(move |at| STRETCH.min(n - at) as usize);
        let burn_in = self.burn_in();
        if self.alphabet == 2 {
            let mut sampler = BitSampler::new(&self.lags, &self.mtd, seed);
            lengths(burn_in).for_each(|len| _ = sampler.draw(len));
            return lengths(n).try_for_each(|len| visit(Stretch::Bits(sampler.draw(len), len)));
        }
        let mut sampler = SymbolSampler::new(self, seed);
        lengths(burn_in).for_each(|len| _ = sampler.draw(len));
        lengths(n).try_for_each(|len| visit(Stretch::Symbols(sampler.draw(len))))
    }

    /// The symbols to discard so that the start is forgotten.
    ///
    /// A symbol depends on the past with a probability of at most the sum of the oscillations, so
    /// each span of `order` symbols shrinks the start's influence by that factor.
    fn burn_in(&self) -> u64 {
        const REMAINING: f64 = 1e-9;
        let (order, shrink) = (self.order() as f64, self.mtd.oscillations().iter().sum::<f64>());
        let spans = if shrink < 1.0 - REMAINING {
            libm::log(REMAINING / order.max(1.0)) / libm::log(shrink)
        } else {
            65536.0
        };
        (order * spans.ceil()).min(2f64.powi(31)) as u64
    }
}

/// For each of many laws, the bounds that cut a uniform 64-bit number into its symbols.
struct Bounds {
    per_law: usize,
    bounds: Vec<u64>,
}

impl Bounds {
    fn new<'a>(symbols: usize, laws: impl Iterator<Item = &'a [f64]>) -> Self {
        let cut = |law: &'a [f64]| {
            law[..symbols - 1].iter().scan(0.0, |sum, p| {
                *sum += p;
                Some((*sum * 2f64.powi(64)) as u64)
            })
        };
        Self { per_law: symbols - 1, bounds: laws.flat_map(cut).collect() }
    }

    #[inline(always)]
    fn pick(&self, law: usize, uniform: u64) -> usize {
        self.bounds[law * self.per_law..][..self.per_law].partition_point(|&bound| bound <= uniform)
    }
}

/// Any chain on its way, symbol by symbol.
struct SymbolSampler<'a> {
    chain: &'a Chain,
    weights: Bounds,
    laws: Bounds,
    random: Xoshiro256PlusPlus,
    /// At least the symbols that the largest lag reaches.
    past: Vec<u8>,
}

impl<'a> SymbolSampler<'a> {
    fn new(chain: &'a Chain, seed: u64) -> Self {
        let Chain { alphabet, mtd, .. } = chain;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let past =
            (0..chain.order()).map(|_| (random.next_u64() % *alphabet as u64) as u8).collect();
        let weights = Bounds::new(mtd.weights.len(), [&mtd.weights[..]].into_iter());
        let laws = [&mtd.base].into_iter().chain(mtd.matrices.iter().flatten()).map(|law| &law[..]);
        Self { chain, weights, laws: Bounds::new(*alphabet, laws), random, past }
    }

    fn draw(&mut self, len: usize) -> &[u8] {
        let Self { chain, weights, laws, random, past } = self;
        if past.len() > 2 * chain.order() {
            past.drain(..past.len() - chain.order());
        }
        let start = past.len();
        past.resize(start + len, 0);
        for now in start..start + len {
            let term = if chain.lags.is_empty() { 0 } else { weights.pick(0, random.next_u64()) };
            let law = term.checked_sub(1).map_or(0, |term| {
                1 + term * chain.alphabet + usize::from(past[now - chain.lags[term] as usize])
            });
            past[now] = laws.pick(law, random.next_u64()) as u8;
        }
        &past[start..]
    }
}
