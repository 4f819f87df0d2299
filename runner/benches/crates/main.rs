//! Runs `ndwasm check` on published packages, and prints how many of their native tests got a verdict, and how long that
//! took beside nextest.
//!
//! `cargo bench --bench crates [-- NAME...]` gets each package with Cargo and builds it twice from nothing, so it is slow and
//! no part of CI. It needs nextest. Each package's report is left beside its source, under `target/tmp/crates`.

mod commands;
mod json;
mod list;
mod native;
mod published;
#[allow(dead_code, reason = "it has figures that only the other benchmark needs")]
#[path = "../speed/row.rs"]
mod row;
mod times;

use commands::Commands;
use list::Package;
use native::NativeTest;
use ndwasm::report::{Report, TestReport, Verdict};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, io};
use times::Times;

/// The least share of the native tests that must get a verdict, in percent.
const LEAST_OF_ALL: usize = 97;
const LEAST_OF_EACH: usize = 80;

/// Counts of native tests.
#[derive(Default)]
struct Row {
    native: usize,
    checked: usize,
    flaky: usize,
    fails: usize,
    /// Of those that fail, the ones that pass natively.
    fails_wrongly: usize,
}

impl Row {
    fn print(&self, name: &str, times: &str) {
        let Row { native, checked, flaky, fails, fails_wrongly } = self;
        let share = (1_000 * checked).checked_div(*native).unwrap_or(0) as f64 / 10.0;
        println!(
            "| {name} | {native} | {checked} | {share:.1}% | {flaky} | {fails} | {fails_wrongly} | {times} |"
        );
    }

    fn add(&mut self, other: &Row) {
        self.native += other.native;
        self.checked += other.checked;
        self.flaky += other.flaky;
        self.fails += other.fails;
        self.fails_wrongly += other.fails_wrongly;
    }

    fn meets(&self, percent: usize) -> bool {
        self.native > 0 && 100 * self.checked >= percent * self.native && self.fails_wrongly == 0
    }
}

fn is_same(native: &NativeTest, test: &TestReport) -> bool {
    test.name == native.name
        && test.module == native.target
        && test.kind.is_some_and(|kind| kind.to_string() == native.kind)
}

fn measure(package: &Package) -> io::Result<(Row, Times)> {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("crates");
    let directory = published::source(&scratch, package.name, package.version)?;
    if let Some(config) = package.config {
        fs::create_dir_all(directory.join(".cargo"))?;
        fs::write(directory.join(".cargo/config.toml"), config)?;
    }
    let published_lock = directory.join("Cargo.lock.published");
    if package.is_lock_stale && !published_lock.exists() {
        fs::rename(directory.join("Cargo.lock"), published_lock)?;
    }
    let commands = Commands::new(package, &directory)?;
    let (times, output) = Times::measure(&commands)?;
    fs::write(directory.with_added_extension("json"), &output.stdout)?;
    let (report, tests): (Report, _) = (json::parse(&output)?, native::tests(&commands)?);
    let mut row = Row { native: tests.len(), ..Row::default() };
    for native in &tests {
        match report.tests.iter().find(|test| is_same(native, test)).map(|test| test.verdict) {
            Some(Verdict::Deterministic | Verdict::Stable) => {}
            Some(Verdict::Flaky) => row.flaky += 1,
            Some(Verdict::Fails) => {
                row.fails += 1;
                row.fails_wrongly += usize::from(native.passes(&commands)?);
            }
            other => {
                let why = other.map_or("not in the report".to_owned(), |verdict| format!("{verdict:?}"));
                eprintln!("{}: {}::{}: {why}", package.name, native.target, native.name);
                continue;
            }
        }
        row.checked += 1;
    }
    Ok((row, times))
}

fn main() -> ExitCode {
    let wanted: Vec<_> = env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let packages = list::LIBRARIES.iter().chain(list::APPLICATIONS_AND_SERVERS);
    println!(
        "| Package | Native tests | Checked | Share | Flaky | Fails | Only here | {} |",
        times::COLUMNS.join(" | ")
    );
    println!("|---|{}", "--:|".repeat(6 + times::COLUMNS.len()));
    let (mut all, mut all_times, mut each_meets) = (Row::default(), Vec::new(), true);
    for package in packages.filter(|it| wanted.is_empty() || wanted.iter().any(|name| name == it.name)) {
        let (row, times) =
            measure(package).inspect_err(|error| eprintln!("{}: {error}", package.name)).ok().unzip();
        let row = row.unwrap_or_default();
        row.print(
            &format!("{} {}", package.name, package.version),
            &times.as_ref().map(Times::cells).unwrap_or_default(),
        );
        each_meets &= row.meets(LEAST_OF_EACH);
        all.add(&row);
        all_times.extend(times);
    }
    all.print("All", "");
    println!("\n{}", row::HEADING);
    times::rows(&all_times).iter().for_each(|row| println!("{row}"));
    if each_meets && all.meets(LEAST_OF_ALL) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
