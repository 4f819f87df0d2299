//! What the kernel keeps about signals. The calls that send, await and deliver them are in `calls/signals/`.

pub mod action;
pub(crate) mod descriptor;
pub mod number;
pub mod pending;
pub(crate) mod state;
