//! Finds flaky tests, names the cause and the source line, and replays the failure exactly.
//!
//! The library's public part is small: [`main`] is the whole program, [`report`] has the types of
//! its JSON, and [`reduce`] is its reducer. The modules are layers, and each uses only those above it in this list.

mod platform;

pub mod reduce;

mod wasm;

pub mod report;

mod cargo;

mod engine;

mod cli;

#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(test)]
mod testing;

pub use cli::main;

#[cfg(test)]
mod tests {
    use std::path::Path;

    const LAYERS: [&str; 7] = ["platform", "reduce", "wasm", "report", "cargo", "engine", "cli"];

    fn text_under(path: &Path) -> String {
        match path.read_dir() {
            Ok(entries) => entries.map(|entry| text_under(&entry.unwrap().path())).collect(),
            Err(_) => std::fs::read_to_string(path).unwrap(),
        }
    }

    #[test]
    fn imports_follow_the_layers() {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        for (index, layer) in LAYERS.iter().enumerate() {
            let text = text_under(&source.join(if index == 0 { "platform.rs" } else { layer }));
            for later in &LAYERS[index + 1..] {
                assert!(!text.contains(&format!("crate::{later}")), "`{layer}` uses `{later}`");
            }
            assert!(*layer == "wasm" || !text.contains("wasmtime::"), "`{layer}` uses wasmtime");
            assert!(index == 0 || !text.contains("std::os::"), "`{layer}` depends on the system");
        }
    }
}
