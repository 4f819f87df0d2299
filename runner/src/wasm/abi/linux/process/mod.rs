//! The calls about the process itself, and about the machine as the process sees it.

pub mod children;
pub mod ids;
pub mod machine;
pub mod resources;
pub mod spawn;
pub mod tools;
pub mod variables;
