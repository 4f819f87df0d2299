//! The system interfaces. Each decodes a call, makes it on the kernel, and encodes the answer.

pub mod wasi;
