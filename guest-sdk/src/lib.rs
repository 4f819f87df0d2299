//! Lets a test name the values that must be the same in every world.
//!
//! These calls do nothing yet, under ndwasm or anywhere else, and they add no import to a module.
//!
//! ```
//! use ndwasm_guest::{observe, observe_unordered, Opaque};
//!
//! let stamp = std::time::Instant::now();
//! observe("total", &42);
//! observe_unordered("names", &["ada", "grace"]);
//! observe("job", &(7, Opaque(stamp)));
//! ```
#![no_std]

use serde::{Serialize, Serializer};

/// Marks `value` as one that must be equal in all worlds.
pub fn observe<T: Serialize + ?Sized>(name: &str, value: &T) {
    let _ = (name, value);
}

/// Marks `value` as one that must have the same elements in all worlds, in any order.
pub fn observe_unordered<T: Serialize + ?Sized>(name: &str, value: &T) {
    let _ = (name, value);
}

/// A part of an observed value that is left out of the comparison. It need not be `Serialize`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Opaque<T>(pub T);

impl<T> Serialize for Opaque<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_unit_struct("Opaque")
    }
}

#[cfg(test)]
mod tests {
    use super::Opaque;

    #[test]
    fn what_is_opaque_does_not_show() {
        assert_eq!(serde_json::to_string(&(1, Opaque("secret"))).unwrap(), "[1,null]");
    }
}
