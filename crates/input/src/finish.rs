//! Takes what has been parsed through the stages, and checks that the result makes sense.

use unicode_normalization::UnicodeNormalization;

use crate::error::quoted;
use crate::options::Origin;
use crate::reading::Reading;
use crate::sample::{Borrowed, Sample, Symbols};
use crate::selection::Selection;
use crate::spool::Spool;
use crate::spools::Spools;
use crate::stages::{self, Arrangement};
use crate::timing::Timing;
use crate::value::{IS_REAL, Value};
use crate::wording::listed;
use crate::{Error, Format, Result, Summary};

/// With fewer symbols, it is no surprise if each occurs once.
const CONVINCING_SYMBOLS: usize = 12;
/// In a longer sample, at most 256 symbols that occur once are too few to matter.
const CHECKED_SYMBOLS: u64 = 1 << 20;

/// The sample of symbols that lie packed in the input. Only `every` makes a copy of them.
pub(crate) fn borrowed(
    mut borrowed: Borrowed,
    format: Format,
    reading: &Reading,
) -> Result<Sample> {
    let Selection { from, every } = Selection::new(reading.options);
    let (symbols, values) = if every == 1 && from < borrowed.sequence().len() {
        borrowed.positions = from..from.saturating_add(reading.options.limit.unwrap_or(u64::MAX));
        let values = Value::numbered(borrowed.alphabet);
        (Symbols::Borrowed(borrowed), values)
    } else {
        let spooled = stages::select_packed(borrowed.sequence(), reading)?.finish(reading)?;
        let values = spooled.values.clone();
        (Symbols::Spooled(spooled), values)
    };
    Ok(Sample::new(reading.name.clone(), symbols, summary(format, &values, reading)))
}

/// The sample of columns that have been parsed.
pub(crate) fn spooled(
    mut spools: Spools,
    source_names: Vec<String>,
    format: Format,
    origin: Origin,
    reading: &Reading,
) -> Result<Sample> {
    let options = reading.options;
    let all_missing = || Err(Error::AllMissing { name: reading.name.clone() });
    if spools.columns[0].symbols == 0 {
        return all_missing();
    }
    let mut sentinels = vec![Vec::new(); spools.columns.len()];
    if let Some(mut events) = spools.events.take() {
        sentinels.resize(1 + options.sources.len(), Vec::new());
        sentinels[0] = events.remove_sentinels(reading.level)?;
        spools = Spools { columns: events.into_bins(reading)?, ..Spools::default() };
    } else if matches!(format, Format::Table | Format::Npy | Format::Words)
        && options.missing.is_none()
        && options.bits.is_none()
    {
        for (spool, found) in spools.columns.iter_mut().zip(&mut sentinels) {
            (*spool, *found) = stages::remove_sentinels(std::mem::take(spool), reading)?;
        }
    }
    let (columns, mut time) = arrange(spools, reading)?;
    let columns = stages::select(columns, &mut time, reading)?;

    let names = [reading.name.clone()].into_iter().chain(source_names);
    let mut samples = Vec::new();
    for ((mut spool, name), sentinels) in columns.into_iter().zip(names).zip(sentinels) {
        let is_main = samples.is_empty();
        match spool.symbols {
            0 if is_main => return all_missing(),
            0 => return Err(Error::content(format!("every value of column {name} is missing"))),
            _ if spool.numbers.is_none() => refuse_real_numbers(&spool)?,
            _ => {}
        }
        if !is_main && !sentinels.is_empty() {
            reading.notice(&format!("took {} as missing in column {name}", listed(&sentinels, 8)));
        }
        let breaks = stages::classify(&mut spool, (!is_main).then_some(&name), reading)?;
        if options.alphabet.is_empty() {
            notice_lookalikes(spool.values.iter().map(|value| &value.name), "symbols", reading);
        }
        let is_guessed =
            spool.fixed.values.is_empty() && !options.keeps_numbers() && options.bits.is_none();
        let spooled = spool.finish(reading)?;
        let summary = Summary {
            breaks,
            sentinels,
            time: time.clone(),
            ..summary(format, &spooled.values, reading)
        };
        samples.push(Sample::new(name, Symbols::Spooled(spooled), summary));
        if is_main && is_guessed && origin != Origin::List && !reading.is_cut_off {
            check_repetition(&samples[0], reading)?;
        }
    }
    let main = samples.remove(0);
    Ok(Sample { sources: samples, ..main })
}

