//! Finds the step of a regular series, and how many steps are absent between two of its rows.
//!
//! A series is *regular* if most rows follow the one before by one step, and nearly all by a whole
//! number of steps. Its *calendar* is the steps of each week or day that it always passes over:
//!
//! ```text
//! Mo Tu We Th Fr Sa Su Mo Tu We Th Fr Sa Su Mo
//!  x  x  x  x  x  .  .  x  x  ?  x  x  .  .  x      . calendar    ? absent, so missing
//! ```

use jiff::civil::Weekday;

use crate::dates::{self, DAY, HOUR, MONTH, Scale, WEEK};

/// How far from a whole number of steps a gap may be, in steps. February is 0.92 months.
const JITTER: f64 = 0.1;

/// What "nearly all" and "always" allow: one exception in this many.
const EXCEPTIONS: u64 = 20;

/// The gaps from which the step is judged.
const SAMPLE_GAPS: usize = 1 << 16;

/// A series with more absent steps than this, and than this many for each row, is bursts of rows.
const MOST_ABSENT: u64 = 1 << 24;
const MOST_ABSENT_PER_ROW: u64 = 16;

/// A calendar has at most this many steps: a week of seconds.
const MOST_SLOTS: f64 = 604_800.0;

/// A step that is passed over in this many weeks or days, and never has a row, is no accident.
const CONVINCING_CYCLES: u64 = 10;

/// The time between two rows that have one.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    pub from: f64,
    pub length: f64,
    /// The rows between them, which have no time.
    pub undated: u64,
}

/// The steps of a regular series.
pub(super) struct Steps {
    pub step: f64,
    scale: Scale,
    /// The time of some row.
    origin: f64,
    /// Whether the calendar passes over each step of its cycle, from `origin` on; or nothing.
    closed: Vec<bool>,
}

impl Steps {
    /// The steps of the series whose gaps `each_gap` visits, if it is regular.
    pub fn find(scale: Scale, each_gap: impl Fn(&mut dyn FnMut(Gap))) -> Option<Self> {
        let (mut lengths, mut origin) = (Vec::new(), 0.0);
        each_gap(&mut |gap| {
            if lengths.len() < SAMPLE_GAPS {
                lengths.push(gap.length);
                origin = gap.from;
            }
        });
        let step = typical(lengths, scale)?;
        let mut steps = Self { step, scale, origin, closed: Vec::new() };
        let (mut gaps, mut single, mut uneven, mut absent) = (0, 0, 0, 0_u64);
        each_gap(&mut |gap| {
            let count = steps.count(gap);
            let is_even = count > 0 && (gap.length / step - count as f64).abs() <= JITTER;
            gaps += 1;
            single += u64::from(is_even && count == 1);
            uneven += u64::from(!is_even);
            absent = absent.saturating_add(count.saturating_sub(1));
        });
        if 2 * single <= gaps
            || EXCEPTIONS * uneven > gaps
            || absent > MOST_ABSENT.max(MOST_ABSENT_PER_ROW * gaps)
        {
            return None;
        }
        let cycles: &[f64] = match scale {
            _ if absent == 0 => &[],
            Scale::Local | Scale::Universal => &[WEEK, DAY],
            Scale::Clock => &[DAY],
            Scale::Number => &[],
        };
        steps.closed =
            cycles.iter().find_map(|&cycle| steps.calendar(cycle, &each_gap)).unwrap_or_default();
        Some(steps)
    }

    pub fn has_calendar(&self) -> bool {
        !self.closed.is_empty()
    }

    /// The steps within `gap` that should have had a row.
    #[inline]
    pub fn absent(&self, gap: Gap) -> u64 {
        let passed = self.count(gap).saturating_sub(1);
        if passed == 0 || self.is_spring_forward(gap) {
            return 0;
        }
        let open = match self.closed.len() {
            0 => passed,
            slots => self.passed(gap, slots).filter(|&slot| !self.closed[slot]).count() as u64,
        };
        open.saturating_sub(gap.undated)
    }

    /// The whole number of steps that is nearest to `gap`.
    #[inline]
    fn count(&self, gap: Gap) -> u64 {
        (gap.length / self.step + 0.5) as u64
    }

    /// Which step of a cycle of `slots` steps `time` is.
    fn slot(&self, time: f64, slots: usize) -> usize {
        (((time - self.origin) / self.step).round() as i64).rem_euclid(slots as i64) as usize
    }

    /// The steps of a cycle that lie within `gap`.
    fn passed(&self, gap: Gap, slots: usize) -> impl Iterator<Item = usize> + use<> {
        let first = self.slot(gap.from, slots);
        (1..self.count(gap) as usize).map(move |index| (first + index) % slots)
    }

    /// The closed steps of `cycle`, if they are a calendar: if they keep coming for a long time, or
    /// explain most of what is absent.
    fn calendar(&self, cycle: f64, each_gap: impl Fn(&mut dyn FnMut(Gap))) -> Option<Vec<bool>> {
        let slots = Some(cycle / self.step)
            .filter(|slots| slots.fract() == 0.0 && (2.0..=MOST_SLOTS).contains(slots))?
            as usize;
        let (mut rows, mut passes) = (vec![0_u64; slots], vec![0_u64; slots]);
        each_gap(&mut |gap| {
            rows[self.slot(gap.from + gap.length, slots)] += 1;
            // A longer gap passes over every step, and says nothing of any.
            if gap.length < cycle {
                self.passed(gap, slots).for_each(|slot| passes[slot] += 1);
            }
        });
        let is_closed = |(&rows, &passes): (&u64, &u64)| passes >= 2 && EXCEPTIONS * rows <= passes;
        let closed: Vec<bool> = rows.iter().zip(&passes).map(is_closed).collect();
        let explained =
            passes.iter().zip(&closed).filter(|(_, closed)| **closed).map(|(passes, _)| passes);
        let is_calendar = explained.clone().any(|&passes| passes >= CONVINCING_CYCLES)
            || 2 * explained.sum::<u64>() > passes.iter().sum();
        is_calendar.then_some(closed)
    }

    /// Whether `gap` is one step and the hour that a wall clock skips on a Sunday night in spring.
    fn is_spring_forward(&self, gap: Gap) -> bool {
        self.scale == Scale::Local
            && gap.length == self.step + HOUR
            && dates::civil(gap.from + self.step).is_some_and(|time| {
                time.weekday() == Weekday::Sunday
                    && matches!(
                        (time.month(), time.hour(), time.minute()),
                        (3 | 4 | 9 | 10, 0..=3, 0)
                    )
            })
    }
}

/// The median of `lengths`. Months and years vary in length, so they count at their mean.
fn typical(mut lengths: Vec<f64>, scale: Scale) -> Option<f64> {
    lengths.sort_by(f64::total_cmp);
    let quartile = |which: usize| lengths.get(lengths.len().saturating_sub(1) * which / 4).copied();
    let median = quartile(2).filter(|&median| median > 0.0)?;
    let months = (median / MONTH).round();
    let is_weeks = median % WEEK == 0.0 && quartile(1) == Some(median);
    let is_months = months > 0.0 && (median / MONTH - months).abs() <= JITTER && !is_weeks;
    match scale {
        Scale::Local | Scale::Universal if is_months => Some(months * MONTH),
        // On a clock, a step of more than half a day may as well be one backwards.
        Scale::Clock if median > DAY / 2.0 => None,
        _ => Some(median),
    }
}
