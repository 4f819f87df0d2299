//! Signals. The host keeps their state and says when a handler is due, and this runs it.

pub mod actions;
pub mod handlers;
pub mod send;
pub mod sets;
mod wait;
