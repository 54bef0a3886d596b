//! Relations in words.

use lagscan_scoring::lags::Relation;

use crate::Summary;
use crate::text::{in_words, with_commas};

/// The taps of the patterns that links are tested with.
const TEST_PATTERNS: [&[u64]; 10] = [
    &[6, 7],
    &[5, 9],
    &[9, 11],
    &[1, 2, 12, 13],
    &[14, 15],
    &[3, 20],
    &[17, 20],
    &[18, 23],
    &[27, 29],
    &[28, 31],
];

/// What a relation says of `input`, as a sentence.
pub(crate) fn sentence(relation: &Relation, input: &Summary) -> String {
    let Relation { ref lags, cycle, xor, effect, error_rate, .. } = *relation;
    // A recurrence of all bits whose lags are whole words is one of each bit of a word.
    let is_word = |word: &u64| lags.iter().all(|lag| lag % word == 0);
    let word = cycle.or_else(|| [64, 32, 24, 16, 8].into_iter().find(is_word)).filter(is_word);
    let word = word.filter(|&word| input.bit_of_word(0, word).is_some());
    let back = match word.filter(|_| cycle.is_some()) {
        Some(word) => {
            let (words, unit) = (in_words(lags.iter().map(|lag| lag / word)), unit(word));
            let ending = if lags[..] == [word] { "" } else { "s" };
            format!("{words} {}{ending} back", unit.rsplit(' ').next().unwrap_or_default())
        }
        None => format!("{} back", in_words(lags)),
    };
    let claim = match (lags.len(), xor) {
        (1, 0) => format!("equals the one {back}"),
        (1, _) => format!("is the opposite of the one {back}"),
        (..=Relation::LISTED_LAGS, 0) => format!("is the xor of those {back}"),
        (..=Relation::LISTED_LAGS, _) => format!("is the inverted xor of those {back}"),
        _ => {
            let degree = relation.order() / word.or(cycle).unwrap_or(1);
            format!("follows a linear recurrence of degree {}", with_commas(degree))
        }
    };
    let is_long = lags.len() > Relation::LISTED_LAGS;
    let subject = subject(relation, cycle.or(word.filter(|_| is_long)), input);
    let cases = match effect {
        1.0 if is_long => String::new(),
        1.0 => ", in every case".into(),
        _ => format!(", in {} % of cases", percent((1.0 + effect) / 2.0)),
    };
    let errors = error_rate.filter(|&rate| rate > 0.0).map(|rate| {
        let rounded: f64 = format!("{:.1e}", 1.0 / rate).parse().unwrap_or(0.0);
        format!("1 error in {}", with_commas(rounded.round() as u64))
    });
    let as_words = word.filter(|&word| word > 8 && cycle.is_none() && !is_long).map(|word| {
        format!("{} words of {word} bits", in_words(lags.iter().map(|lag| lag / word)))
    });
    match &Vec::from_iter(name(relation).or(as_words).into_iter().chain(errors))[..] {
        [] => format!("{subject} {claim}{cases}."),
        remarks => format!("{subject} {claim}{cases} ({}).", remarks.join(", ")),
    }
}

fn unit(word: u64) -> String {
    if word == 8 { "byte".into() } else { format!("{word}-bit word") }
}

/// The bits that the relation is about.
fn subject(relation: &Relation, cycle: Option<u64>, input: &Summary) -> String {
    let (Some(cycle), positions) = (cycle, relation.positions()) else { return "Each bit".into() };
    let bits = positions.iter().map(|phase| input.bit_of_word(phase, cycle));
    let Some(mut bits) = bits.collect::<Option<Vec<u64>>>() else {
        return match positions.is_all() {
            true => format!("Taken at steps of {cycle}, each bit"),
            false => format!(
                "Where the position modulo {cycle} is {}, the bit",
                in_words(positions.iter()).replace("and", "or")
            ),
        };
    };
    bits.sort_unstable();
    match bits[..] {
        _ if positions.is_all() => format!("Every bit of each {}", unit(cycle)),
        [bit] => format!("Bit {bit} of each {}", unit(cycle)),
        _ => format!("In each {}, each of bits {}", unit(cycle), in_words(bits)),
    }
}

/// What engineers call it, or what makes it.
fn name(relation: &Relation) -> Option<String> {
    let is_pattern = |spacing: u64| {
        let is_it =
            |taps: &&[u64]| taps.iter().map(|tap| tap * spacing).eq(relation.lags.iter().copied());
        relation.is_recurrence && relation.cycle.is_none() && TEST_PATTERNS.iter().any(is_it)
    };
    match relation.lags[..] {
        _ if is_pattern(1) => Some(format!("PRBS{}", relation.order())),
        _ if is_pattern(8) => {
            Some(format!("PRBS{}, perhaps in the other bit order", relation.order() / 8))
        }
        [1, a, after_a, b, after_b] if (after_a, after_b) == (a + 1, b + 1) => {
            Some(format!("as in a sum, with carries, of the words {a} and {b} bits back"))
        }
        _ => None,
    }
}

/// With the decimals that tell it from 50 and from 100.
fn percent(share: f64) -> String {
    let nearest = 100.0 * (share - 0.5).min(1.0 - share);
    format!("{:.*}", (-nearest.log10()).ceil().clamp(1.0, 9.0) as usize, 100.0 * share)
}
