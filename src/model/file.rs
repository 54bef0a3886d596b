//! The model file, which docs/models.md describes.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use lagscan_kernels::Labels;
use lagscan_scoring::chain::{Chain, Context, Rule, Source};
use lagscan_scoring::mtd::Mtd;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Clock, Column, Model};
use crate::text::names;
use crate::{Error, Result, write_file};

const FORMAT: &str = "lagscan-model";
/// The newest version. A model that needs none of its features is written as version 1.
const VERSION: u64 = 2;
/// What a file of version 2 may require of its reader. A new feature takes a new name here, so that
/// older readers refuse the files that have it, and no others.
const FEATURES: [&str; 6] = ["start", "nested", "sources", "source-breaks", "cycle", "position"];

/// What every version has.
#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<u64>,
}

#[derive(Deserialize)]
struct Version1<'a> {
    alphabet: Vec<String>,
    #[serde(default)]
    breaks: Vec<f64>,
    lags: Vec<u64>,
    /// Parsed one by one, since there may be millions.
    #[serde(borrow)]
    contexts: Option<Vec<&'a RawValue>>,
    mtd: Option<MtdEntry>,
}

/// What version 2 adds. In a file of version 1, these are unknown fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Version2<'a> {
    requires: Vec<String>,
    #[serde(borrow)]
    start: Vec<&'a RawValue>,
    sources: Vec<SourceEntry>,
    given: Option<GivenEntry>,
    /// The contexts of each label.
    #[serde(borrow)]
    strata: Vec<Vec<&'a RawValue>>,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum GivenEntry {
    Cycle {
        period: f64,
        parts: Vec<u16>,
        #[serde(skip_serializing_if = "Option::is_none")]
        dates: Option<Clock>,
    },
    Position {
        edges: Vec<u64>,
    },
}

#[derive(Deserialize, Serialize)]
struct SourceEntry {
    #[serde(flatten)]
    column: Column,
    lags: Vec<u64>,
    shares: Vec<f64>,
}

#[derive(Deserialize, Serialize)]
struct ContextEntry<Name> {
    context: Vec<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    p: Vec<f64>,
}

#[derive(Deserialize, Serialize)]
struct MtdEntry {
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    #[serde(flatten)]
    mtd: Mtd,
}

impl Model {
    /// Reads a model file.
    pub fn load(path: &Path) -> Result<Self> {
        let bytes =
            std::fs::read(path).map_err(|source| Error::ReadFile { path: path.into(), source })?;
        Self::from_json(&String::from_utf8_lossy(&bytes))
            .map_err(|cause| Error::InvalidArgument(format!("{}: {cause}", path.display())))
    }

    /// Parses the text of a model file.
    pub fn from_json(text: &str) -> Result<Self> {
        let malformed = |cause: &dyn ToString| {
            let cure = "`fit -o` and `tree -o` write model files";
            Error::InvalidArgument(format!(
                "not a valid model file ({}); {cure}",
                cause.to_string()
            ))
        };
        let text = text.trim_start_matches('\u{feff}');
        let Header { format, version } = serde_json::from_str(text).map_err(|e| malformed(&e))?;
        match version {
            Some(newer) if newer > VERSION => {
                return Err(Error::InvalidArgument(format!(
                    "the model file has version {newer}, newer than the {VERSION} that this lagscan reads; upgrade lagscan"
                )));
            }
            _ if format.as_deref() != Some(FORMAT) => {
                return Err(malformed(&format!("its \"format\" is not \"{FORMAT}\"")));
            }
            None | Some(0) => return Err(malformed(&"it needs a \"version\" from 1 up")),
            Some(_) => {}
        }
        let Version2 { requires, start, sources, given, strata } = match version {
            Some(1) => Version2::default(),
            _ => serde_json::from_str(text).map_err(|e| malformed(&e))?,
        };
        if let Some(feature) = requires.iter().find(|name| !FEATURES.contains(&name.as_str())) {
            return Err(Error::InvalidArgument(format!(
                "the model file requires {feature:?}, which is newer than this lagscan; upgrade lagscan"
            )));
        }
        let Version1 { alphabet, breaks, lags, contexts, mtd } =
            serde_json::from_str(text).map_err(|e| malformed(&e))?;
        let source = |SourceEntry { column, lags, shares }| (column, Source { lags, shares });
        let (columns, sources): (Vec<_>, Vec<_>) = sources.into_iter().map(source).unzip();
        let chain = match (contexts, mtd) {
            (Some(_), None) if !sources.is_empty() => {
                return Err(malformed(&"only an \"mtd\" has \"sources\""));
            }
            (Some(entries), None) => {
                let read =
                    if version == Some(1) { Chain::contexts } else { Chain::nested_contexts };
                read(alphabet.len(), &lags, parse_contexts(&entries, &alphabet, "context"))?
            }
            (None, Some(MtdEntry { count, mtd })) => {
                Chain::joint_mtd(&lags, sources, mtd)?.estimated_from(count)
            }
            _ => return Err(malformed(&"it needs either \"contexts\" or \"mtd\"")),
        };
        let start = parse_contexts(&start, &alphabet, "beginning")
            .collect::<lagscan_scoring::Result<_>>()?;
        let strata = strata
            .iter()
            .map(|own| parse_contexts(own, &alphabet, "a stratum's context").collect());
        let strata = strata.collect::<lagscan_scoring::Result<_>>()?;
        let model =
            Self::with_sources(alphabet, chain.starting_with(start)?, columns)?.cut_at(&breaks);
        match given {
            Some(GivenEntry::Cycle { period, parts, dates }) => {
                model.varying(Labels::Cycle { period, parts, starts: Vec::new() }, strata, dates)
            }
            Some(GivenEntry::Position { edges }) => {
                model.varying(Labels::Position(edges), strata, None)
            }
            None => Ok(model),
        }
    }

