//! The process, and the machine as it sees it.

mod children;
mod delivery;
mod environment;
mod ids;
mod machine;
mod shell;
mod signals;
mod start;
