//! A value in words, much as `Debug` would write it. `{:#}` gives each part a line of its own.
//!
//! Stored tests assert on the one-line form, so it must never change.

use super::Value;
use std::fmt::{self, Debug, Display, Formatter};

struct Shown<'v, 'a>(&'v Value<'a>);

impl Display for Value<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Shown(self).fmt(f)
    }
}

fn tuple(f: &mut Formatter<'_>, name: &str, items: &[Value]) -> fmt::Result {
    let mut tuple = f.debug_tuple(name);
    items.iter().for_each(|item| _ = tuple.field(&Shown(item)));
    tuple.finish()
}

fn fields(f: &mut Formatter<'_>, name: &str, fields: &[(Value, Value)]) -> fmt::Result {
    let mut all = f.debug_struct(name);
    for (name, value) in fields {
        all.field(if let Value::Text(name) = name { name } else { "_" }, &Shown(value));
    }
    all.finish()
}

impl Debug for Shown<'_, '_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::Unit => f.write_str("()"),
            Value::None => f.write_str("None"),
            Value::Opaque => f.write_str("_"),
            Value::Bool(value) => Debug::fmt(value, f),
            Value::Natural(value) => Debug::fmt(value, f),
            Value::Negative(value) => Debug::fmt(value, f),
            Value::Float(bits) => Debug::fmt(&f64::from_bits(*bits), f),
            Value::Char(value) => Debug::fmt(value, f),
            Value::Text(value) => Debug::fmt(value, f),
            Value::Bytes(bytes) | Value::Raw(bytes) => write!(f, "b\"{}\"", bytes.escape_ascii()),
            Value::Some(inner) => tuple(f, "Some", std::slice::from_ref(inner)),
            Value::List(items) => f.debug_list().entries(items.iter().map(Shown)).finish(),
            Value::Set(items) => f.debug_set().entries(items.iter().map(Shown)).finish(),
            Value::Tuple(items) => tuple(f, "", items),
            Value::Map(entries) | Value::OrderedMap(entries) => {
                f.debug_map().entries(entries.iter().map(|(key, value)| (Shown(key), Shown(value)))).finish()
            }
            Value::Struct(name, all) => fields(f, name, all),
            Value::Variant(name, inner) => match &**inner {
                Value::Struct("", all) => fields(f, name, all),
                Value::Tuple(items) => tuple(f, name, items),
                inner => tuple(f, name, std::slice::from_ref(inner)),
            },
        }
    }
}
