//! Reads inputs one after another into the columns of one sample.

use lagscan_kernels::Engine;
use unicode_normalization::UnicodeNormalization;

use crate::bins::{self, Cuts};
use crate::error::quoted;
use crate::formats::{self, Field, Spellings};
use crate::groups::{self, Groups};
use crate::input::{Input, SharedBytes};
use crate::parser::{Parser, Totals};
use crate::piece::Sheet;
use crate::reading::Reading;
use crate::sample::{Borrowed, Sample, Symbols};
use crate::spool::{BATCH, Spool};
use crate::spools::Spools;
use crate::value::{SAMPLE_TOKENS, Value};
use crate::{Error, Format, ReadOptions, Result, detect, pipeline};

/// A sample that is being read.
pub(crate) struct Reader<'a> {
    pub reading: Reading<'a>,
    spools: Spools,
    /// The format of the first input.
    format: Option<Format>,
    /// The headers of the source columns.
    source_names: Vec<String>,
    /// What keeps the input alive, if it is the only one. Then packed symbols are not copied.
    pub owner: Option<SharedBytes>,
    /// The whole sample, if the input can be counted as it stands.
    borrowed: Option<Borrowed>,
}

impl<'a> Reader<'a> {
    pub fn new(options: &'a ReadOptions, engine: &'a Engine) -> Result<Self> {
        let reading = Reading::new(options, engine)?;
        let mut columns: Vec<_> = (0..=options.sources.len()).map(|_| Spool::default()).collect();
        if options.classes().is_some() {
            columns[0].numbers = Some(Default::default());
        } else {
            columns[0].learn(&declared(options), &reading)?;
        }
        let groups = options.group.as_ref().map(|_| Groups::default());
        Ok(Self {
            reading,
            spools: Spools { columns, groups, limit: options.limit, empty_rows: 0 },
            format: None,
            source_names: options.sources.clone(),
            owner: None,
            borrowed: None,
        })
    }

    /// Whether the limit has been reached.
    pub fn is_full(&self) -> bool {
        self.spools.wanted() == Some(0)
    }

    /// Whether the sample will read the owner's bytes for as long as it lives.
    pub fn borrows(&self) -> bool {
        self.borrowed.is_some()
    }

    /// Adds the content of a file as further records.
    pub fn read(&mut self, input: Input) -> Result<()> {
        // Moving the input shortens its lifetime, so that it can borrow the monitor.
        let mut input: Input = input;
        let monitor = self.reading.engine.monitor();
        monitor.begin("reading", input.at_hand().len() as u64);
        input.monitor = Some(monitor);
        let (input, format) = detect::open(input, &self.reading)?;
        self.read_as(format, input)
    }

    /// As [`Reader::read`], for content that is known to be of this format as it stands.
    pub fn read_as(&mut self, format: Format, mut input: Input) -> Result<()> {
        self.add(format, |reader| {
            let parser = formats::open(format, &mut input, &reader.reading)?;
            reader.parse(input, &*parser)
        })
    }

    /// Adds the records that `read` finds in an input of this format.
    pub fn add(
        &mut self,
        format: Format,
        read: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.reading.options.check_for(format)?;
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
        self.spools.columns.iter_mut().for_each(Spool::end_record);
        if let Some(names) = self.spools.groups.as_mut().map(Groups::end_file) {
            self.notice_lookalikes(names.iter().take(1 << 16), "groups");
        }
        Ok(())
    }

    fn main(&self) -> &Spool {
        &self.spools.columns[0]
    }

    /// Parses `input` to its end or to the limit.
    pub fn parse(&mut self, input: Input, parser: &dyn Parser) -> Result<()> {
        self.borrowed = self.borrow(&input, parser);
        if self.borrows() {
            return Ok(());
        }
        if self.reading.options.alphabet.is_empty() {
            self.spools.columns[0].learn(&parser.alphabet(), &self.reading)?;
        }
        if let columns @ [_, sources @ ..] = &parser.columns()[..] {
            self.source_names = sources.iter().map(|&(name, _)| name.to_owned()).collect();
            self.reading.binned = columns.iter().map(|&(_, binned)| binned).collect();
            for (spool, &(_, binned)) in self.spools.columns.iter_mut().zip(columns) {
                spool.numbers = binned.then(|| spool.numbers.take().unwrap_or_default());
            }
        }
        let (len, records) = (self.main().len, self.main().records());
        let bytes = pipeline::run(input, parser, &mut self.spools, &self.reading)?;
        let totals = Totals {
            bytes: (!self.is_full()).then_some(bytes),
            positions: self.main().len - len,
            records: self.main().records() - records,
            empty_rows: std::mem::take(&mut self.spools.empty_rows),
        };
        parser.finish(totals, &self.reading)
    }

