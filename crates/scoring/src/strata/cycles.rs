//! Proposes cycles, divides them into parts, and says which phases stand out.

use lagscan_kernels::{Engine, LONGEST_CYCLE, Labels, Sequence, block_symbols};

use super::tables::{MAX_CELLS, Tables, freedom, ln_p_by_ratio, nats, total};
use crate::Result;
use crate::chain::Chain;
use crate::finding::Phase;
use crate::periods::Period;
use crate::tail::ln_chi_square_tail;

/// A day, a week and a year, in seconds.
const CALENDAR: [f64; 3] = [86_400.0, 7.0 * 86_400.0, 365.25 * 86_400.0];
/// A period from dates that is this near to a whole number is that, as twelve months are.
const NEARLY_WHOLE: f64 = 0.01;
/// An estimated period within this share of a known one is that one.
const SAME_PERIOD: f64 = 0.03;
/// Each phase of a whole period is a stratum up to this period, and may be up to that.
const ALWAYS_BY_PHASE: f64 = 32.0;
const MOST_PHASES: usize = 1 << 12;
/// Otherwise a cycle has this many parts, or that times a power of two.
const LEAST_PARTS: usize = 12;
/// A cycle must come round this often in a record of the mean length.
const LEAST_TURNS: f64 = 6.0;
/// With fewer than this for each phase and symbol, the ratio of likelihoods proposes cycles by chance.
const LEAST_COUNT: usize = 16;
/// Where the profile has no phases, they are counted on so many positions.
const PHASE_POSITIONS: u64 = 1 << 18;

/// When the positions were observed.
#[derive(Clone, Debug)]
pub struct Dates {
    /// The seconds from one position to the next.
    pub step: f64,
    /// The time at which each record starts, in seconds.
    pub starts: Vec<f64>,
}

impl Dates {
    /// How many steps after the time `origin` each record starts.
    pub fn steps_from(&self, origin: f64) -> Vec<f64> {
        self.starts.iter().map(|start| ((start - origin) / self.step).round()).collect()
    }
}

/// A cycle to try.
#[derive(Clone, Copy)]
pub(super) struct Proposal {
    pub period: f64,
    /// The logarithm of the number of others that could have been proposed in its place.
    pub ln_rivals: f64,
}

/// The cycles of the calendar, of words, and of the periodogram's `lines`.
pub(super) fn proposals(
    sequence: Sequence,
    dates: Option<&Dates>,
    ones_by_phase: &[u64],
    lines: &[Period],
    ln_level: f64,
) -> Vec<Proposal> {
    let longest = sequence.longest_record().len() as f64;
    let dated = dates.into_iter().flat_map(|dates| CALENDAR.map(|seconds| seconds / dates.step));
    let dated = dated.map(|period| {
        if (period - period.round()).abs() < NEARLY_WHOLE { period.round() } else { period }
    });
    let fits = |&period: &f64| period >= 2.0 && 2.0 * period <= sequence.len() as f64;
    let ln_rivals = libm::log(CALENDAR.len() as f64);
    let mut all = Vec::from_iter(dated.filter(fits).map(|period| Proposal { period, ln_rivals }));
    let estimated =
        lines.iter().map(|line| Proposal { period: line.rounded(), ln_rivals: libm::log(longest) });
    for next in of_words(sequence, ones_by_phase, ln_level).into_iter().chain(
        estimated.filter(|found| fits(&found.period) && found.period <= longest_undated(sequence)),
    ) {
        let tolerance =
            if next.period > ALWAYS_BY_PHASE && dates.is_some() { SAME_PERIOD } else { 0.0 };
        if all.iter().all(|known| (next.period / known.period - 1.0).abs() > tolerance) {
            all.push(next);
        }
    }
    all
}

/// Without dates, a longer cycle could not be told from a change along the records.
fn longest_undated(sequence: Sequence) -> f64 {
    sequence.len() as f64 / sequence.records().len() as f64 / LEAST_TURNS
}

