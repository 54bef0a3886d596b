//! Chooses the sizes of a [`Partitioned`] count.

use super::Partitioned;
use crate::cpu::blocks::buckets::task_blocks;
use crate::cpu::blocks::method::{MAX_PASSES, Offer, Work};
use crate::symbol_width;

/// The counters of a pass have 32-bit indices.
const MAX_COUNTERS: u64 = 1 << 32;
/// Counters have two bytes if they count more than this on average.
const MAX_NARROW_MEAN: u64 = 48;
const BYTES_PER_CARRY: u64 = 4;
/// A bucket's line, and its lists of pages.
const BYTES_PER_BUCKET: u64 = 256;
/// The most keys in a round, and in all.
const MAX_BUCKETS: u64 = 1 << 14;
const MAX_KEYS: u64 = 1 << 16;
const ROUNDS: [u64; 10] = [1, 2, 3, 4, 5, 6, 8, 12, 16, 24];
/// Counters and remainders stay within 1.5 times the input and these bytes, however much memory there
/// is, unless the table alone is much larger than the input.
const SPARE_BYTES: u64 = 40 << 20;
/// The remainders of a smaller input take too little memory to be worth another round.
const MIN_INPUT_FOR_ROUNDS: u64 = 1 << 22;
const UNEVEN: f64 = 1.05;
const MIN_BATCH: u64 = 1 << 10;
/// With more remainders than these for each block of the table, the small tables would overflow often.
const MAX_BATCH_PER_CELL: u64 = 8;
/// The counters of a small table that hold one block are summed in a byte.
const MAX_ENDINGS: u64 = 8;

/// The cycles to put a remainder in one of up to 2^n buckets.
const SORT_CYCLES: [(u32, f64); 5] = [(9, 7.5), (11, 9.0), (12, 11.0), (13, 15.0), (14, 22.0)];
/// The cycles of an increment in a small table of up to 2^n counters.
const INCREMENT_CYCLES: [(u32, f64); 5] = [(16, 2.2), (18, 2.6), (19, 3.8), (20, 5.5), (22, 8.0)];
const CYCLES_PER_DIVISION: f64 = 1.5;
/// To read a superblock, whether or not it is wanted.
const READ_CYCLES: f64 = 1.8;
/// For each batch: to sum a byte of a small table, and to add to a byte and to a stretch of the large one.
const CYCLES_PER_SMALL_BYTE: f64 = 0.12;
const CYCLES_PER_LARGE_BYTE: f64 = 0.3;
const CYCLES_PER_STRETCH: f64 = 300.0;
/// For memory that is touched for the first time.
const CYCLES_PER_NEW_BYTE: f64 = 3.0;
/// To read a block's count.
const CYCLES_PER_CELL: f64 = 4.0;
const START_CYCLES: f64 = 1e5;

pub(in crate::cpu::blocks) fn offer(work: Work, rival: &Offer) -> Option<Offer> {
    let space = work.space(1).filter(|&space| space as f64 + START_CYCLES < rival.cycles)?;
    let is_wide = work.blocks / space > MAX_NARROW_MEAN;
    let width = 1 + u64::from(is_wide);
    let carries = (work.blocks >> (8 * width)).min(space) * BYTES_PER_CARRY;
    let bytes = space.checked_mul(width)?.checked_add(carries)?;
    let fewest = bytes.div_ceil((work.job.memory / 8 * 7).max(1)).max(space.div_ceil(MAX_COUNTERS));
    let input = work.blocks * symbol_width(work.alphabet) as u64 / 8;

    let mut plans = Vec::new();
    for passes in [fewest, fewest + 1, fewest + fewest / 2, 2 * fewest] {
        // A table is counted in passes only if it must be, since some callers need all of it at once.
        if passes > MAX_PASSES || passes > 1 && fewest == 1 {
            continue;
        }
        let counters = space.div_ceil(passes);
        let frugal = (input + input / 2 + SPARE_BYTES).saturating_sub(counters * width);
        let least = if counters > input + input / 4 { 2 * counters } else { counters / 4 };
        let spare = frugal.max(least).min(work.job.memory.saturating_sub(bytes / passes));
        for (stride, group, cells) in shapes(work, space) {
            let (batch, task) = (0, 0);
            for rounds in
                ROUNDS.into_iter().filter(|&rounds| rounds == 1 || input > MIN_INPUT_FOR_ROUNDS)
            {
                let plan =
                    Partitioned { stride, group, cells, batch, task, rounds, counters, is_wide };
                plans.extend(sized(work, plan, spare));
            }
        }
    }
    let (cycles, plan) = plans.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    (cycles < rival.cycles).then(|| Offer { method: Box::new(plan), cycles, is_slow: true })
}

