//! Recognises gzip and zstd archives and unpacks them as streams.

use std::io::{self, BufRead, ErrorKind, Read};

use flate2::bufread::GzDecoder;

use crate::input::Input;
use crate::{Error, Result};

/// An archive is refused once it has yielded this many bytes, and this many times its own size.
const SUSPECT_BYTES: u64 = 2 << 30;
const SUSPECT_RATIO: u64 = 500;

/// What a gzip member with an unusual header must yield without a fault.
const TRIAL_BYTES: u64 = 1024;

/// How far zstd's skippable frames may reach before the first frame of data.
const SKIPPED_BYTES: usize = 64 << 20;

/// The largest window of `zstd --long`.
const WINDOW_LOG: u32 = if usize::BITS == 64 { 31 } else { 30 };

/// The kinds of archive that are read.
#[derive(Clone, Copy)]
pub(crate) enum Archive {
    Gzip,
    Zstd,
}

impl Archive {
    /// The kind that `input` is, judged from at least `len` bytes. One file of fair bits in 65,536
    /// starts with gzip's mark, so its header must be the usual one, or lead to data that unpacks.
    pub fn recognise(input: &mut Input, len: usize) -> Result<Option<Self>> {
        Ok(match input.peek(len)? {
            [0x1f, 0x8b, 8, 0..32, _, _, _, _, 0 | 2 | 4, 0..20 | 255, ..] => Some(Self::Gzip),
            head @ [0x1f, 0x8b, 8, 0..32, ..] => {
                let trial = io::copy(&mut GzDecoder::new(head).take(TRIAL_BYTES), &mut io::sink());
                trial.is_ok().then_some(Self::Gzip)
            }
            _ => is_zstd(input)?.then_some(Self::Zstd),
        })
    }

    /// The content of an archive of this kind, all its members one after another.
    pub fn unpack(self, input: Input<'_>) -> Result<Input<'_>> {
        let decoder = match self {
            Self::Gzip => {
                Decoder::Gzip(Box::new(Members { member: GzDecoder::new(input), is_empty: true }))
            }
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(input).map_err(Error::io)?;
                decoder.window_log_max(WINDOW_LOG).map_err(Error::io)?;
                Decoder::Zstd(decoder)
            }
        };
        Ok(Input::stream(Unpacker { decoder, yielded: 0 }))
    }
}

/// Whether a zstd frame follows any skippable ones.
fn is_zstd(input: &mut Input) -> Result<bool> {
    let mut at = 0;
    while at < SKIPPED_BYTES {
        match input.peek(at + 8)?.get(at..) {
            Some([0x28, 0xb5, 0x2f, 0xfd, ..]) => return Ok(true),
            Some(&[0x50..0x60, 0x2a, 0x4d, 0x18, a, b, c, d, ..]) => {
                at += 8 + u32::from_le_bytes([a, b, c, d]) as usize
            }
            _ => break,
        }
    }
    Ok(false)
}

/// The members of a gzip archive. Zeros may follow each, as on a tape.
struct Members<'a> {
    member: GzDecoder<Input<'a>>,
    /// Whether the member has yielded nothing so far.
    is_empty: bool,
}

impl Read for Members<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let len = self.member.read(out)?;
            if len > 0 || out.is_empty() {
                self.is_empty &= len == 0;
                return Ok(len);
            }
            let extra = self.member.header().and_then(|header| header.extra());
            let is_bgzf = extra.is_some_and(|extra| extra.starts_with(b"BC\x02\0"));
            let input = self.member.get_mut();
            while let zeros @ 1.. = input.fill_buf()?.iter().take_while(|&&byte| byte == 0).count()
            {
                input.consume(zeros);
            }
            if input.fill_buf()?.is_empty() {
                // BGZF ends with an empty member, so that a cut between two members shows.
                let lacks_end =
                    io::Error::new(ErrorKind::UnexpectedEof, "BGZF's end marker is missing");
                return if is_bgzf && !self.is_empty { Err(lacks_end) } else { Ok(0) };
            }
            let rest = std::mem::replace(input, Input::whole(&[]));
            self.member.reset(rest);
            self.is_empty = true;
        }
    }
}

enum Decoder<'a> {
    Gzip(Box<Members<'a>>),
    Zstd(zstd::Decoder<'static, Input<'a>>),
}

/// Says at which byte a decoder failed, and stops an archive that would fill the disk.
struct Unpacker<'a> {
    decoder: Decoder<'a>,
    yielded: u64,
}

impl Read for Unpacker<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let (outcome, kind, offset) = match &mut self.decoder {
            Decoder::Gzip(members) => (members.read(out), "gzip", members.member.get_ref().taken),
            Decoder::Zstd(decoder) => (decoder.read(out), "zstd", decoder.get_ref().taken),
        };
        let len = outcome.map_err(|error| {
            let fault = match error.kind() {
                ErrorKind::UnexpectedEof => "truncated",
                _ => "damaged",
            };
            let cause = format!(
                "the {kind} archive is {fault} at byte {offset} ({error}); fetch or make it again"
            );
            io::Error::new(ErrorKind::InvalidData, cause)
        })?;
        self.yielded += len as u64;
        if self.yielded > SUSPECT_BYTES.max(offset.saturating_mul(SUSPECT_RATIO)) {
            let cause = format!(
                "the {kind} archive expands more than {SUSPECT_RATIO} times, to over {} GiB; give `limit`, or, if that is as it should be, pipe it through `{kind} -dc`",
                self.yielded >> 30
            );
            return Err(io::Error::new(ErrorKind::InvalidData, cause));
        }
        Ok(len)
    }
}
