//! Reads inputs one after another into the columns of one sample.

use lagscan_kernels::{Backend, Engine, Level};
use unicode_normalization::UnicodeNormalization;

use crate::bins::{self, Cuts};
use crate::error::quoted;
use crate::groups::{self, Groups};
use crate::piece::{Piece, Sheet};
use crate::pipeline::{self, Parser};
use crate::sample::Borrowed;
use crate::source::Source;
use crate::spool::{Context, Spool};
use crate::store::Budget;
use crate::value::Value;
use crate::{Error, Format, ReadOptions, Result, Sample, SharedBytes, detect, formats};

/// Where the sheets go: the main column, then the sources.
pub(crate) struct Columns {
    pub spools: Vec<Spool>,
    groups: Option<Groups>,
    limit: Option<u64>,
    /// Empty rows that were passed over.
    pub empty_rows: u64,
}

impl Columns {
    /// How many more symbols are wanted, if there is a limit.
    pub fn wanted(&self) -> Option<u64> {
        self.limit.map(|limit| limit - self.spools[0].symbols)
    }

    /// Empties `sheet`, and tells it the symbols found so far, so that its codes will be theirs.
    pub fn reset(&self, sheet: &mut Sheet) {
        sheet.pieces.resize_with(self.spools.len(), Piece::default);
        for (piece, spool) in sheet.pieces.iter_mut().zip(&self.spools) {
            piece.reset(&spool.values);
        }
        sheet.groups.names.clear();
        sheet.groups.rows.clear();
        sheet.empty_rows = 0;
    }

    /// Adds as much of a sheet of sealed pieces as the limit allows.
    pub fn append(&mut self, sheet: &mut Sheet, context: &Context) -> Result<()> {
        let mut end = self.wanted().and_then(|wanted| sheet.pieces[0].position_after(wanted));
        // A fault may have left a row half read.
        let grouped = self.groups.as_ref().map(|_| sheet.groups.rows.len());
        let whole_rows = sheet.pieces.iter().map(|piece| piece.len).chain(grouped).min();
        if whole_rows < Some(end.unwrap_or(sheet.pieces[0].len)) {
            end = whole_rows;
        }
        for (piece, spool) in sheet.pieces.iter_mut().zip(&mut self.spools) {
            if let Some(end) = end {
                piece.truncate(end, context.level);
            }
            spool.append(piece, context)?;
        }
        self.empty_rows += sheet.empty_rows;
        let len = sheet.pieces[0].len;
        self.groups.as_mut().map_or(Ok(()), |groups| groups.append(&sheet.groups, len, context))
    }
}

/// A sample that is being read.
pub(crate) struct Reader<'a> {
    pub options: &'a ReadOptions,
    pub context: Context<'a>,
    pub columns: Columns,
    /// What messages call the input that is being read.
    name: String,
    /// The format of the first input.
    format: Option<Format>,
    /// The headers of the source columns.
    pub source_names: Vec<String>,
    /// What keeps the input alive, if it is the only one.
    owner: Option<SharedBytes>,
    /// The whole sample, if the input can be counted as it stands.
    borrowed: Option<Borrowed>,
}

impl<'a> Reader<'a> {
    pub fn new(options: &'a ReadOptions, engine: &'a Engine) -> Result<Self> {
        options.check()?;
        let scalar = engine.backend_used() == Backend::Scalar;
        let level = if scalar { Level::baseline() } else { Level::new() };
        let context = Context { engine, level, budget: Budget::new(engine.memory()) };
        let mut spools: Vec<_> = (0..=options.sources.len()).map(|_| Spool::default()).collect();
        if options.classes().is_some() {
            spools[0].numbers = Some(Default::default());
        } else {
            spools[0].learn(&declared(options), &context)?;
        }
        let groups = options.group.as_ref().map(|_| Groups::default());
        Ok(Self {
            options,
            context,
            columns: Columns { spools, groups, limit: options.limit, empty_rows: 0 },
            name: String::new(),
            format: None,
            source_names: options.sources.clone(),
            owner: None,
            borrowed: None,
        })
    }

    /// Adds the content of a file as further records. If it is the only input and `owner` keeps it
    /// alive, what is packed already is not copied.
    pub fn read(&mut self, name: &str, source: Source, owner: Option<&SharedBytes>) -> Result<()> {
        // Moving the source shortens its lifetime, so that it can borrow the monitor.
        let mut source: Source = source;
        let monitor = self.context.engine.monitor();
        let at_hand = source.peek(0)?.len();
        monitor.begin("reading", at_hand as u64);
        source.monitor = Some(monitor);
        let (source, format) = detect::open(source, self.options, &self.context)?;
        self.read_as(name, format, source, owner)
    }

    /// As [`Reader::read`], for content that is known to be of this format as it stands.
    pub fn read_as(
        &mut self,
        name: &str,
        format: Format,
        source: Source,
        owner: Option<&SharedBytes>,
    ) -> Result<()> {
        self.owner = owner.cloned();
        self.add(name, format, |reader| formats::read(format, source, reader))
    }

