//! Sequences checked a second under `ndwasm explore` and under TSTL, and what retrying failures costs.
//!
//! Both get one core and an equal harness, and run each sequence of 50 steps four times. It needs
//! `tstl` on the path, and leaves it out otherwise.

use ndwasm::report::Report;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const SEQUENCES: u64 = 5_000;
const TSTL_SECONDS: &str = "10";
/// The two sides of a close comparison take turns this often, and the quickest turn of each counts.
const TURNS: usize = 15;

/// The seconds that a whole command takes to check this many sequences.
fn explore(package: &str, sequences: u64, more: &[&str]) -> io::Result<f64> {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_ndwasm"));
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(package));
    command.env("CARGO_TARGET_DIR", scratch.join("target")).env("NDWASM_CACHE_DIR", scratch.join("cache"));
    command.args(["explore", "--format=json", "--jobs=1", "--sequences", &sequences.to_string()]).args(more);
    let start = Instant::now();
    let output = command.output()?;
    let seconds = start.elapsed().as_secs_f64();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report: Report = serde_json::from_slice(&output.stdout)?;
    assert_eq!(report.tests[0].exploration.as_ref().map(|it| it.sequences), Some(sequences));
    Ok(seconds)
}

/// Sequences a second, by TSTL's own count and clock.
fn tstl(check: &str) -> io::Result<f64> {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tstl");
    std::fs::create_dir_all(&directory)?;
    std::fs::write(directory.join("lists.tstl"), include_str!("lists.tstl"))?;
    Command::new("tstl").current_dir(&directory).args(["lists.tstl", "--noCover"]).output()?;
    let mut command = Command::new("tstl_rt");
    command.current_dir(&directory).args(["--timeout", TSTL_SECONDS, "--depth=50", "--noCover", check]);
    let output = command.args(["--determinismTries=3", "--determinismDelay=0"]).output()?;
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(said.contains("DUE TO TIMEOUT"), "{said}");
    let figure = |name| said.lines().find_map(|line| line.strip_suffix(name)?.parse::<f64>().ok());
    let rate = figure(" EXECUTED").zip(figure(" TOTAL RUNTIME")).map(|(count, seconds)| count / seconds);
    rate.ok_or_else(|| io::Error::other(said.into_owned()))
}

fn main() -> io::Result<()> {
    println!("| Tool | Sequences a second | ndwasm's, over that |\n|---|--:|--:|");
    let mut rates = Vec::new();
    for profile in ["test", "release"] {
        let lists =
            |count| explore("tests/guests/sdk", count, &["--test=lists", "--no-retry", "--profile", profile]);
        lists(1)?;
        rates.push(SEQUENCES as f64 / lists(SEQUENCES)?);
        println!("| `ndwasm explore --profile {profile}` | {:.0} | |", rates[rates.len() - 1]);
    }
    for check in ["--checkDeterminism", "--checkProcessDeterminism"] {
        match tstl(check) {
            Err(error) if error.kind() == ErrorKind::NotFound => break,
            rate => {
                let rate = rate?;
                println!(
                    "| `tstl_rt {check}` | {rate:.1} | {:.1} and {:.1} |",
                    rates[0] / rate,
                    rates[1] / rate
                );
            }
        }
    }

    let memfs =
        |count, more: &[&str]| explore("examples/memfs", count, &[&["--features=fixed"], more].concat());
    let mut quickest = [f64::MAX; 3];
    for _ in 0..TURNS {
        let turn = [memfs(1, &[])?, memfs(1_000, &["--no-retry"])?, memfs(1_000, &[])?];
        quickest.iter_mut().zip(turn).for_each(|(best, seconds)| *best = best.min(seconds));
    }
    let [start, without, with] = quickest;
    println!(
        "\nRetrying failures in memfs costs {:.1}%, start-up left out",
        100.0 * (with - without) / (without - start)
    );
    Ok(())
}
