//! What a whole call costs.

use crate::measure::{call, cargo, check, package, scratch, seconds, write};
use crate::row::Figure::Seconds;
use crate::row::Row;
use crate::row::Target::{Ahead, Within};
use std::path::PathBuf;

/// A package with this many tests, each of which has `body`.
pub fn package_of_tests(name: &str, count: usize, body: &str) -> PathBuf {
    let tests = String::from_iter(
        (0..count).map(|n| format!("#[test] fn test_{n}() {{ let n = {n}_u64; {body} }}\n")),
    );
    let shared = "pub static SHARED: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);";
    package(&format!("{name}{count}"), "lib.rs", &format!("{shared}\n{tests}"), "")
}

pub const PURE: &str = "assert_eq!(n.to_string().parse(), Ok(n));";

pub fn pure() -> Vec<Row> {
    let package = package_of_tests("pure", 3_000, PURE);
    let both = [check(&package, &[]), cargo(&package, &["nextest", "run", "--status-level=none"])];
    let [ours, theirs] = seconds(both.map(call)).map(Seconds);
    let measure = "Warm `check` of 3,000 pure tests".to_owned();
    vec![Row { measure, ours, peer: ("One `cargo nextest run`", theirs), target: Ahead(5.0) }]
}

pub fn mount() -> Vec<Row> {
    let reads = "#[test] fn reads() { _ = std::fs::read(\"/data/7\"); _ = std::time::SystemTime::now(); }";
    let package = package("reads", "lib.rs", reads, "");
    std::fs::create_dir_all(scratch("empty")).unwrap();
    (0..100_000).for_each(|name| write(&scratch("full").join(name.to_string()), "text"));
    let both = ["--dir=../full::/data", "--dir=../empty::/data"]
        .map(|mount| call(check(&package, &[mount, "--runs=5000"])));
    let [ours, empty] = seconds(both).map(Seconds);
    let measure = "`check` with 100,000 files mounted, and one read".to_owned();
    vec![Row { measure, ours, peer: ("An empty mount", empty), target: Within(1.2) }]
}
