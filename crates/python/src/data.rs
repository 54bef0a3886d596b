//! Input as Python holds it, borrowed so that it can be read without the GIL.

use std::path::PathBuf;
use std::sync::Arc;

use bytemuck::Pod;
use lagscan::{
    Content, Element, Engine, Error, Frame, FrameColumn, InputError, ReadOptions, Result, Sample,
    SharedBytes,
};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

/// The bytes of an object that exports a contiguous buffer.
struct Bytes(PyUntypedBuffer);

impl<'py> FromPyObject<'_, 'py> for Bytes {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let buffer = PyUntypedBuffer::get(&object)?;
        let contiguous = buffer.is_c_contiguous().then_some(Self(buffer));
        contiguous.ok_or_else(|| PyBufferError::new_err("the buffer is not contiguous"))
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        match self.0.len_bytes() {
            0 => &[],
            // SAFETY: the buffer is contiguous, and its exporter keeps it in place until `self`
            // releases it. The manual forbids writing to an array during a call on it.
            len => unsafe { std::slice::from_raw_parts(self.0.buf_ptr().cast(), len) },
        }
    }
}

/// Input that has yet to be read.
#[pyclass(frozen, module = "lagscan._native")]
pub struct Data(Kind);

enum Kind {
    Files(Vec<PathBuf>),
    Content(Bytes),
    Bits(Arc<Bytes>),
    Arrays { records: Vec<Bytes>, dtype: String, row_length: Option<usize> },
    Tokens(Vec<Vec<PyBackedStr>>),
    Frame(PyFrame),
}

/// A data frame, whose columns a Python function converts when they are asked for.
struct PyFrame {
    names: Vec<String>,
    rows: usize,
    column: Py<PyAny>,
}

impl Frame for PyFrame {
    fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn column(
        &self,
        index: usize,
        rows: Option<usize>,
    ) -> std::result::Result<FrameColumn, InputError> {
        let fail = |cause: String| {
            InputError::InvalidArgument(format!(
                "cannot convert the column {:?}: {cause}",
                self.names[index]
            ))
        };
        let column = Python::attach(|py| {
            self.column.call1(py, (index, rows))?.extract(py).map_err(|error: PyErr| error)
        });
        let (bytes, word, mask, content, names, unit): (
            Bytes,
            String,
            Option<Bytes>,
            String,
            _,
            _,
        ) = column.map_err(|error| fail(error.to_string()))?;
        let content = match content.as_str() {
            "tokens" => Content::Tokens(names),
            "levels" => Content::Levels(names),
            "times" | "zoned" => Content::Times { unit, zoned: content == "zoned" },
            _ => Content::Numbers,
        };
        let mask = mask.map(|mask| Arc::new(mask) as SharedBytes);
        Ok(FrameColumn { bytes: Arc::new(bytes), word: word.parse().map_err(fail)?, mask, content })
    }
}

#[pymethods]
impl Data {
    #[staticmethod]
    fn files(paths: Vec<PathBuf>) -> Self {
        Self(Kind::Files(paths))
    }

    #[staticmethod]
    fn content(content: Bytes) -> Self {
        Self(Kind::Content(content))
    }

    #[staticmethod]
    fn bits(bits: Bytes) -> Self {
        Self(Kind::Bits(Arc::new(bits)))
    }

    #[staticmethod]
    fn arrays(records: Vec<Bytes>, dtype: String, row_length: Option<usize>) -> Self {
        Self(Kind::Arrays { records, dtype, row_length })
    }

    #[staticmethod]
    fn tokens(records: Vec<Vec<PyBackedStr>>) -> Self {
        Self(Kind::Tokens(records))
    }

    #[staticmethod]
    fn frame(names: Vec<String>, rows: usize, column: Py<PyAny>) -> Self {
        Self(Kind::Frame(PyFrame { names, rows, column }))
    }
}

impl lagscan::embed::Data for Data {
    fn files(&self) -> Vec<PathBuf> {
        if let Kind::Files(paths) = &self.0 { paths.clone() } else { Vec::new() }
    }

    fn symbols(&self) -> Option<u64> {
        Some(match &self.0 {
            Kind::Files(_) => return None,
            Kind::Content(bytes) => 8 * bytes.0.len_bytes(),
            Kind::Bits(bytes) => 8 * bytes.0.len_bytes(),
            Kind::Arrays { records, .. } => records.iter().map(|bytes| bytes.0.item_count()).sum(),
            Kind::Tokens(records) => records.iter().map(Vec::len).sum(),
            Kind::Frame(frame) => frame.rows * frame.names.len(),
        } as u64)
    }

    fn read(&self, how: &ReadOptions, engine: &Engine) -> Result<Sample> {
        Ok(match &self.0 {
            Kind::Files(paths) => Sample::read(paths, how, engine)?,
            Kind::Content(bytes) => Sample::from_content(bytes.as_ref(), how, engine)?,
            Kind::Bits(bytes) => Sample::from_bits(bytes.clone(), how, engine)?,
            Kind::Tokens(records) => Sample::from_records(records, how, engine)?,
            Kind::Frame(frame) => Sample::from_frame(frame, how, engine)?,
            Kind::Arrays { records, dtype, row_length } => {
                let read = match dtype.as_str() {
                    "b1" | "u1" => numbers::<u8>,
                    "u2" => numbers::<u16>,
                    "u4" => numbers::<u32>,
                    "u8" => numbers::<u64>,
                    "i1" => numbers::<i8>,
                    "i2" => numbers::<i16>,
                    "i4" => numbers::<i32>,
                    "i8" => numbers::<i64>,
                    "f4" => numbers::<f32>,
                    "f8" => numbers::<f64>,
                    _ => return Err(Error::Flag(format!("arrays of {dtype} cannot be read"))),
                };
                read(records, *row_length, how, engine)?
            }
        })
    }
}

fn numbers<T: Element + Pod>(
    records: &[Bytes],
    row_length: Option<usize>,
    how: &ReadOptions,
    engine: &Engine,
) -> Result<Sample> {
    let records = records.iter().map(|bytes| bytemuck::try_cast_slice(bytes.as_ref()).ok());
    let records: Option<Vec<&[T]>> = records.collect();
    let records = records.ok_or_else(|| Error::Flag("the array is not aligned".into()))?;
    Ok(Sample::from_arrays(&records, row_length, how, engine)?)
}
