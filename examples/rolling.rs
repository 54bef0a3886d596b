//! The rolling counter as a command, to time `lagscan count -k K --json FILE` against:
//! `rolling FILE K`.

use std::error::Error;

use lagscan::{Engine, ReadOptions, Sample};
use lagscan_kernels::yardstick::rolling_count;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, path, k] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: rolling FILE K".into());
    };
    let sample = Sample::read(&[path], &ReadOptions::default(), &Engine::default())?;
    let counts = rolling_count(sample.sequence(), k.parse()?)?;
    let (total, distinct) = counts
        .iter()
        .fold((0, 0), |(total, distinct), &count| (total + count, distinct + u64::from(count > 0)));
    println!(r#"{{"total": {total}, "distinct": {distinct}}}"#);
    Ok(())
}
