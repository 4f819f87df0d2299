//! Reduces a log of 1 MB for `examples/errors`, with `ndwasm reduce` and with shrinkray.
//!
//! shrinkray's test is `ndwasm check` on each candidate, so both keep an input that is flaky. It needs
//! `shrinkray` on the path, and leaves it out otherwise.

use ndwasm::report::Reduction;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs};

const NDWASM: &str = env!("CARGO_BIN_EXE_ndwasm");
const SIZE: usize = 1 << 20;
/// shrinkray is stopped after this long in all, or without a call.
const LONGEST: Duration = Duration::from_secs(30 * 60);
const PATIENCE: Duration = Duration::from_secs(120);

/// One line in `odds` is an error.
fn log(odds: usize) -> String {
    let (mut rng, mut log) = (fastrand::Rng::with_seed(1), String::new());
    for line in 1.. {
        let event =
            if line % odds == 0 { format!("ERROR disk{line} failed") } else { "INFO served".to_owned() };
        log += &format!(
            "2027-03-10T12:{:02} {event} /item/{} in {} ms\n",
            rng.u8(..60),
            rng.u32(..),
            rng.u8(..)
        );
        if log.len() >= SIZE {
            break;
        }
    }
    log
}

fn in_directory(directory: &Path, program: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(directory).env("NDWASM_CACHE_DIR", directory.join("cache")).stdin(Stdio::null());
    command
}

/// Each of these reduces `big.log` to `small.log`, and gives its calls.
fn ndwasm(directory: &Path) -> io::Result<u64> {
    let args = ["reduce", "errors.wasm", "--input", "big.log", "-o", "small.log", "--format=json"];
    let output = in_directory(directory, NDWASM).args(args).output()?;
    Ok(serde_json::from_slice::<Reduction>(&output.stdout)?.calls)
}

fn shrinkray(directory: &Path) -> io::Result<u64> {
    let script = "#!/bin/sh\necho >> \"$BENCH/calls\"\n\"$NDWASM\" check \"$BENCH/errors.wasm\" --runs 17 --stdin - \
                  > /dev/null\n[ $? = 1 ]\n";
    fs::write(directory.join("flaky.sh"), script)?;
    fs::write(directory.join("calls"), "")?;
    fs::copy(directory.join("big.log"), directory.join("small.log"))?;
    in_directory(directory, "chmod").args(["+x", "flaky.sh"]).status()?;
    let mut command = in_directory(directory, "shrinkray");
    // With one job shrinkray makes no speculative calls. ndwasm's count leaves its own out too.
    command.args(["--ui=basic", "--parallelism=1", "--no-history", "./flaky.sh", "small.log"]);
    let mut child = command.env("BENCH", directory).env("NDWASM", NDWASM).stdout(Stdio::null()).spawn()?;
    let start = Instant::now();
    let calls = || directory.join("calls").metadata();
    while child.try_wait()?.is_none() {
        if calls()?.modified()?.elapsed().is_ok_and(|idle| idle > PATIENCE) || start.elapsed() > LONGEST {
            eprintln!("shrinkray was stopped");
            child.kill()?;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(calls()?.len())
}

fn main() -> io::Result<()> {
    let directory = &Path::new(env!("CARGO_TARGET_TMPDIR")).join("input");
    fs::create_dir_all(directory)?;
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/errors/src/main.rs");
    let options = ["--edition=2021", "-g", "-O", "--target=wasm32-wasip1", "-o", "errors.wasm"];
    assert!(in_directory(directory, "rustc").args(options).arg(source).status()?.success());
    println!("| Errors in the log | Reducer | Calls | Bytes | Seconds |\n|--:|---|--:|--:|--:|");
    for log in [log(7_000), log(10)] {
        fs::write(directory.join("big.log"), &log)?;
        for (name, reduce) in [("ndwasm", ndwasm as fn(&Path) -> _), ("shrinkray", shrinkray)] {
            let start = SystemTime::now();
            let calls = match reduce(directory) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                calls => calls?,
            };
            let (errors, bytes) =
                (log.matches("ERROR").count(), fs::read(directory.join("small.log"))?.len());
            // Until the result was last made smaller.
            let took =
                directory.join("small.log").metadata()?.modified()?.duration_since(start).unwrap_or_default();
            println!("| {errors} | {name} | {calls} | {bytes} | {:.1} |", took.as_secs_f64());
        }
    }
    Ok(())
}
