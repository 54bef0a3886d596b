//! The timings as a table and as bars.

use std::fmt;

use lagscan_kernels::AdapterKind;

use super::{Bench, Timing};
use crate::plot::{Bar, Bars, Plot};
use crate::text::Table;

impl Bench {
    /// The timings of each workload.
    fn rows(&self) -> impl Iterator<Item = &[Timing]> {
        self.timings.chunk_by(|a, b| a.workload == b.workload)
    }

    /// The contenders that have a timing.
    fn columns(&self) -> Vec<&str> {
        let longest = self.rows().max_by_key(|row| row.len()).unwrap_or_default();
        longest.iter().map(|timing| &*timing.backend).collect()
    }

    /// What to call a contender: a software adapter's speed must not pass for a GPU's.
    fn label<'a>(&self, contender: &'a str) -> &'a str {
        let software =
            self.adapter.as_ref().is_some_and(|adapter| adapter.kind == AdapterKind::Software);
        if software && contender == "gpu" { "gpu (software)" } else { contender }
    }
}

fn fastest(row: &[Timing]) -> &Timing {
    let faster = |a: &&Timing, b: &&Timing| a.symbols_per_second.total_cmp(&b.symbols_per_second);
    row.iter().max_by(faster).expect("a row has a timing")
}

/// A speed in millions of symbols a second.
fn millions(timing: &Timing) -> String {
    let speed = timing.symbols_per_second / 1e6;
    format!("{speed:.*}", if speed < 10.0 { 2 } else { 0 })
}

impl fmt::Display for Bench {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let columns = self.columns();
        let wins = |name: &str| self.rows().filter(|row| fastest(row).backend == name).count();
        if let Some(best) = columns.iter().rev().max_by_key(|name| wins(name)) {
            let (name, wins, rows) = (self.label(best), wins(best), self.rows().count());
            writeln!(
                f,
                "The fastest is {name}, in {wins} of {rows} workloads. All counts are equal.\n"
            )?;
        }
        let mut table = Table::new(
            ["M symbols/s"].into_iter().chain(columns.iter().map(|name| self.label(name))),
        );
        for row in self.rows() {
            let cell = |name: &&str| {
                row.iter().find(|timing| timing.backend == *name).map_or("-".into(), millions)
            };
            table.row([row[0].workload.to_string()].into_iter().chain(columns.iter().map(cell)));
        }
        writeln!(f, "{table}")?;
        writeln!(f, "Threads of simd: {}.", self.threads)?;
        if columns.contains(&"yardstick") {
            writeln!(
                f,
                "The yardsticks, on as many, are a rolling counter and a scalar popcount scan."
            )?;
        }
        if let (Some(adapter), Some(rate)) = (&self.adapter, self.upload_bytes_per_second) {
            writeln!(f, "The gpu is {adapter}; input reaches it at {:.2} GB/s.", rate / 1e9)?;
        }
        match &self.input {
            Some(input) => writeln!(f, "{input}"),
            None => writeln!(f, "The sample is fair bits."),
        }
    }
}

impl Plot for Bench {
    fn svg(&self) -> String {
        let columns = self.columns();
        let mut bars = Vec::new();
        for row in self.rows() {
            bars.extend(row.iter().enumerate().map(|(i, timing)| Bar {
                label: if i == 0 { timing.workload.to_string() } else { String::new() },
                value: timing.symbols_per_second / fastest(row).symbols_per_second,
                note: format!("{} {}", self.label(&timing.backend), millions(timing)),
                group: columns.iter().position(|name| *name == timing.backend).unwrap_or(0),
            }));
        }
        Bars {
            title: "Million symbols a second; each workload is scaled to its fastest".into(),
            bars,
        }
        .svg()
    }
}
