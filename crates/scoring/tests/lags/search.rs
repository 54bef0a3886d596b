//! What each method finds, what stops it, and how it asks for counts.

use std::cell::RefCell;

use lagscan_kernels::{Backend, Engine, LagCounts, PackedSequence, Settings};
use lagscan_scoring::Result;
use lagscan_scoring::chain::Chain;
use lagscan_scoring::lags::{
    Brief, Counter, LagsOptions, LocalCounter, Method, Proposals, Request, Shape, Stop, XorRequest,
    select,
};

use crate::paths::{broken, copying, skewed, symbols, varying};
use crate::{rate, search};

fn by(method: Method, max_lag: u64) -> LagsOptions {
    LagsOptions { method, max_lag: Some(max_lag), ..Default::default() }
}

fn slides_path(n: u64, seed: u64) -> PackedSequence {
    Chain::binary_mtd(&[(1, 0.16), (5, -0.16)]).unwrap().sample(n, seed)
}

/// Adds up the counts of three parts of each request, as a cluster would, and notes the requests.
struct InParts<'a> {
    local: LocalCounter<'a>,
    /// The lags and the positions of each request.
    sizes: RefCell<Vec<(u64, u64)>>,
}

impl<'a> InParts<'a> {
    fn new(engine: &'a Engine, path: &'a PackedSequence) -> Self {
        Self { local: LocalCounter::new(engine, path.view(), &[]), sizes: RefCell::default() }
    }
}

impl Counter for InParts<'_> {
    fn shape(&self) -> &Shape {
        self.local.shape()
    }

    fn memory(&self) -> u64 {
        self.local.memory()
    }

    fn count(&self, request: &Request) -> Result<LagCounts> {
        let (start, len) =
            (request.positions.start, request.positions.end - request.positions.start);
        self.sizes.borrow_mut().push((request.lags.end - request.lags.start, len));
        let part = |i: u64| {
            let positions = start + len * i / 3..start + len * (i + 1) / 3;
            self.local.count(&Request { positions, coarser: None, ..request.clone() })
        };
        let mut sum = part(0)?;
        for other in [part(1)?, part(2)?] {
            sum.counts.iter_mut().zip(other.counts).for_each(|(sum, count)| *sum += count);
        }
        Ok(sum)
    }

    fn propose(&self, brief: &Brief) -> Result<Proposals> {
        self.local.propose(brief)
    }

    fn count_xor(&self, request: &XorRequest) -> Result<Vec<u64>> {
        self.local.count_xor(request)
    }
}

#[test]
fn every_method_finds_the_lags_and_their_effects() {
    let path = slides_path(50_000, 1);
    for options in [
        by(Method::Test, 100),
        by(Method::Fsc, 100),
        by(Method::Pcp, 6),
        by(Method::Bic, 100),
        LagsOptions { steps: Some(2), ..by(Method::Fs, 100) },
        LagsOptions { lags: vec![9, 5, 1, 5], ..by(Method::Cut, 100) },
        LagsOptions { lags: (1..=10).collect(), ..by(Method::Bic, 100) },
    ] {
        let found = search(&path, &options);
        assert_eq!(found.lags, [1, 5], "{options:?}");
        for effect in found.effects.iter().filter(|effect| effect.kept) {
            assert!((effect.effect - 0.16).abs() < 0.02 && effect.p.log10_p < -100.0, "{effect:?}");
        }
    }
}

#[test]
fn an_effect_is_neither_inflated_by_rare_contexts_nor_hidden_by_its_sign() {
    let path = copying(&skewed(4, 1.0), &[(1, 0.2)]).sample(20_000, 1);
    let found = search(&path, &LagsOptions { steps: Some(6), ..by(Method::Fs, 6) });
    let effects: Vec<f64> = found.effects.iter().map(|effect| effect.effect).collect();
    assert!(
        (effects[0] - 0.2).abs() < 0.03 && effects[1..].iter().all(|&e| e < 0.03),
        "{effects:?}"
    );

    // Lag 2 is copied after a 0 and inverted after a 1, nine times in ten.
    let mut bits = symbols(&copying(&[0.9, 0.1], &[]).sample(20_000, 1));
    (2..bits.len()).for_each(|t| bits[t] ^= bits[t - 1] ^ bits[t - 2]);
    let path = PackedSequence::from_symbols(&bits, 2).unwrap();
    let found = search(&path, &LagsOptions { lags: vec![1, 2], ..by(Method::Cut, 2) });
    assert!((found.effects[1].effect - 0.8).abs() < 0.03, "{:?}", found.effects);
}

#[test]
fn backend_memory_and_splitting_change_nothing() {
    let whole = copying(&skewed(3, 0.7), &[(2, 0.2), (700, 0.2)]).sample(30_000, 2);
    let small = Settings { backend: Backend::Scalar, memory: Some(2 << 20), ..Default::default() };
    let (small, large) = (Engine::new(small).unwrap(), Engine::default());
    for path in [broken(&whole, 0.02, 9000, 2), whole] {
        for method in [Method::Test, Method::Fsc, Method::Bic] {
            let options = LagsOptions { steps: Some(4), ..by(method, 3000) };
            let expected = search(&path, &options);
            assert_eq!(expected.lags, [2, 700]);
            assert_eq!(
                select(&LocalCounter::new(&small, path.view(), &[]), &options).unwrap(),
                expected
            );
            assert_eq!(select(&InParts::new(&large, &path), &options).unwrap(), expected);
        }
    }
}

