//! The integers are the reference's, however the work is cut.

use rand::{RngExt, SeedableRng};

use super::*;
use crate::gpu::{blocks, lags, pages};
use crate::testing::{Rng, lengths, pick, records, with_random_scan};
use crate::{CountsOfCounts, PackedSequence};

/// The GPU with sizes so small that a few thousand symbols cross every kind of seam.
fn shrunken(gpu: &Gpu, rng: &mut Rng) -> Gpu {
    let tuning = Tuning {
        page_bytes: pick(rng, &[48, 256, 1 << 20]),
        resident_bytes: pick(rng, &[0, 600, u64::MAX]),
        table_bytes: pick(rng, &[1 << 14, 1 << 16, 1 << 24]),
        cached_cells: pick(rng, &[0, 1 << 11, u64::MAX]),
        host_cells: pick(rng, &[1, 30, 1 << 16]),
        scratch_bytes: pick(rng, &[128, 4096, 1 << 20]),
        submission_work: pick(rng, &[1 << 16, 1 << 28]),
        ..gpu.tuning
    };
    Gpu { tuning, ..gpu.clone() }
}

#[test]
fn blocks_and_orders_match_the_reference() {
    let Some(gpu) = gpu(false) else { return };
    for seed in 0..150 {
        let rng = &mut Rng::seed_from_u64(seed);
        let gpu = shrunken(&gpu, rng);
        let alphabet = pick(rng, &[1, 2, 2, 2, 3, 4, 5, 20, 33, 100, 256]);
        let longest = if alphabet == 1 { 64 } else { 70_000usize.ilog(alphabet) as usize };
        let k = [rng.random_range(1..=longest), longest][seed as usize % 2];
        let lengths = lengths(rng);
        let packed = records(rng, alphabet, &lengths);
        let sequence = packed.view().slice(pick(rng, &[0, 0, 3, 37])..pick(rng, &[2001, u64::MAX]));
        println!("seed {seed}: {k} of {alphabet} symbols, {:?}", gpu.tuning);
        assert!(blocks::suits(&gpu.tuning, &[sequence], k));
        assert_eq!(table(&gpu, JOB, &[sequence], k).unwrap(), expected_table(sequence, k));
        let orders = gpu.count_orders(JOB, sequence, k).unwrap();
        assert_eq!(orders, reference::count_orders(sequence, k - 1));
    }
}

#[test]
fn lag_scans_match_the_reference() {
    let Some(gpu) = gpu(false) else { return };
    for seed in 0..200 {
        let rng = &mut Rng::seed_from_u64(seed);
        let mut gpu = shrunken(&gpu, rng);
        with_random_scan(rng, |rng, scan| {
            gpu.tuning.table_bytes = pick(rng, &[scan.bytes_per_lag() * 260, 1 << 24]);
            println!("seed {seed}: lags {:?} at {:?}, {:?}", scan.lags, scan.positions, gpu.tuning);
            assert!(lags::suits(&gpu.tuning, scan));

            let expected = reference::scan_lags(scan);
            assert!(gpu.scan_lags(JOB, scan).unwrap() == expected);
            if let Some((_, given)) = scan.given.split_last() {
                let coarser = reference::scan_lags(&LagScan { given, ..scan.clone() });
                let scan = LagScan { coarser: Some(&coarser), ..scan.clone() };
                assert!(gpu.scan_lags(JOB, &scan).unwrap() == expected);
            }
        });
    }
}

/// Long enough that an invocation runs its loops to their limits, and counts outgrow their bins.
#[test]
fn full_workgroups_match_in_both_bit_orders() {
    let Some(mut gpu) = gpu(false) else { return };
    gpu.tuning.host_cells = 1;
    let bytes = random_bytes(70_000, 1);
    for order in [BitOrder::Msb, BitOrder::Lsb] {
        let series = Sequence::bits(&bytes, order).slice(5..555_555);
        assert_eq!(table(&gpu, JOB, &[series], 13).unwrap(), expected_table(series, 13));
        assert_eq!(gpu.count_orders(JOB, series, 11).unwrap(), reference::count_orders(series, 10));
        let given = [Lagged { series: series.slice(0..70_000), lag: 32 }];
        let scan = scan_of(given[0].series, &given, 66);
        assert!(gpu.scan_lags(JOB, &scan).unwrap() == reference::scan_lags(&scan));
    }
    // The longest loops are those over the digits of three symbols, and over the planes of bytes.
    let symbols: Vec<u8> = random_bytes(300_000, 2).iter().map(|byte| byte % 3).collect();
    let ternary = PackedSequence::from_symbols(&symbols, 3).unwrap();
    let expected = expected_table(ternary.view(), 15);
    for cached_cells in [u64::MAX, 0] {
        gpu.tuning.cached_cells = cached_cells;
        assert_eq!(table(&gpu, JOB, &[ternary.view()], 15).unwrap(), expected);
    }
    let scan = scan_of(Sequence::packed(&bytes, 256, 20_000).unwrap(), &[], 33);
    assert!(gpu.scan_lags(JOB, &scan).unwrap() == reference::scan_lags(&scan));
}

