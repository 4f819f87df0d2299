//! One test for each way in which a test can end. A name starts with its verdict.

use std::hint::black_box;
use std::{env, panic, process};

#[test]
#[should_panic(expected = "line 2")]
fn deterministic_with_the_expected_message() {
    panic!("line 1\nline {}", black_box(2));
}

#[test]
#[should_panic]
fn deterministic_with_any_payload() {
    panic::panic_any(7);
}

#[test]
#[should_panic(expected = "unseen")]
fn deterministic_under_a_silent_hook() {
    panic::set_hook(Box::new(|_| {}));
    panic!("unseen");
}

#[test]
fn deterministic_with_a_variable_that_it_set() {
    env::set_var("CI", "mine");
    env::remove_var("USER");
    assert_eq!((env::var("CI").ok().as_deref(), env::var_os("USER")), (Some("mine"), None));
}

#[test]
#[should_panic(expected = "wanted")]
fn fails_with_another_message() {
    eprintln!("wanted");
    panic!("something else");
}

#[test]
#[should_panic(expected = "outcomes.rs")]
fn fails_since_the_location_is_no_part_of_the_message() {
    panic!("something else");
}

#[test]
#[should_panic]
fn fails_without_a_panic() {}

#[test]
#[should_panic]
fn fails_since_an_abort_is_no_panic() {
    process::abort();
}

#[test]
fn fails_with_an_error() -> Result<(), String> {
    Err("no luck".to_owned())
}

#[test]
fn fails_with_an_exit_code() {
    process::exit(5);
}

#[test]
fn fails_in_two_ways() {
    assert!(env::var_os("CI").is_some());
    assert!(env::var_os("CI").is_none());
}

#[test]
#[ignore = "too slow"]
#[should_panic]
fn ignored_with_a_reason() {
    panic!();
}

#[test]
fn unsupported_with_a_process() {
    process::Command::new("true").status().unwrap();
}

#[test]
#[should_panic]
fn unsupported_although_the_missing_socket_panics() {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap();
}

#[test]
fn limit_in_a_world_that_is_not_the_baseline() {
    while env::var_os("CI").is_some() {
        println!("waiting for the build server");
    }
}

#[test]
fn unsupported_with_a_caught_panic() {
    assert!(panic::catch_unwind(|| panic!("caught")).is_err());
}

#[test]
fn unsupported_with_a_file_lock() {
    std::fs::File::create("/tmp/lock").unwrap().lock().unwrap();
}

#[test]
fn stable_since_its_work_takes_time() {
    let start = std::time::Instant::now();
    (0..1_000).for_each(|turn| _ = black_box(turn));
    assert!(start.elapsed().as_micros() > 5);
}
