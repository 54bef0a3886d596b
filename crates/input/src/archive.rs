//! Recognises gzip and zstd archives and unpacks them as streams.

use std::io::{self, ErrorKind, Read};

use flate2::bufread::MultiGzDecoder;

use crate::input::Input;
use crate::{Error, Result};

/// An archive is refused once it has yielded this many bytes, and this many times its own size.
const SUSPECT_BYTES: u64 = 2 << 30;
const SUSPECT_RATIO: u64 = 500;

/// The kinds of archive that are read.
#[derive(Clone, Copy)]
pub(crate) enum Archive {
    Gzip,
    Zstd,
}

impl Archive {
    /// The kind whose header `head` starts with. Every field is checked, not only the mark, since
    /// one file of fair bits in 65,536 starts with gzip's.
    pub fn recognise(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, 8, 0..32, _, _, _, _, 0 | 2 | 4, 0..20 | 255, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, flags, ..] if flags & 0b1_1011 == 0 => Some(Self::Zstd),
            [0x50, 0x2a, 0x4d, 0x18, 4, 0, 0, 0, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    /// The content of an archive of this kind, all its members one after another.
    pub fn unpack(self, input: Input<'_>) -> Result<Input<'_>> {
        let decoder = match self {
            Self::Gzip => Decoder::Gzip(Box::new(MultiGzDecoder::new(input))),
            Self::Zstd => Decoder::Zstd(zstd::Decoder::with_buffer(input).map_err(Error::io)?),
        };
        Ok(Input::stream(Unpacker { decoder, yielded: 0 }))
    }
}

enum Decoder<'a> {
    Gzip(Box<MultiGzDecoder<Input<'a>>>),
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
            Decoder::Gzip(decoder) => (decoder.read(out), "gzip", decoder.get_ref().taken),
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
