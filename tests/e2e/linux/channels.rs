//! Findings and refusals with pipes and inotify. The guests are in `tests/guests/linux`.

use crate::driver::{assert_has, json_in, marked, root, test};

const PACKAGE: &str = "tests/guests/linux";
const FILE: &str = "tests/channels.rs";

#[test]
fn each_test_with_channels_gets_its_verdict() {
    let report =
        json_in(&root(PACKAGE), &["check", "--locked", "--test=channels", "--fix=order", "--runs=200"]);
    for (name, mark) in [
        ("expects_two_writes_in_one_read", "second write"),
        ("reads_a_file_as_soon_as_it_is_made", "late content"),
    ] {
        let line = marked(&format!("{PACKAGE}/{FILE}"), mark);
        let site = &test(&report, name)["causes"][0]["sites"][0];
        assert!(
            site["factor"] == "schedule" && site["file"] == FILE && site["line"] == line,
            "{name}: {site:#}"
        );
    }
    for (name, verdict, said) in [
        ("writes_more_than_fits_before_it_reads", "fails", "the write end of pipe 1"),
        ("gives_pages_to_a_pipe", "unsupported", "`vmsplice`"),
    ] {
        let result = test(&report, name);
        assert_eq!(result["verdict"], verdict, "{result:#}");
        assert_has(&result.to_string(), &[said]);
    }
}
