//! One finding in full: its source lines, what happens there, and how to see it again.

use super::parts::{
    MOST_LINES, first_lines, paragraph, place, whereabouts, with, with_backtrace, with_turns,
};
use crate::report::findings::ListedFinding;
use crate::report::text::{inline, shown};
use crate::report::{Cause, Factor, Frame, Incident, Qualifier, Site, Step, TestReport, Verdict, source};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Snippet};
use ndwasm_model::units::count;
use std::collections::{BTreeMap, BTreeSet};

/// One finding in full, without colours.
pub fn plain(finding: ListedFinding) -> String {
    anstream::adapter::strip_str(shared(&[finding]).trim_end()).to_string()
}

/// Of several findings with one cause, shows the first in full and names the others.
pub(super) fn shared(group: &[ListedFinding]) -> String {
    let (first, others) = (group[0], &group[1..]);
    let shown_first = match (first.cause, &first.test.incident) {
        (Some(own), _) => cause(first.test, own),
        (None, Some(own)) => incident(first.test, own),
        (None, None) => return String::new(),
    };
    let whole = match first.cause.and_then(|cause| cause.action.as_ref()) {
        _ if others.is_empty() => shown_first,
        Some(_) => others.iter().filter_map(|it| it.cause).fold(shown_first, with_same_cause),
        None => {
            let names =
                Vec::from_iter(others.iter().take(MOST_LINES).map(|it| it.test.full_name())).join("\n");
            let more = if others.len() > MOST_LINES { "\n...; `--verbose` shows each" } else { "" };
            with(
                shown_first,
                "same cause",
                &format!("{}\n{names}{more}", count(others.len() as u64, "more test")),
            )
        }
    };
    paragraph(whole)
        + &first
            .cause
            .and_then(|cause| cause.test.as_ref())
            .map(|test| shown(test) + "\n")
            .unwrap_or_default()
}

fn titled(test: &TestReport, verdict: &'static str, action: Option<&String>) -> Group<'static> {
    let action = action.map(|action| format!(", in `{}`", inline(action))).unwrap_or_default();
    Group::with_title(
        if test.is_fatal() { Level::ERROR } else { Level::WARNING }
            .with_name(verdict)
            .primary_title(test.full_name() + &action),
    )
}

fn with_since<'a>(group: Group<'a>, test: &TestReport) -> Group<'a> {
    test.since.iter().fold(group, |group, since| with(group, "change", &since.words()))
}

fn cause<'a>(test: &TestReport, cause: &'a Cause) -> Group<'a> {
    let verdict = if cause.factors.is_empty() { Verdict::Fails } else { Verdict::Flaky };
    let mut group = titled(test, verdict.name(), cause.action.as_ref());
    let mut unplaced = Vec::new();
    let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for site in &cause.sites {
        match (&site.frame.file, site.frame.line, &site.source) {
            (Some(file), Some(line), Some(source)) => {
                by_file.entry(file).or_default().push((line, source, site))
            }
            _ => unplaced.push(site),
        }
    }
    let lead = cause.sites.first().and_then(|site| by_file.remove_entry(site.frame.file.as_ref()?));
    for (file, sites) in lead.into_iter().chain(by_file) {
        group = group.element(snippet(file, sites));
    }
    for site in &unplaced {
        group = with(group, site.factor.name(), &format!("{}, {}", site.label, whereabouts(&site.frame)));
    }
    let mut inside = Vec::from_iter(cause.sites.iter().filter_map(helper));
    inside.dedup();
    if !inside.is_empty() {
        group = with(group, "inside", &inside.join("\n"));
    }
    let spawns = BTreeSet::from_iter(cause.sites.iter().filter_map(spawn));
    if !spawns.is_empty() {
        group = with(group, "task", &Vec::from_iter(spawns).join("\n"));
    }
    if !cause.tests.is_empty() {
        group = with(group, "order", &cause.summary);
    }
    if cause.factors.is_empty() && cause.failure.as_ref().is_some_and(|it| !it.starts_with(&cause.summary)) {
        group = with(group, "cause", &cause.summary);
    }
    if !cause.steps.is_empty() {
        group = with(group, "steps", &cause.steps.join("\n"));
    }
    if let Some(likelihood) = cause.probability {
        let missed = if likelihood.met { "" } else { ", and was not shown to reach `--probability`" };
        group = with(group, "probability", &(likelihood.words() + missed));
    }
    // Of a long timeline, the end is nearest to the failure.
    let skipped = cause.timeline.len().saturating_sub(MOST_LINES);
    group =
        with_turns(group, if skipped == 0 { "in order" } else { "ends with" }, &cause.timeline[skipped..]);
    group = with_turns(group, "blocked", &cause.blocked);
    if cause.baseline_fails {
        group = with(group, "note", "it passes only when this happens, and fails in the baseline");
    }
    if let Some(margin) = &cause.margin {
        group = with(group, "margin", margin);
    }
    if let Some(failure) = &cause.failure {
        group = with(group, "fails with", &first_lines(failure));
    }
    if let Some(location) = &cause.location {
        group = with(group, "fails at", location);
    }
    if let Some(refused) = &cause.refused {
        group = with(group, "refused", &format!("where it fails, {refused}"));
    }
    if let Some(step) = &cause.step {
        group = with(group, "differs at", &difference(step));
    }
    if let Some(reason) = &test.accepted {
        group = with(group, "accepted", reason);
    }
    group = with(with_since(group, test), "help", &cause.advice);
    with(group, "replay", &cause.replay)
}

