//! What a report with many findings puts first.

use crate::driver::{assert_has, items, json_in, marked, ndwasm_in, paste, test, text};
use crate::fixtures::{manifest, package};
use crate::linux::runs::package_of;

const BOUNDS: &str = "#![cfg(test)] use std::time::Instant;
    #[test] fn a_loose() { assert!(Instant::now().elapsed().as_millis() < 900) }
    #[test] fn b_tight() { assert!(Instant::now().elapsed().as_millis() < 5) }
    #[test] fn c_middling() { assert!(Instant::now().elapsed().as_millis() < 100) }";

#[test]
fn timing_findings_are_one_table_and_only_the_tight_ones_are_in_full() {
    let directory = package(&[("Cargo.toml", &manifest("bounds")), ("src/lib.rs", BOUNDS)]);
    let done = ndwasm_in(directory.path(), &["check"]);
    let rows = done.stdout.lines().filter(|line| line.contains(" ms  bounds::"));
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split_whitespace()).join(" ")));
    let wanted = [
        "5 ms bounds::b_tight src/lib.rs:3",
        "100 ms bounds::c_middling src/lib.rs:4",
        "900 ms bounds::a_loose src/lib.rs:2",
    ];
    assert_eq!(rows, wanted, "{done:?}");
    assert_has(&done.stdout, &["`--max-pause`", "flaky: bounds::b_tight", "3 flaky"]);
    assert_eq!((done.code, done.stdout.matches("= replay:").count()), (1, 1));
    assert_eq!(ndwasm_in(directory.path(), &["check", "--verbose"]).stdout.matches("= replay:").count(), 3);
}

#[test]
fn a_lock_wrapper_is_shown_beneath_its_caller() {
    let package = package_of("wrappers", "");
    let report = json_in(&package, &["check", "--vary=schedule"]);
    let cause = |name| &test(&report, name)["causes"][0];
    for (name, kind) in [("through_a_wrapper", "wrapped"), ("in_a_function_that_only_sounds_like_one", "own")]
    {
        let lines =
            ["read", "write"].map(|it| marked("tests/guests/programs/wrappers.rs", &format!("{kind} {it}")));
        let sites = items(&cause(name)["sites"]);
        let is_right = |site: &serde_json::Value| lines.iter().any(|line| site["line"] == *line);
        assert!(!sites.is_empty() && sites.iter().all(is_right), "{sites:#?}");
    }
    let shown = ndwasm_in(&package, &["check", "--vary=schedule", "--filter=through"]).stdout;
    assert_has(&shown, &["= inside: wrappers::held at tests/wrappers.rs:7:"]);
    let traced = paste(&package, &format!("{} --trace", text(&cause("through_a_wrapper")["replay"])));
    assert_has(&traced.stdout, &[", from tests/wrappers.rs:"]);
}

#[test]
fn a_pause_inside_the_library_is_shown_at_the_test() {
    let library = "pub fn stopwatch() -> impl Fn() -> u128 { let start = std::time::Instant::now(); move || start.elapsed().as_millis() }";
    let source = "#[test] fn is_quick() {\n assert!(timed::stopwatch()() < 100) }";
    let directory =
        package(&[("Cargo.toml", &manifest("timed")), ("src/lib.rs", library), ("tests/it.rs", source)]);
    let shown = ndwasm_in(directory.path(), &["check"]).stdout;
    assert_has(&shown, &["--> tests/it.rs:2:", "= inside: timed::stopwatch"]);
}

#[test]
fn the_file_of_the_line_to_change_comes_first() {
    let library = "use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
        pub static IS_UP: AtomicBool = AtomicBool::new(false);
        pub fn start() { std::thread::spawn(|| IS_UP.store(true, SeqCst)); }";
    let source =
        "#[test] fn starts() { timed::start(); std::thread::sleep(std::time::Duration::from_millis(10));
        assert!(timed::IS_UP.load(std::sync::atomic::Ordering::SeqCst)) }";
    let directory =
        package(&[("Cargo.toml", &manifest("timed")), ("src/lib.rs", library), ("tests/it.rs", source)]);
    let shown = ndwasm_in(directory.path(), &["check", "--vary=schedule"]).stdout;
    assert_has(&shown, &["--> tests/it.rs:", "::: src/lib.rs:3:"]);
}

