//! Builds guests, times commands, and puts two figures side by side.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub const THREADS: &str = "--target=wasm32-wasip1-threads";
pub const PLAIN: &str = "--target=wasm32-wasip1";
/// Each time is the median of at least this many rounds. Three is the fewest in which one outlier does not count.
const MIN_ROUNDS: usize = 3;
/// Short jobs are repeated for this long, so that a few slow seconds of the machine do not move their median.
const MIN_DURATION: Duration = Duration::from_secs(12);

/// Something to time.
pub type Timed<'a> = Box<dyn FnMut() + 'a>;

#[derive(Clone, Copy)]
pub enum Figure {
    Seconds(f64),
    Rate(f64),
    Kibibytes(f64),
}

#[derive(Clone, Copy)]
pub enum Target {
    /// Ours is at least this many times as good.
    Ahead(f64),
    /// Ours costs at most this many times as much.
    Within(f64),
    /// Ours is off by at most this factor, in either direction.
    Near(f64),
}

pub struct Row {
    pub measure: String,
    pub ours: Figure,
    pub peer: (&'static str, Figure),
    pub target: Target,
}

impl Figure {
    fn cost(self) -> f64 {
        match self {
            Figure::Seconds(cost) | Figure::Kibibytes(cost) => cost,
            Figure::Rate(rate) => 1.0 / rate,
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Figure::Seconds(time) if time < 1e-3 => write!(f, "{:.1} µs", time * 1e6),
            Figure::Seconds(time) if time < 1.0 => write!(f, "{:.1} ms", time * 1e3),
            Figure::Seconds(time) => write!(f, "{time:.2} s"),
            Figure::Rate(rate) => write!(f, "{rate:.0}/s"),
            Figure::Kibibytes(size) => write!(f, "{:.1} MiB", size / 1024.0),
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Row { measure, ours, peer: (peer, theirs), .. }, cost) =
            (self, self.ours.cost() / self.peer.1.cost());
        let (ratio, target, is_met) = match self.target {
            Target::Ahead(least) => (1.0 / cost, format!("{least} or more"), 1.0 / cost >= least),
            Target::Within(most) => (cost, format!("{most} or less"), cost <= most),
            Target::Near(factor) => {
                (cost, format!("{:.2} to {factor}", 1.0 / factor), (1.0 / factor..=factor).contains(&cost))
            }
        };
        write!(
            f,
            "| {measure} | {ours} | {peer} | {theirs} | {ratio:.2} | {target} | {} |",
            if is_met { "yes" } else { "no" }
        )
    }
}

pub fn scratch(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed").join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    path
}

pub fn corpus() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/guests/corpus")
}

/// Writes the file only if its text differs, so that nothing is built again. Gives whether it changed.
pub fn write(path: &Path, text: &str) -> bool {
    let is_new = std::fs::read_to_string(path).ok().as_deref() != Some(text);
    if is_new {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    is_new
}

pub fn command(program: impl AsRef<OsStr>, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.env("CARGO_TARGET_DIR", scratch("target")).env("NDWASM_CACHE_DIR", scratch("cache"));
    command.current_dir(scratch(".")).env_remove("RUST_BACKTRACE").args(args);
    command
}

pub fn ndwasm(args: &[&str]) -> Command {
    command(env!("CARGO_BIN_EXE_ndwasm"), args)
}

/// What a command prints. It may find a test flaky, and must not fail in any other way.
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success() || stdout.contains("flaky"), "{command:?}: {stdout}{stderr}");
    stdout
}

/// Compiles `source` without optimisation, and gives the path of the result.
pub fn compile(name: &str, source: &str, options: &[&str]) -> String {
    let (file, built) = (scratch(name).with_extension("rs"), scratch(name));
    if write(&file, source) || !built.exists() {
        output(
            command("rustc", &["--edition=2021", "-Cdebuginfo=1"])
                .args(options)
                .arg(file)
                .arg("-o")
                .arg(&built),
        );
    }
    built.display().to_string()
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

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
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

pub fn call_in(directory: &Path, mut command: Command) -> Timed<'static> {
    command.current_dir(directory);
    call(command)
}

/// A call with one world, and one with `more`. The difference is what those cost.
pub fn with_worlds(args: &[&str], more: u32) -> [Timed<'static>; 2] {
    [1, 1 + more].map(|runs| call(ndwasm(&[args, &[&format!("--runs={runs}")]].concat())))
}

/// The most resident memory of a call of ndwasm, in KiB.
pub fn peak(args: &[&str]) -> f64 {
    output(command("time", &["-f%M", "-o", "peak", env!("CARGO_BIN_EXE_ndwasm")]).args(args));
    std::fs::read_to_string(scratch("peak")).unwrap().lines().last().unwrap().parse().unwrap()
}
