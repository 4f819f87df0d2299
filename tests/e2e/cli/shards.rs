//! Shards of a job, under `--partition` and under Bazel's variables, and `merge`.

use crate::driver::{NDWASM, assert_refused, command, finish, items, ndwasm_in, root, suite, tool};
use crate::fixtures::package;
use serde_json::Value;
use std::fs;
use std::path::Path;
use tempfile::TempDir;

const FILES: [&str; 3] = ["1.json", "2.json", "3.json"];

/// Writes the three shards of a job, and gives their reports.
fn shards(directory: &Path, job: &[&str], split: &str) -> [Value; 3] {
    [1, 2, 3].map(|number| {
        let (partition, file) = (format!("--partition={split}:{number}/3"), FILES[number - 1]);
        let done = ndwasm_in(directory, &[job, &[&partition, "-o", file]].concat());
        assert!(![2, 4].contains(&done.code), "{done:?}");
        serde_json::from_slice(&fs::read(directory.join(file)).unwrap()).unwrap()
    })
}

#[track_caller]
fn assert_merges(job: &[&str], split: &str) -> [Value; 3] {
    let directory = TempDir::new().unwrap();
    let parts = shards(directory.path(), job, split);
    let whole = ndwasm_in(directory.path(), &[job, &["--format=json"]].concat());
    let merged = ndwasm_in(directory.path(), &["merge", FILES[2], FILES[0], FILES[1], "--format=json"]);
    assert_eq!((merged.code, merged.stdout), (whole.code, whole.stdout), "{job:?}: {}", merged.stderr);
    parts
}

#[test]
fn the_shards_of_a_suite_merge_into_the_report_of_the_whole() {
    for (subcommand, split) in [("check", "hash"), ("attribute", "count")] {
        let parts = assert_merges(&[subcommand, &suite(), "--runs=300"], split);
        let sizes = parts.map(|part| items(&part["tests"]).len());
        assert!(sizes.iter().sum::<usize>() == 8 && !sizes.contains(&8), "{sizes:?}");
    }
    let manifest = root("examples/keystore/Cargo.toml").display().to_string();
    assert_merges(&["explore", "--manifest-path", &manifest, "--sequences=5"], "count");
}

#[test]
fn the_budget_cuts_the_same_worlds_in_any_shard_and_on_any_number_of_jobs() {
    let directory = TempDir::new().unwrap();
    for subcommand in ["check", "attribute"] {
        let job = [subcommand, &suite(), "--budget=20ms"];
        let parts = assert_merges(&job, "count");
        let is_cut = |test: &Value| test["cut_short"] == true && test["runs"].as_u64() > Some(50);
        assert!(parts.iter().flat_map(|part| items(&part["tests"])).any(is_cut), "{parts:?}");
        let [one, many] = ["--jobs=1", "--jobs=16"]
            .map(|jobs| ndwasm_in(directory.path(), &[&job[..], &[jobs, "--format=json"]].concat()).stdout);
        assert_eq!(one, many);
    }
    assert_merges(&["check", &suite(), "--budget=20ms", "--filter=counted"], "hash");
}

#[test]
fn one_test_is_split_by_its_worlds() {
    for seed in ["--seed=0", "--seed=1", "--seed=2"] {
        for test in ["rarely", "counted", "hostile", "pure", "skipped"] {
            let parts =
                assert_merges(&["check", &suite(), "--runs=901", seed, "--exact", "--filter", test], "hash");
            assert!(test != "counted" || parts.iter().all(|part| part["tests"][0]["runs"] == 301));
        }
    }
}

#[test]
fn missing_repeated_and_mismatched_shards_are_refused() {
    let directory = TempDir::new().unwrap();
    let (directory, suite) = (directory.path(), suite());
    shards(directory, &["check", &suite, "--runs=5"], "hash");
    assert_refused(directory, &["merge", "1.json", "3.json"], &["shard 2 of 3 is missing"]);
    assert_refused(directory, &["merge", "1.json", "2.json", "3.json", "2.json"], &["both shard 2"]);
    for options in [
        &["--partition=hash:3/3", "--seed=1"][..],
        &["--partition=hash:3/4"],
        &["--partition=count:3/3"],
        &[],
    ] {
        ndwasm_in(directory, &[&["check", &suite, "--runs=5", "-o", "other.json"], options].concat());
        assert_refused(directory, &["merge", "1.json", "2.json", "other.json"], &["1.json and other.json"]);
    }
    assert_refused(directory, &["merge", "other.json", "other.json"], &["is in both"]);
    assert_refused(directory, &["merge", &suite], &["no JSON report"]);
    assert_refused(directory, &["check", &suite, "--partition=hash:0/3"], &["M from 1 to N"]);
}

#[test]
fn bazels_variables_are_obeyed() {
    let directory = TempDir::new().unwrap();
    let files = [
        ("TEST_SHARD_STATUS_FILE", "status"),
        ("XML_OUTPUT_FILE", "test.xml"),
        ("TEST_PREMATURE_EXIT_FILE", "early"),
        ("TEST_TMPDIR", "."),
        ("TEST_UNDECLARED_OUTPUTS_DIR", "."),
    ];
    let shard = |index: &str| {
        let mut ndwasm = command(NDWASM);
        ndwasm.current_dir(&directory).env_clear().envs(files).args(["check", &suite()]);
        let variables = [
            ("TEST_TOTAL_SHARDS", "3"),
            ("TEST_SHARD_INDEX", index),
            ("TESTBRIDGE_TEST_ONLY", "first_name,pure"),
        ];
        let code = finish(ndwasm.envs(variables)).code;
        (code, fs::read_to_string(directory.path().join("test.xml")).unwrap().matches("<testcase ").count())
    };
    assert_eq!(["0", "1", "2"].map(shard), [(1, 1), (0, 1), (0, 0)]);
    assert_eq!(
        ["status", "ndwasm.html", "ndwasm/code", "early"].map(|it| directory.path().join(it).exists()),
        [true, true, true, false]
    );
    assert_eq!(shard("3").0, 2);
}

#[cfg(unix)]
#[test]
fn bazels_runfiles_may_be_links_which_no_other_mount_follows() {
    let source = "fn main() { assert_eq!(std::fs::read_to_string(\"/data/a\").unwrap(), \"text\") }";
    let directory = package(&[("real/a", "text"), ("real/reads.rs", source), ("runfiles/data/other", "")]);
    let at = |path: &str| directory.path().join(path);
    tool(command("rustc").current_dir(at("real")).args(["--target=wasm32-wasip1", "reads.rs"]));
    for (real, link) in [("real/a", "runfiles/data/a"), ("real/reads.wasm", "runfiles/reads.wasm")] {
        std::os::unix::fs::symlink(at(real), at(link)).unwrap();
    }
    let check = |runfiles: &str| {
        let mut check = command(NDWASM);
        check.current_dir(at("runfiles")).env("TEST_SRCDIR", at(runfiles));
        finish(check.args(["check", "reads.wasm", "--dir=data::/data"])).code
    };
    assert_eq!([check("runfiles"), check("real")], [0, 3]);
}
