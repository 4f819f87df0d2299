//! `ndwasm runner` under nextest.

use crate::driver::{NDWASM, assert_has, command, finish, root};
use crate::fixtures::{shell, with_runner};

#[test]
fn nextest_lists_and_runs_through_the_runner() {
    let directory = with_runner();
    let all = shell(&directory, "cargo nextest run --no-fail-fast --color never");
    assert_eq!(all.code, 100, "{}", all.stdout);
    assert_has(
        &all.stdout,
        &[
            "6 tests run: 4 passed, 2 failed, 1 skipped",
            "flaky: run::flakes",
            "unsupported: it starts a process",
        ],
    );
    assert_eq!(shell(&directory, "cargo nextest run -E 'not test(flakes) and not test(spawns)'").code, 0);
    assert_has(
        &shell(&directory, "cargo nextest run --run-ignored only --color never").stdout,
        &["0 passed, 1 failed"],
    );
}

#[test]
fn ndwasm_nextest_runs_it_for_linux() {
    let directory = with_runner();
    let all = shell(&directory, "ndwasm nextest run --no-fail-fast --color never -E 'not test(spawns)'");
    assert_eq!(all.code, 100, "{}", all.stdout);
    assert_has(
        &all.stdout,
        &["5 tests run: 4 passed, 1 failed", "flaky: run::flakes", "wasm64-unknown-linux-musl"],
    );
}

#[test]
fn nextest_partitions_the_tests_of_the_runner() {
    let shard = |number| {
        let mut cargo = command("cargo");
        cargo
            .current_dir(root("examples/logins"))
            .env("CARGO_TARGET_WASM32_WASIP1_RUNNER", format!("{NDWASM} runner"));
        finish(cargo.args([
            "nextest",
            "run",
            "--target=wasm32-wasip1",
            "--no-fail-fast",
            &format!("--partition=count:{number}/2"),
        ]))
    };
    let mut shards = [1, 2].map(shard);
    shards.sort_by_key(|done| done.code);
    assert_has(&shards[0].stderr, &["2 tests run: 2 passed"]);
    assert_has(
        &shards[1].stderr,
        &["2 tests run: 1 passed, 1 failed", "flaky: logins::token_carries_its_day"],
    );
}
