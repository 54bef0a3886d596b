//! Remakes Ost and Takahashi's table of errors in p(0 | 0…0), with our default method beside theirs.
//!
//! `cargo run --release -p lagscan-scoring --example slides [RUNS]`

use lagscan_kernels::{Engine, Sequence};
use lagscan_scoring::chain::Chain;
use lagscan_scoring::lags::{LagsOptions, LocalCounter, Method, select};
use lagscan_scoring::strata::{Asked, DEFAULT_LEVEL, survey};
use rayon::prelude::*;

const SIZES: [u64; 6] = [256, 512, 1024, 2048, 4096, 8192];
/// Each lag has the weight 0.4, and gives a 1 with probability 0.3 or 0.7.
const EFFECT: f64 = 0.4 * (0.7 - 0.3);
/// p(0 | 0…0).
const TRUTH: f64 = 0.5 + EFFECT;

#[derive(Clone, Copy, PartialEq)]
enum Estimator {
    Fsc(u64),
    Pcp,
    /// Every lag up to the largest.
    Naive,
    /// Our default method, at this level or its own.
    Test(Option<f64>),
    /// The true lags, which no method is told.
    Oracle,
}

/// The two true lags, and the largest lag, which is n/8 if it is not given.
#[derive(Clone, Copy)]
struct Setting([u64; 2], Option<u64>);

/// The slides' rows. They leave out the sizes that are 0 here.
const SLIDES: [(Setting, Estimator, [f64; 6]); 9] = {
    use Estimator::*;
    [
        (Setting([1, 5], Some(5)), Fsc(2), [0.0774, 0.0682, 0.0506, 0.0286, 0.0174, 0.0133]),
        (Setting([1, 5], Some(5)), Pcp, [0.0965, 0.0786, 0.0577, 0.0432, 0.0242, 0.0131]),
        (Setting([1, 5], Some(5)), Naive, [0.1518, 0.0933, 0.0624, 0.0455, 0.0340, 0.0252]),
        (Setting([1, 5], Some(5)), Fsc(5), [0.0745, 0.0835, 0.0602, 0.0426, 0.0222, 0.0129]),
        (Setting([1, 5], Some(10)), Fsc(5), [0.0836, 0.0842, 0.0659, 0.0425, 0.0228, 0.0141]),
        (Setting([1, 10], Some(15)), Fsc(5), [0.0864, 0.0781, 0.0641, 0.0438, 0.0249, 0.0151]),
        (Setting([1, 15], Some(20)), Fsc(5), [0.0682, 0.0802, 0.0778, 0.0534, 0.0285, 0.0138]),
        (Setting([11, 100], Some(120)), Fsc(5), [0.0, 0.0, 0.0838, 0.0647, 0.0312, 0.0169]),
        (Setting([1, 10], None), Fsc(5), [0.0563, 0.0543, 0.0780, 0.0698, 0.0504, 0.0105]),
    ]
};

/// How an estimator did over many runs.
struct Outcome {
    /// The root of the mean squared error.
    error: f64,
    /// The standard deviation, which leaves the bias out.
    spread: f64,
    /// The share of runs that found exactly the true lags.
    exact: f64,
}

fn simulate(Setting(lags, max_lag): Setting, estimator: Estimator, n: u64, runs: u64) -> Outcome {
    let chain = Chain::binary_mtd(&lags.map(|lag| (lag, EFFECT))).expect("the model is valid");
    let (max_lag, engine) = (max_lag.unwrap_or(n / 8), Engine::default());
    let run = |run: u64| {
        // Each cell of the table has its own paths, the same for every estimator.
        let path = chain.sample(n, run << 32 | n << 16 | max_lag);
        let search = |method, steps, level| {
            let options =
                LagsOptions { max_lag: Some(max_lag), method, steps, level, ..Default::default() };
            let names = ["0", "1"].map(String::from);
            let level = level.unwrap_or(DEFAULT_LEVEL);
            let asked = Asked { level, max_lag: Some(max_lag), ..Asked::new(&names) };
            let surveyed =
                (method == Method::Test).then(|| survey(path.view(), None, asked, &engine));
            let strata =
                surveyed.map(|own| own.expect("nothing is imposed").strata).unwrap_or_default();
            let counter = LocalCounter::new(&engine, path.view(), &[]).given(&strata);
            select(&counter, &options).expect("the options suit the data").lags
        };
        let found = match estimator {
            Estimator::Fsc(steps) => search(Method::Fsc, Some(steps), None),
            Estimator::Pcp => search(Method::Pcp, None, None),
            Estimator::Naive => (1..=max_lag).collect(),
            Estimator::Test(level) => search(Method::Test, None, level),
            Estimator::Oracle => lags.to_vec(),
        };
        (zero_after_zeros(path.view(), &found) - TRUTH, found == lags)
    };
    let results: Vec<(f64, bool)> = (0..runs).into_par_iter().map(run).collect();
    let mean = |of: fn(&(f64, bool)) -> f64| results.iter().map(of).sum::<f64>() / runs as f64;
    let (bias, square) = (mean(|run| run.0), mean(|run| run.0 * run.0));
    Outcome {
        error: square.sqrt(),
        spread: (square - bias * bias).sqrt(),
        exact: mean(|run| run.1.into()),
    }
}

