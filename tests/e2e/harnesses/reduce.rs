//! `ndwasm reduce` finds the smallest input with the same bug, and keeps its best result when it is stopped.

use crate::driver::{self, Done, NDWASM, assert_has, items, ndwasm_in, paste, program, text};
use serde_json::Value;
use std::fs;
use std::process::Stdio;
use tempfile::TempDir;

const INPUT: &str = "the input é.txt";

struct Directory(TempDir);

impl Directory {
    fn with(input: impl AsRef<[u8]>) -> Directory {
        let directory = Directory(tempfile::tempdir().unwrap());
        fs::write(directory.0.path().join(INPUT), input).unwrap();
        directory
    }

    fn run(&self, output: &str, more: &[&str]) -> Done {
        let module = program("inputs", "-g");
        ndwasm_in(self.0.path(), &[&["reduce", &module, "--input", INPUT, "-o", output], more].concat())
    }

    fn reduce(&self, more: &[&str]) -> Value {
        let done = self.run("small.txt", &[&["--format", "json"], more].concat());
        serde_json::from_str(&done.stdout).unwrap_or_else(|error| panic!("{error}: {done:?}"))
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn rolls(&self) -> usize {
        let small = self.read("small.txt");
        assert!(small.lines().all(|line| line == "roll"), "{small}");
        small.lines().count()
    }
}

/// These lines, each after many that do nothing.
fn among_filler(lines: &[&str]) -> String {
    let filler = |index| (0..300).map(move |line| format!("# note {index}.{line} (of no [weight])\r\n"));
    lines.iter().enumerate().flat_map(|(index, line)| filler(index).chain([format!("{line}\n")])).collect()
}

#[test]
fn a_flaky_input_keeps_its_own_map_at_any_job_count() {
    let input =
        format!("\u{feff}\n{}", among_filler(&["list apple,pear,fig,plum,lime,date", "show a b c d e f"]));
    let directory = Directory::with(&input);
    let [one, three] = ["1", "3"].map(|jobs| {
        let report = directory.reduce(&["--jobs", jobs]);
        assert_eq!(directory.read("small.txt"), "list 0,");
        report
    });
    assert_eq!((&one["calls"], &one["test"]), (&three["calls"], &three["test"]));
    assert_eq!(directory.read(INPUT), input);
    let cause = &one["test"]["causes"][0];
    assert_eq!(cause["sites"][0]["function"], "inputs::list");
    assert_has(text(&one["others"][0]["summary"]), &["stdout differs by hash at inputs.rs:"]);
    assert_has(&directory.read(text(&one["others"][0]["file"])), &["show a b"]);
    // A second call does not overwrite the other bugs that the first one saved.
    assert_eq!(
        (&one["others"][0]["file"], &three["others"][0]["file"]),
        (&"small.other-1.txt".into(), &"small.other-2.txt".into())
    );
    let replayed = paste(directory.0.path(), text(&cause["replay"]));
    assert!(!replayed.stderr.contains("warning"), "{replayed:?}");
    let sizes = Vec::from_iter(items(&one["history"]).iter().map(|it| it["bytes"].as_u64().unwrap()));
    assert!(sizes.is_sorted_by(|a, b| a > b) && sizes[0] == input.len() as u64, "{sizes:?}");
}

#[test]
fn one_exit_code_at_one_line_can_be_two_bugs() {
    let directory = Directory::with(among_filler(&["open", "take something long"]));
    let done = directory.run("small.txt", &[]);
    assert_eq!((done.code, directory.read("small.txt").as_str()), (0, "open\ntake"));
    assert_has(
        &done.stdout,
        &["small.other-1.txt", "exit code 1: error: nothing is ready", " to 9 B in ", "\"open\\ntake\""],
    );
    assert!(
        done.stderr.lines().count() > 3 && done.stderr.lines().all(|line| line.ends_with('B')),
        "{done:?}"
    );
}

#[test]
fn binary_input_is_lowered_byte_by_byte() {
    let directory = Directory::with(Vec::from_iter(
        (0..50_000_u32).map(|it| (it.wrapping_mul(0x9e37_79b9) >> 24) as u8 ^ it as u8),
    ));
    assert_eq!(directory.reduce(&[])["test"]["verdict"], "fails");
    assert_eq!(fs::read(directory.0.path().join("small.txt")).unwrap(), [0xff, 0, 0x80]);
}

#[test]
fn a_rare_flake_gets_the_worlds_that_it_needs() {
    let directory = Directory::with("rare\n".repeat(100));
    let report = directory.reduce(&["--runs", "2000"]);
    assert_eq!((directory.read("small.txt").as_str(), &report["test"]["verdict"]), ("rare", &"flaky".into()));
    let report = directory.reduce(&[]);
    assert_eq!(directory.read("small.txt"), "rare");
    assert_eq!(paste(directory.0.path(), text(&report["test"]["causes"][0]["replay"])).code, 1);
}

#[test]
fn a_probability_is_kept_and_measured_afresh() {
    let directory = Directory::with("roll\n# nothing\n".repeat(200));
    let report = directory.reduce(&["--probability", "50%"]);
    // Seven rolls fail in 52% of runs, and ten in 65%.
    assert!((7..=10).contains(&directory.rolls()), "{report}");
    let truth = 1.0 - 0.9_f64.powi(directory.rolls() as i32);
    let [low, high] = [0, 1].map(|end| report["probability"]["interval"][end].as_f64().unwrap());
    assert!(low - 0.02 < truth && truth < high + 0.02 && report["probability"]["met"] == true, "{report}");
}

#[test]
fn an_input_below_the_probability_climbs_or_says_that_it_cannot() {
    let directory = Directory::with(format!("roll\ncalm\n{}", "roll\n".repeat(30)));
    assert_eq!(directory.reduce(&["--probability", "0.3"])["probability"]["met"], true);
    assert!((4..=6).contains(&directory.rolls()));

    let directory = Directory::with("# nothing\nroll\n");
    let done = directory.run("small.txt", &["--probability", "0.9"]);
    assert_eq!((done.code, directory.rolls()), (1, 1));
    assert_has(&done.stdout, &["no input was shown to reach 90%", "95% interval"]);
}

#[test]
fn another_bug_does_not_count_towards_a_share() {
    // Two words change places in half of all worlds.
    let directory = Directory::with("list a,b\nshow a b c d e f\n");
    for seed in ["0", "1", "2", "3"] {
        let report = directory.reduce(&["--probability", "0.9", "--seed", seed]);
        let is_list = report["test"]["causes"][0]["sites"][0]["function"] == "inputs::list";
        assert_eq!(report["probability"]["met"], !is_list, "{report}");
    }
}

#[test]
fn replications_keep_more_than_a_single_sample() {
    let directory = Directory::with("roll\n".repeat(60));
    directory.reduce(&["--probability", "0.5", "--samples", "1"]);
    let rolls = || directory.read("small.txt").matches("roll").count();
    let by_luck = rolls();
    directory.reduce(&["--probability", "0.5", "--samples", "10", "--replications", "30"]);
    assert!(by_luck < 7 && rolls() >= 7, "{by_luck} and {}", rolls());
}

#[test]
fn the_best_so_far_survives_a_budget_and_a_kill() {
    // Each candidate without `open` spins until its time is up.
    let input = format!("open\n{}wait\nstop", "# nothing\n".repeat(5_000));
    let is_bug = |small: &str| small.contains("open\n") && small.ends_with("wait\nstop");
    let directory = Directory::with(&input);
    assert_eq!(directory.reduce(&["--budget", "0"])["cut_short"], true);
    assert_eq!(directory.read("small.txt"), input);

    let mut command = driver::command(NDWASM);
    command.current_dir(directory.0.path()).args([
        "reduce",
        &program("inputs", "-g"),
        "--input",
        INPUT,
        "-o",
        "small.txt",
    ]);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() && directory.read("small.txt") == input {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let small = directory.read("small.txt");
    assert!(is_bug(&small) && small.len() < input.len(), "{small}");
}

#[test]
fn bad_calls_name_their_cause_and_write_nothing() {
    let directory = Directory::with("list one\n");
    fs::create_dir(directory.0.path().join("sub")).unwrap();
    let cases: [(&str, &[&str], &str); 8] = [
        (
            "small.txt",
            &["--runs", "20"],
            "neither flaky nor failing: the program passes alike with it in 20 worlds",
        ),
        ("small.txt", &["--max-output", "1"], "neither flaky nor failing, since its run is stopped"),
        ("sub/../the input é.txt", &[], "it is the input, which is never overwritten"),
        ("sub", &[], "not a plain file"),
        ("none/small.txt", &[], "cannot write to none/small.txt"),
        ("small.txt", &["--probability", "50"], "such as 0.5 or 50%"),
        ("small.txt", &["--samples", "5"], "add `--probability P`"),
        ("small.txt", &["--stdin", INPUT], "not `--stdin`"),
    ];
    for (output, more, said) in cases {
        let done = directory.run(output, more);
        assert_eq!(done.code, 2, "{done:?}");
        assert_has(&done.stderr, &[said]);
    }
    assert_eq!(
        (fs::read_dir(directory.0.path()).unwrap().count(), directory.read(INPUT).as_str()),
        (2, "list one\n")
    );

    let line = format!("ndwasm reduce {} --input - -o '{INPUT}' < '{INPUT}'", program("inputs", "-g"));
    assert_has(&paste(directory.0.path(), &line).stderr, &["it is the input"]);

    fs::File::create(directory.0.path().join(INPUT)).unwrap().set_len(1 << 30).unwrap();
    assert_has(&directory.run("small.txt", &[]).stderr, &["larger than 64 MiB"]);
}
