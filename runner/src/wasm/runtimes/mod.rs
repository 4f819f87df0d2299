//! What ndwasm knows about each language runtime.

pub mod go;
pub mod hooks;
pub mod libc;
pub mod rust;
pub mod sdk;
