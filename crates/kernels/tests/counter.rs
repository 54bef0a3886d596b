//! A counter that is fed in pieces and merged gives what one count of the whole gives.

mod common;

use common::{Rng, lengths, records};
use lagscan_kernels::{
    BlockCounter, BlockCounts, Engine, Entry, Error, Sequence, Settings, longest_block, seams,
};
use rand::{Rng as _, RngExt, SeedableRng};

/// Cuts `whole` at random, and feeds or merges the parts.
fn in_pieces(rng: &mut Rng, whole: Sequence, k: usize, engine: &Engine) -> BlockCounter {
    let cut = rng.random_range(0..=whole.len());
    let (older, newer) = (whole.slice(0..cut), whole.slice(cut..whole.len()));
    let mut counter = BlockCounter::new(whole.alphabet(), k).unwrap();
    if whole.len() < 2 || rng.random_bool(0.2) {
        counter.push(older, engine).unwrap();
    } else {
        counter = in_pieces(rng, older, k, engine);
    }
    if whole.records().skip(1).any(|record| record.start == cut) {
        counter.end_record();
    }
    if whole.len() < 2 || rng.random() {
        counter.push(newer, engine).unwrap();
    } else {
        counter.merge(in_pieces(rng, newer, k, engine)).unwrap();
    }
    counter
}

fn entries(counts: &BlockCounts) -> Vec<Entry> {
    counts.as_slice().entries().collect()
}

#[test]
fn any_pieces_give_the_blocks_the_orders_and_the_cycles_of_the_whole() {
    let (mut rng, engine) = (Rng::seed_from_u64(7), Engine::default());
    for alphabet in [1, 2, 3, 4, 20, 256] {
        for k in [1, 2, 3, 5, 8, longest_block(alphabet)] {
            for _ in 0..5 {
                let lengths = lengths(&mut rng);
                let packed = records(&mut rng, alphabet, &lengths);
                let (whole, case) = (packed.view(), format!("{k}-blocks of {alphabet} symbols"));
                let mut counter = in_pieces(&mut rng, whole, k, &engine);

                let mut expected = entries(&engine.count_blocks(whole, k).unwrap());
                assert_eq!(entries(counter.counts()), expected, "{case}");
                assert!(counter.run_lengths().eq(whole.runs().map(|run| run.symbols())), "{case}");
                let orders = engine.count_orders(whole, k - 1).unwrap();
                assert_eq!(counter.order_counts(&engine).unwrap(), orders, "{case}");

                expected.clear();
                let seams = seams(whole, k).unwrap();
                let cyclic = engine.visit_blocks(&[whole, seams.view()], k, |shard| {
                    expected.extend(shard.slice(shard.codes(), &mut Vec::new()).entries());
                    Ok::<_, Error>(())
                });
                cyclic.unwrap();
                assert_eq!(entries(&counter.finish(true, &engine).unwrap()), expected, "{case}");
            }
        }
    }
}

#[test]
fn other_blocks_and_too_large_a_table_are_refused() {
    let mut counter = BlockCounter::new(256, 8).unwrap();
    assert!(counter.merge(BlockCounter::new(256, 7).unwrap()).is_err());
    let engine = Engine::new(Settings { memory: Some(1 << 20), ..Settings::default() }).unwrap();
    assert!(counter.push(Sequence::packed(&[0], 2, 8).unwrap(), &engine).is_err());

    let (mut rng, mut bytes) = (Rng::seed_from_u64(1), [0; 1000]);
    let outcome = (0..1000).try_for_each(|_| {
        rng.fill_bytes(&mut bytes);
        counter.push(Sequence::packed(&bytes, 256, 1000)?, &engine)
    });
    assert!(matches!(outcome, Err(Error::Memory { .. })));
}
