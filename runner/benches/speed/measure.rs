//! Builds guests, and times commands.

use crate::row::median;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

/// Each time is the median of at least this many rounds. Three is the fewest in which one outlier does not count.
const MIN_ROUNDS: usize = 3;
/// Short jobs are repeated for this long, so that a few slow seconds of the machine do not move their median.
const MIN_DURATION: Duration = Duration::from_secs(6);

/// Something to time.
pub type Timed<'a> = Box<dyn FnMut() + 'a>;

pub fn scratch(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed").join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    path
}

/// One of the packages in `tests/guests`.
pub fn guest(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/guests").join(name)
}

/// Writes the file only if its text differs, so that nothing is built again.
pub fn write(path: &Path, text: &str) {
    if std::fs::read_to_string(path).ok().as_deref() != Some(text) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
}

pub fn command(program: impl AsRef<OsStr>, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.env("CARGO_TARGET_DIR", scratch("target")).env("NDWASM_CACHE_DIR", scratch("cache"));
    command.current_dir(scratch(".")).env_remove("RUST_BACKTRACE").args(args);
    command
}

/// `ndwasm check` in a package, with no stored result.
pub fn check(package: &Path, args: &[&str]) -> Command {
    let mut check = command(env!("CARGO_BIN_EXE_ndwasm"), &["check", "--fresh"]);
    check.current_dir(package).args(args);
    check
}

pub fn cargo(package: &Path, args: &[&str]) -> Command {
    let mut cargo = command("cargo", args);
    cargo.current_dir(package);
    cargo
}

/// What a command prints. It may find a test flaky, and must not fail in any other way.
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success() || stdout.contains("flaky"), "{command:?}: {stdout}{stderr}");
    stdout
}

/// A package with this library and these dependencies.
pub fn package(name: &str, file: &str, source: &str, dependencies: &str) -> PathBuf {
    let manifest = format!(
        "[package]\nname = \"{name}\"\nedition = \"2021\"\n[workspace]\n[dependencies]\n{dependencies}"
    );
    write(&scratch(name).join("Cargo.toml"), &manifest);
    write(&scratch(name).join("src").join(file), source);
    scratch(name)
}

/// The seconds of each job. They take turns, since a shared machine's speed drifts by the second. A first round
/// builds what is not built, and is not counted.
pub fn seconds<const N: usize>(mut jobs: [Timed; N]) -> [f64; N] {
    jobs.iter_mut().for_each(|job| job());
    let (begun, mut times) = (Instant::now(), [const { Vec::new() }; N]);
    for _ in (0..).take_while(|done| *done < MIN_ROUNDS || begun.elapsed() < MIN_DURATION) {
        for (job, times) in jobs.iter_mut().zip(&mut times) {
            let start = Instant::now();
            job();
            times.push(start.elapsed().as_secs_f64());
        }
    }
    times.map(median)
}

pub fn call(mut command: Command) -> Timed<'static> {
    Box::new(move || _ = output(&mut command))
}

/// The most resident memory of a call, in KiB.
pub fn peak(call: &Command) -> f64 {
    let mut timed = command("time", &["-f%M", "-o"]);
    timed.arg(scratch("peak")).arg(call.get_program()).args(call.get_args());
    output(timed.current_dir(call.get_current_dir().unwrap()));
    std::fs::read_to_string(scratch("peak")).unwrap().lines().last().unwrap().parse().unwrap()
}
