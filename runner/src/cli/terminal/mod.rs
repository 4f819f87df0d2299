//! All that a person sees or does while ndwasm runs.

pub mod guest_output;
pub mod print;
pub mod progress;
pub mod signals;
mod test_progress;
