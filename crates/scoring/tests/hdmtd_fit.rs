//! Probabilities, oscillations and EM against the R package hdMTD. The cases lie in `../shared`
//! beside the repository, and the test is skipped without them.

use std::fs;
use std::path::Path;

use lagscan_kernels::{Engine, PackedSequence};
use lagscan_scoring::fit::{Estimate, Intervals, ModelClass, Transitions};
use lagscan_scoring::mtd::{Mtd, Stop};
use serde_json::{Value, from_value, json};

fn assert_close(found: &Value, expected: &Value, what: &str) {
    if let (Some(found), Some(expected)) = (found.as_array(), expected.as_array()) {
        assert_eq!(found.len(), expected.len(), "{what}");
        return found.iter().zip(expected).for_each(|(a, b)| assert_close(a, b, what));
    }
    let (found, expected) = (found.as_f64().unwrap(), expected.as_f64().unwrap());
    assert!(
        (found - expected).abs() <= 1e-9 * expected.abs().max(1.0),
        "{what}: {found}, not {expected}"
    );
}

fn em(table: &Transitions, check: &Value, what: &str) {
    let (init, expect) = (&check["init"], &check["expect"]);
    let start = json!({"weights": init["lambdas"], "base": init["p0"], "matrices": init["pj"]});
    let start: Mtd = from_value(start).unwrap();
    let stop = Stop {
        min_gain: check["M"].as_f64().unwrap_or(0.0),
        max_iterations: check["max_iter"].as_u64().unwrap() as usize,
    };
    let fit = table.mtd_cells().em(&start.reversed(), stop);
    let mtd = fit.mtd.reversed();
    assert_close(&json!(fit.iterations), &expect["iterations"], what);
    assert_close(&json!(fit.log_likelihood), &expect["loglik"], what);
    assert_close(&json!(mtd.weights), &expect["lambdas"], what);
    assert_close(&json!(mtd.matrices), &expect["pj"], what);
    assert_close(&json!(mtd.oscillations()), &expect["oscillations"], what);
    if mtd.weights[0] > 0.0 {
        assert_close(&json!(mtd.base), &expect["p0"], what);
    }
    assert!(table.mtd_cells().fit(|| false).log_likelihood > fit.log_likelihood - 1e-6, "{what}");
}

#[test]
fn fits_match_hdmtd() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/reference/hdmtd");
    let Ok(cases) = fs::read(folder.join("cases.json")) else {
        return eprintln!("skipped: ../shared/reference/hdmtd is absent");
    };
    let (cases, engine): (Value, _) = (serde_json::from_slice(&cases).unwrap(), Engine::default());
    let mut checked = [0; 3];
    for case in cases["cases"].as_array().unwrap() {
        let digits = fs::read(folder.join(case["file"].as_str().unwrap())).unwrap();
        let symbols: Vec<u8> = digits.trim_ascii().iter().map(|digit| digit - b'0').collect();
        let alphabet = case["alphabet_size"].as_u64().unwrap() as usize;
        let packed = PackedSequence::from_symbols(&symbols, alphabet).unwrap();
        for check in case["checks"].as_array().unwrap() {
            let ops = ["probs", "oscillation", "em"];
            let Some(op) = ops.iter().position(|&op| check["op"] == op) else { continue };
            let mut lags: Vec<u64> = from_value(check["lags"].clone()).unwrap();
            lags.sort_unstable();
            let table = Transitions::count(packed.view(), &lags, None, &engine).unwrap();
            let full =
                Estimate::new(table, ModelClass::Full, symbols.len() as u64, &engine).unwrap();
            let (what, expect) = (format!("{} {}", case["name"], check["op"]), &check["expect"]);
            let law = |context: &Value| {
                let code = u64::from_str_radix(context.as_str().unwrap(), alphabet as u32).unwrap();
                json!(full.law(code, &Intervals::new(0.95).unwrap()).p)
            };
            match op {
                0 => assert_close(
                    &expect["contexts"].as_array().unwrap().iter().map(law).collect(),
                    &expect["p"],
                    &what,
                ),
                1 => assert_close(&json!(full.oscillations(&engine)), &expect["values"], &what),
                _ => em(full.table(), check, &what),
            }
            checked[op] += 1;
        }
    }
    eprintln!("cases of probs, oscillation and em: {checked:?}");
    assert!(checked.iter().all(|&cases| cases > 0));
}
