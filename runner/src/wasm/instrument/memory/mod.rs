//! The passes over a guest's loads and stores: one narrows their addresses, and one lets the host watch them.

pub mod access;
pub mod narrow;
pub mod operands;
pub mod pointers;
pub mod watch;
