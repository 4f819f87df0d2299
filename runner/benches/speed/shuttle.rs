//! The time to find each thread bug of the corpus, beside Shuttle's PCT on the same tests.
//!
//! Neither time includes starting a process or finding the cause. Ours is what `--verbose` gives for the worlds up
//! to the first that disagrees, plus one world's worth for the baseline. Both are the median over some seeds.

use crate::measure::{cargo, check, command, guest, output, package};
use crate::row::Figure::Seconds;
use crate::row::Target::Ahead;
use crate::row::{Row, median};
use ndwasm::report::{Report, Verdict};

const SEEDS: u64 = 9;
/// Its arguments are a test and a seed. It prints the seconds to the first panic, or nothing.
const DRIVER: &str = "fn main() {
    let args: Vec<String> = std::env::args().collect();
    let test = TESTS.iter().find(|(name, _)| *name == args[1]).unwrap().1;
    let start = std::time::Instant::now();
    let stop = move || { println!(\"{}\", start.elapsed().as_secs_f64()); std::process::exit(0) };
    std::panic::set_hook(Box::new(move |_| stop()));
    let mut config = shuttle::Config::new();
    config.failure_persistence = shuttle::FailurePersistence::None;
    config.max_steps = shuttle::MaxSteps::ContinueAfter(20_000);
    config.max_time = Some(Duration::from_secs(3));
    shuttle::Runner::new(shuttle::scheduler::PctScheduler::new_from_seed(args[2].parse().unwrap(), 3, 100_000), config).run(test);
}";

/// The same tests on Shuttle's threads and locks, as a program.
fn port(source: &str, bugs: &[&str]) -> String {
    let ported = ["sync", "thread", "hint"].iter().fold(source.replace("#[test]", ""), |text, it| {
        text.replace(&format!("use std::{it}"), &format!("use shuttle::{it}"))
    });
    let tests = String::from_iter(bugs.iter().map(|name| format!("({name:?}, {name}), ")));
    let program =
        format!("#![allow(dead_code)]\n{ported}\nconst TESTS: &[(&str, fn())] = &[{tests}];\n{DRIVER}");
    // Shuttle itself is optimised, as ndwasm is, and the tests are not.
    let directory = package(
        "ported",
        "main.rs",
        &program,
        "shuttle = \"=0.9.12\"\n[profile.dev.package.\"*\"]\nopt-level = 3",
    );
    output(&mut cargo(&directory, &["build", "--quiet"]));
    crate::measure::scratch("target/debug/ported").display().to_string()
}

fn ours(bug: &str, seed: u64) -> f64 {
    let mut check =
        check(&guest("corpus"), &["--test=threads", "--exact", "--filter", bug, "--jobs=1", "--runs=5000"]);
    let done = check.args(["--format=json", "--verbose", &format!("--seed={seed}")]).output().unwrap();
    let test = serde_json::from_slice::<Report>(&done.stdout).unwrap().tests.remove(0);
    if test.verdict != Verdict::Flaky {
        return f64::INFINITY;
    }
    let said = String::from_utf8(done.stderr).unwrap();
    let millis: f64 =
        said.split_once("baseline took ").unwrap().1.split_once(" ms").unwrap().0.parse().unwrap();
    millis / 1e3 * test.runs as f64 / (test.runs - 1) as f64
}

pub fn rows() -> Vec<Row> {
    let read = |file| std::fs::read_to_string(guest("corpus").join(file)).unwrap();
    let (source, labels) = (read("tests/threads.rs"), read("labels.tsv"));
    let bugs = Vec::from_iter(
        labels.lines().filter_map(|line| Some(line.strip_prefix("threads\t")?.split_once("\tflaky\t")?.0)),
    );
    let ported = port(&source, &bugs);
    let both = |bug: &&str| {
        let theirs = |seed: u64| output(&mut command(&ported, &[bug, &seed.to_string()]));
        let pairs =
            (0..SEEDS).map(|seed| (ours(bug, seed), theirs(seed).trim().parse().unwrap_or(f64::INFINITY)));
        <[Vec<f64>; 2]>::from(pairs.unzip()).map(median)
    };
    let times = Vec::from_iter(bugs.iter().map(both));
    bugs.iter()
        .zip(&times)
        .for_each(|(bug, [ours, theirs])| eprintln!("{bug}: {} beside {}", Seconds(*ours), Seconds(*theirs)));
    let [ours, theirs] = [0, 1].map(|side| Vec::from_iter(times.iter().map(|both| both[side])));
    let missed = [&ours, &theirs].map(|times| times.iter().filter(|time| time.is_infinite()).count());
    let measure = format!(
        "Median time to find {} thread bugs; we miss {}, the peer {}",
        bugs.len(),
        missed[0],
        missed[1]
    );
    let ours = if missed[0] == 0 { median(ours) } else { f64::INFINITY };
    vec![Row {
        measure,
        ours: Seconds(ours),
        peer: ("Shuttle's PCT, depth 3", Seconds(median(theirs))),
        target: Ahead(1.0),
    }]
}
