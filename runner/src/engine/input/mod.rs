//! Shrinks the input of a program while it keeps the same bug.

pub mod bug;
pub mod reduction;
pub mod same_bug;
pub mod signature;
