//! Tells ndwasm which values must be the same in every world.
//!
//! ```
//! use ndwasm_guest::{observe, observe_unordered, Opaque};
//!
//! let stamp = std::time::Instant::now();
//! observe("total", &42);
//! observe_unordered("names", &["ada", "grace"]);
//! observe("job", &(7, Opaque(stamp)));
//! ```
//!
//! Outside ndwasm these calls do nothing, and they add no import to a module. A [`macro@harness`]
//! describes an API, so that `ndwasm explore` can write the tests. [`NonDet`] and [`OrderNonDet`] keep
//! nondeterminism out at compile time, and [`macro@deterministic`] has `ndwasm audit` check the rest.

#[cfg(feature = "harness")]
#[doc(hidden)]
pub mod harness;
mod host;
mod observe;
#[cfg(feature = "qualifiers")]
mod qualified;
#[doc(hidden)]
pub mod wire;

#[cfg(feature = "harness")]
pub use ndwasm_guest_macros::harness;
pub use observe::{observe, observe_unordered, shown, Opaque};
#[cfg(feature = "qualifiers")]
pub use {
    ndwasm_guest_macros::deterministic,
    qualified::{generic, sources, Collection, NonDet, OrderNonDet},
};

/// For the macros. It is no part of the API.
#[cfg(feature = "qualifiers")]
#[doc(hidden)]
pub mod __private {
    pub use crate::qualified::Assumed;
}
