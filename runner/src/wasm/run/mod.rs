//! The result of one run, and how two results are compared.

pub mod compare;
pub mod refusal;
pub mod result;