#[test]
fn buckets_that_are_drained_often_or_overflow_lose_nothing() {
    let Some(mut gpu) = gpu(false) else { return };
    let fair = random_bytes(200_000, 9);
    let skewed: Vec<u8> = fair.chunks(2).map(|pair| pair[0] & pair[1]).collect();
    (gpu.tuning.cached_cells, gpu.tuning.table_bytes) = (0, 1 << 22);
    for (bytes, page_bytes) in [(&fair, 1 << 14), (&skewed, 1 << 20)] {
        gpu.tuning.page_bytes = page_bytes;
        assert!(table(&gpu, JOB, &[bits(bytes)], 20).unwrap() == expected_table(bits(bytes), 20));
    }
}

#[test]
fn several_parts_are_counted_together() {
    let Some(gpu) = gpu(false) else { return };
    let bytes = random_bytes(500, 3);
    let seams = crate::seams(bits(&bytes), 9).unwrap();
    let wrapped = [&bytes[..], &bytes[..1]].concat();
    let cyclic = table(&gpu, JOB, &[bits(&bytes), seams.view()], 9).unwrap();
    assert_eq!(cyclic, expected_table(bits(&wrapped), 9));
}

/// 512 MiB and a little: four times what the software adapter can bind. The folds carry too.
#[test]
fn constant_input_counts_past_32_bits() {
    let Some(mut gpu) = gpu(false) else { return };
    (gpu.tuning.host_cells, gpu.tuning.resident_bytes) = (1 << 12, 0);
    let mut bytes = vec![0; (1 << 29) + 1000];
    bytes[1 << 28] = 1;
    let len = bits(&bytes).len();
    let orders = gpu.count_orders(JOB, bits(&bytes), 14).unwrap();
    for (k, order) in (1..).zip(&orders) {
        // The lone 1 lies in k different blocks, and all the others are zeros.
        let zeros = len - k + 1 - k;
        assert!(zeros > u32::MAX.into());
        assert_eq!(order.blocks, CountsOfCounts::from_iter([(1, k), (zeros, 1)]));
        assert_eq!(order.head_blocks, CountsOfCounts::from_iter([(zeros, 1)]));
    }
}

#[test]
fn resident_input_is_reused_only_while_it_is_borrowed() {
    let Some(gpu) = gpu(false) else { return };
    let mut bytes = vec![0; 1000];
    for seed in 0..3 {
        bytes.copy_from_slice(&random_bytes(1000, seed));
        let (msb, lsb) = (bits(&bytes), Sequence::bits(&bytes, BitOrder::Lsb));
        let session = gpu.session(JOB);
        gpu.resident.hold(&[msb], || {
            for sequence in [msb, lsb, msb.slice(77..5000)] {
                let scan = scan_of(sequence, &[], 40);
                assert!(gpu.scan_lags(JOB, &scan).unwrap() == reference::scan_lags(&scan));
                assert!(pages::is_resident(&session, sequence, 0));
            }
        });
        assert!(!pages::is_resident(&session, msb, 0));
    }
}

#[test]
fn xors_match_the_reference() {
    let Some(_) = gpu(false) else { return };
    let settings = crate::Settings { backend: crate::Backend::Gpu, ..Default::default() };
    let engine = crate::Engine::new(settings).unwrap();
    for seed in 0..30 {
        let rng = &mut Rng::seed_from_u64(seed);
        let (lengths, cycle) = (lengths(rng), pick(rng, &[1, 24, 64]));
        let bits = records(rng, 2, &lengths);
        let (target, phases) = (bits.view(), crate::Phases::of(cycle, |phase| phase % 5 == 0));
        let given = &[Lagged { series: target, lag: pick(rng, &[1, 9, 65]) }];
        let scan =
            crate::XorScan { target, given, lags: &[2, 3, 33], phases, positions: 0..target.len() };
        assert_eq!(engine.count_xor(&scan).unwrap(), reference::count_xor(&scan), "seed {seed}");
    }
    assert_eq!(engine.backend_used(), crate::Backend::Gpu);
}
