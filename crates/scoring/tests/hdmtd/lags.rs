//! The published methods of lag selection.

use lagscan_kernels::Engine;
use lagscan_scoring::lags::{LagsOptions, LocalCounter, Method, select};
use serde_json::{Value, from_value};

use crate::{assert_close, for_each_check};

#[test]
fn fs_cut_and_fsc_match_hdmtd() {
    let (engine, mut compared) = (Engine::default(), 0);
    for_each_check(|packed, check, name| {
        let method = match check["op"].as_str().unwrap() {
            "fs" if check["elbow"] == false => Method::Fs,
            "fsc" if check["split"] == "fs_older" => Method::Fsc,
            "cut" => Method::Cut,
            _ => return,
        };
        let options = LagsOptions {
            method,
            max_lag: check["d"].as_u64(),
            steps: check["l"].as_u64(),
            lags: from_value(check["lags"].clone()).unwrap_or_default(),
            alpha: check["alpha"].as_f64(),
            mu: check["mu"].as_f64(),
            epsilon: check["xi"].as_f64(),
            ..Default::default()
        };
        let found = select(&LocalCounter::new(&engine, packed.view(), &[]), &options).unwrap();
        let expect = &check["expect"];
        if method != Method::Cut {
            let selected: Value = found.steps.iter().map(|step| step.at.lag).collect();
            assert_eq!(selected, expect["selected"], "{name}");
            let nu: Value = found.steps.iter().map(|step| step.nu).collect();
            assert_close(&nu, &expect["nu"], name);
        }
        if method != Method::Fs {
            assert_eq!(Value::from(found.lags), expect["kept"], "{name}");
            let margins: Value = found.effects.iter().map(|effect| effect.margin).collect();
            assert_close(&margins, &expect["margin"], name);
        }
        compared += 1;
    });
    println!("{compared} cases of hdMTD match");
    assert!(compared >= 30);
}
