//! Runs `ndwasm check --confirm-native` on published crates, and prints a table of what was checked.
//!
//! `cargo bench --bench crates [-- [--target=TRIPLE] NAME...]` gets each crate with Cargo and builds it twice, so it is
//! slow and no part of CI. Each crate's report is left beside its source, under `target/tmp/crates`.

#[path = "speed/published.rs"]
mod published;

use ndwasm::report::{Report, Verdict};
use published::source;
use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs, io};

/// The last three are applications.
const CRATES: &[(&str, &str)] = &[
    ("semver", "1.0.28"),
    ("humantime", "2.4.0"),
    ("tempfile", "3.27.0"),
    ("glob", "0.3.4"),
    ("indexmap", "2.15.0"),
    ("smallvec", "1.16.7"),
    ("crossbeam-channel", "0.5.17"),
    ("threadpool", "1.8.1"),
    ("rwini", "0.1.1"),
    ("fastrand", "2.5.0"),
    ("strsim", "0.11.1"),
    ("shlex", "2.0.1"),
    ("heck", "0.5.0"),
    ("either", "1.19.0"),
    ("slab", "0.4.12"),
    ("lru", "0.19.2"),
    ("walkdir", "3.1.1"),
    ("hexyl", "0.17.0"),
    ("choose", "1.3.7"),
    ("diffr", "0.1.5"),
];

/// The report, and the seconds that a check takes once everything is built.
fn check(scratch: &Path, directory: &Path) -> io::Result<(Report, f64)> {
    let ndwasm = |args: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ndwasm"));
        command.current_dir(directory).env("CARGO_TARGET_DIR", scratch.join("target"));
        command.args(["check", "--format=json", "--confirm-native", "--timeout=5s"]).args(args);
        command.args(env::args().filter(|arg| arg.starts_with("--target="))).output()
    };
    ndwasm(&["--exact", "--filter", "no test has this name"])?;
    let start = Instant::now();
    let output = ndwasm(&[])?;
    fs::write(directory.with_added_extension("json"), &output.stdout)?;
    let report = serde_json::from_slice(&output.stdout)
        .map_err(|_| io::Error::other(String::from_utf8_lossy(&output.stderr)))?;
    Ok((report, start.elapsed().as_secs_f64()))
}

fn main() -> io::Result<()> {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("crates");
    let wanted: Vec<_> = env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    println!("| Crate | Native tests | Checked | Unsupported | Limit | Flaky | Fails | Seconds |");
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for (name, version) in
        CRATES.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name))
    {
        match source(&scratch, name, version).and_then(|directory| check(&scratch, &directory)) {
            Ok((report, seconds)) => {
                let count = |verdict| report.tests.iter().filter(|test| test.verdict == verdict).count();
                let native = report.tests.len() - count(Verdict::Ignored);
                let [unsupported, limit, flaky, fails] =
                    [Verdict::Unsupported, Verdict::Limit, Verdict::Flaky, Verdict::Fails].map(count);
                let checked = native - unsupported - limit;
                println!(
                    "| {name} {version} | {native} | {checked} | {unsupported} | {limit} | {flaky} | {fails} | {seconds:.1} |"
                );
            }
            Err(error) => println!("| {name} {version} | {} |", error.to_string().trim().replace('\n', " ")),
        }
    }
    Ok(())
}
