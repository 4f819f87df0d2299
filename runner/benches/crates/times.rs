//! What the calls that a user makes in one package cost, beside the same calls of nextest.

use crate::commands::Commands;
use crate::row::Figure::{self, Kibibytes, Seconds};
use crate::row::Target::Within;
use crate::row::{Row, median};
use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::Instant;
use std::{fs, io};

pub const COLUMNS: [&str; 5] = ["First", "Disk", "Warm", "Unchanged", "Edited"];

/// For each of [`COLUMNS`], our cost and nextest's.
pub struct Times([[f64; 2]; 5]);

fn timed(mut command: Command) -> io::Result<(f64, Output)> {
    let start = Instant::now();
    let output = command.output()?;
    Ok((start.elapsed().as_secs_f64(), output))
}

/// The first integration test's file or, without one, the crate's root.
fn test_file(commands: &Commands) -> io::Result<PathBuf> {
    let entries = fs::read_dir(commands.directory.join("tests")).into_iter().flatten().flatten();
    let tests =
        entries.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|it| it == "rs"));
    let has_test = |path: &PathBuf| fs::read_to_string(path).is_ok_and(|text| text.contains("test]"));
    let root = || {
        ["src/lib.rs", "src/main.rs"].map(|it| commands.directory.join(it)).into_iter().find(|it| it.exists())
    };
    tests.filter(has_test).min().or_else(root).ok_or_else(|| io::Error::other("it has no file to edit"))
}

impl Times {
    /// Also gives what the first `check` has printed.
    pub fn measure(commands: &Commands) -> io::Result<(Times, Output)> {
        let check = |args| Ok::<_, io::Error>(timed(commands.check(args))?.0);
        let nextest = || Ok::<_, io::Error>(timed(commands.nextest(&["run", "--no-fail-fast"]))?.0);
        let (first, output) = timed(commands.check(&[]))?;
        let (first, disk) = ([first, nextest()?], commands.disk().map(|bytes| bytes as f64 / 1024.0));
        let (warm, native) = (check(&["--fresh"])?, median(vec![nextest()?, nextest()?, nextest()?]));
        let unchanged = [check(&[])?, native];

        let file = test_file(commands)?;
        let original = fs::read_to_string(&file)?;
        fs::write(&file, format!("{original}\n#[test]\nfn newly_added() {{}}\n"))?;
        let edited = check(&[]).and_then(|ours| Ok([ours, nextest()?]));
        fs::write(&file, original)?;
        Ok((Times([first, disk, [warm, native], unchanged, edited?]), output))
    }

    /// Each ratio, and for the times our seconds.
    pub fn cells(&self) -> String {
        let cell = |(name, [ours, theirs]): (&str, [f64; 2])| match name {
            "Disk" => format!("{:.1}", ours / theirs),
            _ => format!("{:.1} ({ours:.1} s)", ours / theirs),
        };
        Vec::from_iter(COLUMNS.into_iter().zip(self.0).map(cell)).join(" | ")
    }
}

/// Each row has the figures of one package: that with the median ratio, or with the worst.
pub fn rows(all: &[Times]) -> Vec<Row> {
    let (middle, worst, one_run) = (all.len() / 2, all.len().saturating_sub(1), "One nextest run");
    let rows = [
        ("Warm `check`, the median package", 2, middle, one_run, 2.0),
        ("Warm `check`, the worst package", 2, worst, one_run, 10.0),
        ("The same call again, the median package", 3, middle, one_run, 1.0),
        (
            "`check` after editing one test file, the median package",
            4,
            middle,
            "nextest after that edit",
            2.0,
        ),
        ("First `check`, the median package", 0, middle, "First nextest run", 1.5),
        ("Disk after that, the median package", 1, middle, "First nextest run", 1.0),
    ];
    let row = |(measure, column, place, peer, most): (&str, usize, usize, _, _)| {
        let mut costs = Vec::from_iter(all.iter().map(|times| times.0[column]));
        costs.sort_by(|one, other| (one[0] / one[1]).total_cmp(&(other[0] / other[1])));
        let figure: fn(f64) -> Figure = if COLUMNS[column] == "Disk" { Kibibytes } else { Seconds };
        let [ours, theirs] = costs.get(place)?.map(figure);
        Some(Row { measure: measure.to_owned(), ours, peer: (peer, theirs), target: Within(most) })
    };
    rows.into_iter().filter_map(row).collect()
}
