//! The files that outlive a call: saved worlds, recordings, regressions, results, reports and reduced inputs.

pub mod earlier_report;
pub mod files;
pub mod own_files;
pub mod recording;
pub mod reduced;
pub mod regressions;
pub mod results;
pub mod tokens;
