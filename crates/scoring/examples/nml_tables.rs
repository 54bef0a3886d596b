//! Makes the tables of the NML normaliser, in a few minutes:
//!
//! ```sh
//! cargo run --release -p lagscan-scoring --example nml_tables > tables.rs
//! mv tables.rs crates/scoring/src/order/nml/
//! ```
//!
//! With `check`, it instead compares the tables that are built in with the formula, between their nodes.

use std::f64::consts::TAU;

use lagscan_scoring::order::nml::{ln_multinomial, per_context};
use rayon::prelude::*;

/// Samples are enumerated if there are no more sequences than this.
const MAX_SEQUENCES: f64 = (1 << 24) as f64;

fn main() {
    if std::env::args().any(|word| word == "check") {
        return check();
    }
    println!("//! Written by `examples/nml_tables.rs`.\n");
    println!("/// The alphabet, the order, the number of transitions, and the exact value.");
    println!("pub(super) static TINY: &[(u16, u8, u8, f64)] = &[");
    for line in tiny_rows().chunks(4) {
        println!("    {},", line.join(", "));
    }
    println!("];");
    print_grid("SPARSE", -12..=0, |m, load| (load * m.ln() - bethe(m, load)) / (load * load));
    print_grid("DENSE", 0..=52, |m, load| bethe(m, load) - ln_multinomial(m, load));
}

fn print_grid(name: &str, half_octaves: std::ops::RangeInclusive<i32>, value: fn(f64, f64) -> f64) {
    let at = |half_octaves: i32| (f64::from(half_octaves) / 2.0).exp2();
    println!("\npub(super) static {name}: [[f64; {}]; 15] = [", half_octaves.clone().count());
    for alphabet in (2..=16).map(at) {
        let loads = half_octaves.clone().into_par_iter().map(at);
        let row: Vec<_> = loads.map(|load| format!("{:.6e}", value(alphabet, load))).collect();
        println!("    [{}],", row.join(", "));
    }
    println!("];");
}

/// Prints the error of interpolation, as a share of the stated error for each context.
fn check() {
    for m in [2.0, 3.0, 5.0, 20.0, 200.0] {
        let share = |load: f64| {
            (per_context(m, load) - bethe(m, load)).abs() / (0.005 * load.min(1.0).powi(3))
        };
        let loads = [0.021, 0.1, 0.6, 0.9, 1.2, 3.3, 10.0, 77.0, 1e3, 3e4, 1e7, 1e10];
        println!("alphabet {m}: {:.3?}", loads.par_iter().copied().map(share).collect::<Vec<_>>());
    }
}

/// The Bethe approximation: the maximum over β of L(mβ, λ) - m L(β, λ/m).
fn bethe(m: f64, load: f64) -> f64 {
    let loss =
        |ln_beta: f64| m * legendre(ln_beta.exp(), load / m) - legendre(m * ln_beta.exp(), load);
    -minimum(loss, 0.9f64.ln(), 200f64.ln(), 26)
}

/// L(β, x): the minimum over u > 0 of u x + ln Σ b(t) C(β, t)² e^(-ut), where b(t) = t^t e^-t / t!
/// and C is the normaliser of order 0.
fn legendre(beta: f64, x: f64) -> f64 {
    // Whole t up to 255; beyond that the midpoint rule in ln t.
    const STEP: f64 = 0.02;
    let far = (0..).map(|i| 255.5 * ((f64::from(i) + 0.5) * STEP).exp());
    let far = far.take_while(|&t| t < 80.0 * x + 300.0).map(|t| (t, (t * STEP).ln()));
    let term = |(t, ln_width): (f64, f64)| (t, ln_width + ln_b(t) + 2.0 * ln_multinomial(beta, t));
    let terms: Vec<_> = (0..256).map(|t| (f64::from(t), 0.0)).chain(far).map(term).collect();
    let at = |ln_u: f64| {
        let exponents = || terms.iter().map(|(t, ln_term)| ln_term - ln_u.exp() * (t - x));
        let top = exponents().fold(f64::MIN, f64::max);
        top + exponents().map(|exponent| (exponent - top).exp()).sum::<f64>().ln()
    };
    minimum(at, -30.0, 4.0, 42)
}

fn ln_b(t: f64) -> f64 {
    match t {
        0.0 => 0.0,
        ..30.0 => t * t.ln() - t - libm::lgamma(t + 1.0),
        _ => {
            -(TAU * t).ln() / 2.0 - 1.0 / (12.0 * t) + 1.0 / (360.0 * t.powi(3))
                - 1.0 / (1260.0 * t.powi(5))
        }
    }
}

/// By golden-section search.
fn minimum(f: impl Fn(f64) -> f64, mut far: f64, mut near: f64, steps: usize) -> f64 {
    let shrink = (5f64.sqrt() - 1.0) / 2.0;
    let mut best = far + shrink * (near - far);
    let mut least = f(best);
    for _ in 0..steps {
        let probe = far + shrink * (best - far);
        let value = f(probe);
        if value < least {
            (near, best, least) = (best, probe, value);
        } else {
            (far, near) = (near, probe);
        }
    }
    least
}

fn tiny_rows() -> Vec<String> {
    let lengths = |m: usize| (3..).take_while(move |&n| (m as f64).powi(n) <= MAX_SEQUENCES);
    let cases = (2..=256).flat_map(|m| {
        lengths(m).flat_map(move |n| (1..n as usize - 1).map(move |k| (m, k, n as usize - k)))
    });
    let mut cases: Vec<_> = cases.collect();
    cases.sort_unstable();
    let row = |&(m, k, transitions): &(usize, usize, usize)| {
        let sum = enumerate(m, k, k + transitions, &mut Vec::new(), 0, &mut Vec::new());
        format!("({m}, {k}, {transitions}, {:.9e})", sum.ln() - k as f64 * (m as f64).ln())
    };
    cases.par_iter().map(row).collect()
}

/// Sums the maximum likelihood over the sequences of `n` symbols that start with `path`, as a
/// multiple of that of `path`. Symbols are named in the order of their first use, of which there
/// have been `used`. `blocks` has the code of each context of `path` and the symbol after it.
fn enumerate(
    m: usize,
    k: usize,
    n: usize,
    path: &mut Vec<usize>,
    used: usize,
    blocks: &mut Vec<(usize, usize)>,
) -> f64 {
    if path.len() == n {
        return 1.0;
    }
    let context =
        path.len().checked_sub(k).map(|start| path[start..].iter().fold(0, |code, a| code * m + a));
    // From x^x to (x + 1)^(x + 1).
    let growth = |x: usize| (x as f64 + 1.0).powi(x as i32 + 1) / (x as f64).powi(x as i32);
    let visits = blocks.iter().filter(|block| Some(block.0) == context).count();
    let mut sum = 0.0;
    for symbol in 0..m.min(used + 1) {
        let names = if symbol == used { m - used } else { 1 };
        let (block, before) = (context.map(|context| (context, symbol)), blocks.len());
        let seen = blocks.iter().filter(|&&other| Some(other) == block).count();
        path.push(symbol);
        blocks.extend(block);
        let rest = enumerate(m, k, n, path, used.max(symbol + 1), blocks);
        sum += names as f64 * growth(seen) / growth(visits) * rest;
        blocks.truncate(before);
        path.pop();
    }
    sum
}
