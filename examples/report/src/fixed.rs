//! The fixed twins, which the compiler and the audit accept.

use ndwasm_guest::{assume_deterministic, deterministic, sources};
use std::io;
use std::path::Path;

#[deterministic]
pub fn word_counts(text: &str) -> String {
    let mut counts = sources::hash_map::<_, u32>();
    text.split(' ').for_each(|word| *counts.get_or_default(word) += 1);
    counts.map(|(word, count)| format!("{word}: {count}\n")).sorted().concat()
}

/// The time goes to the log, and the report has the revision.
#[deterministic]
pub fn header(title: &str, revision: &str) -> String {
    eprintln!("made at {:?}", assume_deterministic!(sources::now(), "it goes only to the log"));
    format!("{title}, of {revision}")
}

#[deterministic]
pub fn anchor(section: &str) -> String {
    format!("section-{}", section.to_lowercase().replace(' ', "-"))
}

/// `ndwasm.toml` declares this variable as an input.
#[deterministic]
pub fn footer() -> String {
    format!("built by {}", std::env::var("REPORT_AUTHOR").unwrap_or_default())
}

#[deterministic]
pub fn file_list(directory: &Path) -> io::Result<String> {
    Ok(sources::read_dir(directory)?
        .map(|path| format!("{:?}\n", path.file_name().unwrap_or_default()))
        .sorted()
        .concat())
}
