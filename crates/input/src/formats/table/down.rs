//! Which columns are read, in a table that has a position in each row.

use foldhash::HashMap;

use super::date_parts::DateParts;
use super::time::{self, TimeColumn};
use super::top::Top;
use crate::error::quoted;
use crate::formats::paths;
use crate::formats::tokens::Field;
use crate::parser::Heading;
use crate::piece::RowGroups;
use crate::reading::Reading;
use crate::value::{Fixed, Value, Vocabulary};
use crate::{Error, ReadOptions, Result};

/// How the columns of a table are read.
pub(super) struct Down {
    /// The main column, then the sources.
    pub fields: Vec<(usize, Field)>,
    names: Vec<String>,
    pub group: Option<usize>,
    pub time: Option<TimeColumn>,
}

impl Down {
    pub fn new(top: &Top, reading: &Reading) -> Result<Self> {
        let options = reading.options;
        let find = |name: &String| top.find(name);
        let group = options.group.as_ref().map(find).transpose()?;
        let main =
            options.column.as_ref().map_or_else(|| only_column(top, group, options), find)?;
        let columns: Vec<usize> = [Ok(main)]
            .into_iter()
            .chain(options.other_columns().into_iter().map(|name| top.find(name)))
            .collect::<Result<_>>()?;
        let fields = columns
            .iter()
            .enumerate()
            .map(|(index, &column)| Ok((column, field(top, column, index, reading)?)));
        let fields: Vec<_> = fields.collect::<Result<_>>()?;
        let has_paths = fields[0].1.separator.is_some();
        if has_paths && (group.is_some() || columns.len() > 1 || options.time_column().is_some()) {
            return Err(Error::content(
                "each of its cells is a path and so a record, which cannot go with `group`, `source` or `time`; leave those out, or give `separator=''` if a cell is one symbol",
            ));
        }
        if let Some(word) =
            top.possible_name(main).filter(|_| options.header.is_none() && !has_paths)
        {
            let word = quoted(word);
            reading.notice(&format!(
                "took {word} for data; if it names the column, give `header=yes`"
            ));
        }
        let time = if has_paths || options.events.is_some() {
            None
        } else {
            time::choose(top, &columns, group, reading)?
        };
        Ok(Self {
            fields,
            names: columns.iter().map(|&column| top.label(column)).collect(),
            group,
            time,
        })
    }

    pub fn headings(&self) -> Vec<Heading> {
        let heading = |(name, (_, field)): (&String, &(_, Field))| Heading {
            name: name.clone(),
            binned: field.binned,
            levels: Fixed::default(),
        };
        self.names.iter().zip(&self.fields).map(heading).collect()
    }
}

/// How `column` is read as the sample's column of this index. Classes are for the columns that hold
/// numbers, and for the main one in any case if it is alone.
fn field(top: &Top, column: usize, index: usize, reading: &Reading) -> Result<Field> {
    let (options, cells) = (reading.options, top.cells(column).collect::<Vec<_>>());
    let mut vocabulary = Vocabulary::new(options, index == 0);
    vocabulary.decimal = top.decimal_of(&cells);
    let mut field = match index {
        0 => Field::of_cells(&cells, vocabulary, options).map_err(Error::content)?,
        _ => Field::new(&cells, vocabulary, options),
    };
    field.binned = reading.binned.get(index).copied().unwrap_or_else(|| {
        let values = cells.iter().filter_map(|cell| field.vocabulary.value(cell));
        let (numbers, words): (Vec<_>, Vec<_>) = values.partition(|value| value.number.is_some());
        let must = index == 0 && (options.sources.is_empty() || options.bins.is_none());
        let has_units = index > 0 && options.unit.is_some();
        field.binned && !has_units && (must || numbers.len() >= 10 * words.len())
    });
    Ok(field)
}

/// The one column that can be meant: the others are empty, or have an index, groups, units or times, or it
/// alone has paths.
fn only_column(top: &Top, group: Option<usize>, options: &ReadOptions) -> Result<usize> {
    let time = options.time_column().map(|name| top.find(name)).transpose()?;
    let unit = options.unit().map(|(name, _)| top.find(name)).transpose()?;
    let is_free = |&column: &usize| {
        top.uses(column) && !top.is_index(column) && ![group, time, unit].contains(&Some(column))
    };
    let has_paths = |column: usize| {
        let cells: Vec<&str> = top.cells(column).collect();
        paths::separator(&cells, options)
            .is_some_and(|separator| cells.iter().any(|cell| cell.contains(separator)))
    };
    let free: Vec<usize> = (0..top.width).filter(is_free).collect();
    let those = |test: &dyn Fn(usize) -> bool| {
        free.iter().copied().filter(|&column| test(column)).collect::<Vec<_>>()
    };
    let parts = DateParts::find(top, &[]);
    let is_part = |column| parts.iter().flat_map(DateParts::columns).any(|part| part == column);
    let undated =
        |column| options.events.is_none() && !time::has_times(top, column) && !is_part(column);
    match (&free[..], &those(&has_paths)[..], &those(&undated)[..]) {
        ([], ..) => Ok(0),
        ([column], ..) | (_, [column], _) | (_, _, [column]) => Ok(*column),
        _ if top.data.iter().any(|row| row.cells.len().abs_diff(top.width) > 1) => Err(
            Error::content("its rows differ in length; give `per_line` to read each as a record"),
        ),
        _ => Err(Error::content(format!(
            "it has several columns; choose one with `column`: {}. If each row is a record, give `per_line`",
            top.listed()
        ))),
    }
}

/// The groups that one chunk has met, by their spelling.
#[derive(Default)]
pub(super) struct GroupSpellings(HashMap<Vec<u8>, u32>);

impl GroupSpellings {
    /// Adds a row of the group that is spelt `key`. If that is new, `name` says what it is called.
    #[inline]
    pub fn push(
        &mut self,
        key: &[u8],
        groups: &mut RowGroups,
        name: impl FnOnce() -> std::result::Result<String, String>,
    ) -> std::result::Result<(), String> {
        if let Some(&index) = self.0.get(key) {
            groups.rows.push(index);
            return Ok(());
        }
        let name = name()?;
        if name.is_empty() {
            return Err("the row has no group; fill in the `group` column".into());
        }
        // `1.0` is the group `1`, but `1.10` is not the group `1.1`.
        let value = Value::new(&name);
        let is_whole = value.number.is_none_or(|number| number.fract() == 0.0);
        self.0.insert(key.to_vec(), groups.names.len() as u32);
        groups.rows.push(groups.names.len() as u32);
        groups.names.push(if is_whole { value.name } else { name });
        Ok(())
    }
}
