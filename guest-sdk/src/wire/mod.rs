//! What the SDK and ndwasm agree on. It is no part of the SDK's API.
//!
//! A guest sends each value as bytes, and the host hashes them. So the guest needs no hash function,
//! which an unoptimised build would run slowly.

#[cfg(feature = "harness")]
pub mod script;
mod show;
#[cfg(test)]
mod tests;
mod value;
mod write;

pub use value::Value;
pub use write::{Unserialisable, Writer};

/// The version of all that is in this module.
pub const VERSION: u8 = 1;
/// The constant by which ndwasm recognises the function that it replaces.
pub const MARK: u64 = 0x6e64_7761_736d_5344;
/// The name of the unit struct that [`Opaque`](crate::Opaque) is written as.
pub const OPAQUE: &str = "Opaque";

/// A call to the host. Each passes two byte strings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// Takes the [`VERSION`], and gives 1.
    Hello,
    /// These three take a name and a value.
    Observe,
    ObserveUnordered,
    /// The value is not compared: it should differ between worlds.
    ObserveVarying,
    /// Gives the length of the script, and writes it to the second string if that is as long.
    Script,
    /// Takes a harness's `Event`.
    Event,
}

impl Request {
    pub const ALL: [Request; 6] = [
        Request::Hello,
        Request::Observe,
        Request::ObserveUnordered,
        Request::ObserveVarying,
        Request::Script,
        Request::Event,
    ];
}

/// The first byte of each value. A length or a number follows in LEB128, and [`tag::END`] closes a list.
mod tag {
    pub const END: u8 = 0;
    pub const UNIT: u8 = 1;
    pub const FALSE: u8 = 2;
    pub const TRUE: u8 = 3;
    pub const NATURAL: u8 = 4;
    /// The number is the absolute value minus one.
    pub const NEGATIVE: u8 = 5;
    /// The number is the bits of an `f64`.
    pub const FLOAT: u8 = 6;
    pub const CHAR: u8 = 7;
    pub const TEXT: u8 = 8;
    pub const BYTES: u8 = 9;
    pub const NONE: u8 = 10;
    pub const SOME: u8 = 11;
    pub const LIST: u8 = 12;
    pub const SET: u8 = 13;
    pub const TUPLE: u8 = 14;
    /// Keys and values alternate.
    pub const MAP: u8 = 15;
    pub const ORDERED_MAP: u8 = 16;
    /// Its name, and then each field's name as a text before its value.
    pub const STRUCT: u8 = 17;
    /// Its name, and then one value.
    pub const VARIANT: u8 = 18;
    pub const OPAQUE: u8 = 19;
    /// Bytes that are no value, or nest too deeply to be read as one.
    pub const RAW: u8 = 20;
}

fn push_number(bytes: &mut Vec<u8>, mut number: u128) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn push_counted(bytes: &mut Vec<u8>, tag: u8, content: &[u8]) {
    bytes.push(tag);
    push_number(bytes, content.len() as u128);
    bytes.extend_from_slice(content);
}