#[test]
fn large_data_is_scanned_whole_once_for_its_weak_lags_and_once_to_be_sure() {
    let effects = [(1, 0.2), (9, 0.1), (10, -0.05), (17, 0.02), (23, 0.0016), (31, 0.0016)];
    let (path, engine) =
        (Chain::binary_mtd(&effects).unwrap().sample(1 << 25, 3), Engine::default());
    let counter = InParts::new(&engine, &path);
    let found = select(&counter, &by(Method::Test, 32)).unwrap();
    assert_eq!((found.lags, found.stop), (effects.map(|e| e.0).to_vec(), Some(Stop::Evidence)));
    let sizes = counter.sizes.borrow();
    assert_eq!(
        sizes.iter().filter(|&&(lags, positions)| lags > 1 && positions > 1 << 24).count(),
        2
    );
}

#[test]
fn a_lag_that_others_explain_is_dropped() {
    // Lag 3 is the best alone, being close to both of the true lags.
    let chain = Chain::binary_mtd(&[(1, 0.3), (2, 0.3), (4, 0.3)]).unwrap();
    let path = chain.sample(100_000, 4);
    assert_eq!(search(&path, &by(Method::Test, 50)).lags, [1, 2, 4]);
}

#[test]
fn limits_are_told_from_evidence() {
    let path = slides_path(10_000, 5);
    let stop =
        |steps| search(&path, &LagsOptions { steps: Some(steps), ..by(Method::Test, 20) }).stop;
    assert_eq!([1, 2, 3].map(stop), [Stop::Steps, Stop::Evidence, Stop::Evidence].map(Some));
    assert_eq!(search(&path, &by(Method::Test, 1)).stop, Some(Stop::MaxLag));
    let wide = |alphabet, n| copying(&skewed(alphabet, 1.0), &[(2, 0.5)]).sample(n, 5);
    assert_eq!(search(&wide(50, 300), &by(Method::Test, 4)).stop, Some(Stop::Sample));
    assert_eq!(search(&wide(256, 9000), &by(Method::Test, 4)).stop, Some(Stop::Table));
}

#[test]
fn a_period_comes_before_its_multiples() {
    let path = varying(100_000, 2, 6, |t| ([1, 1, 0, 1, 0, 0, 0][t as usize % 7], 0.85));
    assert_eq!(search(&path, &LagsOptions::default()).steps[0].at.lag, 7);
}

#[test]
fn another_series_can_hold_the_lag() {
    let driver = copying(&skewed(3, 1.0), &[(1, 0.5)]).sample(5000, 7);
    let past = symbols(&driver);
    let driven =
        varying(5000, 2, 8, |t| (1, if t >= 4 && past[t as usize - 4] == 2 { 0.7 } else { 0.3 }));
    let (idle, engine) = (broken(&slides_path(5000, 9), 0.05, 5000, 9), Engine::default());
    let sources = [("idle", idle.view()), ("driver", driver.view())];
    for method in [Method::Test, Method::Fsc, Method::Bic] {
        let counter = LocalCounter::new(&engine, driven.view(), &sources);
        let found = select(&counter, &LagsOptions { steps: Some(3), ..by(method, 30) }).unwrap();
        let lags = [&found.lags[..], &found.sources[0].lags, &found.sources[1].lags];
        assert_eq!(lags, [&[][..], &[], &[4]], "{method}");
        assert_eq!(found.steps[0].at.source.as_deref(), Some("driver"));
    }
}

#[test]
fn bic_scores_the_mtd_and_may_choose_no_lag() {
    let chain = copying(&skewed(4, 0.8), &[(1, 0.25), (3, 0.25)]);
    let right = |seed| search(&chain.sample(5000, seed), &by(Method::Bic, 7)).lags == [1, 3];
    assert!(rate("bic is exact on 4 symbols", 50, right) >= 0.95);

    let path = PackedSequence::from_symbols(&[0, 0, 1, 1].repeat(100)[..397], 2).unwrap();
    let score = |lag| search(&path, &LagsOptions { lags: vec![lag], ..by(Method::Bic, 5) });
    // Lag 1 says nothing, and lag 2 all: 1 parameter and 392 fair bits, or 4 parameters.
    for (lag, lags, bic) in
        [(1, &[][..], 392.0 * 2f64.ln() + 0.5 * 397f64.ln()), (2, &[2], 2.0 * 397f64.ln())]
    {
        assert_eq!(score(lag).lags, lags);
        assert!((score(lag).bic.unwrap() - bic).abs() < 1e-4, "{:?}", score(lag).bic);
    }
}

#[test]
fn tiny_and_constant_data_gets_an_answer_or_a_refusal() {
    let engine = Engine::default();
    for (n, alphabet) in (0..20).flat_map(|n| [(n, 1), (n, 2), (n, 3)]) {
        let symbols: Vec<u8> = (0..n).map(|t| t / 2 % alphabet).collect();
        let path = PackedSequence::from_symbols(&symbols, alphabet.into()).unwrap();
        for method in [Method::Test, Method::Fs, Method::Fsc, Method::Pcp, Method::Bic] {
            let options = LagsOptions { method, ..Default::default() };
            let found = select(&LocalCounter::new(&engine, path.view(), &[]), &options);
            assert_eq!(
                found.is_ok(),
                n >= if method == Method::Fsc { 4 } else { 2 },
                "{n}: {found:?}"
            );
            assert!(found.iter().flat_map(|found| &found.effects).all(|e| e.p.p_value <= 1.0));
        }
    }
}
