//! Numbers and lists as sentences have them.

use serde::de::{DeserializeOwned, IntoDeserializer, value};

/// `1 reading`, `2 contexts`.
pub fn counted(count: u64, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}

/// A list with commas, or the ends of one that has more than `most` items.
pub fn listed(items: impl IntoIterator<Item = impl ToString>, most: usize) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match &items[..] {
        [first, second, .., last] if items.len() > most => {
            format!("{first}, {second}, ..., {last}: {} in all", items.len())
        }
        _ => items.join(", "),
    }
}

/// Parses one of the words by which JSON names the values of an enum.
pub fn word<T: DeserializeOwned>(text: &str) -> Result<T, value::Error> {
    T::deserialize(text.into_deserializer())
}
