//! The shell. `syntax/` reads a script, `expand/` turns its words into fields, and `run/` carries out its commands.

mod builtins;
mod dialect;
mod expand;
mod invocation;
mod lookup;
mod run;
mod state;
mod syntax;
mod variables;

pub use dialect::Dialect;
pub use invocation::main;
