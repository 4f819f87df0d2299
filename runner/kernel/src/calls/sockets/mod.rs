//! The calls on sockets. What they do is up to the socket's protocol, in `net/`. Here they get their scheduling points, their
//! waits, and whatever needs the calling process: its descriptors and its paths.

mod connections;
pub mod messages;
pub mod settings;
#[cfg(test)]
mod tests;
