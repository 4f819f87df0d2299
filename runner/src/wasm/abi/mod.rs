//! The system interfaces that a guest can be built for. Each decodes a call, makes it on the kernel, and encodes the answer.

pub mod linux;
mod strace;
pub mod wasi;