/// The divisor of [`LONGEST_CYCLE`] whose phases differ most, if they do.
fn of_words(sequence: Sequence, ones_by_phase: &[u64], ln_level: f64) -> Option<Proposal> {
    let (alphabet, cycle) = (sequence.alphabet(), LONGEST_CYCLE as u64);
    let mut counts = vec![0; LONGEST_CYCLE * alphabet];
    for ((phase, &ones), counts) in (0..).zip(ones_by_phase).zip(counts.chunks_mut(2)) {
        counts.copy_from_slice(&[(sequence.len() + cycle - 1 - phase) / cycle - ones, ones]);
    }
    if ones_by_phase.is_empty() {
        let part = sequence.slice(0..PHASE_POSITIONS);
        for record in part.records() {
            part.slice(record).for_each_symbol(|at, symbol| {
                counts[(at % cycle) as usize * alphabet + usize::from(symbol)] += 1
            });
        }
    }
    let filled = counts.iter().sum::<u64>() as usize / (LEAST_COUNT * alphabet);
    let longest = (longest_undated(sequence) as usize).min(filled);
    let periods = Vec::from_iter(
        (2..=LONGEST_CYCLE.min(longest)).filter(|&period| LONGEST_CYCLE.is_multiple_of(period)),
    );
    let judge = |&period: &usize| {
        let of_phase =
            |phase: usize| total(counts.chunks(alphabet).skip(phase).step_by(period), alphabet);
        (ln_p_by_ratio(&Vec::from_iter((0..period).map(of_phase)), alphabet), period)
    };
    let (ln_p, period) = periods.iter().map(judge).min_by(|a, b| a.0.total_cmp(&b.0))?;
    let ln_rivals = libm::log(periods.len() as f64);
    // No word is as long as all of them together. Copies of a record make every position differ.
    (ln_p + ln_rivals < ln_level && period < LONGEST_CYCLE)
        .then_some(Proposal { period: period as f64, ln_rivals })
}

/// A cycle in equal parts. Phase 0 is that of position 0.
#[derive(Clone)]
pub(super) struct Cycle {
    pub period: f64,
    /// The label of each part.
    parts: Vec<u16>,
    starts: Vec<f64>,
}

impl Cycle {
    /// In as many parts as are worth counting, and at most so many.
    pub fn finest(period: f64, sequence: Sequence, dates: Option<&Dates>, most: usize) -> Self {
        let is_by_phase = period.fract() == 0.0
            && period <= most.min(MOST_PHASES) as f64
            && (period <= ALWAYS_BY_PHASE || 8.0 * period <= sequence.len() as f64);
        let parts = if is_by_phase {
            period as usize
        } else {
            LEAST_PARTS << (most.min(LONGEST_CYCLE) / LEAST_PARTS).max(1).ilog2()
        };
        let starts = dates.map_or(Vec::new(), |dates| dates.steps_from(dates.starts[0]));
        Self { period, parts: (0..parts as u16).collect(), starts }
    }