/// Where the async task of a site was spawned.
fn spawn(site: &Site) -> Option<String> {
    let Frame { file, line, .. } = site.spawned_at.as_ref()?;
    Some(format!(
        "line {} runs in a task that is spawned at {}:{}",
        site.frame.line?,
        file.as_ref()?,
        (*line)?
    ))
}

/// The helper or wrapper of the user's in which a site really lies, if its line is that of a caller.
fn helper(site: &Site) -> Option<String> {
    let inner = site.stack.iter().find(|frame| frame.own).filter(|frame| **frame != site.frame)?;
    let function = inner.function.as_ref()?;
    // A site at a test's name is not inside a call of that test.
    let is_same = site
        .frame
        .function
        .as_ref()
        .is_some_and(|name| function.split_once("::").is_some_and(|(_, path)| path == name));
    (!is_same).then_some(format!("{function} at {}", place(inner)?))
}

/// Another action of a harness that is flaky at the same lines.
fn with_same_cause<'a>(group: Group<'a>, cause: &Cause) -> Group<'a> {
    let lead = format!("in `{}`", cause.action.as_deref().unwrap_or_default());
    with(with(group, "also", &[&[lead], &cause.steps[..]].concat().join("\n")), "replay", &cause.replay)
}

/// The lines of one file that have sites, with those between them folded away.
fn snippet<'a>(
    file: &str,
    mut sites: Vec<(u32, &String, &Site)>,
) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    // The heading names the primary line, which is that of the first site.
    let lead = sites.first().map(|(line, _, site)| (*line, site.frame.column));
    sites.sort_by_key(|(line, _, site)| (*line, site.frame.column));
    sites.dedup_by_key(|(line, _, site)| (*line, site.frame.column, &site.label));
    let first = sites.first().map_or(1, |(line, ..)| *line);
    let (mut text, mut annotations, mut last) = (String::new(), Vec::new(), None);
    let mut start = 0;
    for (line, source, site) in sites {
        if last != Some(line) {
            // The renderer would show one line between two marked ones, whose text the report does not have.
            match last.map_or(0, |last| line - last) {
                2 => text += "\n...\n",
                gap => text += &"\n".repeat(gap as usize),
            }
            start = text.len();
            text += source;
        }
        last = Some(line);
        let span = source::expression(source, site.frame.column);
        let label = inline(&format!("{}: {}", site.factor, site.label));
        let kind = if lead == Some((line, site.frame.column)) {
            AnnotationKind::Primary
        } else {
            AnnotationKind::Context
        };
        annotations.push(kind.span(start + span.start..start + span.end).label(label));
    }
    Snippet::source(text).line_start(first as usize).path(inline(file)).annotations(annotations)
}

fn difference(step: &Step) -> String {
    let line = step.line.map(|line| format!(", line {line}")).unwrap_or_default();
    let how = if step.qualifier == Qualifier::OrderNonDet { ", in order only" } else { "" };
    let diff: String = step.diff.iter().map(|line| format!("\n{line}")).collect();
    format!(
        "step {} ({}{line}){how}; - is the baseline{diff}",
        step.index,
        step.path.as_ref().unwrap_or(&step.name)
    )
}

/// Where a test that always fails does so. A trap has only its stack to tell.
pub(super) fn failed_at(test: &TestReport) -> Option<String> {
    let Incident { location, stack, blocked, .. } = test.incident.as_ref()?;
    let is_trap = test.verdict == Verdict::Fails && blocked.is_empty();
    location.clone().or_else(|| stack.iter().filter(|frame| is_trap && frame.own).find_map(place))
}

fn incident<'a>(test: &TestReport, incident: &'a Incident) -> Group<'a> {
    // Beside a harness's causes, an incident is a run that was stopped.
    let verdict = if test.causes.is_empty() { test.verdict.name() } else { "stopped" };
    let mut group = titled(test, verdict, None);
    if let Some(location) = failed_at(test) {
        group = group.element(Origin::path(inline(&location)));
    }
    let name = if verdict == Verdict::Fails.name() { "fails with" } else { "stopped" };
    group = with(group, name, &first_lines(test.reason.as_deref().unwrap_or_default()));
    if let Some(other) = incident.other_tests.first() {
        let words = match incident.other_tests.len() {
            1 => format!("this world has `{other}` before it or beside it"),
            all => format!(
                "this world has `{other}` and {} before it or beside it",
                count(all as u64 - 1, "more test")
            ),
        };
        group = with(group, "order", &words);
    }
    if incident.deviating.iter().any(|factor| *factor != Factor::Order) {
        let factors = Vec::from_iter(incident.deviating.iter().map(|factor| factor.name())).join(", ");
        let note = format!(
            "the baseline does not end so, and this world deviates in {factors}; an endless loop that needs rare answers looks like this"
        );
        group = with(group, "note", &note);
    }
    group = with_turns(group, "blocked", &incident.blocked);
    // The message of a panic or a deadlock needs nothing more.
    if incident.location.is_none() && incident.blocked.is_empty() {
        for (name, output) in [("stdout", &incident.stdout), ("stderr", &incident.stderr)] {
            let lines: Vec<_> = output.lines().collect();
            if !output.trim().is_empty() && test.reason.as_deref() != Some(output.trim()) {
                group = with(
                    group,
                    name,
                    &first_lines(&lines[lines.len().saturating_sub(MOST_LINES)..].join("\n")),
                );
            }
        }
        group = with_backtrace(group, &incident.stack);
    }
    with(with_since(group, test), "replay", &incident.replay)
}
