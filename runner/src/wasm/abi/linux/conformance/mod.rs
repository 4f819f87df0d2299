//! Plays random sequences of system calls against our Linux and against the real kernel, and compares the answers.

mod call;
mod files;
mod harness;
mod machines;
mod sockets;
