//! From serde to bytes.
//!
//! serde shows a `HashSet` as a sequence and an array as a tuple. Only the name of the type tells them
//! from a `Vec` and from a real tuple, so the writer notes the name of each value that it is handed.

use super::{push_counted, push_number, tag, OPAQUE};
use serde::{ser, Serialize};
use std::any::type_name;
use std::fmt;

/// Appends values to its bytes.
#[derive(Default)]
pub struct Writer {
    pub bytes: Vec<u8>,
    type_name: &'static str,
}

/// The error of a value's `Serialize` implementation.
#[derive(Debug)]
pub struct Unserialisable(Box<str>);

type Written = Result<(), Unserialisable>;

impl fmt::Display for Unserialisable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unserialisable {}

impl ser::Error for Unserialisable {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Unserialisable(message.to_string().into())
    }
}

impl Writer {
    pub fn write<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.type_name = type_name::<T>();
        value.serialize(self)
    }

    /// The type that is being written, without its arguments.
    fn outer_type(&self) -> &str {
        self.type_name.split('<').next().unwrap_or_default()
    }

    fn keeps_order(&self) -> bool {
        let name = self.outer_type().rsplit(':').next().unwrap_or_default();
        ["IndexMap", "LinkedHashMap", "LinkedHashSet"].contains(&name)
    }

    fn tag(&mut self, tag: u8) -> Written {
        self.bytes.push(tag);
        Ok(())
    }

    fn open(&mut self, tag: u8) -> Result<&mut Self, Unserialisable> {
        self.bytes.push(tag);
        Ok(self)
    }

    fn number(&mut self, tag: u8, number: u128) -> Written {
        self.bytes.push(tag);
        push_number(&mut self.bytes, number);
        Ok(())
    }

    fn named(&mut self, tag: u8, name: &str) -> &mut Self {
        push_counted(&mut self.bytes, tag, name.as_bytes());
        self
    }
}

macro_rules! widened {
    ($($method:ident($from:ty) => $wider:ident,)*) => {$(
        fn $method(self, value: $from) -> Written {
            self.$wider(value.into())
        }
    )*};
}

impl ser::Serializer for &mut Writer {
    type Ok = ();
    type Error = Unserialisable;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    widened! {
        serialize_u8(u8) => serialize_u128,
        serialize_u16(u16) => serialize_u128,
        serialize_u32(u32) => serialize_u128,
        serialize_u64(u64) => serialize_u128,
        serialize_i8(i8) => serialize_i128,
        serialize_i16(i16) => serialize_i128,
        serialize_i32(i32) => serialize_i128,
        serialize_i64(i64) => serialize_i128,
        serialize_f32(f32) => serialize_f64,
    }

    fn serialize_u128(self, value: u128) -> Written {
        self.number(tag::NATURAL, value)
    }

    fn serialize_i128(self, value: i128) -> Written {
        match u128::try_from(value) {
            Ok(natural) => self.number(tag::NATURAL, natural),
            Err(_) => self.number(tag::NEGATIVE, !value as u128),
        }
    }

    fn serialize_f64(self, value: f64) -> Written {
        self.number(tag::FLOAT, if value.is_nan() { f64::NAN } else { value }.to_bits().into())
    }

    fn serialize_bool(self, value: bool) -> Written {
        self.tag(if value { tag::TRUE } else { tag::FALSE })
    }

    fn serialize_char(self, value: char) -> Written {
        self.number(tag::CHAR, value.into())
    }

    fn serialize_str(self, value: &str) -> Written {
        self.named(tag::TEXT, value);
        Ok(())
    }

    fn serialize_bytes(self, value: &[u8]) -> Written {
        push_counted(&mut self.bytes, tag::BYTES, value);
        Ok(())
    }

    fn serialize_none(self) -> Written {
        self.tag(tag::NONE)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        self.open(tag::SOME)?.write(value)
    }

    fn serialize_unit(self) -> Written {
        self.tag(tag::UNIT)
    }

    fn serialize_unit_struct(self, name: &'static str) -> Written {
        match name {
            OPAQUE => self.tag(tag::OPAQUE),
            _ => self.named(tag::STRUCT, name).tag(tag::END),
        }
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Written {
        self.named(tag::VARIANT, variant).named(tag::STRUCT, "").tag(tag::END)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Written {
        self.write(value)
    }

    fn serialize_newtype_variant<T>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Written
    where
        T: Serialize + ?Sized,
    {
        self.named(tag::VARIANT, variant).write(value)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Unserialisable> {
        let name = self.outer_type();
        let is_set = ["HashSet", "BTreeSet", "DashSet"].iter().any(|set| name.ends_with(set));
        self.open(if is_set && !self.keeps_order() { tag::SET } else { tag::LIST })
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Unserialisable> {
        let is_array = self.type_name.bytes().find(|sign| b"[(".contains(sign)) == Some(b'[');
        self.open(if is_array { tag::LIST } else { tag::TUPLE })
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self, Unserialisable> {
        self.open(tag::TUPLE)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self, Unserialisable> {
        self.named(tag::VARIANT, variant).open(tag::TUPLE)
    }

    /// A map is compared as a set of entries, unless its type is known to promise an order.
    fn serialize_map(self, _: Option<usize>) -> Result<Self, Unserialisable> {
        self.open(if self.keeps_order() { tag::ORDERED_MAP } else { tag::MAP })
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Self, Unserialisable> {
        Ok(self.named(tag::STRUCT, name))
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self, Unserialisable> {
        Ok(self.named(tag::VARIANT, variant).named(tag::STRUCT, ""))
    }

    /// This sees the collection itself, where `write` may have seen a `Box` or a `Mutex` round it.
    fn collect_seq<I>(self, elements: I) -> Written
    where
        I: IntoIterator,
        I::Item: Serialize,
    {
        self.type_name = type_name::<I>();
        let writer = self.serialize_seq(None)?;
        for element in elements {
            writer.write(&element)?;
        }
        writer.tag(tag::END)
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(self, entries: I) -> Written {
        self.type_name = type_name::<I>();
        let writer = self.serialize_map(None)?;
        for (key, value) in entries {
            writer.write(&key)?;
            writer.write(&value)?;
        }
        writer.tag(tag::END)
    }
}

macro_rules! compound {
    ($($kind:ident { $($method:ident($($name:ident)?))* })*) => {$(
        impl ser::$kind for &mut Writer {
            type Ok = ();
            type Error = Unserialisable;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Written {
                $(self.named(tag::TEXT, $name);)?
                self.write(value)
            })*

            fn end(self) -> Written {
                self.tag(tag::END)
            }
        }
    )*};
}

compound! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(name) }
    SerializeStructVariant { serialize_field(name) }
}
