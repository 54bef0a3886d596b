//! The text report of `lags`.

use std::fmt;

use lagscan_scoring::lags::{Effect, Method, PValue, Search, Stop};

use serde_json::json;

use super::Lags;
use crate::each::{Cells, kinds, spelt};
use crate::findings::{opening, sentences, uneven_shares};
use crate::relations::sentence;
use crate::text::{Cell, Table, in_words, probability};
use crate::{Finding, Report, Row, Unit};

/// A lag that misses the level by more than this is not worth a mention.
const NEAR_MISS: f64 = 0.2;

impl Report<Lags> {
    /// What was found, and the answer.
    pub(super) fn opening(&self) -> String {
        let relations = self.relations.iter().map(|relation| sentence(relation, &self.input));
        let findings =
            self.findings.iter().filter(|found| !matches!(found, Finding::Recurrence { .. }));
        let mut lines = sentences(findings, self.between, &self.input);
        if self.relations.iter().any(|relation| relation.is_recurrence) {
            let unjudged = "No other lag was judged: beside a recurrence, p-values mean nothing.";
            return Vec::from_iter(relations.chain(lines).chain([unjudged.into()])).join("\n");
        }
        let is_open = |found: &Finding| match found {
            Finding::Repeats { .. } => true,
            Finding::Copies { .. } => false,
            _ => self.given.is_none(),
        };
        let doubt = "The lags below may reflect that, and not memory.";
        lines.extend(
            (self.findings.iter().any(is_open) && !self.found_nothing()).then(|| doubt.into()),
        );
        lines.extend(relations);
        let last = if self.relations.is_empty() { &self.findings[..] } else { &[] };
        opening(lines, last, self.given.as_ref(), &self.answer())
    }
}

impl fmt::Display for Report<Lags> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", self.opening())?;
        if let Some(shares) =
            uneven_shares(&self.counts, &self.input).filter(|_| self.found_nothing())
        {
            writeln!(f, "{shares}")?;
        }
        if !self.effects.is_empty() {
            writeln!(f, "\n{}", self.table())?;
        }
        for remark in self.remarks() {
            writeln!(f, "{remark}")?;
        }
        writeln!(f, "{}", self.input)
    }
}

impl Row for Report<Lags> {
    fn row(&self) -> Cells {
        let effects =
            self.kept().map(|own| own.effect).chain(self.relations.iter().map(|own| own.effect));
        let mut row = vec![("symbols", json!(self.input.symbols)), ("lags", json!(self.lags))];
        if !self.sources.is_empty() {
            let named = self
                .kept()
                .filter_map(|own| Some(format!("{}:{}", own.at.source.as_ref()?, own.at.lag)));
            row.push(("sources", named.collect()));
        }
        row.extend([
            ("relations", json!(self.relations.len())),
            ("effect", json!(effects.fold(0.0, f64::max))),
            ("given", spelt(&self.given)),
            ("findings", kinds(&self.findings)),
        ]);
        row
    }
}

impl Lags {
    pub(super) fn kept(&self) -> impl Iterator<Item = &Effect> {
        self.effects.iter().filter(|effect| effect.kept)
    }

    fn found_nothing(&self) -> bool {
        self.kept().next().is_none() && self.relations.is_empty()
    }

    fn answer(&self) -> String {
        let names: Vec<String> = self.kept().map(|effect| effect.at.to_string()).collect();
        let (subject, verb) = match &names[..] {
            [] if !self.relations.is_empty() => {
                ("Beyond that, no lag".into(), "was found to matter")
            }
            [] if self.given.is_some() => ("No lag".into(), "matters"),
            [] => ("No lag".into(), "was found to matter"),
            [only] => (format!("Lag {only}"), "matters"),
            _ => (format!("Lags {}", in_words(&names)), "matter"),
        };
        let among = match (self.method, &self.sources[..]) {
            (Method::Cut | Method::Bic, _) if self.steps.is_empty() => "those given".into(),
            _ if self.between == Unit::Byte => format!("whole bytes up to lag {}", self.max_lag),
            (_, []) if self.lags.last() > Some(&self.max_lag) => {
                format!("lags 1 to {} and those of relations", self.max_lag)
            }
            (_, []) => format!("lags 1 to {}", self.max_lag),
            (_, sources) => format!("lags 1 to {} of {} columns", self.max_lag, sources.len() + 1),
        };
        let how = match (self.level, self.cut) {
            (Some(level), _) => format!("level {level}"),
            (_, Some(cut)) => format!("{}, alpha {}", self.method, significant(cut.alpha)),
            _ if self.method == Method::Fs => {
                return format!("{subject} came first in forward steps among {among}.");
            }
            _ => self.method.to_string(),
        };
        format!("{subject} {verb}, among {among} ({how}).")
    }

