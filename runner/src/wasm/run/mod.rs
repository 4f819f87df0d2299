//! The result of one run, and how two results are compared.

pub mod compare;
pub mod observed;
pub mod outcome;
pub mod refusal;
pub mod result;
