//! A recording has the real machine's answers, repeats elsewhere, and holds only what was read.

use crate::driver::{
    Done, NDWASM, assert_has, assert_refused, command, finish, json_in, marked, ndwasm_in, only_site, paste,
    program, root, text,
};
use serde_json::Value;
use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use tempfile::TempDir;

const SOURCE: &str = "tests/guests/programs/recorded.rs";

/// A directory with the module, and with these files under `data`.
fn machine(files: &[&str]) -> TempDir {
    let directory = TempDir::new().unwrap();
    fs::copy(program("recorded", "-g"), directory.path().join("app.wasm")).unwrap();
    fs::create_dir(directory.path().join("data")).unwrap();
    files.iter().for_each(|name| {
        fs::write(directory.path().join("data").join(name), format!("text of {name}")).unwrap()
    });
    directory
}

fn record(directory: &Path, options: &[&str], job: &str) -> Done {
    let variables =
        [("SHOWN", "a value"), ("NEW_CHECKOUT", "1"), ("PASSWORD", "hunter2"), ("TMPDIR", "/var/a b")];
    let args = ["record", "app.wasm", "-o", "my run.json", "--dir", "data::/data"];
    finish(command(NDWASM).current_dir(directory).envs(variables).args(args).args(options).args(["--", job]))
}

fn replay(directory: &Path) -> Value {
    json_in(directory, &["replay", "my run.json"])
}

#[test]
fn the_real_machine_answers_and_another_repeats_it() {
    let (here, there) = (machine(&["c", "a", "d", "b"]), TempDir::new().unwrap());
    let (here, there) = (here.path(), there.path());
    fs::write(here.join("input"), "typed").unwrap();
    fs::File::open(here.join("data/a"))
        .unwrap()
        .set_modified(UNIX_EPOCH + Duration::from_secs(1_234))
        .unwrap();
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_nanos();
    let other = record(here, &["--stdin", "input"], "everything");
    let (before, done, after) = (now(), record(here, &["--stdin", "input"], "everything"), now());
    assert_eq!(done.code, 0, "{done:?}");

    let said = |done: &Done, start| {
        Vec::from_iter(done.stdout.lines().filter_map(|it| Some(it.strip_prefix(start)?.to_owned())))
    };
    assert!((before..after).contains(&said(&done, "date ")[0].parse().unwrap()));
    ["keys ", "random ", "input "]
        .iter()
        .for_each(|start| assert_ne!(said(&done, start), said(&other, start)));
    let real_order =
        fs::read_dir(here.join("data")).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    assert_eq!(said(&done, "entry "), Vec::from_iter(real_order));
    assert_has(&done.stdout, &["Ok(\"a value\")", "file text of a of 1234", "input typed"]);
    assert_has(
        &done.stderr,
        &["may hold secrets", "2 variables (SHOWN, TMPDIR)", "1 file (/data/a)", "'my run.json'"],
    );
    assert_eq!(fs::read(here.join("data/a")).unwrap(), b"text of a");

    ["app.wasm", "my run.json"]
        .iter()
        .for_each(|name| _ = fs::copy(here.join(name), there.join(name)).unwrap());
    let again = replay(there);
    assert_eq!(
        (text(&again["stdout"]), &again["notes"], &again["unreached"]),
        (&*done.stdout, &Value::Null, &Value::Null)
    );
    let unread = ndwasm_in(there, &["replay", "my run.json", "--", "other"]);
    assert_eq!(unread.code, 4);
    assert_has(&unread.stdout, &["/data/b", "--dir"]);
}

#[test]
fn a_listing_of_all_variables_does_not_save_them_all() {
    let directory = machine(&[]);
    assert_has(&record(directory.path(), &[], "list").stderr, &["1 variable (SHOWN)"]);
    assert_has(text(&replay(directory.path())["stdout"]), &["a value"]);
}

#[test]
fn a_recorded_value_is_shown_only_if_the_guest_prints_it() {
    let directory = machine(&[]);
    let done = record(directory.path(), &[], "secret");
    let said = done.stderr
        + &ndwasm_in(directory.path(), &["replay", "my run.json", "--trace"]).stdout
        + &ndwasm_in(directory.path(), &["attribute", "--from", "my run.json"]).stdout;
    assert_eq!(
        (
            said.matches("`PASSWORD` is set as").count(),
            said.contains("`PASSWORD` is set to \"1\""),
            said.contains("hunter2")
        ),
        (3, true, false),
        "{said}"
    );
}

