//! Reads inputs one after another into the columns of one sample.

use lagscan_kernels::Engine;

use crate::finish::{self, notice_lookalikes};
use crate::formats::{self, Array, Field, Spellings};
use crate::input::{Input, SharedBytes};
use crate::options::Origin;
use crate::parser::{Parser, Totals};
use crate::piece::Sheet;
use crate::reading::Reading;
use crate::sample::{Borrowed, Sample};
use crate::selection::Selection;
use crate::spool::{BATCH, Spool};
use crate::spools::Spools;
use crate::stages::Events;
use crate::value::{Fixed, SAMPLE_TOKENS, Value};
use crate::word::Word;
use crate::{Error, Format, ReadOptions, Result, detect, pipeline};

/// A sample that is being read.
pub(crate) struct Reader<'a> {
    pub reading: Reading<'a>,
    spools: Spools,
    origin: Origin,
    /// The format of the first input.
    format: Option<Format>,
    /// The headers of the source columns.
    source_names: Vec<String>,
    /// The names of the groups so far.
    group_names: Vec<String>,
    /// What keeps the input alive, if it is the only one. Then packed symbols are not copied.
    pub owner: Option<SharedBytes>,
    /// The whole sample, if the input can be counted as it stands.
    borrowed: Option<Borrowed>,
}

impl<'a> Reader<'a> {
    pub fn new(origin: Origin, options: &'a ReadOptions, engine: &'a Engine) -> Result<Self> {
        let reading = Reading::new(options, engine)?;
        let mut columns: Vec<_> =
            (0..=options.other_columns().len()).map(|_| Spool::default()).collect();
        if options.keeps_numbers() {
            columns[0].numbers = Some(Default::default());
        } else {
            columns[0].fix(Fixed::sorted(Value::all(&options.alphabet)), &reading)?;
        }
        // Which positions are kept of groups or of events shows only when all has been read.
        let selection = Selection::new(options);
        let stops =
            options.events.is_none() && (options.group.is_none() || selection == Selection::ALL);
        let spools = Spools {
            columns,
            groups: options.group.as_ref().map(|_| Default::default()),
            events: options.events.map(|width| Events::new(width, Value::all(&options.units()))),
            limit: options.limit.filter(|_| stops).map(|limit| (limit, selection)),
            ..Spools::default()
        };
        Ok(Self {
            reading,
            spools,
            origin,
            format: None,
            source_names: options.sources.clone(),
            group_names: Vec::new(),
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
        self.reading.options.check_for(format, self.origin)?;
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
        self.spools.end_record();
        if let Some(names) = self.spools.groups.as_mut().map(|(groups, _)| groups.end_file()) {
            notice_lookalikes(names.iter().take(1 << 16), "groups", &self.reading);
            self.group_names.extend(names);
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
        if let Some(word) = parser.words() {
            return self.parse_words(input, parser, word);
        }
        self.prepare(parser)?;
        let (len, records) = (self.main().len, self.main().records());
        let bytes = pipeline::run(input, parser, &mut self.spools, &self.reading)?;
        let totals = Totals {
            bytes: (!self.is_full()).then_some(bytes),
            positions: self.main().len - len,
            records: self.main().records() - records,
            skipped: std::mem::take(&mut self.spools.skipped),
        };
        parser.finish(totals, &self.reading)
    }

    /// Makes the columns ready for what `parser` gives.
    fn prepare(&mut self, parser: &dyn Parser) -> Result<()> {
        let Self { spools, reading, .. } = self;
        if reading.options.alphabet.is_empty() {
            spools.columns[0].fix(Fixed::sorted(parser.alphabet()), reading)?;
        }
        if let headings @ [_, sources @ ..] = &parser.headings()[..] {
            if reading.options.unit.is_none() {
                self.source_names = sources.iter().map(|source| source.name.clone()).collect();
            }
            reading.binned = headings.iter().map(|heading| heading.binned).collect();
            for (spool, heading) in spools.columns.iter_mut().zip(headings) {
                spool.numbers = heading.binned.then(|| spool.numbers.take().unwrap_or_default());
                spool.fix(heading.levels.clone(), reading)?;
            }
        }
        match (parser.timebase(), reading.options.day_first) {
            (Some(base), _) => spools.keep_times(base, reading),
            (None, None) => Ok(()),
            (None, Some(_)) => Err(Error::content(
                "no dates order its rows, so it takes no `day_first`; leave that out, or check `time`",
            )),
        }
    }

    /// Parses text that spells bits, and then the words that those bits spell.
    fn parse_words(&mut self, input: Input, parser: &dyn Parser, word: Word) -> Result<()> {
        let limit = self.spools.limit.filter(|_| self.reading.options.missing.is_none());
        let limit = limit.map(|(wanted, Selection { from, every })| {
            let words = wanted.saturating_mul(every).saturating_add(from);
            (words.saturating_mul(8 * word.bytes as u64), Selection::ALL)
        });
        let mut bits = Spools { columns: vec![Spool::default()], limit, ..Spools::default() };
        pipeline::run(input, parser, &mut bits, &self.reading)?;
        let bits = bits.columns.remove(0).freeze(&self.reading)?;
        if !bits.len.is_multiple_of(8) {
            return Err(Error::content("it ends inside a byte; check `format`"));
        }
        self.owner = None;
        self.parse(Input::whole(&bits.packed), &Array::new(word, None, &self.reading)?)
    }

    /// The rest of `input` as the whole sample, if that needs no copy.
    fn borrow(&self, input: &Input, parser: &dyn Parser) -> Option<Borrowed> {
        let (data, order) = (input.at_hand(), self.reading.options.bit_order);
        let bytes = self.owner.clone().filter(|_| input.is_borrowed() && !data.is_empty())?;
        let alphabet = parser.packed_alphabet(data)?;
        let declared = &self.main().values;
        let start = (*bytes).as_ref().len() - data.len();
        (declared.is_empty() || *declared == Value::numbered(alphabet)).then_some(Borrowed {
            bytes,
            start,
            alphabet,
            order,
            positions: 0..u64::MAX,
        })
    }

    /// Adds tokens that are in memory. `None` ends a record.
    pub fn push_tokens(
        &mut self,
        mut tokens: impl Iterator<Item = Option<impl AsRef<str>>>,
    ) -> Result<()> {
        let Self { spools, reading, .. } = self;
        let head: Vec<_> = tokens.by_ref().take(SAMPLE_TOKENS).collect();
        let field = Field::of_list(head.iter().flatten().map(AsRef::as_ref), reading.options)
            .map_err(Error::content)?;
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
            if pushed.is_err() || piece.len >= BATCH {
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

    /// The sample that has been read.
    pub fn finish(mut self, name: String) -> Result<Sample> {
        self.reading.engine.measure_memory();
        self.reading.is_cut_off = self.is_full();
        self.reading.name = name;
        let format = self.format.unwrap_or_default();
        let sample = match self.borrowed {
            Some(borrowed) => finish::borrowed(borrowed, format, &self.reading),
            None => {
                finish::spooled(self.spools, self.source_names, format, self.origin, &self.reading)
            }
        }?;
        let are_records = self.group_names.len() as u64 == sample.summary.records;
        Ok(Sample {
            record_names: if are_records { self.group_names.into() } else { Default::default() },
            ..sample
        })
    }
}
