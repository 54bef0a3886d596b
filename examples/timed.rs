//! Prints the seconds that one analysis takes through the library, from an array in memory:
//! `timed COMMAND FILE.npy K MODEL.json`. `benches/sweep.py` runs it.

use std::error::Error;
use std::fs::File;
use std::io::BufReader;
use std::time::{Duration, Instant};

use lagscan::{CountOptions, Engine, Model, ReadOptions, Sample};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, command, path, k, model] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: timed COMMAND FILE.npy K MODEL.json".into());
    };
    let array = npyz::NpyFile::new(BufReader::new(File::open(path)?))?;
    let row_length = array.shape().get(1).map(|&length| length as usize);
    let (values, model) = (array.into_vec::<u8>()?, Model::load(model.as_ref())?);
    let (engine, blocks) =
        (Engine::default(), CountOptions { k: k.parse()?, ..Default::default() });

    let mut times = Vec::new();
    while times.iter().sum::<Duration>() < Duration::from_millis(100) {
        let start = Instant::now();
        let sample = Sample::from_values(&values, row_length, &ReadOptions::default(), &engine)?;
        match command.as_str() {
            "count" => drop(lagscan::count_table(&sample, blocks, &engine)?),
            "order" => drop(lagscan::order(&sample, &Default::default(), &engine)?),
            "lags" => drop(lagscan::lags(&sample, &Default::default(), &engine)?),
            "fit" => drop(lagscan::fit(&sample, &Default::default(), &engine)?),
            "tree" => drop(lagscan::tree(&sample, &Default::default(), &engine)?),
            "check" => drop(lagscan::check(&sample, &model, &Default::default(), &engine)?),
            "predict" => drop(lagscan::predict(&sample, &model, &engine)?),
            _ => return Err(format!("there is no command {command}").into()),
        }
        times.push(start.elapsed());
    }
    println!("{}", times.iter().min().map_or(0.0, Duration::as_secs_f64));
    Ok(())
}
