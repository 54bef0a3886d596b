//! Fitting, checking and predicting, on paths of known chains.

use lagscan_kernels::reference::unpack;
use lagscan_kernels::{Engine, PackedSequence, Sequence};
use lagscan_scoring::chain::{Chain, Context, Forecaster};
use lagscan_scoring::check::typicality;
use lagscan_scoring::fit::{Estimate, Intervals, ModelClass};
use lagscan_scoring::mtd::Mtd;

/// A binary chain from its contexts and their P(1).
fn binary(lags: &[u64], contexts: &[(&str, f64)]) -> Chain {
    let context = |&(digits, p): &(&str, f64)| {
        let symbols = digits.bytes().map(|digit| digit - b'0').collect();
        Ok(Context { symbols, count: None, p: vec![1.0 - p, p] })
    };
    Chain::contexts(2, lags, contexts.iter().map(context)).unwrap()
}

fn ternary(lags: &[u64]) -> Chain {
    let shift = vec![vec![0.1, 0.8, 0.1], vec![0.1, 0.1, 0.8], vec![0.6, 0.4, 0.0]];
    let stay = vec![vec![0.9, 0.1, 0.0], vec![0.2, 0.7, 0.1], vec![0.3, 0.3, 0.4]];
    let (weights, base) = (vec![0.3, 0.4, 0.3], vec![0.6, 0.2, 0.2]);
    Chain::mtd(lags, Mtd { weights, base, matrices: vec![shift, stay] }).unwrap()
}

/// A spike is rare, and impossible for a while after another.
fn spikes(silence: usize, rate: f64) -> Chain {
    let mut contexts: Vec<_> =
        (0..silence).map(|zeros| (format!("1{}", "0".repeat(zeros)), 0.0)).collect();
    contexts.push(("0".repeat(silence), rate));
    let contexts: Vec<_> = contexts.iter().map(|(digits, p)| (&**digits, *p)).collect();
    binary(&Vec::from_iter(1..=silence as u64), &contexts)
}

/// Independent records of `len` positions, in which every `gaps`th value is missing.
fn records(chain: &Chain, count: u64, len: u64, gaps: usize, seed: u64) -> PackedSequence {
    let mut packed = PackedSequence::new(chain.alphabet()).unwrap();
    for record in 0..count {
        let path = unpack(chain.sample(len, seed * count + record).view());
        let symbols: Vec<u8> = path.into_iter().flatten().map(|symbol| symbol as u8).collect();
        packed.end_record();
        for run in symbols.chunks(gaps) {
            packed.push(&run[..run.len().min(gaps - 1)]).unwrap();
            packed.push_missing(u64::from(run.len() == gaps));
        }
    }
    packed
}

fn fitted(sequence: Sequence, lags: &[u64], class: ModelClass) -> Estimate {
    let table = Engine::default().count_transitions(sequence, lags, None).unwrap();
    Estimate::new(table, class, sequence.symbols(), &Engine::default()).unwrap()
}

#[test]
fn intervals_cover_at_their_stated_rate() {
    let intervals = Intervals::new(0.95).unwrap();
    let tied = binary(&[1, 2], &[("00", 0.2), ("01", 0.7), ("10", 0.7), ("11", 0.2)]);
    for (chain, class, n) in [
        (ternary(&[1, 4]), ModelClass::Full, 1000),
        (ternary(&[1, 4]), ModelClass::Mtd, 3000),
        (Chain::binary_mtd(&[(1, 0.3), (2, -0.2), (9, 0.2)]).unwrap(), ModelClass::Mtd, 1000),
        (binary(&[3], &[("0", 0.01), ("1", 0.3)]), ModelClass::Full, 2000),
        (tied, ModelClass::Minimal, 2000),
    ] {
        let truth = fitted(chain.sample(4_000_000, 0).view(), chain.lags(), class);
        let (mut held, mut all) = (0.0, 0.0);
        for seed in 1..=500 {
            let estimate = fitted(chain.sample(n, seed).view(), chain.lags(), class);
            for &context in truth.table().contexts() {
                let law = estimate.law(context, &intervals);
                for (symbol, p) in truth.law(context, &intervals).p.iter().enumerate() {
                    held += f64::from((law.low[symbol]..=law.high[symbol]).contains(p));
                    all += 1.0;
                }
            }
        }
        eprintln!("coverage of {class:?} on {:?}: {:.3}", chain.lags(), held / all);
        assert!((0.93..0.975).contains(&(held / all)));
    }
}

