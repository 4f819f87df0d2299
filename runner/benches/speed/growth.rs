//! How time and memory grow with the work.

use crate::measure::{call, check, guest, package, peak, scratch, seconds};
use crate::row::Figure::{Kibibytes, Seconds};
use crate::row::Row;
use crate::row::Target::Within;
use crate::suites::{PURE, package_of_tests};
use std::process::Command;

const SHARING: &str = "SHARED.fetch_add(n, std::sync::atomic::Ordering::SeqCst);";

pub fn memory() -> Vec<Row> {
    let chooses =
        package("chooses", "lib.rs", "#[test] fn chooses() { std::collections::HashSet::from([1, 2]); }", "");
    let [_, ours, few] =
        ["--runs=1", "--runs=1000000", "--runs=10000"].map(|runs| Kibibytes(peak(&check(&chooses, &[runs]))));
    let of_worlds = Row {
        measure: "Peak memory at 1,000,000 worlds".to_owned(),
        ours,
        peer: ("At 10,000", few),
        target: Within(1.1),
    };

    const SIZE: u64 = 200 << 20;
    let reads = package("large", "lib.rs", "#[test] fn reads() { std::fs::read(\"data\").unwrap(); }", "");
    std::fs::File::create(scratch("large/data")).and_then(|file| file.set_len(SIZE)).unwrap();
    let [_, ours] = [(); 2].map(|()| Kibibytes(peak(&check(&reads, &["--jobs=1"]))));
    let measure = "Peak memory of one job that reads a large file".to_owned();
    vec![
        of_worlds,
        Row { measure, ours, peer: ("The file", Kibibytes((SIZE >> 10) as f64)), target: Within(1.5) },
    ]
}

/// The time and the memory of a call with `size` of something, and with ten times that.
fn rows(what: &str, size: usize, command: impl Fn(usize) -> Command) -> [Row; 2] {
    let sizes = [size, 10 * size];
    let times = seconds(sizes.map(|size| call(command(size)))).map(Seconds);
    let peaks = sizes.map(|size| Kibibytes(peak(&command(size))));
    [("Time", times), ("Memory", peaks)].map(|(cost, [small, large])| Row {
        measure: format!("{cost} at {} {what}", 10 * size),
        ours: large,
        peer: ("At a tenth", small),
        target: Within(10.0),
    })
}

pub fn tenfold() -> Vec<Row> {
    let of_test = |what, test: &str, size| {
        rows(what, size, |size| {
            let mut check = check(
                &guest("speed"),
                &["--test=growth", "--exact", "--filter", test, "--fix=order", "--runs=8"],
            );
            check.args(["--compare=output", &format!("--env=COUNT={size}")]);
            check
        })
    };
    let all = [
        rows("tests", 300, |count| check(&package_of_tests("pure", count, PURE), &[])),
        rows("tests that share a static", 1_000, |count| {
            check(&package_of_tests("sharing", count, SHARING), &[])
        }),
        of_test("sockets", "opens_sockets", 1_000),
        of_test("processes", "starts_processes", 200),
        of_test("threads", "spawns_threads", 1_000),
        of_test("files", "writes_files", 5_000),
        of_test("lines of output", "prints", 100_000),
        of_test("lines of output that differs", "prints_in_any_order", 100_000),
    ];
    all.into_iter().flatten().collect()
}
