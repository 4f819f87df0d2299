//! Tests that the sandbox refuses something, or that only say so. A name starts with its verdict.

use std::collections::HashSet;
use std::io::{Error, ErrorKind};
use std::process::Command;
use std::{env, fs, thread};

#[derive(Debug)]
enum Kind {
    UnsupportedVersion,
}

#[derive(Debug)]
#[allow(dead_code)]
struct ParseError {
    kind: Kind,
}

fn has_git() -> bool {
    Command::new("git").status().is_ok()
}

#[test]
fn fails_with_an_error_of_its_own() -> Result<(), ParseError> {
    Err(ParseError { kind: Kind::UnsupportedVersion })
}

#[test]
fn fails_with_an_io_error_of_its_own() -> Result<(), Error> {
    Err(Error::new(ErrorKind::Unsupported, "operation not supported on this platform"))
}

#[test]
fn fails_with_the_words_of_std() {
    panic!("no filesystem on wasm; condvar wait not supported; not supported on this platform");
}

#[test]
fn flaky_after_a_refusal_that_it_survives() {
    has_git();
    assert_eq!(HashSet::from([1, 2]).iter().next(), Some(&1));
}

#[test]
fn flaky_after_a_refusal_with_the_other_order() {
    has_git();
    assert_eq!(HashSet::from([1, 2]).iter().next(), Some(&2));
}

#[test]
fn flaky_where_only_the_baseline_is_refused() {
    assert!(env::var_os("CI").is_some() || has_git());
}

#[test]
fn flaky_where_only_another_world_is_refused() {
    assert!(env::var_os("CI").is_none() || has_git());
}

#[test]
fn flaky_beside_a_thread_that_panics_on_purpose() {
    thread::spawn(|| panic!("on purpose"));
    thread::sleep(std::time::Duration::from_secs(5));
    assert!(env::var_os("CI").is_none());
}

#[test]
fn stable_since_it_goes_on_without_what_was_refused() {
    has_git();
}

#[test]
#[should_panic(expected = "its own")]
fn stable_with_the_expected_panic_after_a_refusal() {
    has_git();
    panic!("its own");
}

#[test]
fn unsupported_although_it_hides_stds_error() {
    assert!(env::current_exe().is_ok());
}

#[test]
fn unsupported_although_it_hides_libcs_error() {
    let file = fs::File::create("/tmp/file").unwrap();
    assert!(file.set_permissions(file.metadata().unwrap().permissions()).is_ok());
}

#[test]
fn unsupported_by_a_panic_of_stds() {
    env::split_paths("a:b").count();
}
