//! The host's side of a guest's calls: what is linked, what each call works with, and how it waits.

pub mod abort;
pub mod added_calls;
pub mod guest_info;
pub mod host_call;
pub mod host_function;
pub mod imports;
pub mod memory;