/// Gathers the rows of each group, and puts them in the order of their times.
fn arrange(
    Spools { mut columns, groups, times, .. }: Spools,
    reading: &Reading,
) -> Result<(Vec<Spool>, Option<Timing>)> {
    let groups = groups.map(|(_, rows)| rows.freeze(&reading.budget)).transpose()?;
    if let Some(groups) = &groups {
        columns = columns
            .into_iter()
            .map(|spool| stages::gather(spool, groups, reading))
            .collect::<Result<_>>()?;
    }
    let Some((base, times)) = times else { return Ok((columns, None)) };
    let mut times = times.freeze(&reading.budget)?;
    if let Some(groups) = &groups {
        times = stages::gather_times(&times, groups, reading)?;
    }
    let arrangement = Arrangement::new(&times, &columns[0].record_ranges()?, &base, reading)?;
    let columns = columns.into_iter().map(|spool| arrangement.apply(spool, reading));
    Ok((columns.collect::<Result<_>>()?, Some(arrangement.timing)))
}

fn summary(format: Format, values: &[Value], reading: &Reading) -> Summary {
    let options = reading.options;
    let are_whole_bytes =
        options.from.unwrap_or(0).is_multiple_of(8) && options.every.unwrap_or(1) == 1;
    Summary {
        bit_order: (format.is_bits() && are_whole_bytes).then_some(options.bit_order),
        bits: options.bits.map(|bits| bits.to_string()),
        events: options.events,
        unit: options.unit.clone(),
        from: options.from,
        every: options.every,
        ..Summary::new(format, values.iter().map(|value| value.name.clone()).collect())
    }
}

/// Refuses a real number that was let in as a sentinel, and has turned out to be none.
fn refuse_real_numbers(spool: &Spool) -> Result<()> {
    let is_real = |value: &&Value| value.number.is_some_and(|number| number.fract() != 0.0);
    match spool.values.iter().filter(is_real).find(|value| !spool.fixed.values.contains(value)) {
        Some(value) => Err(Error::content(format!("{} {IS_REAL}", quoted(&value.name)))),
        None => Ok(()),
    }
}

/// Objects if nearly every symbol occurs once: such symbols are names, times or whole records.
fn check_repetition(sample: &Sample, reading: &Reading) -> Result<()> {
    let (sequence, summary) = (sample.sequence(), sample.summary());
    let kinds = summary.alphabet.len();
    if kinds < CONVINCING_SYMBOLS || summary.symbols > CHECKED_SYMBOLS {
        return Ok(());
    }
    let counts = sequence.count_symbols();
    let mut once = summary.alphabet.iter().zip(counts).filter(|&(_, count)| count == 1);
    let (once, Some((example, _))) = (once.clone().count(), once.next()) else { return Ok(()) };
    let cause =
        format!("{once} of its {kinds} symbols occur only once, such as {}", quoted(example));
    let are_numbers = summary.alphabet.iter().all(|name| name.parse::<f64>().is_ok());
    let cure = match are_numbers {
        true => "give `bins` if they are measurements, or `events` if they are times",
        false => "check `column`, give `separator` if each is a path of states",
    };
    match summary.format {
        _ if 5 * once < 4 * kinds => {}
        Format::Table if summary.symbols <= 2 * kinds as u64 => {
            return Err(Error::content(format!(
                "{cause}, so they are hardly states; {cure}, or name them in `alphabet` if they are"
            )));
        }
        Format::Table | Format::Text | Format::Npy => {
            reading.notice(&format!("{cause}, so it may have been misread"))
        }
        _ => {}
    }
    Ok(())
}

/// Points out words that differ only in letter case, in width or in a final full stop.
pub(crate) fn notice_lookalikes<'n>(
    names: impl Iterator<Item = &'n String>,
    kind: &str,
    reading: &Reading,
) {
    let mut seen = foldhash::HashMap::default();
    for name in names.filter(|name| name.len() > 1 && name.contains(char::is_alphabetic)) {
        let plain = name.trim_end_matches('.').nfkc().collect::<String>().to_lowercase();
        if let Some(other) = seen.insert(plain, name) {
            let (a, b) = (quoted(other.min(name)), quoted(other.max(name)));
            return reading.notice(&format!("{a} and {b} count as different {kind}"));
        }
    }
}
