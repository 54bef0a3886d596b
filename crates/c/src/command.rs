//! Any command, by its name.

use std::ffi::{CStr, CString, c_char};
use std::{mem, ptr};

use lagscan::embed::{Call, Input, Inputs, Kept, Outcome, Printable};
use lagscan::{Error, Model};

use crate::boundary::{Failure, c_string, guarded_into, lagscan_options, lagscan_status, not_null};
use crate::sample::lagscan_sample;

/// All of a result, as the command prints it.
#[repr(C)]
pub struct lagscan_report {
    /// As JSON.
    pub json: *mut c_char,
    /// As text.
    pub text: *mut c_char,
}

/// What a command gives.
#[repr(C)]
pub struct lagscan_result {
    /// Its answer.
    pub report: lagscan_report,
    /// The model of `fit` or `tree`, as the text of a model file; otherwise null.
    pub model: *mut c_char,
    /// What went to no file, or null. Of `simulate`: each symbol's number in the model's alphabet, or
    /// with the flag `packed` eight bits a byte. Of `predict` with the flag `probabilities`: an `.npy`
    /// file. Of `count`: a code and its count, each a native `uint64_t`, for every block that occurs.
    pub bytes: *mut u8,
    /// How many bytes there are.
    pub len: usize,
}

/// Runs any command, such as "fit", "tree", "check", "predict" or "simulate", with its flags, `output`
/// and `plot` among them. `sample` is null for a command that reads none. `model` is the text of a
/// model file; it is null if the command needs none, or if the flag `model` names a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagscan_run(
    command: *const c_char,
    sample: *const lagscan_sample,
    model: *const c_char,
    options: *const lagscan_options,
    result: *mut lagscan_result,
) -> lagscan_status {
    // SAFETY: the caller vouches for every pointer that is not null.
    unsafe {
        guarded_into(result, options, |call| {
            not_null(command, "command")?;
            let text = |text| CStr::from_ptr(text).to_string_lossy();
            let model = (!model.is_null()).then(|| Model::from_json(&text(model))).transpose()?;
            lagscan_result::of(run_on(call, &text(command), sample, model.as_ref())?)
        })
    }
}

/// Frees what `result` points to, and sets those pointers to null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagscan_result_free(result: *mut lagscan_result) {
    // SAFETY: a result that is not null is as `lagscan_run` or this function left it.
    unsafe {
        if let Some(result) = result.as_mut() {
            result.report.free();
            free_text(&mut result.model);
            free(&mut result.bytes, mem::take(&mut result.len));
        }
    }
}

/// Runs a command on a sample that must be null or valid.
pub(crate) unsafe fn run_on(
    call: &mut Call,
    command: &str,
    sample: *const lagscan_sample,
    model: Option<&Model>,
) -> Result<Outcome, Failure> {
    // SAFETY: the caller vouches for it.
    let data = unsafe { sample.as_ref() }.map_or(Input::Nothing, |sample| Input::Read(&sample.0));
    Ok(call.command(command, Inputs { data, model, spared: Vec::new() })?)
}

impl lagscan_result {
    fn of(Outcome { report, model, kept, .. }: Outcome) -> Result<Self, Failure> {
        let mut json = Vec::new();
        model.iter().try_for_each(|model| model.write_json(&mut json)).map_err(Error::from)?;
        let bytes = kept.map(|kept| match kept {
            Kept::Bytes(bytes) => bytes,
            Kept::Counts(counts) => {
                let counts = counts.as_slice();
                let numbers = counts.entries().flat_map(|entry| [entry.code, entry.count]);
                numbers.flat_map(u64::to_ne_bytes).collect()
            }
        });
        Ok(Self {
            report: lagscan_report::of(&*report),
            model: model.map_or(ptr::null_mut(), |_| give_text(&String::from_utf8_lossy(&json))),
            len: bytes.as_ref().map_or(0, Vec::len),
            bytes: bytes.map_or(ptr::null_mut(), give),
        })
    }
}

impl lagscan_report {
    pub(crate) fn of(report: &dyn Printable) -> Self {
        Self { json: give_text(&report.json()), text: give_text(&report.to_string()) }
    }

    /// Each string must be null or from [`Self::of`].
    pub(crate) unsafe fn free(&mut self) {
        for text in [&mut self.json, &mut self.text] {
            // SAFETY: the caller vouches for it.
            unsafe { free_text(text) };
        }
    }
}

fn give_text(text: &str) -> *mut c_char {
    c_string(text).into_raw()
}

/// `text` must be null, or from [`give_text`].
unsafe fn free_text(text: &mut *mut c_char) {
    if !text.is_null() {
        // SAFETY: `give_text` made it, and the pointer that was kept to it becomes null.
        drop(unsafe { CString::from_raw(mem::take(text)) });
    }
}

pub(crate) fn give<T>(values: Vec<T>) -> *mut T {
    Box::into_raw(values.into_boxed_slice()).cast()
}

/// `values` must be null, or `len` values from [`give`].
pub(crate) unsafe fn free<T>(values: &mut *mut T, len: usize) {
    if !values.is_null() {
        // SAFETY: `give` boxed them, and the pointer that was kept to them becomes null.
        drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(mem::take(values), len)) });
    }
}
