//! The workloads of `lagscan bench` under criterion, for every back end and the yardsticks:
//! `cargo bench --bench kernels -- "k = 12/simd"` runs one.

use criterion::{Criterion, SamplingMode, Throughput};
use lagscan::bench::{Contender, Workload, fair_bytes};
use lagscan::kernels::Sequence;
use lagscan::{BitOrder, Settings};

const SAMPLE_BYTES: usize = 16 << 20;

fn main() -> lagscan::Result<()> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let (bytes, contenders) = (fair_bytes(SAMPLE_BYTES), Contender::all(&Settings::default())?);
    let bits = Sequence::bits(&bytes, BitOrder::Msb);
    for workload in Workload::all(bits.alphabet()) {
        let mut group = criterion.benchmark_group(workload.to_string());
        group.throughput(Throughput::Elements(bits.len())).sampling_mode(SamplingMode::Flat);
        for contender in &contenders {
            if contender.run(workload, bits.slice(0..0))?.is_some() {
                let run = || contender.run(workload, bits).expect("the workload runs");
                group.bench_function(contender.to_string(), |bencher| bencher.iter(run));
            }
        }
        group.finish();
    }
    criterion.final_summary();
    Ok(())
}