    pub(super) fn table(&self) -> Table {
        let (stepped, judged) =
            (!self.steps.is_empty(), !matches!(self.method, Method::Test | Method::Fs));
        let has_signs = self.effects.iter().any(|effect| effect.sign.is_some());
        let shown = [
            true,
            !self.sources.is_empty(),
            true,
            has_signs,
            true,
            true,
            stepped,
            stepped,
            self.cut.is_some(),
            judged,
        ];
        let pick = |cells: [Cell; 10]| cells.into_iter().zip(shown).filter(|c| c.1).map(|c| c.0);
        let header =
            ["lag", "source", "effect", "sign", "alone", "p-value", "step", "nu", "margin", "kept"];
        let mut table = Table::new(pick(header.map(|name| match name {
            "source" | "sign" => Cell::unprinted(name),
            _ => name.into(),
        })));
        for effect in &self.effects {
            let step = self.steps.iter().position(|step| step.at == effect.at);
            let signed = |size: f64, own: Option<i8>| {
                let text = own.map_or("", sign).to_owned() + &significant(size);
                Cell::new(if own == Some(-1) { -size } else { size }, text)
            };
            table.row(pick([
                Cell::new(effect.at.lag, &effect.at),
                Cell::unprinted(&effect.at.source),
                signed(effect.effect, effect.sign),
                Cell::unprinted(effect.sign),
                signed(effect.alone.abs(), effect.sign.map(|_| effect.alone.signum() as i8)),
                Cell::new(effect.p.p_value, p_value(effect.p)),
                step.map_or(Cell::new((), ""), |step| Cell::plain(step + 1)),
                Cell::number(step.map(|step| self.steps[step].nu), significant),
                Cell::new(effect.margin, effect.margin.map_or_else(|| "-".into(), significant)),
                Cell::new(effect.kept, if effect.kept { "yes" } else { "no" }),
            ]));
        }
        table
    }

    /// What the answer must be read with.
    fn remarks(&self) -> impl Iterator<Item = String> {
        let (steps, kept) = (self.steps.len(), self.kept().count());
        let effect = self.effects.first().map(|effect| {
            let meaning = "Effect: how far another symbol at that lag moves the probabilities, given the other lags or alone.";
            let signs = "+: towards that symbol. -: away from it. ±: either way, by the other lags.";
            if effect.sign.is_some() { format!("{meaning}\n{signs}") } else { meaning.into() }
        });
        let limit = self.stop.and_then(|stop| match stop {
            Stop::Steps if self.method == Method::Fs => Some(format!(
                "`steps` ({steps}) stopped the search, not the evidence: fs takes lags whether or not they matter."
            )),
            Stop::Steps if self.method != Method::Test && kept < steps => None,
            Stop::Steps => Some("The limit of `steps` stopped the search, not the evidence: raise it to look for more lags.".into()),
            Stop::MaxLag => Some("The limit of `max_lag` stopped the search, not the evidence: every lag up to it matters.".into()),
            Stop::Sample => Some("The data's length stopped the search, not the evidence: it is too short to test one more lag.".into()),
            Stop::Table => Some("A limit on the table's size stopped the search, not the evidence: fewer different symbols would allow more lags.".into()),
            Stop::Evidence => None,
        });
        let near_miss =
            self.runner_up.as_ref().filter(|next| next.level <= NEAR_MISS).map(|next| {
                let level = significant(next.level);
                format!(
                    "The next candidate, lag {}, is significant only at level {level}.",
                    next.at
                )
            });
        let unseen = self.found_nothing().then(|| self.unseen());
        let judged = self.judged.map(|judged| {
            format!("The strata are so many that the first {judged} positions alone were judged.")
        });
        [effect, judged, limit, near_miss, unseen].into_iter().flatten()
    }

    /// What may still be there.
    fn unseen(&self) -> String {
        let mut table = Table::new(["search", "largest lag", "faintest effect"]);
        let (mut has_effects, mut pairs) = (false, None);
        for told in &self.sensitivity {
            let kind = match told.search {
                Search::Lag => "one lag",
                Search::Recurrence => "a linear recurrence",
                Search::Pair => "the xor of two lags",
                Search::Recent => "the xor of any lags",
                Search::Lane => "one lag in one bit of 32",
                Search::Power => "a lag at a power of two",
            };
            let effect = told.effect.map_or("exact".into(), significant);
            if told.effect.is_none_or(|effect| effect < 1.0) && told.max_lag > 0 {
                table.row([kind, &told.max_lag.to_string(), &effect]);
            }
            has_effects |= told.effect.is_some_and(|effect| effect < 1.0);
            pairs = pairs.or((told.search == Search::Pair).then_some(told.max_lag));
        }
        match pairs {
            _ if has_effects => format!("That does not show independence. This much data would have shown:\n\n{table}"),
            Some(lag) => format!("That does not show independence: of lags that act only together, pairs up to lag {lag} were tried, and `lagscan order` looks for more."),
            None => "That does not show independence: lags that act only together are missed here, and `lagscan order` looks for them.".into(),
        }
    }
}

fn sign(sign: i8) -> &'static str {
    ["-", "±", "+"][(sign + 1) as usize]
}

/// To three significant digits.
fn significant(value: f64) -> String {
    // The factor lets a value that rounds up to a power of ten count as that.
    let decimals = if value == 0.0 { 0.0 } else { 2.0 - (value.abs() * 1.0005).log10().floor() };
    format!("{value:.*}", decimals.clamp(0.0, 9.0) as usize)
}

fn p_value(PValue { p_value, log10_p }: PValue) -> String {
    if p_value < 1e-300 { format!("1e{log10_p:.0}") } else { probability(p_value) }
}