    /// The rest of `input` as the whole sample, if that needs no copy.
    fn borrow(&self, input: &Input, parser: &dyn Parser) -> Option<Borrowed> {
        let (data, options) = (input.at_hand(), self.reading.options);
        let bytes = self.owner.clone().filter(|_| input.is_borrowed() && !data.is_empty())?;
        let limit = options.limit.unwrap_or(u64::MAX);
        let alphabet = parser.packed_alphabet(data)?;
        let declared = &self.main().values;
        let start = (*bytes).as_ref().len() - data.len();
        (declared.is_empty() || *declared == Value::numbered(alphabet)).then_some(Borrowed {
            bytes,
            start,
            alphabet,
            order: options.bit_order,
            limit,
        })
    }

    /// Adds tokens that are in memory. `None` ends a record.
    pub fn push_tokens(
        &mut self,
        mut tokens: impl Iterator<Item = Option<impl AsRef<str>>>,
    ) -> Result<()> {
        let Self { spools, reading, .. } = self;
        if reading.options.names_columns() {
            return Err(Error::content("a list has no columns; pass the column itself"));
        }
        let head: Vec<_> = tokens.by_ref().take(SAMPLE_TOKENS).collect();
        let field = Field::of_list(head.iter().flatten().map(AsRef::as_ref), reading.options);
        let (mut sheet, mut spellings) = (Sheet::default(), Spellings::default());
        spools.reset(&mut sheet);
        let mut count = 0_u64;
        for token in head.into_iter().chain(tokens) {
            let piece = &mut sheet.pieces[0];
            let Some(token) = token else {
                piece.end_record();
                continue;
            };
            count += 1;
            let pushed = field.push(token.as_ref().as_bytes(), &mut spellings, piece);
            if pushed.is_err() || piece.len == BATCH {
                piece.seal(reading.level);
                spools.append(&mut sheet, reading)?;
                if spools.wanted() == Some(0) {
                    return Ok(());
                }
                pushed.map_err(|cause| Error::content(format!("value {count}: {cause}")))?;
                reading.check_cancelled()?;
                spools.reset(&mut sheet);
                spellings = Spellings::default();
            }
        }
        sheet.pieces[0].seal(reading.level);
        spools.append(&mut sheet, reading)
    }

    /// Cuts numbers into classes, gathers groups and sorts the alphabets.
    pub fn finish(mut self, name: String) -> Result<Sample> {
        self.reading.engine.measure_memory();
        if let Some((borrowed, format)) = self.borrowed.take().zip(self.format) {
            let alphabet = (0..borrowed.alphabet).map(|symbol| symbol.to_string()).collect();
            return Ok(Sample::new(name, format, Symbols::Borrowed(borrowed), alphabet));
        }
        let Some(format) = self.format.filter(|_| self.main().symbols > 0) else {
            return Err(Error::AllMissing { name });
        };
        let groups = self.spools.groups.take();
        let groups = groups.map(|groups| groups.rows.freeze(&self.reading.budget)).transpose()?;
        let names = [&name].into_iter().chain(&self.source_names);
        let mut samples = Vec::new();
        for (mut spool, name) in std::mem::take(&mut self.spools.columns).into_iter().zip(names) {
            if spool.symbols == 0 {
                return Err(Error::content(format!("every value of column {name} is missing")));
            }
            let breaks = self.classify(&mut spool, samples.is_empty())?;
            if let Some(groups) = &groups {
                spool = groups::gather(spool, groups, &self.reading)?;
            }
            if self.reading.options.alphabet.is_empty() {
                self.notice_lookalikes(spool.values.iter().map(|value| &value.name), "symbols");
            }
            let spooled = spool.finish(&self.reading)?;
            let alphabet = spooled.values.iter().map(|value| value.name.clone()).collect();
            let mut sample = Sample::new(name.clone(), format, Symbols::Spooled(spooled), alphabet);
            sample.summary.breaks = breaks;
            samples.push(sample);
        }
        let main = samples.remove(0);
        Ok(Sample { sources: samples, ..main })
    }

    /// Cuts a column of numbers into classes. Sources have their own units, so where the main
    /// column is cut at given values, they are cut into as many equally frequent classes.
    fn classify(&self, spool: &mut Spool, main: bool) -> Result<Vec<f64>> {
        let Some(classes) = self.reading.options.classes() else { return Ok(Vec::new()) };
        let given = main && self.reading.options.bins.is_none();
        let cuts =
            if given { Cuts::At(&self.reading.options.breaks) } else { Cuts::Equal(classes) };
        let breaks = bins::classify(spool, cuts, &self.reading)?;
        if (1..classes - 1).contains(&breaks.len()) {
            let found = breaks.len() + 1;
            self.reading
                .notice(&format!("ties leave only {found} of {classes} classes; see `breaks`"));
        }
        let declared = declared(self.reading.options);
        if main && !declared.is_empty() {
            if let Some(class) = spool.values.iter().find(|class| !declared.contains(class)) {
                let cause = format!("class {} is not in the alphabet; check `bins`", class.name);
                return Err(Error::content(cause));
            }
            spool.learn(&declared, &self.reading)?;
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
                return self.reading.notice(&format!("{a} and {b} count as different {kind}"));
            }
        }
    }
}

fn declared(options: &ReadOptions) -> Vec<Value> {
    options.alphabet.iter().map(|name| Value::new(name)).collect()
}
