//! Spells the options that a message names as Python takes them.

use lagscan::embed::respell;

/// Turns `format=bits` into `format="bits"`, `header=no` into `header=False`, and so on.
pub fn as_keywords(message: &str) -> String {
    respell(message, |text| {
        let spelt = match (text, text.split_once('=')) {
            ("from", _) => "from_".into(),
            ("json", _) => "to_dict()".into(),
            ("lagscan order", _) => "lagscan.order".into(),
            (_, Some((name, value)))
                if name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'_')) =>
            {
                format!("{name}={}", literal(name, value))
            }
            _ => return None,
        };
        Some(format!("`{spelt}`"))
    })
}

fn literal(name: &str, value: &str) -> String {
    match (name, value) {
        ("header" | "comments" | "day_first", "yes") => "True".into(),
        ("header" | "comments" | "day_first", "no") => "False".into(),
        ("breaks" | "lags", _) => format!("[{}]", value.replace(',', ", ")),
        // Their values may be stand-ins, such as N.
        ("bins" | "events", _) => value.into(),
        _ if value.parse::<f64>().is_ok() || value.starts_with(['"', '\'']) => value.into(),
        _ => format!("{value:?}"),
    }
}
