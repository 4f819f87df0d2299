//! Native code that cannot be built for the Linux target, and how to lose no more than that code.
//!
//! A build script that fails over it runs again with that code left out, and a library that is not there is not linked.
//! The crate's Rust is compiled as it is natively, and a run that reaches what is missing ends with the reason.

pub(super) mod attempts;
mod blame;
mod cause;
pub(super) mod forecast;
pub(super) mod ledger;
pub(super) mod libraries;
pub(super) mod linking;
pub(super) mod notices;
pub(super) mod objects;
mod record;

pub(super) use cause::Cause;
