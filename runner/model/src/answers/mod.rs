//! One file for each factor, with the questions that a guest can ask and the answers that a world can give.

pub mod any;
pub mod clock;
pub mod describe;
pub mod env;
pub mod fs;
pub mod hash;
pub mod layout;
pub mod moment;
pub mod net;
pub mod order;
pub mod patience;
pub mod pid;
pub mod random;
pub mod schedule;
