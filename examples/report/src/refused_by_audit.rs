//! The same bugs and two more, in code that goes round the types. The audit refuses each.

use ndwasm_guest::deterministic;
use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::time::SystemTime;

#[deterministic]
pub fn word_counts(counts: &HashMap<String, u32>) -> String {
    counts.iter().map(|(word, count)| format!("{word}: {count}\n")).collect()
}

#[deterministic]
pub fn header(title: &str) -> String {
    format!("{title}, {}", stamp())
}

fn stamp() -> String {
    format!("made at {:?}", SystemTime::now())
}

#[deterministic]
pub fn anchor(section: &str) -> String {
    format!("section-{section:p}")
}

#[deterministic]
pub fn footer() -> String {
    format!("built by {}", std::env::var("USER").unwrap_or_default())
}

#[deterministic]
pub fn file_list(directory: &Path) -> io::Result<String> {
    directory.read_dir()?.map(|entry| Ok(format!("{:?}\n", entry?.file_name()))).collect()
}
