//! Renders a report as SARIF 2.1.0, for code scanning.

use super::findings::{self, Finding, Spot};
use super::text::{inline, shown};
use super::{Report, Verdict, human, json, summary};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn render(report: &Report) -> String {
    let found = findings::grouped(report).concat();
    let rules = BTreeMap::from_iter(found.iter().map(|finding| (finding.rule(), rule(*finding))));
    let notes = Vec::from_iter(
        summary::notes(report).iter().map(|note| json!({ "level": "note", "message": message(note) })),
    );
    json::render(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "ndwasm", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules.values()) } },
            "invocations": [{ "executionSuccessful": !report.interrupted, "toolExecutionNotifications": notes }],
            "results": Vec::from_iter(found.iter().map(|finding| result(report, *finding))),
        }],
    }))
}

/// Viewers make a link of `[text](target)` even in plain text.
fn message(text: &str) -> Value {
    json!({ "text": shown(text).replace("](", "] (") })
}

fn rule(finding: Finding) -> Value {
    let about = match (finding.verdict(), finding.rule().split_once('/')) {
        (_, Some((_, factors))) => format!("A test's result depends on {}", factors.replace('+', " and ")),
        (Verdict::Limit, _) => "A test hits a limit".to_owned(),
        _ => "A test fails in every world".to_owned(),
    };
    json!({ "id": finding.rule(), "shortDescription": { "text": about } })
}

/// A column is left out, since ours count bytes and SARIF's do not.
fn physical(spot: &Spot) -> Value {
    let encoded = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let scheme = if spot.file.starts_with('/') { "file://" } else { "" };
    let uri = String::from_iter([scheme.to_owned()].into_iter().chain(spot.file.bytes().map(encoded)));
    json!({ "artifactLocation": { "uri": uri }, "region": { "startLine": spot.line } })
}

fn result(report: &Report, finding: Finding) -> Value {
    let (test, name) = (finding.test, human::full_name(finding.test));
    let mut location = json!({ "logicalLocations": [{ "fullyQualifiedName": name, "kind": "function" }] });
    if let Some(spot) = finding.spot(report) {
        location["physicalLocation"] = physical(&spot);
    }
    let sites = finding.cause.iter().flat_map(|cause| &cause.sites).enumerate().skip(1).filter_map(|(id, site)| {
        Some(json!({ "id": id, "physicalLocation": physical(&Spot::of(report, &site.frame)?), "message": message(&site.label) }))
    });
    let advice = finding.cause.map(|cause| format!("\nhelp: {}", cause.advice)).unwrap_or_default();
    let text = format!("{name}: {}{advice}\nreplay: {}", inline(finding.summary()), finding.replay());
    let function =
        finding.cause.and_then(|cause| cause.sites.first()?.frame.function.as_deref()).unwrap_or_default();
    // It has no line in it, so that an alert outlasts an edit above its site.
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
    if let Some(reason) = &test.accepted {
        result["suppressions"] = json!([{ "kind": "external", "justification": shown(reason) }]);
    }
    result
}
