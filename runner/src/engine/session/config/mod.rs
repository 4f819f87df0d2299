//! The typed settings of a call, and `ndwasm.toml`, which gives them their defaults.
//!
//! The command line and the file fill the same structs. A struct's fields are the keys that the file may have.

mod de;
pub mod file;
pub mod layer;
pub mod partition;
pub mod pattern;
pub mod programs;
pub mod settings;
pub mod values;
