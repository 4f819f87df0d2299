//! The process: its start and end, its environment, who it runs as, and the machine as it sees it.

mod answer;
mod children;
mod dynamic;
pub mod environment;
pub mod exit;
mod ids;
pub mod interned;
mod machine;
mod spawn;
mod start;
mod users;
