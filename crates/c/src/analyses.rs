//! `count`, `order` and `lags`, with their answers as numbers.

use std::any::Any;
use std::{mem, slice};

use lagscan::embed::{Call, Printable};
use lagscan::{CountOptions, Engine, Error, Lags, Order, Report, Sample};
use lagscan_kernels::block_space;

use crate::boundary::{Failure, guarded, guarded_into, lagscan_options, lagscan_status, not_null};
use crate::command::{free, give, lagscan_report, run_on};
use crate::sample::lagscan_sample;

/// The Markov order by each criterion.
#[repr(C)]
pub struct lagscan_order_result {
    /// By BIC.
    pub bic: usize,
    /// By the Krichevsky-Trofimov mixture.
    pub kt: usize,
    /// By normalised maximum likelihood.
    pub nml: usize,
    /// Whether no order beyond those examined could win by BIC.
    pub exhaustive: bool,
    /// The order to act on: BIC's, unless the report says why not.
    pub verdict: u32,
    /// How many findings break the model's assumptions; the report describes them.
    pub findings: usize,
    /// The scores and the rest.
    pub report: lagscan_report,
}

/// The lags that matter.
#[repr(C)]
pub struct lagscan_lags_result {
    /// The lags, ascending; 1 is the previous symbol.
    pub lags: *mut u64,
    /// How many there are.
    pub len: usize,
    /// How many findings break the model's assumptions; the report describes them.
    pub findings: usize,
    /// The evidence and the rest.
    pub report: lagscan_report,
}

/// The blocks that occur.
#[repr(C)]
pub struct lagscan_blocks {
    /// Their codes, ascending.
    pub codes: *mut u64,
    /// How often each occurs.
    pub counts: *mut u64,
    /// How many there are.
    pub len: usize,
}

/// Counts the overlapping blocks of `k` symbols into `counts`, whose `len` must be the size of the
/// alphabet to the power `k`. The index is the block's code: its value in that base, the oldest symbol
/// the highest digit. If `cyclic`, each record wraps around.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagscan_count(
    sample: *const lagscan_sample,
    k: usize,
    cyclic: bool,
    options: *const lagscan_options,
    counts: *mut u64,
    len: usize,
) -> lagscan_status {
    // SAFETY: the caller vouches for every pointer that is not null.
    unsafe {
        guarded(options, |call| {
            not_null(counts, "counts")?;
            let counts = slice::from_raw_parts_mut(counts, len);
            analyse(call, sample, |sample, engine| {
                let space = block_space(sample.sequence().alphabet(), k)?;
                if space != len as u128 {
                    let cause = format!("`counts` must hold {space} counts, not {len}");
                    return Err(Error::InvalidArgument(cause));
                }
                let filled = lagscan::count(
                    sample,
                    CountOptions { k, cyclic, canonical: false },
                    engine,
                    |shard| {
                        let codes = shard.codes().start as usize..shard.codes().end as usize;
                        shard.read_all(&mut counts[codes]);
                        Ok(())
                    },
                );
                filled.map(drop)
            })
        })
    }
}

/// As `lagscan_count`, but lists only the blocks that occur, so that `k` may be large.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagscan_count_sparse(
    sample: *const lagscan_sample,
    k: usize,
    cyclic: bool,
    options: *const lagscan_options,
    result: *mut lagscan_blocks,
) -> lagscan_status {
    // SAFETY: the caller vouches for every pointer that is not null.
    unsafe {
        guarded_into(result, options, |call| {
            let (_, table) = analyse(call, sample, |sample, engine| {
                lagscan::count_table(sample, CountOptions { k, cyclic, canonical: false }, engine)
            })?;
            let (codes, counts): (Vec<_>, Vec<_>) =
                table.as_slice().entries().map(|entry| (entry.code, entry.count)).unzip();
            Ok(lagscan_blocks { len: codes.len(), codes: give(codes), counts: give(counts) })
        })
    }
}

/// Estimates the Markov order. The flag `max_order` bounds it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagscan_order(
    sample: *const lagscan_sample,
    options: *const lagscan_options,
    result: *mut lagscan_order_result,
) -> lagscan_status {
    // SAFETY: the caller vouches for every pointer that is not null.
    unsafe {
        guarded_into(result, options, |call| {
            not_null(sample, "sample")?;
            let report = run_on(call, "order", sample, None)?.report;
            let found: &Report<Order> = typed(&*report)?;
            Ok(lagscan_order_result {
                bic: found.order.bic,
                kt: found.order.kt,
                nml: found.order.nml,
                exhaustive: found.exhaustive.bic,
                verdict: found.verdict.order as u32,
                findings: found.findings.len(),
                report: lagscan_report::of(found),
            })
        })
    }
}

/// Finds the lags that the present symbol depends on. The flags are those of `lagscan lags`, such as
/// `max_lag`, `method` and `level`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagscan_lags(
    sample: *const lagscan_sample,
    options: *const lagscan_options,
    result: *mut lagscan_lags_result,
) -> lagscan_status {
    // SAFETY: the caller vouches for every pointer that is not null.
    unsafe {
        guarded_into(result, options, |call| {
            not_null(sample, "sample")?;
            let report = run_on(call, "lags", sample, None)?.report;
            let found: &Report<Lags> = typed(&*report)?;
            Ok(lagscan_lags_result {
                lags: give(found.lags.clone()),
                len: found.lags.len(),
                findings: found.findings.len(),
                report: lagscan_report::of(found),
            })
        })
    }
}

/// Frees what `blocks` points to, and sets those pointers to null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagscan_blocks_free(blocks: *mut lagscan_blocks) {
    // SAFETY: blocks that are not null are as `lagscan_count_sparse` or this function left them.
    unsafe {
        if let Some(blocks) = blocks.as_mut() {
            free(&mut blocks.codes, blocks.len);
            free(&mut blocks.counts, mem::take(&mut blocks.len));
        }
    }
}

/// Frees what `result` points to, and sets those pointers to null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagscan_order_free(result: *mut lagscan_order_result) {
    // SAFETY: a result that is not null is as `lagscan_order` or this function left it.
    unsafe {
        if let Some(result) = result.as_mut() {
            result.report.free();
        }
    }
}

/// Frees what `result` points to, and sets those pointers to null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagscan_lags_free(result: *mut lagscan_lags_result) {
    // SAFETY: a result that is not null is as `lagscan_lags` or this function left it.
    unsafe {
        if let Some(result) = result.as_mut() {
            free(&mut result.lags, mem::take(&mut result.len));
            result.report.free();
        }
    }
}

fn typed<T: Any>(report: &dyn Printable) -> Result<&T, Error> {
    let refusal = || Error::Flag("`each` gives a table, which only lagscan_run returns".into());
    (report as &dyn Any).downcast_ref().ok_or_else(refusal)
}

/// Runs `work` on a sample that must be null or valid.
unsafe fn analyse<T: Send>(
    call: &mut Call,
    sample: *const lagscan_sample,
    work: impl FnOnce(&Sample, &Engine) -> lagscan::Result<T> + Send,
) -> Result<T, Failure> {
    not_null(sample, "sample")?;
    // SAFETY: the caller vouches for it.
    let sample = unsafe { &(*sample).0 };
    Ok(call.run(Some(sample.summary().symbols), |engine| work(sample, engine))?)
}
