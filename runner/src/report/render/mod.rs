//! Renders a report, with one file for each format.

mod audit;
mod coverage;
pub mod github;
pub mod html;
pub mod human;
pub mod json;
pub mod junit;
pub mod libtest;
mod reduction;
pub mod sarif;

pub mod strace;
pub mod summary;
mod timing;