    /// Writes a model file.
    pub fn save(&self, path: &Path) -> Result<()> {
        write_file(path, |out| Ok(self.write_json(out)?))
    }

    /// Writes the text of a model file, one context a line.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let is_nested = matches!(self.chain.rule(), Rule::Contexts(all) if all.is_nested());
        let given = match self.chain.labels().cloned() {
            Some(Labels::Cycle { period, parts, .. }) => {
                Some(GivenEntry::Cycle { period, parts, dates: self.clock })
            }
            Some(Labels::Position(edges)) => Some(GivenEntry::Position { edges }),
            _ => None,
        };
        let is_cycle = matches!(given, Some(GivenEntry::Cycle { .. }));
        let used = [
            !self.chain.start().is_empty(),
            is_nested,
            !self.sources.is_empty(),
            !self.source_breaks().is_empty(),
            is_cycle,
            given.is_some() && !is_cycle,
        ];
        let requires =
            FEATURES.into_iter().zip(used).filter_map(|(name, used)| used.then_some(name));
        let requires: Vec<&str> = requires.collect();
        let version = if requires.is_empty() { 1 } else { VERSION };
        writeln!(out, "{{\n\"format\": \"{FORMAT}\",\n\"version\": {version},")?;
        if !requires.is_empty() {
            writeln!(out, "\"requires\": {},", serde_json::to_string(&requires)?)?;
        }
        writeln!(out, "\"alphabet\": {},", serde_json::to_string(&self.alphabet)?)?;
        if !self.breaks.is_empty() {
            writeln!(out, "\"breaks\": {},", serde_json::to_string(&self.breaks)?)?;
        }
        writeln!(out, "\"lags\": {},", serde_json::to_string(self.chain.lags())?)?;
        if !self.sources.is_empty() {
            let sources = self.sources.iter().cloned().zip(self.chain.sources().iter().cloned());
            let entries = sources.map(|(column, Source { lags, shares })| SourceEntry {
                column,
                lags,
                shares,
            });
            writeln!(out, "\"sources\": {},", serde_json::to_string(&Vec::from_iter(entries))?)?;
        }
        if !self.chain.start().is_empty() {
            self.write_contexts("\"start\": ", self.chain.start().iter().cloned(), out)?;
            writeln!(out, ",")?;
        }
        if let Some(given) = given {
            writeln!(out, "\"given\": {},", serde_json::to_string(&given)?)?;
            for (label, contexts) in self.chain.strata().enumerate() {
                self.write_contexts(
                    if label == 0 { "\"strata\": [" } else { ", " },
                    contexts.iter(),
                    out,
                )?;
            }
            writeln!(out, "],")?;
        }
        match self.chain.rule() {
            Rule::Mtd(mtd, count) => {
                let entry = MtdEntry { count: *count, mtd: mtd.clone() };
                write!(out, "\"mtd\": {}", serde_json::to_string(&entry)?)?;
            }
            Rule::Contexts(contexts) => {
                self.write_contexts("\"contexts\": ", contexts.iter(), out)?
            }
        }
        writeln!(out, "\n}}")
    }

    fn write_contexts(
        &self,
        lead: &str,
        contexts: impl Iterator<Item = Context>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        write!(out, "{lead}")?;
        let mut before = "[";
        for Context { symbols, count, p } in contexts {
            let entry = ContextEntry { context: names(&self.alphabet, &symbols), count, p };
            write!(out, "{before}\n  {}", serde_json::to_string(&entry)?)?;
            before = ",";
        }
        write!(out, "\n]")
    }
}

/// Errors call an entry `what`, with its number.
fn parse_contexts(
    entries: &[&RawValue],
    alphabet: &[String],
    what: &str,
) -> impl Iterator<Item = lagscan_scoring::Result<Context>> {
    let numbers: HashMap<&str, u8> = alphabet.iter().map(|name| &**name).zip(0..=u8::MAX).collect();
    entries.iter().zip(1..).map(move |(entry, number)| {
        let refuse =
            |cause| lagscan_scoring::Error::InvalidArgument(format!("{what} {number}: {cause}"));
        parse_context(entry, &numbers).map_err(refuse)
    })
}

fn parse_context(
    entry: &RawValue,
    numbers: &HashMap<&str, u8>,
) -> std::result::Result<Context, String> {
    let ContextEntry::<String> { context, count, p } =
        serde_json::from_str(entry.get()).map_err(|error| format!("{error} of its entry"))?;
    let number = |name: &String| {
        numbers
            .get(&**name)
            .copied()
            .ok_or_else(|| format!("{name:?} is not in the model's alphabet"))
    };
    Ok(Context {
        symbols: context.iter().map(number).collect::<std::result::Result<_, _>>()?,
        count,
        p,
    })
}
