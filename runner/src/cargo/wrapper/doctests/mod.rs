//! Builds a library's doctests, when Cargo starts ndwasm as its rustdoc.
//!
//! rustdoc only extracts them. Each is then compiled as a crate of its own, from text that stands at the lines and
//! columns of its doc comment, so that panics and debug information need no correction. Most are linked into one module,
//! so that std and the library are compiled to machine code once.

mod bundle;
mod extract;
pub(super) mod forward;
mod locate;
mod program;
pub(super) mod rustdoc;
mod units;
