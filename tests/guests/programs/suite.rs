//! A suite with one of each kind of result. With `--cfg fixed` its map is sorted.

use std::collections::HashSet;
use std::io::Write;
use std::time::{Duration, Instant};

fn names() -> Vec<u8> {
    let mut names: Vec<_> = (0..9).collect::<HashSet<_>>().into_iter().collect(); // site: names
    if cfg!(fixed) {
        names.sort_unstable();
    }
    names
}

#[test]
fn a_deadline() {
    let start = Instant::now();
    assert!(start.elapsed() < Duration::from_secs(1));
}

#[test]
fn first_name() {
    assert_ne!(names()[0], 8);
}

#[test]
fn last_name() {
    assert_ne!(names()[8], 0);
}

#[test]
fn rarely() {
    let names = names();
    // Only a rare world asks for a variable.
    if names[..2] == [7, 6] {
        _ = std::env::var("CI");
    }
    assert_ne!(names[..3], [8, 7, 6]);
}

#[test]
fn counted() {
    let names = names();
    if names[..2] == [7, 6] {
        _ = std::env::var("CI");
    }
    assert_eq!(names.len(), 9);
}

#[test]
fn hostile() {
    _ = std::io::stdout().write_all(b"\xff\0\x1b[31m\n::error::printed\n");
    panic!("</script><img src=x onerror=alert(1)> ]]> [a](http://b) \u{ffff}\u{202e}\x1b[2J\n\n::error::thrown\n##[error]");
}

#[test]
fn pure() {
    assert_eq!("a".repeat(2), "aa");
}

#[test]
#[ignore = "slow"]
fn skipped() {}
