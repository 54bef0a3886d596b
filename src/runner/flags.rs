//! Deals one flat object of flags out to the option structs that have fields of those names.

use std::fmt::Display;
use std::path::PathBuf;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::{Error, Result};

pub(crate) struct Flags {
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
        let own =
            own.filter(|(_, value)| !value.is_null()).map(|(name, value)| (name, Json(value)));
        serde_path_to_error::deserialize(MapDeserializer::new(own)).map_err(|error| {
            let cause = match error.path().iter().next() {
                Some(name) => format!("`{name}`: {}", error.inner()),
                None => error.inner().to_string(),
            };
            match error.into_inner() {
                Refusal::Type(_) => Error::Flag(cause),
                Refusal::Value(_) => Error::InvalidArgument(cause),
            }
        })
    }

    /// Takes one flag that names a file.
    pub fn take_path(&mut self, name: &'static str) -> Result<Option<PathBuf>> {
        self.known.push(name);
        match self.left.remove(name) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(path)) => Ok(Some(path.into())),
            Some(other) => Err(Error::Flag(format!("`{name}` must name a file, not be {other}"))),
        }
    }

    /// Takes one flag that is set or not.
    pub fn take_switch(&mut self, name: &'static str) -> Result<bool> {
        self.known.push(name);
        match self.left.remove(name) {
            None | Some(Value::Null) => Ok(false),
            Some(Value::Bool(is_set)) => Ok(is_set),
            Some(other) => Err(Error::Flag(format!("`{name}` must be true or false, not {other}"))),
        }
    }

    pub fn refuse_rest(&self) -> Result<()> {
        self.left.keys().next().map_or(Ok(()), |name| {
            let known = self.known.join(", ");
            Err(Error::Flag(format!("there is no option `{name}` here; choose from {known}")))
        })
    }
}

/// Why a value was refused. JSON's own error does not tell a wrong type from a wrong value.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("{0}")]
    Type(String),
    #[error("{0}")]
    Value(String),
}

impl de::Error for Refusal {
    fn custom<T: Display>(cause: T) -> Self {
        Self::Value(cause.to_string())
    }

    fn invalid_type(found: de::Unexpected, expected: &dyn de::Expected) -> Self {
        Self::Type(format!("invalid type: {found}, expected {expected}"))
    }
}

/// A value that is refused with a [`Refusal`].
struct Json(Value);

impl IntoDeserializer<'_, Refusal> for Json {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

type Taken<T> = std::result::Result<T, Refusal>;

impl<'de> Deserializer<'de> for Json {
    type Error = Refusal;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Taken<V::Value> {
        match self.0 {
            Value::Bool(truth) => visitor.visit_bool(truth),
            Value::Number(number) => match (number.as_u64(), number.as_i64()) {
                (Some(whole), _) => visitor.visit_u64(whole),
                (_, Some(negative)) => visitor.visit_i64(negative),
                _ => visitor.visit_f64(number.as_f64().unwrap_or(f64::NAN)),
            },
            Value::String(text) => visitor.visit_string(text),
            Value::Array(items) => {
                SeqDeserializer::new(items.into_iter().map(Json)).deserialize_any(visitor)
            }
            Value::Object(_) => Err(de::Error::invalid_type(de::Unexpected::Map, &visitor)),
            Value::Null => visitor.visit_unit(),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Taken<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Taken<V::Value> {
        match self.0 {
            Value::String(word) => visitor.visit_enum(word.into_deserializer()),
            _ => self.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct identifier ignored_any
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

/// A number of bytes, or a size such as `2G`.
#[derive(Clone, Copy)]
pub(super) struct Bytes(pub u64);

impl std::str::FromStr for Bytes {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        memory_size(text).map(Self)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        let text = match Value::deserialize(from)? {
            Value::String(text) => text,
            number => number.to_string(),
        };
        text.parse().map_err(de::Error::custom)
    }
}
