//! Go, as its own compiler builds it for WASI.
//!
//! Go runs its goroutines on one thread, and keeps their stacks in linear memory. After a switch the engine's stack has lost
//! their older frames. So each call of an import first tells the host where its return address is, and the host walks Go's
//! stack from there. The packages on that stack say whether a read is the program's or the runtime's.

mod definition;
mod hooks;
mod listing;
mod program;
mod results;
mod state;
mod table;

pub use definition::DEFINITION;
