//! The Linux target: its system calls, its test runner, and findings that need its kernel.

mod channels;
mod children;
mod network;
pub mod runs;
mod shell;
mod system_calls;
