//! Renders a report as SARIF 2.1.0, for code scanning.

use super::{json, summary};
use crate::report::findings::{self, ListedFinding, Location};
use crate::report::text::{inline, shown};
use crate::report::{Report, Unbuilt, Verdict};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const UNBUILT: &str = "unbuilt";
const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn render(report: &Report) -> String {
    // GitHub ignores `suppressions`, and closes an alert only once its result is gone.
    let (accepted, found): (Vec<_>, Vec<_>) =
        findings::grouped(report).concat().into_iter().partition(|it| it.test.accepted.is_some());
    let unbuilt = Vec::from_iter(report.unbuilt.iter().filter(|target| target.is_fatal()));
    let mut rules = BTreeMap::from_iter(found.iter().map(|finding| (finding.rule(), rule_of(*finding))));
    rules.extend(unbuilt.first().map(|_| (UNBUILT.to_owned(), rule_of_unbuilt())));
    let accepted = accepted.iter().map(|it| {
        format!(
            "{} is flaky, which is accepted: {}",
            it.test.full_name(),
            it.test.accepted.as_deref().unwrap_or_default()
        )
    });
    let notes = summary::notes(report).into_iter().chain(accepted).chain(report.shortfall());
    let notes = Vec::from_iter(notes.map(|note| json!({ "level": "note", "message": message(&note) })));
    let results = found
        .iter()
        .map(|finding| result(report, *finding))
        .chain(unbuilt.iter().map(|target| result_of_unbuilt(report, target)));
    json::render(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "ndwasm", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules.values()) } },
            "invocations": [{ "executionSuccessful": !report.interrupted, "toolExecutionNotifications": notes }],
            "results": Vec::from_iter(results),
        }],
    }))
}

/// Viewers make a link of `[text](target)` even in plain text.
fn message(text: &str) -> Value {
    json!({ "text": shown(text).replace("](", "] (") })
}

/// GitHub requires all three texts.
fn rule(id: &str, short: &str, full: &str, help: &str) -> Value {
    json!({ "id": id, "shortDescription": { "text": short }, "fullDescription": { "text": full }, "help": { "text": help } })
}

fn rule_of(finding: ListedFinding) -> Value {
    const REPLAY: &str = "Run the replay command of the result to see the same run again.";
    let (id, verdict) = (finding.rule(), finding.verdict());
    match (verdict, id.split_once('/').map(|(_, factors)| factors.replace('+', " and "))) {
        (_, Some(factors)) => rule(
            &id,
            &format!("A test's result depends on {factors}"),
            &format!(
                "The test gives two results in worlds that differ only in {factors}, so it can fail with no change to the code."
            ),
            &format!(
                "The location is where the difference enters the code, and the result says what to try. {REPLAY}"
            ),
        ),
        (Verdict::Limit, _) => rule(
            &id,
            "A test hits a limit",
            "A run of the test used more time, memory or output than it may, so the test was not checked.",
            &format!("Look for a loop that does not end, or raise the limit that the result names. {REPLAY}"),
        ),
        _ => rule(
            &id,
            "A test fails in every world",
            "The test did not pass in any world that was tried.",
            REPLAY,
        ),
    }
}

fn rule_of_unbuilt() -> Value {
    rule(
        UNBUILT,
        "A test target does not build",
        "A selected Cargo target does not build for WebAssembly, so none of its tests was checked.",
        "Mend the error, or accept the target in ndwasm.toml.",
    )
}

fn result_of_unbuilt(report: &Report, target: &Unbuilt) -> Value {
    let text = format!(
        "`{}` of {} does not build: {}\nhelp: {}",
        target.module,
        target.package,
        target.reason,
        target.advice()
    );
    json!({
        "ruleId": UNBUILT,
        "level": "error",
        "message": message(&text),
        "locations": [{ "physicalLocation": physical(&Location::top_of(report, target.file.as_deref())) }],
        "partialFingerprints": { "ndwasm/v1": &blake3::hash(target.id().in_full().as_bytes()).to_hex()[..32] },
    })
}

/// A column is left out, since ours count bytes and SARIF's do not.
fn physical(location: &Location) -> Value {
    let scheme = if location.file.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(&location.file, ESCAPED_IN_PATHS));
    json!({ "artifactLocation": { "uri": uri }, "region": { "startLine": location.line } })
}

fn result(report: &Report, finding: ListedFinding) -> Value {
    let (test, name) = (finding.test, finding.test.full_name());
    let location = json!({
        "physicalLocation": physical(&finding.location(report)),
        "logicalLocations": [{ "fullyQualifiedName": name, "kind": "function" }],
    });
    let sites = finding.cause.iter().flat_map(|cause| &cause.sites).enumerate().skip(1).filter_map(|(id, site)| {
        Some(json!({ "id": id, "physicalLocation": physical(&Location::of(report, &site.frame)?), "message": message(&site.label) }))
    });
    let advice = finding.cause.map(|cause| format!("\nhelp: {}", cause.advice)).unwrap_or_default();
    let text = format!("{name}: {}{advice}\nreplay: {}", inline(finding.summary()), finding.replay());
    let function =
        finding.cause.and_then(|cause| cause.sites.first()?.frame.function.as_deref()).unwrap_or_default();
    // The fingerprint has no line number, so that an alert outlasts an edit above its site.
    let identity = blake3::hash(
        [test.package.as_deref().unwrap_or_default(), &name, &finding.rule(), function].join("\n").as_bytes(),
    );
    let mut result = json!({
        "ruleId": finding.rule(),
        "level": if test.is_fatal() { "error" } else { "warning" },
        "message": message(&text),
        "locations": [location],
        "relatedLocations": Vec::from_iter(sites),
        "partialFingerprints": { "ndwasm/v1": &identity.to_hex()[..32] },
        "properties": { "replay": finding.replay() },
    });
    if test.known {
        result["baselineState"] = json!("unchanged");
    }
    result
}