#[test]
fn a_recording_that_the_timeout_ends_keeps_its_variables() {
    let directory = machine(&[]);
    assert_eq!(record(directory.path(), &["--timeout=300ms"], "hang").code, 3);
    assert_eq!(json_in(directory.path(), &["replay", "my run.json", "--timeout=300ms"])["outcome"], "limit");
}

#[test]
fn a_recorded_failure_is_reduced_to_its_cause() {
    let names = Vec::from_iter((0..40).map(|number| format!("{:02}", (number + 7) % 40)));
    let directory = machine(&Vec::from_iter(names.iter().map(String::as_str)));
    // By chance the host may list `00` first, as the baseline does. The job `first` then has no failure to record.
    let is_sorted_first =
        fs::read_dir(directory.path().join("data")).unwrap().next().unwrap().unwrap().file_name() == "00";
    for (job, factor) in
        [("flag", "env"), ("first", "fs")].into_iter().take(if is_sorted_first { 1 } else { 2 })
    {
        assert_eq!(record(directory.path(), &[], job).code, 134);
        let report = json_in(directory.path(), &["attribute", "--from", "my run.json"]);
        assert_eq!(only_site(&report["tests"][0]), (factor, "recorded.rs", marked(SOURCE, job)));
        assert_eq!(report["notes"], Value::Null);
        let replayed = paste(directory.path(), text(&report["tests"][0]["causes"][0]["replay"]));
        assert_eq!((replayed.code, replayed.stderr.contains("warning")), (1, false), "{replayed:?}");
    }
    record(directory.path(), &[], "nothing");
    assert_has(
        &ndwasm_in(directory.path(), &["attribute", "--from", "my run.json"]).stdout,
        &["has no cause"],
    );
}

#[test]
fn a_file_that_is_saved_by_digest_must_be_the_same() {
    let directory = machine(&["b"]);
    let directory = directory.path();
    assert_has(&record(directory, &["--digests"], "other").stderr, &["1 digest (/data/b)"]);
    fs::rename(directory.join("data"), directory.join("moved")).unwrap();
    assert_refused(directory, &["replay", "my run.json"], &["/data/b", "is missing"]);
    let moved = ["replay", "my run.json", "--dir", "moved::/data"];
    assert_has(&ndwasm_in(directory, &moved).stdout, &["text of b"]);
    fs::write(directory.join("moved/b"), "text of B").unwrap();
    assert_refused(directory, &moved, &["/data/b", "is another"]);
}

#[test]
fn many_reads_of_the_clock_make_a_small_recording() {
    let directory = machine(&[]);
    let done = record(directory.path(), &[], "reads");
    assert!(fs::metadata(directory.path().join("my run.json")).unwrap().len() < 1 << 20);
    assert_eq!(replay(directory.path())["stdout"], done.stdout);
}

#[test]
fn a_bad_recording_is_refused_and_no_input_is_overwritten() {
    let directory = machine(&[]);
    let (directory, path) = (directory.path(), directory.path().join("my run.json"));
    record(directory, &[], "list");
    let saved = fs::read_to_string(&path).unwrap();
    fs::write(&path, format!("\u{feff}{}", saved.replace('\n', "\r\n"))).unwrap();
    assert_eq!(replay(directory)["outcome"], "pass");
    for (text, said) in [
        (saved[..saved.len() / 2].to_owned(), "cut short"),
        (saved.replace("\"recording\": 1", "\"recording\": 2"), "later ndwasm"),
    ] {
        fs::write(&path, text).unwrap();
        assert_refused(directory, &["replay", "my run.json"], &["my run.json", said]);
    }
    assert_refused(directory, &["record", "app.wasm", "-o", "app.wasm"], &["never overwritten"]);
    assert_refused(directory, &["record", "app.wasm", "-o", "no/run"], &["does not exist"]);
}

#[test]
fn a_stored_recording_of_format_1_replays_as_it_was_made() {
    let report =
        json_in(&root("runner/src/fuzzing"), &["replay", "../../../tests/stored/format-1.recording"]);
    let stored: Value = serde_json::from_str(include_str!("../../stored/format-1.recording")).unwrap();
    assert_eq!(
        (&report["digest"], &report["notes"], &report["unreached"]),
        (&stored["digest"], &Value::Null, &Value::Null)
    );
}
