//! The HTML report, in a real Chromium.

use crate::driver::{json, ndwasm_in, program, scratch, suite, text, tool};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// What `script` returns, in a window of this width that has drawn `page.html`. It may use `$` and `$$`.
fn ask(directory: &Path, width: u32, script: &str) -> Value {
    let frame = format!(
        r#"<iframe src="page.html" style="width: {width}px; border: 0"></iframe><pre id="answer"></pre><script>
        onload = async () => {{
            const page = frames[0], $ = (it) => page.document.querySelector(it), $$ = (it) => [...page.document.querySelectorAll(it)];
            const set = (id, value) => Object.assign($(id), {{ value }}).dispatchEvent(new Event("input"));
            answer.append(encodeURIComponent(JSON.stringify(await (async () => {{ {script} }})().catch(String))));
        }};</script>"#
    );
    fs::write(directory.join("frame.html"), frame).unwrap();
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--allow-file-access-from-files",
    ]);
    // Chromium does not start as root with its own sandbox on.
    chromium.args((tool(Command::new("id").arg("-u")).trim() == "0").then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", directory.join("profile").display()));
    let page =
        tool(chromium.args(["--virtual-time-budget=5000", "--dump-dom"]).arg(directory.join("frame.html")));
    let answer = page.split_once("<pre id=\"answer\">").unwrap().1.split_once("</pre>").unwrap().0;
    let mut parts = answer.split('%');
    let mut bytes = parts.next().unwrap().as_bytes().to_vec();
    parts.for_each(|part| {
        bytes.extend([u8::from_str_radix(&part[..2], 16).unwrap()].iter().chain(&part.as_bytes()[2..]))
    });
    serde_json::from_slice(&bytes).unwrap()
}

fn page_of(args: &[&str]) -> TempDir {
    let directory = TempDir::new_in(scratch("")).unwrap();
    ndwasm_in(directory.path(), &[args, &["-o", "page.html"]].concat());
    directory
}

#[test]
fn it_shows_each_finding_filters_and_copies() {
    let directory = page_of(&["check", &suite(), "--budget=1h"]);
    let seen = ask(
        directory.path(),
        360,
        r#"
        const counts = () => [$$("article").length, $$("tbody tr").length];
        const seen = { all: counts(), overflows: page.document.documentElement.scrollWidth > 360 };
        seen.injected = $$("img, article a, [src]").length + page.performance.getEntriesByType("resource").length;
        seen.hostile = $("article").textContent.includes("<\/script><img src=x");
        set('#factor', "clock");
        seen.clock = counts();
        set('#factor', "");
        set('#text', "FIRST_");
        seen.named = counts();
        seen.source = $("mark").textContent.includes("HashSet");
        seen.endings = $$(".sides pre").map((side) => side.lastChild.textContent[0]);
        seen.plots = $$("svg .curve").length;
        Object.defineProperty(page.navigator, "clipboard", { value: { writeText: async (it) => (seen.copied = it) } });
        $(".replay button").click();
        return seen;"#,
    );
    let report = json(&["check", &suite(), "--filter=first_name"]);
    let expected = json!({
        "all": [3, 8], "overflows": false, "injected": 0, "hostile": true, "clock": [1, 1], "named": [1, 1], "source": true,
        "endings": ["✓", "✗"], "plots": 1,
        "copied": text(&report["tests"][0]["causes"][0]["replay"]),
    });
    assert_eq!(seen, expected);
}

#[test]
fn a_race_has_a_lane_for_each_thread() {
    let directory = page_of(&[
        "check",
        &program("races_threads", "--test -g --target=wasm32-wasip1-threads"),
        "--filter=lost_update",
        "--budget=1h",
    ]);
    let lanes = ask(directory.path(), 900, r#"return $$("article:first-child .lanes th").length"#);
    assert!(lanes.as_u64() >= Some(2), "{lanes}");
}

#[test]
fn a_reduction_has_its_plot() {
    let directory = TempDir::new_in(scratch("")).unwrap();
    fs::write(directory.path().join("big"), "some input\n".repeat(50)).unwrap();
    let args = [
        "reduce",
        &program("unruly", "-O"),
        "--input=big",
        "-o",
        "small",
        "--format=html",
        "--",
        "exit-code",
    ];
    fs::write(directory.path().join("page.html"), ndwasm_in(directory.path(), &args).stdout).unwrap();
    assert_eq!(ask(directory.path(), 900, r#"return $("section svg").ariaLabel"#), "From 550 to 0 bytes");
}

#[test]
fn of_10_000_tests_only_a_page_is_drawn_and_any_can_be_found() {
    let (directory, mut report) =
        (TempDir::new_in(scratch("")).unwrap(), json(&["check", &suite(), "--filter=first_name"]));
    let copy = |number: u32| {
        let mut test = report["tests"][0].clone();
        (test["name"], test["causes"][0]["sites"][0]["line"]) =
            (format!("test_{number}").into(), (number + 1).into());
        test["causes"][0]["sites"][0]["stack"] = json!([]);
        test
    };
    report["tests"] = (0..10_000).map(copy).collect();
    fs::write(directory.path().join("big.json"), report.to_string()).unwrap();
    ndwasm_in(directory.path(), &["merge", "big.json", "-o", "page.html"]);
    let seen = ask(
        directory.path(),
        900,
        r#"
        const counts = () => [$$("article").length, $$("tbody tr").length], first = counts();
        $('#tests-more').click();
        const more = counts();
        set('#text', "test_9999");
        return [first, more, counts()];"#,
    );
    assert_eq!(seen, json!([[25, 200], [25, 400], [1, 1]]));
}
