//! A package's doctests. `wrapper/doctests/` builds them, and this makes tests of what that reports.

pub(super) mod listing;
pub(super) mod modules;
pub(super) mod native;
