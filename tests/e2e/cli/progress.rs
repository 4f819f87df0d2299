//! Answers come while other tests are still being checked, and their order changes no report.

use crate::driver::{NDWASM, command, json_in, test};
use crate::fixtures::{manifest, package};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

/// Its tests are sorted by name, so the one that is found first comes last.
const ENDLESS: &str = r#"
use std::hint::black_box;
#[test] fn a_never_ends() { (0..u64::MAX).for_each(|turn| _ = black_box(turn)) }
#[test] fn b_flakes() { assert!(std::env::var_os("CI").is_none()) }
"#;

/// The lines of standard error, up to the first that has `last` in it. The call is then killed.
fn said_until(source: &str, options: &[&str], last: &str) -> String {
    let directory = package(&[("Cargo.toml", &manifest("waits")), ("src/lib.rs", source)]);
    let mut ndwasm = command(NDWASM);
    ndwasm.current_dir(directory.path()).args(["check", "--jobs=1", "--timeout=5m"]).args(options);
    let mut child = ndwasm.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = String::new();
    for line in BufReader::new(child.stderr.take().unwrap()).lines() {
        said += &(line.unwrap() + "\n");
        if said.contains(last) {
            break;
        }
    }
    let has_ended = child.try_wait().unwrap().is_some();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(said.contains(last) && !has_ended, "{said}");
    said
}

#[test]
fn a_test_that_never_ends_holds_up_no_finding() {
    for options in [&[][..], &["--fix=order"]] {
        let said = said_until(ENDLESS, options, "1 of 2 tests left, 1 flaky");
        assert!(said.contains("found flaky: waits::b_flakes\n  env at src/lib.rs:4:"), "{said}");
    }
}

#[test]
fn every_test_has_a_few_worlds_before_any_has_many() {
    let source = ENDLESS.replace(
        "(0..u64::MAX).for_each(|turn| _ = black_box(turn))",
        "black_box(std::collections::HashSet::<u8>::new());",
    );
    let said = said_until(&source, &["--runs=100000000", "--fix=order"], " to go");
    assert!(said.contains("found flaky: waits::b_flakes"), "{said}");
}

#[test]
fn a_slow_test_is_still_tried_with_those_that_it_could_disturb() {
    let source = r#"
        use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
        static LEVEL: AtomicU8 = AtomicU8::new(0);
        #[test] fn slow() { let mut bytes = vec![0_u8; 1 << 16]; (0..1_400_000).for_each(|_| unsafe { bytes.as_mut_ptr().write_bytes(1, bytes.len()) }); LEVEL.store(1, SeqCst) }
        #[test] fn victim() { assert_eq!(LEVEL.load(SeqCst), 0) }
        #[test] fn apart() {}"#;
    let directory = package(&[("Cargo.toml", &manifest("late")), ("src/lib.rs", source)]);
    let report = json_in(directory.path(), &["check", "--filter=victim", "--filter=apart", "--vary=order"]);
    assert_eq!(test(&report, "victim")["causes"][0]["tests"][0], "slow");
    assert_eq!(test(&report, "apart")["verdict"], "stable");
}