#[test]
fn the_minimal_model_finds_the_classes() {
    let p = [0.2, 0.5, 0.8, 0.2, 0.2, 0.8, 0.5, 0.2];
    let names: Vec<String> = (0..8).map(|code| format!("{code:03b}")).collect();
    let chain = binary(&[1, 2, 3], &names.iter().map(|name| &**name).zip(p).collect::<Vec<_>>());
    let path = chain.sample(50_000, 1);
    let minimal = fitted(path.view(), chain.lags(), ModelClass::Minimal);
    let classes: Vec<_> =
        minimal.classes().unwrap().iter().map(|class| &class.contexts[..]).collect();
    assert_eq!(classes, [&[0, 3, 4, 7][..], &[1, 6], &[2, 5]]);
    let full = fitted(path.view(), chain.lags(), ModelClass::Full);
    assert!(minimal.bic < full.bic && minimal.log_likelihood < full.log_likelihood);
}

#[test]
fn slow_and_deep_chains_start_in_their_stationary_law() {
    let sticky = binary(&[1], &[("0", 1e-5), ("1", 1.0 - 4e-5)]);
    assert!((sticky.stationary().unwrap()[1] - 0.2).abs() < 1e-8);
    let first = |chain: &Chain, paths| {
        let ones = (0..paths).filter(|&seed| chain.sample(1, seed).view().symbol(0) == 1);
        ones.count() as f64 / paths as f64
    };
    assert!((first(&sticky, 4000) - 0.2).abs() < 0.02);
    let far = binary(&[40], &[("0", 0.01), ("1", 0.91)]);
    assert!(far.stationary().is_none() && (first(&far, 100) - 0.1).abs() < 0.1);
}

#[test]
fn oscillations_count_an_unseen_context_as_uniform_in_full_and_in_sparse_tables() {
    for (lags, n) in [(&[1, 4][..], 500), (&[1, 2, 3, 4], 200), (&[1, 2, 3, 4, 5, 6], 150)] {
        let estimate = fitted(ternary(&[1, 4]).sample(n, 1).view(), lags, ModelClass::Full);
        let (table, intervals) = (estimate.table(), Intervals::new(0.95).unwrap());
        for (index, found) in (0..).zip(estimate.oscillations(&Engine::default())) {
            let unit = 3u64.pow(index);
            let mean = |(b, c): (usize, usize)| -> f64 {
                let weighted = |code: u64| {
                    let laws = [0, 1, 2].map(|digit| estimate.law(code + digit * unit, &intervals));
                    let apart: f64 = (0..3).map(|a| (laws[b].p[a] - laws[c].p[a]).abs()).sum();
                    laws.iter().map(|law| law.count).sum::<u64>() as f64 * apart / 2.0
                };
                (0..table.context_space()).filter(|code| code / unit % 3 == 0).map(weighted).sum()
            };
            let largest = [(0, 1), (0, 2), (1, 2)].map(mean).into_iter().fold(0.0, f64::max);
            assert!((found - largest / table.positions() as f64).abs() < 1e-12, "{lags:?}");
        }
    }
}

#[test]
fn the_loss_is_the_sum_over_positions() {
    for chain in [
        ternary(&[2, 30]),
        binary(&[1, 2], &[("1", 0.3), ("00", 0.6), ("10", 0.1)]),
        spikes(30, 0.1).smoothed(),
    ] {
        let packed = records(&chain, 3, 2000, 97, 2);
        let (forecaster, mut nats) = (Forecaster::new(&chain, packed.view()), 0.0);
        forecaster.each(0..packed.view().len(), |forecast, symbol| {
            assert!((forecast.p.iter().sum::<f64>() - 1.0).abs() < 1e-12);
            nats -= symbol.map_or(0.0, |symbol| forecast.p[usize::from(symbol)].ln());
        });
        assert!((forecaster.loss(&Engine::default()).unwrap().nats - nats).abs() < 1e-6);
    }
}

#[test]
fn forecasts_do_not_depend_on_where_the_work_is_cut() {
    let chain = ternary(&[2, 30]);
    let packed = records(&chain, 9000, 50, 23, 3);
    let (forecaster, len) = (Forecaster::new(&chain, packed.view()), packed.view().len());
    let losses = |step: usize| {
        let mut losses = Vec::new();
        for start in (0..len).step_by(step) {
            forecaster.each(start..len.min(start + step as u64), |forecast, symbol| {
                losses.push(symbol.map_or(0.0, |symbol| -forecast.p[usize::from(symbol)].ln()));
            });
        }
        losses
    };
    assert!(losses(37) == losses(1 << 30));
    let nats = forecaster.loss(&Engine::default()).unwrap().nats;
    assert!((nats - losses(1 << 30).iter().sum::<f64>()).abs() < 1e-4);
    assert_eq!([0, 49, 50, 151].map(|at| forecaster.locate(at)), [(0, 0), (0, 49), (1, 0), (3, 1)]);
}

