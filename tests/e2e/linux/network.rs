//! The `net` factor finds each kind of flake and spares its twin, and a deadlock says what each thread waits for.

use crate::driver::{items, json_in, ndwasm_in, normalised, root, text};
use crate::findings::blame::assert_blamed;

const NETWORK: &str = "tests/guests/linux/tests/network.rs";

#[test]
fn each_deviation_is_blamed_on_its_line_and_no_twin_is_flaky() {
    let call = ["check", "--locked", "--test=network", "--runs=200", "--fix=order"];
    let check = |options: &[&str]| json_in(&root("tests/guests/linux"), &[&call, options].concat());
    assert_blamed(&check(&["--", "--skip=extreme_"]), NETWORK);
    assert_blamed(&check(&["--extreme", "--vary=net", "--", "extreme_"]), NETWORK);
    let healthy = check(&["--", "extreme_"]);
    assert_eq!(Vec::from_iter(items(&healthy["tests"]).iter().map(|it| text(&it["verdict"]))), ["stable"; 4]);
}

#[test]
fn a_deadlock_names_each_process_and_what_it_waits_for() {
    let call = ["check", "--locked", "--test=deadlocks", "--runs=5", "--fix=order", "--quiet"];
    insta::assert_snapshot!(normalised(&ndwasm_in(&root("tests/guests/linux"), &call).stdout));
}
