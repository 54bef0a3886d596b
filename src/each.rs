//! One result for each file or record, and the table that compares them.

use std::fmt;
use std::io::{self, Write};

use rayon::prelude::*;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use crate::text::{Table, quote, text_cell};
use crate::{Condition, ErrorKind, Finding, Given, Result, Sample};

/// Records of up to this length on average are analysed side by side.
const SHORT_RECORD: u64 = 1 << 20;

/// The name and the value of each column.
pub(crate) type Cells = Vec<(&'static str, Value)>;

/// A report that can be a row of a table.
pub trait Row {
    /// The name and the value of each column.
    fn row(&self) -> Vec<(&'static str, Value)>;
}

/// The result for one file or record.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Named<R> {
    /// The file's path, or the record's group or number.
    pub name: String,
    /// Its report, unless it does not suit the options.
    #[serde(flatten)]
    pub report: Option<R>,
    /// Why it does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// Results to compare. They print as a table with a row each.
#[derive(Clone, Debug)]
pub struct Each<R> {
    /// The results, in the order of the input.
    pub each: Vec<Named<R>>,
    row: fn(&R) -> Cells,
}

/// What `analyse` makes of each record of `sample`.
pub fn each_record<R: Row + Send>(
    sample: &Sample,
    analyse: impl Fn(&Sample) -> Result<R> + Sync,
) -> Result<Each<R>> {
    Named::of_records(sample, analyse).map(Each::new)
}

impl<R: Send> Named<R> {
    /// One input that is too short, say, does not spoil the others.
    pub(crate) fn new(name: String, outcome: Result<R>) -> Result<Self> {
        match outcome {
            Ok(report) => Ok(Self { name, report: Some(report), error: None }),
            Err(error) if matches!(error.kind(), ErrorKind::Argument | ErrorKind::Data) => {
                Ok(Self { name, report: None, error: Some(error.to_string()) })
            }
            Err(error) => Err(error),
        }
    }

    pub(crate) fn of_records(
        sample: &Sample,
        analyse: impl Fn(&Sample) -> Result<R> + Sync,
    ) -> Result<Vec<Self>> {
        let records = Vec::from_iter(sample.records());
        let named = |(index, record): (usize, &Sample)| {
            let name = sample.record_names().get(index).cloned();
            let unnamed = || {
                if records.len() == 1 {
                    sample.name().into()
                } else {
                    format!("record {}", index + 1)
                }
            };
            Self::new(name.unwrap_or_else(unnamed), analyse(record))
        };
        match sample.sequence().len() / records.len() as u64 {
            ..=SHORT_RECORD => records.par_iter().enumerate().map(named).collect(),
            _ => records.iter().enumerate().map(named).collect(),
        }
    }
}

impl<R> Each<R> {
    /// The table of these results.
    pub fn new(each: Vec<Named<R>>) -> Self
    where
        R: Row,
    {
        Self { each, row: R::row }
    }

    /// The names of the columns, and the rows. A result with an error has nothing in the others.
    fn table(&self) -> (Vec<&'static str>, impl Iterator<Item = Vec<Value>>) {
        let first =
            self.each.iter().find_map(|named| named.report.as_ref()).map_or(Vec::new(), self.row);
        let (own, has_errors) = (first.len(), self.each.iter().any(|named| named.error.is_some()));
        let columns = ["name"]
            .into_iter()
            .chain(first.iter().map(|cell| cell.0))
            .chain(has_errors.then_some("error"));
        let rows = self.each.iter().map(move |named| {
            let cells = named
                .report
                .iter()
                .flat_map(self.row)
                .map(|cell| cell.1)
                .chain(std::iter::repeat(Value::Null));
            let error = has_errors.then(|| named.error.clone().into());
            [named.name.clone().into()].into_iter().chain(cells.take(own)).chain(error).collect()
        });
        (columns.collect(), rows)
    }

    /// Writes the table as TSV, with a header.
    pub fn write_tsv(&self, out: &mut dyn Write) -> io::Result<()> {
        let (columns, mut rows) = self.table();
        writeln!(out, "{}", columns.join("\t"))?;
        let cell = |value: &Value| text_cell(&spell(value, &|number| number.to_string()));
        rows.try_for_each(|row| {
            writeln!(out, "{}", Vec::from_iter(row.iter().map(cell)).join("\t"))
        })
    }
}

/// A cell, in which nothing breaks a line or a column.
fn spell(value: &Value, real: &dyn Fn(f64) -> String) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) if text.starts_with('"') || text.contains(char::is_control) => {
            quote(text)
        }
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => real(number.as_f64().unwrap_or_default()),
        Value::Array(items) => Vec::from_iter(items.iter().map(|item| spell(item, real))).join(" "),
        other => other.to_string(),
    }
}

impl<R> fmt::Display for Each<R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let real = |number: f64| match number.abs() {
            100.0.. => format!("{number:.1}"),
            0.0 | 1e-4.. => format!("{number:.6}"),
            _ => format!("{number:.1e}"),
        };
        let cell = |value: &Value| {
            Some(spell(value, &real)).filter(|cell| !cell.is_empty()).unwrap_or("-".into())
        };
        let (columns, rows) = self.table();
        let shown = columns.iter().take_while(|&&column| column != "error").count();
        let mut table = Table::new(columns[..shown].iter().copied());
        rows.for_each(|row| table.row(row[..shown].iter().map(cell)));
        write!(f, "{table}{}", if shown < columns.len() { "\n" } else { "" })?;
        self.each.iter().flat_map(|named| &named.error).try_for_each(|error| writeln!(f, "{error}"))
    }
}

impl<R: Serialize> Serialize for Each<R> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let ((columns, rows), mut map) = (self.table(), serializer.serialize_map(Some(3))?);
        map.serialize_entry("each", &self.each)?;
        map.serialize_entry("columns", &columns)?;
        map.serialize_entry("rows", &Vec::from_iter(rows))?;
        map.end()
    }
}

/// The kinds of `findings`, as a cell.
pub(crate) fn kinds(findings: &[Finding]) -> Value {
    let mut kinds =
        Vec::from_iter(findings.iter().map(|finding| serde_json::json!(finding)["kind"].take()));
    kinds.dedup();
    kinds.into()
}

/// What is `given`, as the option spells it.
pub(crate) fn spelt(given: &Option<Given>) -> Value {
    let strata = given.iter().flat_map(Given::kinds);
    let names = Vec::from_iter(strata.map(|stratum| String::from(Condition::On(stratum.clone()))));
    given.as_ref().map(|_| names.join(" ")).into()
}
