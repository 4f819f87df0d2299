//! Renders a report for GitHub Actions: annotations, and the summary of a job.

use super::{human, summary};
use crate::report::findings::{self, ListedFinding, Location};
use crate::report::text::{cut, inline};
use crate::report::{Report, Unbuilt};
use std::collections::HashMap;
use std::fmt::Write;

/// GitHub shows this many errors of a step, and as many warnings.
const MOST_ANNOTATIONS: usize = 10;
/// GitHub drops a summary of more than 1 MiB whole, so ours stays well below that.
const LONGEST_SUMMARY: usize = 512 << 10;
/// One long finding must not crowd the others out of the summary.
const LONGEST_FINDING: usize = 8 << 10;

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&inline(text)).replace(':', "%3A").replace(',', "%2C")
}

fn title(group: &[ListedFinding]) -> String {
    let more = if group.len() > 1 { format!(" and {} more", group.len() - 1) } else { String::new() };
    format!("{}: {}{more}", group[0].verdict().name(), cut(&group[0].test.full_name(), 200))
}

/// The findings that fail the call come first.
fn groups(report: &Report) -> Vec<Vec<ListedFinding<'_>>> {
    let mut groups = findings::grouped(report);
    groups.retain(|group| !group[0].test.known);
    groups.sort_by_key(|group| !group[0].test.is_fatal());
    groups
}

struct Annotation {
    is_error: bool,
    /// Annotations with the same topic tell a reader much the same thing.
    topic: String,
    location: Option<Location>,
    title: String,
    text: String,
}

impl Annotation {
    fn of_findings(report: &Report, group: &[ListedFinding]) -> Annotation {
        let first = group[0];
        let advice =
            first.cause.map(|cause| format!("\nhelp: {}", inline(&cause.advice))).unwrap_or_default();
        Annotation {
            is_error: first.test.is_fatal(),
            topic: first.rule(),
            location: Some(first.location(report)),
            title: title(group),
            text: format!("{}{advice}\nreplay: {}", inline(first.summary()), inline(first.replay())),
        }
    }

    fn of_unbuilt(report: &Report, target: &Unbuilt) -> Annotation {
        Annotation {
            is_error: target.is_fatal(),
            topic: "unbuilt".to_owned(),
            location: Some(Location::top_of(report, target.file.as_deref())),
            title: format!("unbuilt: {} of {}", target.module, target.package),
            text: inline(&target.reason),
        }
    }

    fn plain(is_error: bool, text: String) -> Annotation {
        Annotation { is_error, topic: String::new(), location: None, title: "ndwasm".to_owned(), text }
    }

    fn command(&self) -> String {
        let place = self.location.as_ref().map(|location| {
            let column = location.column.map(|column| format!("col={column},")).unwrap_or_default();
            format!("file={},line={},{column}", property(&location.file), location.line)
        });
        let level = if self.is_error { "error" } else { "warning" };
        format!(
            "::{level} {}title={}::{}\n",
            place.unwrap_or_default(),
            property(&self.title),
            data(&self.text)
        )
    }
}

/// Picks as many annotations as GitHub shows, from a list in order of rank. The topics take turns, so that many findings
/// of one kind do not hide another. The last annotation says how many were left out.
fn chosen(all: Vec<Annotation>) -> Vec<Annotation> {
    if all.len() <= MOST_ANNOTATIONS {
        return all;
    }
    let (is_error, left_out) = (all[0].is_error, all.len() - (MOST_ANNOTATIONS - 1));
    let mut counts: HashMap<String, usize> = HashMap::new();
    let turn = |annotation: Annotation| {
        (*counts.entry(annotation.topic.clone()).and_modify(|count| *count += 1).or_default(), annotation)
    };
    let mut in_turn = Vec::from_iter(all.into_iter().map(turn));
    in_turn.sort_by_key(|(turn, _)| *turn);
    let rest = Annotation::plain(
        is_error,
        format!("{left_out} more findings are in the job's summary and in the log"),
    );
    in_turn.into_iter().map(|(_, it)| it).take(MOST_ANNOTATIONS - 1).chain([rest]).collect()
}

/// The commands for what fails the call, and then for what is accepted.
pub fn annotations(report: &Report) -> String {
    let groups = groups(report);
    let all = (report.shortfall().into_iter().map(|words| Annotation::plain(true, words)))
        .chain(report.unbuilt.iter().map(|target| Annotation::of_unbuilt(report, target)))
        .chain(groups.iter().map(|group| Annotation::of_findings(report, group)));
    let (errors, warnings) = all.partition(|annotation| annotation.is_error);
    chosen(errors).iter().chain(&chosen(warnings)).map(Annotation::command).collect()
}

/// Markdown is not read inside a block of HTML, and a block ends only at an empty line. So there is none.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\n', "&#10;")
}

pub fn job_summary(report: &Report) -> String {
    let mut out = format!("### ndwasm\n\n{}\n", summary::closing(report, None).replace('\n', "  \n"));
    let unbuilt = anstream::adapter::strip_str(human::unbuilt(&report.unbuilt).trim_end()).to_string();
    if !unbuilt.is_empty() {
        _ = writeln!(out, "<pre>{}</pre>\n", escaped(&cut(&unbuilt, 4 * LONGEST_FINDING)));
    }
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
