//! A value as it is compared: a tree in which whatever has no order is sorted.

use super::{push_counted, push_number, tag};

/// A value that nests deeper is compared as raw bytes. Reading is recursive, so this keeps a guest from
/// overflowing the host's stack, and it is far beyond ordinary data.
const DEEPEST: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value<'a> {
    Unit,
    Bool(bool),
    Negative(i128),
    Natural(u128),
    /// The bits of an `f64`.
    Float(u64),
    Char(char),
    Text(&'a str),
    Bytes(&'a [u8]),
    None,
    Some(Box<Value<'a>>),
    List(Vec<Value<'a>>),
    Set(Vec<Value<'a>>),
    Tuple(Vec<Value<'a>>),
    Map(Vec<(Value<'a>, Value<'a>)>),
    OrderedMap(Vec<(Value<'a>, Value<'a>)>),
    /// Each field's name is a text.
    Struct(&'a str, Vec<(Value<'a>, Value<'a>)>),
    Variant(&'a str, Box<Value<'a>>),
    Opaque,
    Raw(&'a [u8]),
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn byte(&mut self) -> Option<u8> {
        let (first, rest) = self.0.split_first()?;
        self.0 = rest;
        Some(*first)
    }

    fn number(&mut self) -> Option<u128> {
        let mut number = 0;
        for shift in (0..u128::BITS).step_by(7) {
            let byte = self.byte()?;
            number |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = usize::try_from(self.number()?).ok().filter(|len| *len <= self.0.len())?;
        let (bytes, rest) = self.0.split_at(len);
        self.0 = rest;
        Some(bytes)
    }

    fn text(&mut self) -> Option<&'a str> {
        std::str::from_utf8(self.bytes()?).ok()
    }

    fn until_end<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while *self.0.first()? != tag::END {
            items.push(item(self)?);
        }
        self.byte().map(|_| items)
    }

    fn value(&mut self, depth: usize) -> Option<Value<'a>> {
        let depth = depth.checked_sub(1)?;
        let value = |reader: &mut Self| reader.value(depth);
        let entry = |reader: &mut Self| Some((reader.value(depth)?, reader.value(depth)?));
        Some(match self.byte()? {
            tag::UNIT => Value::Unit,
            tag::FALSE => Value::Bool(false),
            tag::TRUE => Value::Bool(true),
            tag::NATURAL => Value::Natural(self.number()?),
            tag::NEGATIVE => Value::Negative(!i128::try_from(self.number()?).ok()?),
            tag::FLOAT => Value::Float(self.number()?.try_into().ok()?),
            tag::CHAR => Value::Char(char::from_u32(self.number()?.try_into().ok()?)?),
            tag::TEXT => Value::Text(self.text()?),
            tag::BYTES => Value::Bytes(self.bytes()?),
            tag::NONE => Value::None,
            tag::SOME => Value::Some(Box::new(value(self)?)),
            tag::LIST => Value::List(self.until_end(value)?),
            tag::SET => Value::Set(sorted(self.until_end(value)?)),
            tag::TUPLE => Value::Tuple(self.until_end(value)?),
            tag::MAP => Value::Map(sorted(self.until_end(entry)?)),
            tag::ORDERED_MAP => Value::OrderedMap(self.until_end(entry)?),
            tag::STRUCT => Value::Struct(self.text()?, self.until_end(entry)?),
            tag::VARIANT => Value::Variant(self.text()?, Box::new(value(self)?)),
            tag::OPAQUE => Value::Opaque,
            tag::RAW => Value::Raw(self.bytes()?),
            _ => return None,
        })
    }
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items
}

impl<'a> Value<'a> {
    /// Never fails: bytes that are not a valid value are kept raw.
    pub fn read(bytes: &'a [u8]) -> Value<'a> {
        let mut reader = Reader(bytes);
        reader.value(DEEPEST).filter(|_| reader.0.is_empty()).unwrap_or(Value::Raw(bytes))
    }

    /// Turns each outermost sequence into a set.
    pub fn unorder(&mut self) {
        match self {
            Value::List(items) => *self = Value::Set(sorted(std::mem::take(items))),
            Value::OrderedMap(entries) => *self = Value::Map(sorted(std::mem::take(entries))),
            Value::Set(_) => {}
            _ => self.change_parts(Value::unorder),
        }
    }

    /// Makes a set of every sequence, at any depth.
    pub fn forget_order(&mut self) {
        self.change_parts(Value::forget_order);
        if matches!(self, Value::List(_) | Value::OrderedMap(_)) {
            self.unorder();
        }
    }

    /// Drops the names of structs, so that two types with the same fields compare equal.
    pub fn forget_names(&mut self) {
        if let Value::Struct(name, _) = self {
            *name = "";
        }
        self.change_parts(Value::forget_names);
    }

    fn change_parts(&mut self, change: fn(&mut Self)) {
        match self {
            Value::Some(inner) | Value::Variant(_, inner) => change(inner),
            Value::List(items) | Value::Set(items) | Value::Tuple(items) => items.iter_mut().for_each(change),
            Value::Map(entries) | Value::OrderedMap(entries) | Value::Struct(_, entries) => {
                entries.iter_mut().flat_map(|(key, value)| [key, value]).for_each(change);
            }
            _ => {}
        }
        match self {
            Value::Set(items) => items.sort_unstable(),
            Value::Map(entries) => entries.sort_unstable(),
            _ => {}
        }
    }

    /// Appends bytes that are equal only for equal values, and the same in every release.
    pub fn encode(&self, out: &mut Vec<u8>) {
        fn number(out: &mut Vec<u8>, tag: u8, number: u128) {
            out.push(tag);
            push_number(out, number);
        }
        match self {
            Value::Unit => out.push(tag::UNIT),
            Value::Bool(is_true) => out.push(if *is_true { tag::TRUE } else { tag::FALSE }),
            Value::Natural(natural) => number(out, tag::NATURAL, *natural),
            Value::Negative(negative) => number(out, tag::NEGATIVE, !negative as u128),
            Value::Float(bits) => number(out, tag::FLOAT, (*bits).into()),
            Value::Char(letter) => number(out, tag::CHAR, (*letter).into()),
            Value::Text(text) => push_counted(out, tag::TEXT, text.as_bytes()),
            Value::Bytes(bytes) => push_counted(out, tag::BYTES, bytes),
            Value::Raw(bytes) => push_counted(out, tag::RAW, bytes),
            Value::None => out.push(tag::NONE),
            Value::Opaque => out.push(tag::OPAQUE),
            Value::Some(_) => out.push(tag::SOME),
            Value::List(_) => out.push(tag::LIST),
            Value::Set(_) => out.push(tag::SET),
            Value::Tuple(_) => out.push(tag::TUPLE),
            Value::Map(_) => out.push(tag::MAP),
            Value::OrderedMap(_) => out.push(tag::ORDERED_MAP),
            Value::Struct(name, _) => push_counted(out, tag::STRUCT, name.as_bytes()),
            Value::Variant(name, _) => push_counted(out, tag::VARIANT, name.as_bytes()),
        }
        match self {
            Value::Some(inner) | Value::Variant(_, inner) => inner.encode(out),
            Value::List(items) | Value::Set(items) | Value::Tuple(items) => {
                items.iter().for_each(|item| item.encode(out));
                out.push(tag::END);
            }
            Value::Map(entries) | Value::OrderedMap(entries) | Value::Struct(_, entries) => {
                entries.iter().flat_map(|(key, value)| [key, value]).for_each(|part| part.encode(out));
                out.push(tag::END);
            }
            _ => {}
        }
    }
}
