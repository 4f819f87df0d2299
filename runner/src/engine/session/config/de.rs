//! Reads the values of `ndwasm.toml` for serde, with the parsers that the command line uses.
//!
//! A value may be a string, a number or a date, alone or in a list, so `runs = 5` and `runs = "5"` mean the same.

use super::values::{self, Typed, typed};
use crate::reduce::Probability;
use crate::wasm::Mount;
use serde::de::{Error as _, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;
use toml::{Spanned, Value};

/// A field that holds one value or many.
pub trait Field: Sized {
    type Item;

    fn of(items: Vec<Self::Item>) -> Result<Self, String>;
}

impl<T> Field for Option<T> {
    type Item = T;

    fn of(mut items: Vec<T>) -> Result<Self, String> {
        if items.len() > 1 { Err("too many values: give only one".to_owned()) } else { Ok(items.pop()) }
    }
}

impl<T> Field for Vec<T> {
    type Item = T;

    fn of(items: Vec<T>) -> Result<Self, String> {
        Ok(items)
    }
}

fn wrong_kind(wanted: &str) -> String {
    format!("wrong kind of value: give {wanted}")
}

fn text(value: Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text),
        Value::Integer(number) => Ok(number.to_string()),
        Value::Float(number) => Ok(number.to_string()),
        Value::Datetime(date) => Ok(date.to_string()),
        Value::Boolean(_) | Value::Array(_) | Value::Table(_) => {
            Err(wrong_kind("a string, a number, or a list of them"))
        }
    }
}

fn texts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let values = match Value::deserialize(deserializer)? {
        Value::Array(values) => values,
        value => vec![value],
    };
    values.into_iter().map(text).collect::<Result<_, _>>().map_err(D::Error::custom)
}

fn parsed<F: Field, Why: Display, E: serde::de::Error>(
    texts: Vec<String>,
    parse: impl Fn(&str) -> Result<F::Item, Why>,
) -> Result<F, E> {
    let items = texts.iter().map(|text| parse(text).map_err(|why| format!("invalid value '{text}': {why}")));
    items.collect::<Result<_, _>>().and_then(F::of).map_err(E::custom)
}

pub fn switch<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    Value::deserialize(deserializer)?
        .as_bool()
        .ok_or_else(|| D::Error::custom(wrong_kind("`true` or `false`")))
}

/// Values of a type that parses itself.
pub fn plain<'de, D: Deserializer<'de>, F: Field<Item: FromStr<Err: Display>>>(
    deserializer: D,
) -> Result<F, D::Error> {
    parsed(texts(deserializer)?, str::parse)
}

/// The same, where one string may hold several values with commas between them.
pub fn separated<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    parsed(
        texts(deserializer)?.iter().flat_map(|text| text.split(',')).map(str::to_owned).collect(),
        str::parse,
    )
}

macro_rules! readers {
    ($($name:ident: $item:ty = $parse:expr;)+) => {
        $(pub fn $name<'de, D: Deserializer<'de>, F: Field<Item = $item>>(deserializer: D) -> Result<F, D::Error> {
            parsed(texts(deserializer)?, $parse)
        })+
    };
}

readers! {
    time: Duration = values::time;
    timeout: Typed<Duration> = typed(values::timeout);
    size: Typed<u64> = typed(values::size);
    stack_size: Typed<u64> = typed(values::stack_size);
    date: Typed<u64> = typed(values::date);
    mount: Typed<Mount> = typed(values::mount);
    percent: f64 = values::percent;
    probability: Probability = values::probability;
    positive: u64 = values::positive;
    jobs: u16 = values::jobs;
    steps: u32 = values::steps;
    batch: u64 = values::batch;
}

/// `env`: as on the command line, or a table of names and values.
pub fn env<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Typed<(String, String)>>, D::Error> {
    struct Assignments;

    impl<'de> Visitor<'de> for Assignments {
        type Value = Vec<String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string, a list of them, or a table")
        }

        fn visit_str<E>(self, text: &str) -> Result<Vec<String>, E> {
            Ok(vec![text.to_owned()])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Vec<String>, A::Error> {
            texts(serde::de::value::SeqAccessDeserializer::new(list))
        }

        fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Vec<String>, A::Error> {
            let mut entries = Vec::new();
            while let Some(entry) = table.next_entry::<String, Spanned<Value>>()? {
                entries.push(entry);
            }
            // A replay command repeats them in the order of the file.
            entries.sort_by_key(|(_, value)| value.span().start);
            let assignments =
                entries.into_iter().map(|(name, value)| Ok(format!("{name}={}", text(value.into_inner())?)));
            assignments.collect::<Result<_, String>>().map_err(A::Error::custom)
        }
    }

    parsed(deserializer.deserialize_any(Assignments)?, typed(values::variable))
}

/// The values to try for one entry of `[variables]`. `None` is unset.
pub struct VariableValues(pub Vec<Option<String>>);

impl<'de> Deserialize<'de> for VariableValues {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let one =
            |value| if value == Value::Boolean(false) { Some(None) } else { text(value).ok().map(Some) };
        let values = match Value::deserialize(deserializer)? {
            Value::Array(values) => values.into_iter().map(one).collect(),
            _ => None,
        };
        values
            .map(VariableValues)
            .ok_or_else(|| D::Error::custom(wrong_kind("a list of values, with `false` for unset")))
    }
}
