//! Shows on a terminal how far a call has come.

use crate::report::Verbosity;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::Duration;

/// It draws only where standard error is a terminal, and no log.
pub fn bar() -> ProgressBar {
    drawn("{elapsed:>4} [{bar:30}] {pos}/{len} tests  {wide_msg}")
}

/// The same, for work whose length is not known.
pub fn line() -> ProgressBar {
    drawn("{elapsed:>4} {spinner} {wide_msg}")
}

pub fn is_in_ci() -> bool {
    std::env::var_os("CI").is_some_and(|value| !value.is_empty())
}

fn drawn(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template);
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
    // Some CI systems give a job a terminal, and still keep all that is drawn on it.
    if Verbosity::Quiet.is_chosen() || is_in_ci() {
        bar.set_draw_target(indicatif::ProgressDrawTarget::hidden());
    }
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
