//! Sets of lags as polynomials over the field of two elements.
//!
//! "The xor of a bit and those 6 and 7 back" is 1 + z⁶ + z⁷. Bits that obey such a relation also obey
//! its multiples, such as its square 1 + z¹² + z¹⁴. So the divisor is the one to report.

/// A polynomial with the constant term 1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Polynomial(
    /// Bit i of word j is the coefficient of z^(64 j + i). The last word is not 0.
    Vec<u64>,
);

impl Polynomial {
    /// 1 plus z to the power of each lag.
    pub fn of_lags(lags: &[u64]) -> Self {
        let mut words = vec![0; lags.iter().max().map_or(0, |lag| lag / 64) as usize + 1];
        for power in lags.iter().chain(&[0]) {
            words[*power as usize / 64] ^= 1 << (power % 64);
        }
        Self::of_words(words)
    }

    pub(super) fn of_words(mut words: Vec<u64>) -> Self {
        words.truncate(degree(&words).map_or(0, |degree| degree / 64 + 1));
        Self(words)
    }

    /// The powers of its terms other than the constant, ascending.
    pub fn lags(&self) -> Vec<u64> {
        (1..=self.degree()).filter(|&power| bit(&self.0, power as usize)).collect()
    }

    /// The largest lag.
    pub fn degree(&self) -> u64 {
        degree(&self.0).unwrap_or(0) as u64
    }

    /// The quotient, if nothing remains.
    pub fn divided_by(&self, divisor: &Self) -> Option<Self> {
        let mut rest = self.0.clone();
        let quotient = divide(&mut rest, &divisor.0);
        rest.is_empty().then(|| Self::of_words(quotient))
    }

    /// Whether bits that obey the relation of the lags `known` must obey that of `lags` too.
    pub fn implies(known: &[u64], lags: &[u64]) -> bool {
        Self::of_lags(lags).divided_by(&Self::of_lags(known)).is_some()
    }

    /// The greatest common divisor.
    pub fn gcd(&self, other: &Self) -> Self {
        let (mut a, mut b) = (self.0.clone(), other.0.clone());
        while !b.is_empty() {
            divide(&mut a, &b);
            std::mem::swap(&mut a, &mut b);
        }
        Self(a)
    }

    /// The period of bits that obey it and no divisor of it, if that is at most `longest`: the least
    /// T for which it divides 1 + z^T.
    pub fn period(&self, longest: u64) -> Option<u64> {
        let (mut power, mut next) = (vec![0; self.0.len()], vec![0; self.0.len()]);
        power[0] = 1;
        (1..=longest).find(|_| {
            next.fill(0);
            add_shifted(&mut next, &power, 1);
            if bit(&next, self.degree() as usize) {
                add_shifted(&mut next, &self.0, 0);
            }
            std::mem::swap(&mut power, &mut next);
            degree(&power) == Some(0)
        })
    }
}

#[inline(always)]
pub(super) fn bit(words: &[u64], index: usize) -> bool {
    words[index / 64] >> (index % 64) & 1 == 1
}

fn degree(words: &[u64]) -> Option<usize> {
    words.iter().rposition(|&word| word != 0).map(|last| 64 * last + words[last].ilog2() as usize)
}

/// Leaves the remainder in `rest`, and returns the quotient.
fn divide(rest: &mut Vec<u64>, divisor: &[u64]) -> Vec<u64> {
    let (mut quotient, least) = (vec![0; rest.len()], degree(divisor).expect("no divisor is 0"));
    loop {
        let left = degree(rest);
        rest.truncate(left.map_or(0, |degree| degree / 64 + 1));
        let Some(shift) = left.and_then(|degree| degree.checked_sub(least)) else {
            return quotient;
        };
        add_shifted(rest, divisor, shift);
        quotient[shift / 64] |= 1 << (shift % 64);
    }
}

/// A word of a polynomial times z^(`shift` % 64), from that word and the one `before` it.
#[inline(always)]
pub(super) fn shifted(word: u64, before: u64, shift: usize) -> u64 {
    word << (shift % 64) | before >> 1 >> (63 - shift % 64)
}

/// Adds `term` times z^`shift` to `sum`, as far as that reaches.
#[inline(always)]
pub(super) fn add_shifted(sum: &mut [u64], term: &[u64], shift: usize) {
    let sum = &mut sum[shift / 64..];
    sum[0] ^= shifted(term[0], 0, shift);
    for (sum, (&word, &before)) in sum[1..].iter_mut().zip(term[1..].iter().zip(term)) {
        *sum ^= shifted(word, before, shift);
    }
    if let Some(top) = sum.get_mut(term.len()) {
        *top ^= shifted(0, term[term.len() - 1], shift);
    }
}