    pub fn labels(&self) -> Labels<'static> {
        Labels::Cycle {
            period: self.period,
            parts: self.parts.clone(),
            starts: self.starts.clone(),
        }
    }

    /// Joins the parts into as many as Akaike's criterion prefers, given the counts of each, and gives
    /// their counts.
    pub fn coarsen(&mut self, mut rows: Vec<Vec<u64>>, alphabet: usize) -> Vec<Vec<u64>> {
        rows.truncate(self.parts.len());
        if self.period <= ALWAYS_BY_PHASE && self.period.fract() == 0.0 {
            return rows;
        }
        let (fine, cells) = (rows.len(), rows[0].len());
        let degrees = freedom(&total(rows.iter().map(Vec::as_slice), cells), alphabet);
        let joined = |count: usize| {
            let of_label = |label: usize| {
                total(
                    rows[(label * fine).div_ceil(count)..((label + 1) * fine).div_ceil(count)]
                        .iter()
                        .map(Vec::as_slice),
                    cells,
                )
            };
            let rows = Vec::from_iter((0..count).map(of_label));
            (rows.iter().map(|row| nats(row, alphabet) + degrees).sum::<f64>(), rows)
        };
        let counts =
            (0..).map(|power| LEAST_PARTS << power).take_while(|&count| count < fine).chain([fine]);
        let (_, best) = counts
            .map(joined)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .expect("the finest is among them");
        self.parts = (0..fine).map(|part| (part * best.len() / fine) as u16).collect();
        best
    }

    /// The labels whose symbols differ from those of a typical one, with their phases.
    pub fn standing_out(
        &self,
        rows: &[Vec<u64>],
        alphabet: usize,
        ln_level: f64,
    ) -> Vec<(usize, Phase)> {
        let counts = Vec::from_iter(rows.iter().map(|row| total(row.chunks(alphabet), alphabet)));
        let shares = Vec::from_iter(counts.iter().map(|counts| crate::law::shares(counts)));
        let median = |symbol: usize| {
            let mut sorted = Vec::from_iter(shares.iter().map(|shares| shares[symbol]));
            sorted.sort_by(f64::total_cmp);
            (sorted[sorted.len() / 2] + sorted[(sorted.len() - 1) / 2]) / 2.0
                + 0.5 / counts[0].iter().sum::<u64>().max(1) as f64
        };
        let mut typical = Vec::from_iter((0..alphabet).map(median));
        crate::law::normalise(&mut typical);
        let stands_out = |&label: &usize| {
            let terms =
                counts[label].iter().zip(&shares[label]).zip(&typical).filter(|cell| *cell.0.0 > 0);
            let gain: f64 = terms
                .map(|((&count, share), typical)| count as f64 * libm::log(share / typical))
                .sum();
            ln_chi_square_tail(2.0 * gain, (alphabet - 1) as f64) + libm::log(rows.len() as f64)
                < ln_level
        };
        let phase = |label: usize| {
            let part = self.parts.partition_point(|&other| usize::from(other) < label);
            let phase = (part as f64 * self.period / self.parts.len() as f64 - 1e-9).ceil() as u64;
            (label, Phase { phase, shares: shares[label].clone() })
        };
        (0..rows.len()).filter(stands_out).map(phase).collect()
    }

    /// Gives one label to all but those `kept`, if the `rows` of the others are alike. Fewer labels
    /// are counted sooner.
    pub fn merge_others(
        &mut self,
        kept: &[usize],
        rows: &[Vec<u64>],
        alphabet: usize,
        ln_level: f64,
    ) {
        let others = Vec::from_iter(
            (0..rows.len()).filter(|label| !kept.contains(label)).map(|label| rows[label].clone()),
        );
        if others.len() > 1 && ln_p_by_ratio(&others, alphabet) > ln_level {
            for label in &mut self.parts {
                *label = kept.binary_search(&usize::from(*label)).unwrap_or(kept.len()) as u16;
            }
        }
    }
}

/// The phase at which the records of `sequence` most likely start, if `chain` goes round a cycle.
pub fn estimate_phase(chain: &Chain, sequence: Sequence, engine: &Engine) -> Result<Option<f64>> {
    let Some(labels @ &Labels::Cycle { period, .. }) = chain.labels() else { return Ok(None) };
    let alphabet = chain.alphabet();
    let phases = (period.ceil() as usize).min(MOST_PHASES).min(MAX_CELLS / alphabet.pow(2));
    let fine = Labels::Cycle { period, parts: (0..phases as u16).collect(), starts: Vec::new() };
    let lags = if chain.lags().is_empty() { &[1] } else { chain.lags() };
    let tables = Tables::count(sequence, &fine.into(), lags, engine)?;
    let (chain, contexts) = (chain.smoothed(), alphabet.pow(tables.lags.len() as u32) as u64);
    let ln_laws = |label: usize| {
        let law = |code| chain.law_in(label, &block_symbols(code, alphabet, tables.lags.len()));
        Vec::from_iter((0..contexts).flat_map(law).map(|p| libm::log(p.max(f64::MIN_POSITIVE))))
    };
    let rows = tables.by_label();
    // For each label, the log-likelihood of each phase if it had that label.
    let fits = Vec::from_iter((0..labels.used()).map(ln_laws).map(|ln_laws| {
        let fit = |row: &Vec<u64>| {
            row.iter().zip(&ln_laws).map(|(&count, ln_p)| count as f64 * ln_p).sum()
        };
        rows[..phases].iter().map(fit).collect::<Vec<f64>>()
    }));
    let start = |phase: usize| (phase as f64 * period / phases as f64).round();
    let own =
        Vec::from_iter((0..phases).map(|phase| usize::from(labels.at(0, start(phase) as i64))));
    let fit = |shift: usize| {
        (0..phases).map(|phase| fits[own[(phase + shift) % phases]][phase]).sum::<f64>()
    };
    let best =
        (0..phases).rev().map(|shift| (fit(shift), shift)).max_by(|a, b| a.0.total_cmp(&b.0));
    Ok(best.map(|(_, shift)| start(shift)))
}
