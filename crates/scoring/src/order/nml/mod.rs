//! The normaliser C of the normalised maximum likelihood: the sum, over all sequences of a length,
//! of the largest probability that a chain of some order gives to each.
//!
//! No way is known that is both exact and cheap, except for order 0 and for tiny samples. Otherwise
//! ln C is a smooth function of the alphabet and of the *load*, the mean number of visits to a
//! context, times the number of contexts. `examples/nml_tables.rs` makes the tables.

#[rustfmt::skip]
mod tables;

use libm::{exp, lgamma, log, log1p, log2, pow, sqrt};

use self::tables::{DENSE, SPARSE, TINY};

/// Below this load a series takes over from the tables.
const LEAST_LOAD: f64 = 0.02;

/// A logarithm that is known only so well.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Normaliser {
    /// ln C, less the k ln |A| that the free choice of the first k symbols adds.
    pub nats: f64,
    /// An estimate of its error; not a proved bound.
    pub error: f64,
}

/// The normaliser for a sequence of `order + transitions` symbols.
pub fn normaliser(alphabet: usize, order: usize, transitions: u64) -> Normaliser {
    let (m, n) = (alphabet as f64, transitions as f64);
    let exact = |nats| Normaliser { nats, error: 1e-8 };
    if alphabet == 1 || transitions <= 1 {
        return exact(n * log(m));
    }
    if order == 0 {
        return exact(ln_multinomial(m, n));
    }
    let key = (alphabet, order, transitions);
    if let Ok(row) = TINY.binary_search_by_key(&key, |&(m, k, n, _)| (m.into(), k.into(), n.into()))
    {
        return exact(TINY[row].3);
    }

    let contexts = pow(m, order as f64);
    let load = n / contexts;
    let nats = if load < LEAST_LOAD {
        let pairs = 0.375 * (1.0 - 1.0 / m) * (n - 1.0) * load;
        n * log(m) - pairs - 0.066744 * (1.0 - 1.0 / (m * m)) * n * load * load
    } else {
        // The tables treat the graph of contexts as a tree; this fitted term allows for its cycles.
        let damping = 1.0 + 1.5 / sqrt(load) + 5.0 / load + 4.0 / (load * load * load);
        contexts * (per_context(m, load) + 0.273 * (m - 1.0) / ((m + 1.0) * (m + 1.0)) / damping)
    };
    let saturation = load.min(1.0);
    Normaliser { nats, error: 0.01 + 0.6 * saturation + 0.005 * contexts * pow(saturation, 3.0) }
}

/// ln C of order 0, for `draws` symbols from an alphabet of `alphabet`; neither need be whole.
///
/// C = ∫ g^β e^-g (1 + g/t)^(t-1) dg / (t Γ(β)), by the trapezoid rule in ln g around the peak. It
/// is right to 10^-9.
pub fn ln_multinomial(alphabet: f64, draws: f64) -> f64 {
    let (beta, t) = (alphabet, draws);
    if t == 0.0 {
        return 0.0;
    }
    let ln_integrand = |ln_g: f64| {
        let x = exp(ln_g) / t;
        // ln(1 + x) - x, without the cancellation.
        let series = || -x * x * (2..10).rev().fold(0.0, |sum, j| 1.0 / f64::from(j) - x * sum);
        let shortfall = if x < 0.01 { series() } else { log1p(x) - x };
        (beta + 1.0) * ln_g + (t - 1.0) * shortfall - x
    };
    let peak = log((beta + sqrt(beta * beta + 4.0 * (beta + 1.0) * t)) / 2.0);
    let (step, height) = (0.3 / sqrt(beta + 1.0), ln_integrand(peak));
    let terms = |direction: f64| {
        let term = move |j: u32| exp(ln_integrand(peak + direction * step * f64::from(j)) - height);
        (1..).map(term).take_while(|&term| term > 1e-13).sum::<f64>()
    };
    height + log((1.0 + terms(-1.0) + terms(1.0)) * step / t) - lgamma(beta)
}

/// ln C for each context, were the graph of contexts a tree, at a load from [`LEAST_LOAD`] up.
///
/// The tables hold what is left of it after a leading term. Their rows are the alphabets
/// 2^(1 + i/2). `SPARSE` has the loads 2^(j/2 - 6) and `DENSE` the loads 2^(j/2), past which the
/// rest no longer changes.
pub fn per_context(alphabet: f64, load: f64) -> f64 {
    let (row, column) = (2.0 * log2(alphabet) - 2.0, 2.0 * log2(load));
    if load < 1.0 {
        load * log(alphabet) - load * load * interpolate(&SPARSE, row, column + 12.0)
    } else {
        ln_multinomial(alphabet, load) + interpolate(&DENSE, row, column)
    }
}

fn interpolate<const COLUMNS: usize>(table: &[[f64; COLUMNS]], row: f64, column: f64) -> f64 {
    lagrange(table.len(), row, |i| lagrange(COLUMNS, column, |j| table[i][j]))
}

/// The polynomial through the six of `nodes` values that lie nearest to `at`.
fn lagrange(nodes: usize, at: f64, value: impl Fn(usize) -> f64) -> f64 {
    let at = at.min((nodes - 1) as f64);
    let first = (at as usize).saturating_sub(2).min(nodes - 6);
    let weight = |i: usize| {
        let others = (first..first + 6).filter(|&j| j != i);
        others.map(|j| (at - j as f64) / (i as f64 - j as f64)).product::<f64>()
    };
    (first..first + 6).map(|i| weight(i) * value(i)).sum()
}
