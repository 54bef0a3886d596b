//! Findings in words.

use lagscan_scoring::order::Unit;
use lagscan_scoring::strata::{Given, Stratum};
use lagscan_scoring::{Phase, percents};

use crate::text::{counted, in_words};
use crate::{Finding, Summary};

/// The most changes, and the most bits of a word, that are put in words.
const TOLD: usize = 3;
/// Records that are shorter on average cannot show whether they differ or remember.
const SHORT_RECORD: u64 = 32;
/// The widths of the words that a cycle of packed bits may be.
const WORDS: [f64; 5] = [8.0, 16.0, 24.0, 32.0, 64.0];
/// Shares are far from even if this much of them would have to move, times 1 - 1/|A|, beyond what
/// chance moves by so many standard deviations.
const UNEVEN: f64 = 0.1;
const DEVIATIONS: f64 = 3.0;

/// The `findings` about `input`, which is judged in this `unit`.
pub(crate) fn sentences<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    unit: Unit,
    input: &Summary,
) -> Vec<String> {
    let (mut sentences, mut changes, mut drifts) = (Vec::new(), 0, false);
    sentences.extend(
        (unit == Unit::Byte)
            .then(|| "These bits make samples of 8, and are judged as bytes.".into()),
    );
    for finding in findings {
        changes += usize::from(matches!(finding, Finding::Change { .. }));
        drifts |= matches!(finding, Finding::Drift { .. });
        match finding {
            Finding::Change { .. } if changes > TOLD => {}
            Finding::Records if input.symbols < SHORT_RECORD * input.records => sentences
                .push("The records differ, unless their memory is as long as they are.".into()),
            Finding::Period { period, phases } => sentences
                .push(of_words(*period, phases, input).unwrap_or_else(|| finding.to_string())),
            _ => sentences.push(finding.to_string()),
        }
    }
    if changes > TOLD {
        sentences.push(format!(
            "It differs in {} too.",
            counted((changes - TOLD) as u64, "other place")
        ));
    }
    if drifts || changes > 2 {
        sentences.push(
            "A slow cycle, or a memory that reaches about as far, could look the same.".into(),
        );
    }
    sentences
}

/// "Bit 5 of each byte is 1 in 60 % of cases.", if the cycle is a word and few of its bits stand out.
/// If it is the word that stands out, how to read that.
fn of_words(period: f64, phases: &[Phase], input: &Summary) -> Option<String> {
    input.bit_of_word(0, period as u64).filter(|_| WORDS.contains(&period))?;
    if !(1..=TOLD).contains(&phases.len()) {
        return [16.0, 32.0, 64.0].contains(&period).then(|| {
            format!("The sequence has period {period}, as {period}-bit words do: read those with `word=u{period}` or `word=i{period}`, and `bins` or `bits`.")
        });
    }
    let bit = |phase: &Phase| {
        Some((
            input.bit_of_word(phase.phase, period as u64)?,
            percents(phase.shares[1], 0.5)[0].clone(),
        ))
    };
    let mut bits = phases.iter().map(bit).collect::<Option<Vec<_>>>()?;
    bits.sort();
    let word = if period == 8.0 { "byte".into() } else { format!("{period}-bit word") };
    let (subject, verb) = if bits.len() == 1 { ("Bit", "is") } else { ("Bits", "are") };
    let (numbers, shares) =
        (in_words(bits.iter().map(|bit| bit.0)), in_words(bits.iter().map(|bit| &bit.1)));
    Some(format!("{subject} {numbers} of each {word} {verb} 1 in {shares} of cases."))
}

/// That the shares of the symbols with these `counts` are far from even, if they are.
pub(crate) fn uneven_shares(counts: &[u64], input: &Summary) -> Option<String> {
    let (total, even) = (counts.iter().sum::<u64>() as f64, 1.0 / counts.len() as f64);
    let moved = counts.iter().map(|&count| (count as f64 / total - even).abs()).sum::<f64>() / 2.0;
    let by_chance = DEVIATIONS * ((counts.len() as f64 - 1.0) / total).sqrt() / 2.0;
    let (&most, name) = counts.iter().zip(&input.alphabet).max_by_key(|own| own.0)?;
    ((most as f64) < total && moved - by_chance >= UNEVEN * (1.0 - even)).then(|| {
        let share = most as f64 / total;
        let [share, _] = percents(share, if share > 0.95 { 1.0 } else { even });
        format!("The shares are far from even: {share} of the symbols are {name:?}.")
    })
}

/// The lines that lead an answer, and the `answer`. It is given "that" where it follows on the one
/// finding that it is `given`.
pub(crate) fn opening(
    mut lines: Vec<String>,
    findings: &[Finding],
    given: Option<&Given>,
    answer: &str,
) -> String {
    let is_that = |given: &Given| match (&given.stratum, findings) {
        (Stratum::Cycle { period }, [Finding::Period { period: found, .. }]) => period == found,
        (Stratum::Segment, [Finding::Change { .. }]) => true,
        (Stratum::Record, [Finding::Records]) | (Stratum::Position, [Finding::Position]) => true,
        _ => false,
    };
    let mut letters = answer.chars();
    let rest =
        String::from_iter(letters.next().into_iter().flat_map(char::to_lowercase).chain(letters));
    match (given, lines.last_mut()) {
        (Some(given), Some(last)) if is_that(given) => *last += &format!(" Given that, {rest}"),
        (Some(given), _) => lines.push(format!("Given {given}, {rest}")),
        (None, _) => lines.push(answer.into()),
    }
    lines.join("\n")
}
