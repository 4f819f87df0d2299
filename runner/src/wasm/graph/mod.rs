//! What each function and each piece of data of a module refers to.
//!
//! To refer to a function is taken as a call of it, whether by name, by pointer or through a vtable.
//! So a closure or a trait object counts for the function that makes it.

mod build;
mod code;
mod data;
mod linux;
mod node;
mod roles;

pub use crate::wasm::module::role::Role;
pub use build::Graph;
pub use node::{Edge, Indirect, Node};
