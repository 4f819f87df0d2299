//! Worlds a second under `ndwasm check`, beside test runs a second under nextest's stress mode.
//!
//! Both get the same small tests and all cores, and both are timed as whole commands on a warm build.
//! It needs `cargo nextest`.

use ndwasm::report::Report;
use std::path::Path;
use std::process::{Command, Output};
use std::time::Instant;

/// Sound tests of the corpus that each make a choice, so that every world is really run.
const TESTS: [(&str, &str); 4] = [
    ("clock", "ticket_counts_down_from_purchase"),
    ("hash", "every_class_appears_once"),
    ("random", "serial_value_survives_encoding"),
    ("env", "price_pads_the_cents"),
];
const STRESS_COUNT: u64 = 300;
const WORLDS: u64 = 50_000;

/// Runs a command on the corpus, and gives its output and the seconds that it took.
fn timed(program: &str, args: &[&str], before_name: &[&str]) -> (Output, f64) {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let mut command = Command::new(program);
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/guests/corpus"));
    command.env("CARGO_TARGET_DIR", scratch.join("target")).env("NDWASM_CACHE_DIR", scratch.join("cache"));
    command.args(args);
    for (file, name) in TESTS {
        command.args(["--test", file]).args(before_name).arg(name);
    }
    let start = Instant::now();
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (output, start.elapsed().as_secs_f64())
}

fn nextest_rate(count: u64) -> f64 {
    let args = ["nextest", "run", "--status-level=none", "--stress-count", &count.to_string()];
    (count * TESTS.len() as u64) as f64 / timed("cargo", &args, &[]).1
}

fn ndwasm_rate(worlds: u64) -> f64 {
    let args = ["check", "--format=json", "--runs", &worlds.to_string()];
    let (output, seconds) = timed(env!("CARGO_BIN_EXE_ndwasm"), &args, &["--filter"]);
    let report: Report = serde_json::from_slice(&output.stdout).expect("ndwasm printed no report");
    report.tests.iter().map(|test| test.runs).sum::<u64>() as f64 / seconds
}

fn main() {
    // The first calls build and compile.
    nextest_rate(1);
    ndwasm_rate(1);
    let (theirs, ours) = (nextest_rate(STRESS_COUNT), ndwasm_rate(WORLDS));
    println!("cargo nextest run --stress-count  {theirs:8.0} test runs a second");
    println!("ndwasm check                      {ours:8.0} worlds a second");
    println!("ratio                             {:8.0}", ours / theirs);
}
