//! The calls about signals. `signal/` has their state.

mod alarm;
pub mod deliver;
mod inherit;
pub mod masks;
pub mod send;
#[cfg(test)]
mod tests;
mod wait;
