//! What is kept between calls.

#[cfg(unix)]
mod clean;
mod record;
mod regressions;
mod replay;
mod results;
