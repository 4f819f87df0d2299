//! Runs `ndwasm check` on published packages, and prints how many of their native tests got a verdict.
//!
//! `cargo bench --bench crates [-- NAME...]` gets each package with Cargo and builds it twice, so it is slow and no part
//! of CI. It needs nextest. Each package's report is left beside its source, under `target/tmp/crates`.

mod json;
mod list;
mod native;
#[path = "../speed/published.rs"]
mod published;

use list::Package;
use native::NativeTest;
use ndwasm::report::{Report, TestReport, Verdict};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;
use std::{env, fs, io};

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
    seconds: u64,
}

impl Row {
    fn print(&self, name: &str) {
        let Row { native, checked, flaky, fails, fails_wrongly, seconds } = self;
        let share = (1_000 * checked).checked_div(*native).unwrap_or(0) as f64 / 10.0;
        println!(
            "| {name} | {native} | {checked} | {share:.1}% | {flaky} | {fails} | {fails_wrongly} | {seconds} |"
        );
    }

    fn add(&mut self, other: &Row) {
        self.native += other.native;
        self.checked += other.checked;
        self.flaky += other.flaky;
        self.fails += other.fails;
        self.fails_wrongly += other.fails_wrongly;
        self.seconds += other.seconds;
    }

    fn meets(&self, percent: usize) -> bool {
        self.native > 0 && 100 * self.checked >= percent * self.native && self.fails_wrongly == 0
    }
}

/// The report, and the seconds that a check takes once the tests are built.
fn check(package: &Package, directory: &Path) -> io::Result<(Report, u64)> {
    let ndwasm = |args: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ndwasm"));
        command.current_dir(directory).env("CARGO_TARGET_DIR", directory.with_file_name("target"));
        command.args(["check", "--format=json", package.targets]).args(package.features).args(args).output()
    };
    ndwasm(&["--exact", "--filter", "no test has this name"])?;
    let start = Instant::now();
    let output = ndwasm(&[])?;
    fs::write(directory.with_added_extension("json"), &output.stdout)?;
    Ok((json::parse(&output)?, start.elapsed().as_secs()))
}

fn is_same(native: &NativeTest, test: &TestReport) -> bool {
    test.name == native.name
        && test.module == native.target
        && test.kind.is_some_and(|kind| kind.to_string() == native.kind)
}

fn measure(package: &Package) -> io::Result<Row> {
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
    let tests = native::tests(package, &directory)?;
    let (report, seconds) = check(package, &directory)?;
    let mut row = Row { native: tests.len(), seconds, ..Row::default() };
    for native in &tests {
        match report.tests.iter().find(|test| is_same(native, test)).map(|test| test.verdict) {
            Some(Verdict::Deterministic | Verdict::Stable) => {}
            Some(Verdict::Flaky) => row.flaky += 1,
            Some(Verdict::Fails) => {
                row.fails += 1;
                row.fails_wrongly += usize::from(native.passes(package, &directory)?);
            }
            other => {
                let why = other.map_or("not in the report".to_owned(), |verdict| format!("{verdict:?}"));
                eprintln!("{}: {}::{}: {why}", package.name, native.target, native.name);
                continue;
            }
        }
        row.checked += 1;
    }
    Ok(row)
}

fn main() -> ExitCode {
    let wanted: Vec<_> = env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let packages = list::LIBRARIES.iter().chain(list::APPLICATIONS_AND_SERVERS);
    println!("| Package | Native tests | Checked | Share | Flaky | Fails | Only here | Seconds |");
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    let (mut all, mut each_meets) = (Row::default(), true);
    for package in packages.filter(|it| wanted.is_empty() || wanted.iter().any(|name| name == it.name)) {
        let row = measure(package).unwrap_or_else(|error| {
            eprintln!("{}: {error}", package.name);
            Row::default()
        });
        row.print(&format!("{} {}", package.name, package.version));
        each_meets &= row.meets(LEAST_OF_EACH);
        all.add(&row);
    }
    all.print("All");
    if each_meets && all.meets(LEAST_OF_ALL) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