fn p_value(chain: &Chain, sequence: Sequence) -> f64 {
    let found = typicality(chain, sequence, None, &Engine::default()).unwrap();
    found.blocks.iter().map(|blocks| blocks.p_value).fold(found.contexts.p_value, f64::min)
}

/// Chains that are hard on a test, each with the number and length of its records and its gaps.
fn hard_cases() -> Vec<(&'static str, Chain, u64, u64, usize)> {
    let whole = usize::MAX;
    let sticky = || binary(&[1], &[("0", 0.002), ("1", 0.99)]);
    let alternating = || Chain::binary_mtd(&[(1, -0.999)]).unwrap();
    vec![
        ("fair", Chain::iid(&[0.5, 0.5]).unwrap(), 1, 5000, whole),
        ("rare", Chain::iid(&[0.997, 0.002, 0.001]).unwrap(), 1, 3000, whole),
        ("sticky", sticky(), 1, 3000, whole),
        ("sticky records", sticky(), 100, 30, whole),
        ("alternating", alternating(), 1, 3001, whole),
        ("alternating records", alternating(), 600, 5, whole),
        ("refractory", spikes(6, 0.9), 30, 100, whole),
        ("ternary with gaps", ternary(&[1, 4]), 2, 1500, 50),
        ("lags 1 and 364", Chain::binary_mtd(&[(1, 0.6), (364, 0.3)]).unwrap(), 1, 5000, whole),
        ("long", binary(&[1], &[("0", 0.05), ("1", 0.8)]), 1, 100_000, whole),
        ("many records", binary(&[1], &[("0", 0.05), ("1", 0.8)]), 2000, 40, 25),
        ("alternating with gaps", Chain::binary_mtd(&[(1, -1.0)]).unwrap(), 1, 50_000, 38),
        ("short", ternary(&[1, 40]), 1, 50, whole),
    ]
}

/// How many of a chain's own paths are rejected at level 0.01.
fn false_alarms(paths: u64) -> Vec<usize> {
    let alarms = hard_cases().into_iter().map(|(name, chain, count, len, gaps)| {
        let rejected =
            |&seed: &u64| p_value(&chain, records(&chain, count, len, gaps, seed).view()) < 0.01;
        let alarms = (0..paths).filter(rejected).count();
        eprintln!("{name}: {alarms} of {paths}");
        alarms
    });
    alarms.collect()
}

/// `RUNS=300` remakes the figure in docs/models.md.
#[test]
fn a_chains_own_paths_are_typical() {
    let paths = std::env::var("RUNS").map_or(8, |runs| runs.parse().unwrap());
    let alarms = false_alarms(paths);
    assert!(alarms.iter().sum::<usize>() <= 2 + alarms.len() * paths as usize / 200);
}

#[test]
fn a_periodic_chain_with_gaps_is_typical_far_beyond_the_length_of_its_simulation() {
    let chain = Chain::binary_mtd(&[(1, -1.0)]).unwrap();
    assert!(p_value(&chain, records(&chain, 1, 12_000_000, 1000, 1).view()) > 0.01);
}

#[test]
fn other_paths_are_not() {
    let mtd = |effects: &[(u64, f64)]| Chain::binary_mtd(effects).unwrap();
    for (model, truth) in [
        (mtd(&[]), Chain::iid(&[0.49, 0.51]).unwrap()),
        (mtd(&[]), mtd(&[(6, 0.1)])),
        (mtd(&[(1, 0.3), (364, 0.1)]), mtd(&[(1, 0.3)])),
        (mtd(&[(1, 0.3), (364, 0.1)]), mtd(&[(1, 0.3), (3, 0.1), (364, 0.1)])),
        (spikes(25, 0.05), spikes(24, 0.05)),
    ] {
        assert!(p_value(&model, truth.sample(100_000, 1).view()) < 1e-4, "{:?}", truth.lags());
    }
}

#[test]
fn a_simulated_law_suffices_for_data_longer_than_the_simulation() {
    let chain = Chain::binary_mtd(&[(1, 0.6), (364, 0.3)]).unwrap();
    let mut bytes = Vec::new();
    let Ok(()) = chain.stream(160_000_000, 3, |stretch| {
        bytes.extend(stretch.bits());
        Ok::<_, std::convert::Infallible>(())
    });
    assert!(p_value(&chain, Sequence::bits(&bytes, Default::default())) > 0.01);
}
