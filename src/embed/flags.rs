//! Deals one flat object of flags out to the option structs that have fields of those names.

use serde::de::{self, DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::{Error, Result};

pub(super) struct Flags {
    left: Map<String, Value>,
    /// The names that have been asked for.
    known: Vec<&'static str>,
}

impl Flags {
    pub fn parse(json: &str) -> Result<Self> {
        let left = serde_json::from_str(json).map_err(|cause| {
            Error::Flag(format!(
                "the flags are not a JSON object such as {{\"threads\": 2}}: {cause}"
            ))
        })?;
        Ok(Self { left, known: Vec::new() })
    }

    pub fn take<T: DeserializeOwned>(&mut self) -> Result<T> {
        let first = self.known.len();
        // This fails by design, once it has learnt the names.
        let _ = T::deserialize(FieldNames(&mut self.known));
        let own = self.known[first..].iter().filter_map(|&name| self.left.remove_entry(name));
        let own = Value::Object(own.filter(|(_, value)| !value.is_null()).collect());
        serde_path_to_error::deserialize(own).map_err(|error| match error.to_string() {
            cause if cause.contains("invalid type") => Error::Flag(cause),
            cause => Error::InvalidArgument(cause),
        })
    }

    pub fn refuse_rest(&self) -> Result<()> {
        self.left.keys().next().map_or(Ok(()), |name| {
            let known = self.known.join(", ");
            Err(Error::Flag(format!("there is no option `{name}` here; choose from {known}")))
        })
    }
}

/// A deserializer that only notes which fields a struct has.
struct FieldNames<'a>(&'a mut Vec<&'static str>);

impl<'de> Deserializer<'de> for FieldNames<'_> {
    type Error = de::value::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> std::result::Result<V::Value, Self::Error> {
        self.0.extend(fields);
        self.deserialize_any(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> std::result::Result<V::Value, Self::Error> {
        Err(de::Error::custom("there are no values"))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

/// The bytes that a size such as `2G` stands for.
pub fn memory_size(text: &str) -> std::result::Result<u64, &'static str> {
    let size = parse_size::Config::new().with_binary().parse_size(text);
    size.map_err(|_| "give a size such as 500M or 2G")
}

/// Deserializes a number of bytes, or a size such as `"2G"`.
pub(super) fn size<'de, D: Deserializer<'de>>(
    from: D,
) -> std::result::Result<Option<u64>, D::Error> {
    let text = match Value::deserialize(from)? {
        Value::String(text) => text,
        number => number.to_string(),
    };
    memory_size(&text).map(Some).map_err(de::Error::custom)
}
