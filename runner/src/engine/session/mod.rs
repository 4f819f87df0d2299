//! One call of ndwasm, from its settings to its report. It prints nothing: what happens on the way is an event.

pub mod accepted;
pub mod config;
pub mod context;
pub mod error;
pub mod events;
mod examine;
pub mod live_output;
pub mod loading;
pub mod partition;
pub mod stored;
pub mod tasks;
pub mod workers;
