//! The model file, which docs/models.md describes.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use lagscan_scoring::chain::{Chain, Context, Rule};
use lagscan_scoring::mtd::Mtd;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Model;
use crate::text::names;
use crate::{Error, Result, write_file};

const FORMAT: &str = "lagscan-model";
/// The version that is written, and the newest that is read.
const VERSION: u64 = 1;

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
        let Version1 { alphabet, breaks, lags, contexts, mtd } =
            serde_json::from_str(text).map_err(|e| malformed(&e))?;
        let chain = match (contexts, mtd) {
            (Some(contexts), None) => {
                let numbers: HashMap<&str, u8> =
                    alphabet.iter().map(|name| &**name).zip(0..=u8::MAX).collect();
                let parsed = contexts.iter().zip(1..).map(|(entry, place)| {
                    let refuse = |cause| {
                        lagscan_scoring::Error::InvalidArgument(format!("context {place}: {cause}"))
                    };
                    parse_context(entry, &numbers).map_err(refuse)
                });
                Chain::contexts(alphabet.len(), &lags, parsed)?
            }
            (None, Some(MtdEntry { count, mtd })) => Chain::mtd(&lags, mtd)?.estimated_from(count),
            _ => return Err(malformed(&"it needs either \"contexts\" or \"mtd\"")),
        };
        Ok(Self::new(alphabet, chain)?.cut_at(&breaks))
    }

    /// Writes a model file.
    pub fn save(&self, path: &Path) -> Result<()> {
        write_file(path, |out| Ok(self.write_json(out)?))
    }

    /// Writes the text of a model file, one context a line.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{{\n\"format\": \"{FORMAT}\",\n\"version\": {VERSION},")?;
        writeln!(out, "\"alphabet\": {},", serde_json::to_string(&self.alphabet)?)?;
        if !self.breaks.is_empty() {
            writeln!(out, "\"breaks\": {},", serde_json::to_string(&self.breaks)?)?;
        }
        writeln!(out, "\"lags\": {},", serde_json::to_string(self.chain.lags())?)?;
        match self.chain.rule() {
            Rule::Mtd(mtd, count) => {
                let entry = MtdEntry { count: *count, mtd: mtd.clone() };
                writeln!(out, "\"mtd\": {}\n}}", serde_json::to_string(&entry)?)
            }
            Rule::Contexts(contexts) => {
                let mut before = "\"contexts\": [";
                for Context { symbols, count, p } in contexts.iter() {
                    let entry = ContextEntry { context: names(&self.alphabet, &symbols), count, p };
                    write!(out, "{before}\n  {}", serde_json::to_string(&entry)?)?;
                    before = ",";
                }
                writeln!(out, "\n]\n}}")
            }
        }
    }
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
