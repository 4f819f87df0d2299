//! One module for each factor, with the functions by which the sandbox asks its questions, and its rules
//! for drawing and simplifying deviations. Each also re-exports its questions and answers.

pub mod clock;
pub mod env;
pub mod fs;
pub mod hash;
pub mod layout;
pub mod net;
pub mod order;
pub mod pid;
pub mod random;
pub mod schedule;
