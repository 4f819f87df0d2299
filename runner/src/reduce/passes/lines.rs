//! Deletes runs of lines.
//!
//! Contract: when it finds nothing, no single line can go.

use super::sweep::{ranges, sweep_text};
use crate::reduce::engine::Engine;

pub fn run(engine: &mut dyn Engine) {
    sweep_text(engine, |text| ranges(text.split_inclusive(|letter| *letter == b'\n').map(<[u8]>::len)));
}
