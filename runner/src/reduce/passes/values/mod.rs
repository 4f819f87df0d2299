//! Passes that lower or reorder the values of a sequence.

pub mod duplicates;
pub mod lower;
mod partners;
pub mod reorder;
pub mod reset;
pub mod shift;
pub mod together;
pub mod zero;
pub mod zigzag;
