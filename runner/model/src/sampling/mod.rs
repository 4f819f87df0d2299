//! Draws the worlds of a test from its baseline run, by the rules of each factor.

mod dispatch;
pub mod input;
pub mod pause;
pub mod rules;
pub mod sampler;
mod turns;