#[test]
fn a_delay_in_code_that_shares_a_file_with_its_tests_is_shown_at_the_test() {
    let source = "use std::sync::{Arc, atomic::{AtomicBool, Ordering::SeqCst}};
        use std::{thread, time::{Duration, Instant}};
        pub fn start() -> Arc<AtomicBool> {
            let (flag, theirs) = { let flag = Arc::new(AtomicBool::new(false)); (flag.clone(), flag) };
            thread::spawn(move || { thread::sleep(Duration::from_millis(1)); theirs.store(true, SeqCst) });
            flag
        }
        pub fn lap() -> Duration { Instant::now().elapsed() }
        #[cfg(test)] mod tests { use super::*;
            #[test] fn is_quick() { assert!(lap().as_millis() < 100) }
            #[test] fn is_started() { let flag = start(); thread::sleep(Duration::from_millis(100)); assert!(flag.load(SeqCst)) }
        }";
    let directory = package(&[("Cargo.toml", &manifest("timed")), ("src/lib.rs", source)]);
    for factor in ["clock", "schedule"] {
        let report = json_in(directory.path(), &["check", "--vary", factor]);
        let (name, line) =
            if factor == "clock" { ("tests::is_quick", 10) } else { ("tests::is_started", 11) };
        let cause = &test(&report, name)["causes"][0];
        assert_eq!(cause["sites"][0]["line"], line, "{cause}");
        let shown = ndwasm_in(directory.path(), &["check", "--vary", factor, "--filter", name]).stdout;
        assert_has(&shown, &[&format!("--> src/lib.rs:{line}:")]);
    }
}

#[test]
fn a_cause_with_many_switches_leads_with_the_line_that_fails() {
    let step = "if last.swap(me, SeqCst) != me { changes.fetch_add(1, SeqCst); }\n";
    let source = format!(
        "use std::sync::atomic::{{AtomicU32, Ordering::SeqCst}};
        #[test] fn takes_few_turns() {{ let (last, changes) = (&AtomicU32::new(0), &AtomicU32::new(0));
        std::thread::scope(|scope| for me in 1..=3 {{ scope.spawn(move || {{\n{} }}); }});
        assert!(changes.load(SeqCst) < 14) }}",
        step.repeat(10)
    );
    let directory = package(&[("Cargo.toml", &manifest("turns")), ("src/lib.rs", &source)]);
    let call = ["check", "--vary=schedule", "--runs=2000"];
    let cause = &json_in(directory.path(), &call)["tests"][0]["causes"][0];
    let sites = items(&cause["sites"]);
    assert_eq!(sites[0]["line"], 15, "{cause}");
    assert!((2..=6).contains(&sites.len()), "{cause}");
    let shown = ndwasm_in(directory.path(), &call).stdout;
    assert_has(&shown, &["--> src/lib.rs:15:", "switches between threads", "= ends with:"]);
}

#[test]
fn a_clash_on_a_port_does_not_lead_with_a_closing_brace() {
    let binds = |name| {
        format!(
            "#[test] fn {name}() {{\nlet _held = std::net::TcpListener::bind(\"127.0.0.1:7878\").unwrap();\n}}\n"
        )
    };
    let directory =
        package(&[("Cargo.toml", &manifest("ports")), ("src/lib.rs", &(binds("a") + &binds("b")))]);
    let report = json_in(directory.path(), &["check", "--vary=order"]);
    for name in ["a", "b"] {
        let cause = &test(&report, name)["causes"][0];
        assert_has(text(&cause["sites"][0]["source"]), &["bind"]);
    }
}

#[test]
fn a_file_that_is_read_while_it_is_rewritten_leads_with_the_write() {
    let source = r#"#![cfg(test)] use std::{env, fs, io::Write, path::Path, thread};
        fn race(rewrite: fn(&Path)) {
            let path = env::temp_dir().join("state");
            fs::write(&path, "one").unwrap();
            thread::scope(|scope| {
                scope.spawn(|| rewrite(&path));
                assert_eq!(fs::read(&path).unwrap().len(), 3);
            });
        }
        #[test] fn in_one_call() { race(|path| fs::write(path, "two").unwrap()) }
        #[test] fn in_two_calls() { race(|path| fs::File::create(path).unwrap().write_all(b"two").unwrap()) }
        #[test] fn by_options() { race(|path| fs::File::options().write(true).truncate(true).open(path).unwrap().write_all(b"two").unwrap()) }
        #[test] fn beside_a_log() {
            let count = std::sync::Mutex::new(0);
            let add = |name| { let old = *count.lock().unwrap(); _ = fs::File::create(env::temp_dir().join(name)); *count.lock().unwrap() = old + 1 };
            thread::scope(|scope| { scope.spawn(|| add("one")); add("two") });
            assert_eq!(count.into_inner().unwrap(), 2);
        }"#;
    let directory = package(&[("Cargo.toml", &manifest("rewrites")), ("src/lib.rs", source)]);
    let report = json_in(directory.path(), &["check", "--vary=schedule"]);
    for (name, line) in [("in_one_call", 10), ("in_two_calls", 11), ("by_options", 12)] {
        let cause = &test(&report, name)["causes"][0];
        assert_eq!(cause["sites"][0]["line"], line, "{cause:#}");
        assert_has(text(&cause["advice"]), &["rename"]);
    }
    assert_has(text(&test(&report, "beside_a_log")["causes"][0]["advice"]), &["make the steps one"]);
}
