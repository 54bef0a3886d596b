//! Takes the digits of a code apart without dividing.

/// Divides numbers below 2^63 by a constant.
///
/// # Safety
/// [`Self::digits`] must give less than its `size`: that indexes a table unchecked.
pub(super) unsafe trait Divisor: Copy + Sync {
    fn new(divisor: u64) -> Self;

    /// The quotient and the remainder.
    fn split(self, value: u64) -> (u64, u64);

    /// The number that [`Self::split`] takes apart into these.
    fn join(self, quotient: u64, remainder: u64) -> u64;

    /// What gives `value / unit % size`. The product of the two is at most 2^32.
    fn digits(unit: u64, size: u64) -> impl Fn(u32) -> usize;
}

/// For powers of two.
#[derive(Clone, Copy)]
pub(super) struct Shift {
    bits: u32,
    mask: u64,
}

// SAFETY: no value under the mask `size - 1` is more than that.
unsafe impl Divisor for Shift {
    fn new(divisor: u64) -> Self {
        assert!(divisor.is_power_of_two());
        Self { bits: divisor.ilog2(), mask: divisor - 1 }
    }

    #[inline(always)]
    fn split(self, value: u64) -> (u64, u64) {
        (value >> self.bits, value & self.mask)
    }

    #[inline(always)]
    fn join(self, quotient: u64, remainder: u64) -> u64 {
        quotient << self.bits | remainder
    }

    #[inline(always)]
    fn digits(unit: u64, size: u64) -> impl Fn(u32) -> usize {
        let (bits, mask) = (unit.ilog2(), (size - 1) as u32);
        move |value| (value >> bits & mask) as usize
    }
}

/// Multiplies by 2^(63 + `bits`) / `divisor`, rounded up. That errs by less than 2^-`bits`, which is at
/// most 1 / `divisor`, and so never reaches the next whole number.
#[derive(Clone, Copy)]
pub(super) struct Reciprocal {
    divisor: u64,
    factor: u64,
    bits: u32,
}

// SAFETY: the digits are a fraction below 1 times `size`, rounded down.
unsafe impl Divisor for Reciprocal {
    fn new(divisor: u64) -> Self {
        let bits = divisor.next_power_of_two().ilog2();
        Self { divisor, factor: (1u128 << (63 + bits)).div_ceil(divisor.into()) as u64, bits }
    }

    #[inline(always)]
    fn split(self, value: u64) -> (u64, u64) {
        let quotient =
            ((u128::from(2 * value) * u128::from(self.factor)) >> 64) as u64 >> self.bits;
        (quotient, value - quotient * self.divisor)
    }

    #[inline(always)]
    fn join(self, quotient: u64, remainder: u64) -> u64 {
        quotient * self.divisor + remainder
    }

    /// The fraction of `value / (unit * size)`, in 64 bits, has those digits first.
    #[inline(always)]
    fn digits(unit: u64, size: u64) -> impl Fn(u32) -> usize {
        let factor = (u64::MAX / (unit * size)).wrapping_add(1);
        move |value| {
            ((u128::from(factor.wrapping_mul(value.into())) * u128::from(size)) >> 64) as usize
        }
    }
}
