//! What the unit tests share: settings for property tests, and guests built from source.

use crate::cargo::toolchain::Toolchain;
use ndwasm_model::Triple;
use proptest::test_runner::{Config, RngSeed};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Settings for a property test that tries the same `cases` on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Compiles `tests/guests/programs/NAME.rs` into `directory`, with these options for rustc.
pub fn compile(name: &str, options: &[&str], directory: &Path) -> PathBuf {
    static INSTALLED: std::sync::Once = std::sync::Once::new();
    INSTALLED
        .call_once(|| Toolchain::current(None).unwrap().require_target(Triple::WasiThreads, false).unwrap());
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../tests/guests/programs/{name}.rs"));
    let module = directory.join(format!("{name}.wasm"));
    let mut rustc = Command::new("rustc");
    rustc
        .args(["--edition=2021", "--target", Triple::WasiThreads.name()])
        .args(options)
        .arg(source)
        .arg("-o")
        .arg(&module);
    assert!(rustc.status().unwrap().success());
    module
}

/// Holds a generated file of the repository to `text`. With `UPDATE=1` it writes the file first.
pub fn assert_current(path: &str, text: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path);
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&file, text).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap().replace('\r', "") == text,
        "{path} is stale; run `UPDATE=1 cargo test --lib`"
    );
}
