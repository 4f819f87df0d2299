//! Renders a report for GitHub Actions: annotations, and the summary of a job.

use super::findings::{self, Finding};
use super::text::{cut, inline};
use super::{Report, human, summary};
use std::fmt::Write;

/// GitHub shows no more annotations of a job, and drops a summary of more than 1 MiB whole.
const MOST_ANNOTATIONS: usize = 50;
const LONGEST_SUMMARY: usize = 512 << 10;
const LONGEST_FINDING: usize = 8 << 10;

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&inline(text)).replace(':', "%3A").replace(',', "%2C")
}

fn title(group: &[Finding]) -> String {
    let more = if group.len() > 1 { format!(" and {} more", group.len() - 1) } else { String::new() };
    format!("{}: {}{more}", group[0].verdict().name(), cut(&human::full_name(group[0].test), 200))
}

/// The findings that fail the call come first.
fn groups(report: &Report) -> Vec<Vec<Finding<'_>>> {
    let mut groups = findings::grouped(report);
    groups.retain(|group| !group[0].test.known);
    groups.sort_by_key(|group| !group[0].test.is_fatal());
    groups
}

/// One command for each group of findings.
pub fn annotations(report: &Report) -> String {
    let mut out = String::new();
    for group in groups(report).iter().take(MOST_ANNOTATIONS) {
        let first = group[0];
        let place = first.spot(report).map(|spot| {
            let column = spot.column.map(|column| format!("col={column},")).unwrap_or_default();
            format!("file={},line={},{column}", property(&spot.file), spot.line)
        });
        let advice =
            first.cause.map(|cause| format!("\nhelp: {}", inline(&cause.advice))).unwrap_or_default();
        let text = format!("{}{advice}\nreplay: {}", inline(first.summary()), inline(first.replay()));
        let level = if first.test.is_fatal() { "error" } else { "warning" };
        _ = writeln!(
            out,
            "::{level} {}title={}::{}",
            place.unwrap_or_default(),
            property(&title(group)),
            data(&text)
        );
    }
    out
}

/// Markdown is not read inside a block of HTML, and a block ends only at an empty line. So there is none.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\n', "&#10;")
}

pub fn job_summary(report: &Report) -> String {
    let mut out = format!("### ndwasm\n\n{}\n", summary::closing(report, None).replace('\n', "  \n"));
    for (index, group) in groups(report).iter().enumerate() {
        if out.len() > LONGEST_SUMMARY {
            return out + "The rest are in the log.\n";
        }
        let (open, first) = (if index == 0 { " open" } else { "" }, group[0]);
        let [title, summary, whole] =
            [title(group), cut(&inline(first.summary()), 200), cut(&human::plain(first), LONGEST_FINDING)]
                .map(|it| escaped(&it));
        _ = writeln!(
            out,
            "<details{open}><summary><code>{title}</code> <code>{summary}</code></summary><pre>{whole}</pre></details>\n"
        );
    }
    out
}
