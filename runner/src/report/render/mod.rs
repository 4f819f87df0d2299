//! Renders a report, with one file for each format.

pub mod github;
pub mod html;
pub mod human;
pub mod json;
pub mod junit;
pub mod libtest;
pub mod sarif;
pub mod standalone;
pub mod summary;
