//! Renders a report as one page that needs no network.
//!
//! The page holds the report as data, and its script draws only what is in view. It sets all text as text.

use super::summary;
use super::timing::TimingTable;
use crate::report::{Milestone, Report, TestReport, findings, text};
use serde_json::{Value, json};

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// Escapes what would be invisible or would reverse the direction of text, and drops the stacks of sites, which are not shown.
fn prepare(value: &mut Value) {
    match value {
        Value::String(words) => *words = text::visible(words),
        Value::Array(items) => items.iter_mut().for_each(prepare),
        Value::Object(fields) => {
            if fields.contains_key("label") {
                fields.remove("stack");
            }
            fields.values_mut().for_each(prepare);
        }
        _ => {}
    }
}

/// `history` is that of `reduce`, if this is its report.
pub fn render(report: &Report, history: &[Milestone]) -> String {
    let mut groups = findings::grouped(report);
    let timing = TimingTable::of(report);
    groups.sort_by_key(|group| (!group[0].test.is_fatal(), group.iter().all(|it| timing.stands_for(it))));
    let found = |it: &findings::ListedFinding| json!({ "test": it.at.0, "cause": it.at.1, "verdict": it.verdict(), "summary": it.summary() });
    let titled = |test: &TestReport| {
        let mut fields = json!(test);
        fields["title"] = test.full_name().into();
        fields
    };
    let mut data = json!({
        "tests": Vec::from_iter(report.tests.iter().map(titled)),
        "unbuilt": Vec::from_iter(report.unbuilt.iter().filter(|target| target.is_fatal())),
        "groups": Vec::from_iter(groups.iter().map(|group| Vec::from_iter(group.iter().map(found)))),
        "timing": timing.cells(report),
        "closing": summary::closing(report, None).trim_end(),
        "notes": summary::notes(report),
        "history": history,
    });
    prepare(&mut data);
    // Nothing but a `<` can end a script, or start a comment in one. In a log, a `#` can start a command.
    let data = data.to_string().replace('<', "\\u003c").replace('#', "\\u0023");
    let assets = format!(
        "<style>\n{STYLE}</style>\n<script type=\"application/json\" id=\"data\">{data}</script>\n<script type=\"module\">\n{SCRIPT}</script>"
    );
    PAGE.replacen("<!-- assets -->", &assets, 1)
}
