//! The C interface of lagscan. `include/lagscan.h` is generated from these files, comments included.

#![allow(non_camel_case_types, reason = "the names are those of the C header")]
#![allow(clippy::missing_safety_doc, reason = "the header states one rule for all pointers")]

mod analyses;
mod boundary;
mod command;
mod sample;

pub use analyses::*;
pub use boundary::*;
pub use command::*;
pub use sample::*;
