//! The commands that are both tools and built into the shells.

pub mod echo;
pub mod escapes;
pub mod kill;
pub mod printf;
pub mod test;