    /// Takes the rest of `source` as the whole sample, packed symbols of `0..alphabet`, if that needs
    /// no copy. Returns whether it did.
    pub fn borrow(&mut self, source: &mut Source, alphabet: usize) -> Result<bool> {
        let declared = &self.columns.spools[0].values;
        let is_plain = declared.is_empty() || *declared == Value::numbered(alphabet);
        if is_plain
            && source.is_borrowed()
            && let rest @ 1.. = source.peek(0)?.len()
            && let Some(bytes) = self.owner.take()
        {
            let (order, limit) = (self.options.bit_order, self.options.limit.unwrap_or(u64::MAX));
            let start = (*bytes).as_ref().len() - rest;
            self.borrowed = Some(Borrowed { bytes, start, alphabet, order, limit });
        }
        Ok(self.borrowed.is_some())
    }

    /// Adds the records that `read` finds in an input of this format.
    pub fn add(
        &mut self,
        name: &str,
        format: Format,
        read: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.options.check_for(format)?;
        name.clone_into(&mut self.name);
        let first = *self.format.get_or_insert(format);
        let (len, known) = (self.main().len, self.main().values.len());
        read(self)?;
        if self.borrowed.is_none() && self.main().len == len {
            return Err(Error::content(format!("read as {format}, it holds no symbols")));
        }
        if format != first && self.main().values.len() > known {
            return Err(Error::content(format!(
                "it is read as {format} and has other symbols than the first file, which is read as {first}; give `format`, or `alphabet` if they belong together"
            )));
        }
        self.columns.spools.iter_mut().for_each(Spool::end_record);
        if let Some(names) = self.columns.groups.as_mut().map(Groups::end_file) {
            self.notice_lookalikes(names.iter().take(1 << 16), "groups");
        }
        Ok(())
    }

    pub fn main(&mut self) -> &mut Spool {
        &mut self.columns.spools[0]
    }

    /// Parses `source` to its end or to the limit, and returns how many bytes that took.
    pub fn parse(&mut self, source: Source, parser: &dyn Parser) -> Result<u64> {
        pipeline::run(source, parser, &mut self.columns, &self.context)
    }

    /// Tells the user something about the input that is being read.
    pub fn notice(&self, message: &str) {
        self.context.engine.monitor().notice(&format!("{}: {message}", self.name));
    }

    /// Cuts numbers into classes, gathers groups and sorts the alphabets.
    pub fn finish(mut self, name: String) -> Result<Sample> {
        self.context.engine.measure_memory();
        if let Some((borrowed, format)) = self.borrowed.take().zip(self.format) {
            return Ok(Sample::from_borrowed(name, format, borrowed));
        }
        if self.main().symbols == 0 {
            return Err(Error::AllMissing { name });
        }
        let groups = self
            .columns
            .groups
            .take()
            .map(|groups| groups.rows.freeze(&self.context.budget))
            .transpose()?;
        let names = [&name].into_iter().chain(&self.source_names);
        let mut samples = Vec::new();
        for (mut spool, name) in std::mem::take(&mut self.columns.spools).into_iter().zip(names) {
            if spool.symbols == 0 {
                return Err(Error::content(format!("every value of column {name} is missing")));
            }
            let breaks = self.classify(&mut spool, samples.is_empty())?;
            if let Some(groups) = &groups {
                spool = groups::gather(spool, groups, &self.context)?;
            }
            if self.options.alphabet.is_empty() {
                self.notice_lookalikes(spool.values.iter().map(|value| &value.name), "symbols");
            }
            let format = self.format.expect("symbols have been read");
            let spooled = spool.finish(&self.context)?;
            samples.push(Sample::from_spooled(name.clone(), format, spooled, breaks));
        }
        Ok(samples.remove(0).with_sources(samples))
    }

    /// Cuts a column of numbers into classes. Sources have their own units, so where the main
    /// column is cut at given values, they are cut into as many equally frequent classes.
    fn classify(&self, spool: &mut Spool, main: bool) -> Result<Vec<f64>> {
        let Some(classes) = self.options.classes() else { return Ok(Vec::new()) };
        let given = main && self.options.bins.is_none();
        let cuts = if given { Cuts::At(&self.options.breaks) } else { Cuts::Equal(classes) };
        let breaks = bins::classify(spool, cuts, &self.context)?;
        if (1..classes - 1).contains(&breaks.len()) {
            let found = breaks.len() + 1;
            self.notice(&format!("ties leave only {found} of {classes} classes; see `breaks`"));
        }
        let declared = declared(self.options);
        if main && !declared.is_empty() {
            if let Some(class) = spool.values.iter().find(|class| !declared.contains(class)) {
                let cause = format!("class {} is not in the alphabet; check `bins`", class.name);
                return Err(Error::content(cause));
            }
            spool.learn(&declared, &self.context)?;
        }
        Ok(breaks)
    }

    /// Points out words that differ only in letter case, in width or in a final full stop.
    fn notice_lookalikes<'n>(&self, names: impl Iterator<Item = &'n String>, kind: &str) {
        let mut seen = foldhash::HashMap::default();
        for name in names.filter(|name| name.len() > 1 && name.contains(char::is_alphabetic)) {
            let plain = name.trim_end_matches('.').nfkc().collect::<String>().to_lowercase();
            if let Some(other) = seen.insert(plain, name) {
                let (a, b) = (quoted(other.min(name)), quoted(other.max(name)));
                return self.notice(&format!("{a} and {b} count as different {kind}"));
            }
        }
    }
}

fn declared(options: &ReadOptions) -> Vec<Value> {
    options.alphabet.iter().map(|name| Value::new(name)).collect()
}