/// Each stride, group and number of cells to a key that can be used.
pub(in crate::cpu::blocks) fn shapes(
    work: Work,
    space: u64,
) -> impl Iterator<Item = (usize, usize, u64)> {
    let alphabet = work.alphabet as u64;
    let power = move |symbols: usize| alphabet.saturating_pow(symbols as u32);
    let strides = work.strides().take_while(move |&stride| power(stride + work.k - 1) <= 1 << 63);
    strides.take(u16::BITS as usize).flat_map(move |stride| {
        // A key must end between two symbols, or two bits of one, if other symbols come before it.
        let unit = if alphabet.is_power_of_two() || stride == 1 { 2 } else { alphabet };
        let older = power(stride - 1);
        let cells = std::iter::successors(Some(older), move |cells| cells.checked_mul(unit));
        let cells = cells.take_while(move |&cells| cells <= space.min((1 << 32) / older));
        let longest = if alphabet == 1 { 1 } else { stride };
        let groups = (1..=longest).filter(move |&n| stride % n == 0 && power(n - 1) <= MAX_ENDINGS);
        cells.flat_map(move |cells| groups.clone().map(move |group| (stride, group, cells)))
    })
}

/// The cycles of `plan`, with the best batch that fits in `spare` bytes.
fn sized(work: Work, plan: Partitioned, spare: u64) -> Option<(f64, Partitioned)> {
    let Partitioned { stride, group, cells, rounds, counters, is_wide, .. } = plan;
    let (alphabet, space, threads) = (work.alphabet as u64, work.space(1)?, work.threads as u64);
    let (keys, small) = (plan.keys(space), cells * alphabet.pow(group as u32 - 1));
    let by_size = |costs: &[(u32, f64)], size: u64| {
        costs.iter().find(|&&(bits, _)| size <= 1 << bits).map(|&(_, cycles)| cycles)
    };
    if keys > MAX_KEYS || plan.buckets(space) > MAX_BUCKETS || rounds > keys {
        return None;
    }
    let divisions = if alphabet.is_power_of_two() { 0.0 } else { 2.0 * CYCLES_PER_DIVISION };
    let increments = (stride / group) as f64 * (by_size(&INCREMENT_CYCLES, small)? + divisions);
    let each = by_size(&SORT_CYCLES, keys / rounds)? + divisions + increments;

    // Single blocks are filtered as they are read. Superblocks are all counted in every pass.
    let passes = space.div_ceil(counters) as f64;
    let (readings, repeats) = if stride == 1 { (passes, 1.0) } else { (1.0, passes) };
    let reading = READ_CYCLES * readings * rounds as f64;
    let width = if is_wide { 2.0 } else { 1.0 };
    let stretches: u64 = (0..stride as u32).map(|before| alphabet.pow(before)).sum();
    let per_batch = (keys * stretches) as f64 * CYCLES_PER_STRETCH
        + (keys * small * stride as u64) as f64 * CYCLES_PER_SMALL_BYTE
        + (counters * stride as u64) as f64 * width * CYCLES_PER_LARGE_BYTE;

    // A larger batch means fewer sweeps over the table, but more memory to touch.
    let remainders = (work.blocks / stride as u64) as f64 * repeats / rounds as f64;
    let per_remainder = size_of::<u32>() as f64 * CYCLES_PER_NEW_BYTE;
    let best = (remainders * per_batch / per_remainder).sqrt() as u64;
    let room = spare.checked_sub(threads * (small + plan.buckets(space) * BYTES_PER_BUCKET))?;
    // A sixteenth goes to pages that are not full, and to the last tasks.
    let most =
        (room / 16 * 15 / size_of::<u32>() as u64).min(MAX_BATCH_PER_CELL * counters / rounds);
    // The sample shares the input among the rounds only nearly evenly.
    let per_round = (remainders / passes * if rounds > 1 { UNEVEN } else { 1.0 }) as u64 + 1;
    let batches = per_round.div_ceil(best.min(most).max(MIN_BATCH));
    let batch = per_round.div_ceil(batches);

    // The blocks that are left over take a sweep of their own, or a visit to the table each.
    let left_over = (work.runs * (stride as u64 - 1)) as f64 / 2.0;
    let cycles = work.reading_cycles(stride, each + reading) * repeats
        + (left_over * CYCLES_PER_STRETCH).min(passes * per_batch / stride as f64)
        + batches as f64 * passes * per_batch
        + batch as f64 * per_remainder
        + space as f64 * (width * CYCLES_PER_NEW_BYTE + CYCLES_PER_CELL)
        + START_CYCLES;
    Some((cycles, Partitioned { batch, task: task_blocks(batch, work.threads), ..plan }))
}
