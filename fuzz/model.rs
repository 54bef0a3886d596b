//! Any text is refused, or read as a model that can be saved, read again and used.

#![no_main]

use lagscan::{Engine, Model, ReadOptions, Sample};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(model) = Model::from_json(text) else { return };
    let mut saved = Vec::new();
    model.write_json(&mut saved).unwrap();
    let again = Model::from_json(str::from_utf8(&saved).unwrap()).unwrap();
    assert_eq!((again.alphabet(), again.chain().lags()), (model.alphabet(), model.chain().lags()));

    let (engine, tokens) = (Engine::default(), model.alphabet().iter().cycle().take(20));
    if let Ok(sample) = Sample::from_tokens(tokens, &ReadOptions::default(), &engine)
        && let Ok(report) = lagscan::predict(&sample, &model, &engine)
    {
        assert!((report.next.iter().sum::<f64>() - 1.0).abs() < 1e-6, "{report}");
    }
});
