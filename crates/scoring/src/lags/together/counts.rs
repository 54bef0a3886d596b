//! The counts of a xor, and what they say.

use std::ops::Range;

use lagscan_kernels::Phases;

use super::{Proposal, Relation, Search};
use crate::Result;
use crate::lags::deviation::Deviation;
use crate::lags::table::{Table, real};
use crate::lags::{Candidate, Counter, PValue, XorRequest};
use crate::tail::ln_chi_square_tail;

/// The counts of a xor and the present bit, indexed by `[at its phases][context][xor][present bit]`.
pub(super) struct XorCounts(pub Vec<u64>);

impl XorCounts {
    pub fn of(
        lags: &[u64],
        phases: Phases,
        given: &[Candidate],
        positions: Range<u64>,
        counter: &dyn Counter,
    ) -> Result<Self> {
        let request = XorRequest { given: given.into(), lags: lags.into(), phases, positions };
        counter.count_xor(&request).map(Self)
    }

    /// The contexts outside the phases, and those at them.
    fn halves(&self) -> [&[[u64; 4]]; 2] {
        let contexts = self.0.as_chunks().0;
        contexts.split_at(contexts.len() / 2).into()
    }

    /// The counts at the phases, whatever the context.
    fn pooled(&self) -> [u64; 4] {
        std::array::from_fn(|cell| self.halves()[1].iter().map(|context| context[cell]).sum())
    }

    pub fn positions(&self) -> f64 {
        real(self.pooled().iter().sum())
    }

    /// P(the whole xor is 0) - P(it is 1).
    pub fn bias(&self) -> f64 {
        let [n00, n01, n10, n11] = self.pooled().map(real);
        (n00 + n11 - n01 - n10) / self.positions().max(1.0)
    }

    /// How far the xor of the lags moves the present bit. A bias of the bits does not make it larger.
    pub fn effect(&self) -> f64 {
        self.table(|table| table.shift().unwrap_or(0.0).abs())
    }

    /// The nats that the xor of the lags saves in coding the present bits.
    pub fn information(&self) -> f64 {
        self.table(|table| table.information())
    }

    fn table(&self, read: fn(Table) -> f64) -> f64 {
        read(Table { counts: &self.pooled(), rows: 2, columns: 2 })
    }

    /// The logarithm of the p-value of the xor, given the contexts. At some phases only, it must
    /// also act more there than at the others.
    pub fn ln_p(&self) -> f64 {
        let [outside, inside] = self.halves().map(deviation);
        let variance = inside.variance + outside.variance;
        let excess = inside.excess - (inside.excess + outside.excess) * inside.variance / variance;
        let contrast = excess * excess * variance / (inside.variance * outside.variance);
        let contrast =
            if contrast.is_finite() { ln_chi_square_tail(contrast, 1.0) } else { f64::MIN };
        inside.ln_p().max(contrast)
    }

    /// The same outside the phases, with no comparison.
    pub fn ln_p_outside(&self) -> f64 {
        deviation(self.halves()[0]).ln_p()
    }

    /// The same with no context.
    pub fn ln_p_alone(&self) -> f64 {
        deviation(&[self.pooled()]).ln_p()
    }

    pub fn relation(&self, proposal: &Proposal, ln_p: f64) -> Relation {
        let Proposal { search, ref lags, phases, .. } = *proposal;
        let cycle = (phases.cycle > 1).then_some(phases.cycle);
        let several = phases.iter().filter(|_| phases.mask.count_ones() > 1);
        Relation {
            lags: lags.clone(),
            cycle,
            phase: cycle.and(phases.iter().next()),
            phases: several.collect(),
            degree: cycle
                .filter(|_| search == Search::Recurrence)
                .map(|cycle| lags[lags.len() - 1] / cycle),
            xor: u8::from(self.bias() < 0.0),
            effect: self.bias().abs(),
            error_rate: None,
            is_recurrence: false,
            p: PValue::of_ln(ln_p),
        }
    }
}

/// That of the test of Cochran, Mantel and Haenszel.
fn deviation(contexts: &[[u64; 4]]) -> Deviation {
    let mut pooled = Deviation::default();
    contexts
        .iter()
        .filter_map(|context| Deviation::of_bits(context.map(real)))
        .for_each(|cell| pooled += cell);
    pooled
}
