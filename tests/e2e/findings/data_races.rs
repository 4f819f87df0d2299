//! Races on plain memory, and schedules of many threads.

use crate::driver::{assert_has, items, json_in, marked, paste, test, text};
use crate::fixtures::{manifest, package};
use crate::linux::runs::{assert_named_verdicts, package_of};

#[test]
fn a_data_race_is_flaky_if_it_changes_the_result_and_replays() {
    let package = package_of("data_races", "");
    for target in ["wasm64-unknown-linux-musl", "wasm32-wasip1-threads"] {
        let report = json_in(&package, &["check", "--vary=schedule", "--runs=800", "--target", target]);
        assert_eq!(items(&report["tests"]).len(), 7);
        assert_named_verdicts(&report);
        for (name, site) in
            [("flaky_with_a_lost_update", "addition"), ("flaky_through_an_accessor_of_std", "accessor")]
        {
            let cause = &test(&report, name)["causes"][0];
            let line = marked("tests/guests/programs/data_races.rs", site);
            let sites = items(&cause["sites"]);
            assert!(!sites.is_empty() && sites.iter().all(|site| site["line"] == line), "{sites:#?}");
            assert_has(text(&cause["advice"]), &["no order between them"]);
            assert_eq!(paste(&package, &format!("{} --verify", text(&cause["replay"]))).code, 1);
        }
    }
}

#[test]
fn a_trap_is_blamed_on_addresses_only_in_a_package_with_unsafe_code() {
    let library = "pub fn peek(address: usize) -> u8 { unsafe { (address as *const u8).read_volatile() } }";
    let source = "#[test] fn peeks() {
        let block = Box::new(0_u8);
        let address = &raw const *block as usize;
        peeker::peek(if address & 16 == 0 { address } else { 8 });
    }";
    let dependency = package(&[("Cargo.toml", &manifest("peeker")), ("src/lib.rs", library)]);
    let manifest = format!("{}\n[dependencies]\npeeker.path = {:?}\n", manifest("user"), dependency.path());
    let checked = |more: &str| {
        let directory = package(&[("Cargo.toml", &manifest), ("src/lib.rs", &format!("{source}{more}"))]);
        test(&json_in(directory.path(), &["check", "--vary=layout"]), "peeks").clone()
    };
    assert_eq!(checked("pub unsafe fn unused() {}")["causes"][0]["factors"][0], "layout");
    let safe = checked("");
    assert_eq!(safe["verdict"], "unsupported");
    assert_has(text(&safe["reason"]), &["has no unsafe code"]);
}
