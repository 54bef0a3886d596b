//! Probabilities, oscillations and EM.

use lagscan_kernels::{Engine, Transitions};
use lagscan_scoring::fit::{Estimate, Intervals, ModelClass};
use lagscan_scoring::mtd::{EmLimits, Mtd, MtdCells};
use serde_json::{Value, from_value, json};

use crate::{assert_close, for_each_check};

fn em(table: &Transitions, check: &Value, what: &str) {
    let (init, expect) = (&check["init"], &check["expect"]);
    let start = json!({"weights": init["lambdas"], "base": init["p0"], "matrices": init["pj"]});
    let start: Mtd = from_value(start).unwrap();
    let limits = EmLimits {
        min_gain: check["M"].as_f64().unwrap_or(0.0),
        max_iterations: check["max_iter"].as_u64().unwrap() as usize,
    };
    let fit = MtdCells::of(table).em(&start.reversed(), limits);
    let mtd = fit.mtd.reversed();
    assert_close(&json!(fit.iterations), &expect["iterations"], what);
    assert_close(&json!(fit.log_likelihood), &expect["loglik"], what);
    assert_close(&json!(mtd.weights), &expect["lambdas"], what);
    assert_close(&json!(mtd.matrices), &expect["pj"], what);
    assert_close(&json!(mtd.oscillations()), &expect["oscillations"], what);
    if mtd.weights[0] > 0.0 {
        assert_close(&json!(mtd.base), &expect["p0"], what);
    }
    assert!(MtdCells::of(table).fit(|| false).log_likelihood > fit.log_likelihood - 1e-6, "{what}");
}

#[test]
fn fits_match_hdmtd() {
    let (engine, mut checked) = (Engine::default(), [0; 3]);
    for_each_check(|packed, check, what| {
        let (sequence, alphabet) = (packed.view(), packed.view().alphabet());
        let ops = ["probs", "oscillation", "em"];
        let Some(op) = ops.iter().position(|&op| check["op"] == op) else { return };
        let mut lags: Vec<u64> = from_value(check["lags"].clone()).unwrap();
        lags.sort_unstable();
        let table = engine.count_transitions(sequence, &lags, None).unwrap();
        let full = Estimate::new(table, ModelClass::Full, sequence.len(), &engine).unwrap();
        let expect = &check["expect"];
        let law = |context: &Value| {
            let code = u64::from_str_radix(context.as_str().unwrap(), alphabet as u32).unwrap();
            json!(full.law(code, &Intervals::new(0.95).unwrap()).p)
        };
        match op {
            0 => assert_close(
                &expect["contexts"].as_array().unwrap().iter().map(law).collect(),
                &expect["p"],
                what,
            ),
            1 => assert_close(&json!(full.oscillations(&engine)), &expect["values"], what),
            _ => em(full.table(), check, what),
        }
        checked[op] += 1;
    });
    eprintln!("cases of probs, oscillation and em: {checked:?}");
    assert!(checked.iter().all(|&cases| cases > 0));
}
