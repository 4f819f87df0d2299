//! Renders a report as JSON.

use crate::report::text::is_active;
use serde::Serialize;
use std::fmt::Write;

/// Indented JSON that is also safe to print: what a terminal or a CI system would obey is escaped.
pub fn render(report: &impl Serialize) -> String {
    safe(&serde_json::to_string_pretty(report).expect("reports have only string keys"))
}

/// The same value, and a line break.
pub fn safe(json: &str) -> String {
    let mut safe = String::with_capacity(json.len() + 1);
    for letter in json.chars() {
        // Outside strings JSON has none of these, but for its line breaks.
        if (is_active(letter) && letter != '\n') || (letter == '#' && safe.ends_with('#')) {
            _ = write!(safe, "\\u{:04x}", letter as u32);
        } else {
            safe.push(letter);
        }
    }
    safe + "\n"
}
