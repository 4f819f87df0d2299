//! Lets any test mark values that must be equal in all worlds.

use crate::host;
use crate::wire::{Request, Value, Writer, OPAQUE};
use serde::{Serialize, Serializer};
use std::ops::{Deref, DerefMut};

/// Marks `value` as one that must be equal in all worlds. Each call is one checkpoint.
///
/// A map, a `HashSet` or a `BTreeSet` compares as a set, at any depth. A `Vec` collected from one
/// does not, and nor does an `IndexMap`.
///
/// # Panics
///
/// Under ndwasm, if `value` cannot be serialised.
#[track_caller]
pub fn observe<T: Serialize + ?Sized>(name: &str, value: &T) {
    send(Request::Observe, name, value);
}

/// As [`observe`], but the outermost sequence in `value` may have its elements in any order.
#[track_caller]
pub fn observe_unordered<T: Serialize + ?Sized>(name: &str, value: &T) {
    send(Request::ObserveUnordered, name, value);
}

#[track_caller]
fn send<T: Serialize + ?Sized>(request: Request, name: &str, value: &T) {
    if host::is_present() {
        host::tell(request, name.as_bytes(), &encoded(name, value));
    }
}

#[track_caller]
fn encoded<T: Serialize + ?Sized>(name: &str, value: &T) -> Vec<u8> {
    let mut writer = Writer::default();
    match writer.write(value) {
        Ok(()) => writer.bytes,
        Err(error) => panic!("`{name}` cannot be serialised, so it cannot be compared\n{error}"),
    }
}

/// `value` as ndwasm compares it, on one line: with maps and sets in order, and `_` for what is
/// [`Opaque`]. The tests that `ndwasm explore` writes assert on this.
///
/// ```
/// let sizes = std::collections::HashMap::from([("b", 2), ("a", 1)]);
/// assert_eq!(ndwasm_guest::shown(&Some(sizes)), r#"Some({"a": 1, "b": 2})"#);
/// ```
///
/// # Panics
///
/// If `value` cannot be serialised.
#[track_caller]
pub fn shown<T: Serialize + ?Sized>(value: &T) -> String {
    Value::read(&encoded("the value", value)).to_string()
}

/// A part of an observed value that is left out of the comparison. It need not be `Serialize`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Opaque<T>(pub T);

impl<T> Serialize for Opaque<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_unit_struct(OPAQUE)
    }
}

impl<T> Deref for Opaque<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Opaque<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