/// The frequency of 0 where all of `lags`, which ascend, are 0; a half if they never are.
fn zero_after_zeros(path: Sequence, lags: &[u64]) -> f64 {
    let mut counts = [0.0; 2];
    for now in lags.last().copied().unwrap_or(0)..path.len() {
        if lags.iter().all(|lag| path.symbol(now - lag) == 0) {
            counts[usize::from(path.symbol(now))] += 1.0;
        }
    }
    if counts == [0.0; 2] { 0.5 } else { counts[0] / (counts[0] + counts[1]) }
}

/// For each FSC(5) row of the slides that has this size: their figure, and how `estimator` does.
fn against_slides(estimator: Estimator, size: usize, runs: u64) -> Vec<(f64, Outcome)> {
    let rows = SLIDES.iter().filter(|row| row.1 == Estimator::Fsc(5) && row.2[size] > 0.0);
    rows.map(|row| (row.2[size], simulate(row.0, estimator, SIZES[size], runs))).collect()
}

/// The geometric mean of the slides' figure over ours.
fn gain(rows: &[(f64, Outcome)], measure: impl Fn(&Outcome) -> f64) -> f64 {
    let logs = rows.iter().map(|(theirs, ours)| (theirs / measure(ours)).ln());
    (logs.sum::<f64>() / rows.len() as f64).exp()
}

impl Estimator {
    fn name(self) -> String {
        match self {
            Self::Fsc(steps) => format!("FSC({steps})"),
            Self::Pcp => "PCP".into(),
            Self::Naive => "Naive".into(),
            Self::Test(None) => "**default**".into(),
            Self::Test(Some(level)) => format!("`--level {level}`"),
            Self::Oracle => "the true lags".into(),
        }
    }
}

fn print_row(label: &str, cell: impl Fn(usize) -> String) {
    println!("| {label} | {} |", (0..SIZES.len()).map(cell).collect::<Vec<_>>().join(" | "));
}

fn print_header(label: &str) {
    print_row(label, |size| format!("n = {}", SIZES[size]));
    print_row("---", |_| "---".into());
}

fn main() {
    let runs = std::env::args().nth(1).map_or(1000, |runs| runs.parse().expect("RUNS is a number"));
    println!(
        "Root mean squared error over {runs} runs, then the slides' figure in brackets or the share of runs with exactly the true lags.\n"
    );
    print_header("Lags; d; method");
    for (setting @ Setting([i, j], max_lag), theirs, figures) in SLIDES {
        let max_lag = max_lag.map_or("n/8".into(), |max_lag| max_lag.to_string());
        let ours = (theirs == Estimator::Fsc(5)).then_some(Estimator::Test(None));
        for estimator in [theirs].into_iter().chain(ours) {
            print_row(&format!("{i}, {j}; {max_lag}; {}", estimator.name()), |size| {
                if figures[size] == 0.0 {
                    return "-".into();
                }
                let Outcome { error, exact, .. } = simulate(setting, estimator, SIZES[size], runs);
                if estimator == theirs {
                    format!("{error:.4} ({:.4})", figures[size])
                } else {
                    format!("**{error:.4}** {:.1}%", 100.0 * exact)
                }
            });
        }
    }
    println!(
        "\nThe slides' figure over ours, as a geometric mean of their FSC(5) rows: by root mean squared error, then by standard deviation.\n"
    );
    print_header("Method");
    use Estimator::*;
    for estimator in [Fsc(5), Test(None), Test(Some(0.2)), Oracle] {
        print_row(&estimator.name(), |size| {
            let rows = against_slides(estimator, size, runs);
            format!(
                "{:.2}x, {:.2}x",
                gain(&rows, |ours| ours.error),
                gain(&rows, |ours| ours.spread)
            )
        });
    }
}

#[test]
fn at_2048_symbols_the_default_is_exact_and_far_under_the_slides_error() {
    let rows = against_slides(Estimator::Test(None), 3, 400);
    for (_, ours) in &rows {
        assert!(ours.exact >= 0.95, "exact in only {} of runs", ours.exact);
    }
    let gain = gain(&rows, |ours| ours.error);
    assert!(gain >= 2.3, "only {gain} times under the slides");
}
