//! Bits written as base64, in the standard or the URL-safe alphabet, with or without padding.

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};

use super::bits::admit_bits;
use super::letters::histogram;
use crate::Result;
use crate::error::Fault;
use crate::input::Input;
use crate::lines::{is_comment, last_line_start, lines};
use crate::parser::{Chunk, Numbering, Parser};
use crate::piece::Sheet;
use crate::reading::Reading;
use crate::value::Value;
use crate::word::Word;

/// How much is judged.
const HEAD_BYTES: usize = 1 << 16;

/// Text with this many of the 64 characters, and no others, is likely to be base64.
const TELLING_CHARACTERS: usize = 40;

/// The lines of `text` but for comments and PEM's `-----BEGIN` and `-----END`.
fn data(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let is_armour = |line: &[u8]| line.starts_with(b"-----") && line.contains(&b' ');
    let all = lines(text).map(|(start, line)| (start, line.trim_ascii()));
    all.filter(move |(_, line)| !is_comment(line) && !is_armour(line))
}

/// Whether `text` looks like base64. It may as well have that many symbols of its own.
pub(crate) fn resembles(text: &[u8]) -> bool {
    let lines: Vec<&[u8]> =
        data(&text[..text.len().min(HEAD_BYTES)]).map(|(_, line)| line).collect();
    let counts = histogram(&lines.concat());
    let different = || (0..=255_u8).filter(|&byte| counts[usize::from(byte)] > 0);
    lines.first().is_some_and(|line| line.len() >= 20)
        && different().all(|byte| byte.is_ascii_alphanumeric() || b"+/-_=".contains(&byte))
        && different().count() >= TELLING_CHARACTERS
        && different().any(|byte| byte.is_ascii_digit())
}

pub(super) fn open(input: &Input, reading: &Reading) -> Result<Box<dyn Parser>> {
    let (options, head) = (reading.options, input.head(HEAD_BYTES));
    let is_url_safe = data(head).any(|(_, line)| memchr::memchr2(b'-', b'_', line).is_some());
    let config =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let engine = GeneralPurpose::new(
        if is_url_safe { &alphabet::URL_SAFE } else { &alphabet::STANDARD },
        config,
    );
    let mut whole_lines = data(&head[..last_line_start(head)]).peekable();
    let has_separate_lines =
        whole_lines.peek().is_some() && whole_lines.all(|(_, line)| engine.decode(line).is_ok());
    let words = options.word.or(options.bits.map(|_| Word::BYTE));
    if words.is_none() {
        admit_bits(options)?;
    }
    Ok(Box::new(Base64 { engine, has_separate_lines, words }))
}

struct Base64 {
    engine: GeneralPurpose,
    /// Whether each line can be decoded on its own. If not, all lines are one string.
    has_separate_lines: bool,
    words: Option<Word>,
}

impl Parser for Base64 {
    /// After a line that stands alone, or else after a whole group of four characters.
    fn cut(&self, ahead: &[u8]) -> usize {
        if self.has_separate_lines {
            return last_line_start(ahead);
        }
        let characters: usize = data(ahead).map(|(_, line)| line.len()).sum();
        let mut visible = (0..ahead.len()).rev().filter(|&at| !ahead[at].is_ascii_whitespace());
        (characters % 4).checked_sub(1).map_or(ahead.len(), |spare| visible.nth(spare).unwrap_or(0))
    }

    fn parse(
        &self,
        Chunk { bytes, .. }: Chunk,
        sheet: &mut Sheet,
    ) -> std::result::Result<(), Fault> {
        let (mut decoded, mut text) = (Vec::new(), Vec::new());
        let mut lines = data(bytes).peekable();
        let mut outcome = Ok(());
        while let Some((start, line)) = lines.next().filter(|_| outcome.is_ok()) {
            text.extend_from_slice(line);
            let is_end = self.has_separate_lines || lines.peek().is_none() || line.ends_with(b"=");
            let len = if is_end { text.len() } else { text.len() / 4 * 4 };
            let before = decoded.len();
            outcome = self.engine.decode_vec(text.drain(..len), &mut decoded).map_err(|_| {
                decoded.truncate(before);
                Fault {
                    offset: start,
                    cause: "this is not base64, or it is cut short; correct it, or check `format`"
                        .into(),
                }
            });
        }
        sheet.pieces[0].push_bits(&decoded, 8 * decoded.len());
        outcome
    }

    fn numbering(&self) -> Numbering {
        Numbering::Lines(0)
    }

    fn alphabet(&self) -> Vec<Value> {
        Value::numbered(2)
    }

    fn words(&self) -> Option<Word> {
        self.words
    }
}
