//! Renders reports for a terminal. A finding reads like a compiler's error.
//!
//! The text has colours in it, for a stream that strips them where they do not belong. All text
//! that a guest or a user may have chosen goes through [`text`].

use super::timing::TimingTable;
use super::{coverage, summary};
use crate::report::findings::{self, ListedFinding};
use crate::report::text::{self, inline, shown};
use crate::report::{
    Cause, Factor, Frame, Incident, Kind, ObservedValue, Outcome, Qualifier, Report, RunReport, Site, Step,
    TestReport, Turn, Unbuilt, Verbosity, Verdict, source,
};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use ndwasm_model::Trace;
use ndwasm_model::units::count;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::time::Duration;

pub use super::summary::closing;

/// A message, an output or a backtrace is cut after this many lines, so that a finding fits a screen. `replay` shows all.
const MOST_LINES: usize = 12;

/// The findings come last, where a reader of a long log looks first.
pub fn report(report: &Report, took: Option<Duration>) -> String {
    let lead = match Verbosity::Quiet.is_chosen() {
        true => String::new(),
        false => {
            summary::each_test(report)
                + &table(report)
                + &coverage::table(report)
                + &paragraphs(&summary::notes(report))
        }
    };
    lead + &unbuilt(&report.unbuilt) + &findings(report) + &closing(report, took)
}

/// The targets that do not build and are not accepted. Those with one reason stand together.
pub fn unbuilt(targets: &[Unbuilt]) -> String {
    let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for target in targets.iter().filter(|target| target.is_fatal()) {
        by_reason.entry((&target.package, &target.reason)).or_default().push(target);
    }
    let shown = by_reason.into_iter().map(|((package, reason), targets)| {
        let names = Vec::from_iter(targets.iter().map(|target| format!("`{}`", target.module))).join(", ");
        let title = Level::ERROR.with_name("unbuilt").primary_title(inline(&format!("{names} of {package}")));
        paragraph(with(with(Group::with_title(title), "did not build", reason), "help", &targets[0].advice()))
    });
    shown.collect()
}

impl Unbuilt {
    pub(crate) fn advice(&self) -> String {
        // A library's short name would accept its unit tests too.
        let in_full = self.id().module_names().pop().filter(|_| self.kind == Some(Kind::Doc));
        format!(
            "mend it, or add `[[accept]]` with `target = \"{}\"` and a `reason` to ndwasm.toml",
            in_full.as_ref().unwrap_or(&self.module)
        )
    }
}

/// Each cause, and each test that failed or hit a limit. Those that the earlier report has are only counted.
pub fn findings(report: &Report) -> String {
    let timing = TimingTable::of(report);
    let mut out = timing.words(report).map_or_else(String::new, |[title, rows, help]| {
        let title = Level::ERROR.with_name(Verdict::Flaky.name()).primary_title(title);
        paragraph(with(with(Group::with_title(title), "timing", &rows), "help", &help))
    });
    for mut group in findings::grouped(report) {
        if Verbosity::Verbose.is_chosen() {
            out.extend(group.iter().map(|it| shared(&[*it])));
            continue;
        }
        group.retain(|finding| !finding.test.known && !timing.stands_for(finding));
        if !group.is_empty() {
            out += &shared(&group);
        }
    }
    out
}

/// A test's findings in short, for while other tests are still being checked.
pub fn news(test: &TestReport) -> String {
    let site = |site: &Site| format!("{} {}: {}", site.factor, whereabouts(&site.frame), site.label);
    let causes =
        test.causes.iter().map(|cause| cause.sites.first().map_or_else(|| cause.summary.clone(), site));
    let lines =
        causes.chain(test.reason.iter().map(|reason| reason.lines().next().unwrap_or_default().to_owned()));
    let lines = String::from_iter(lines.map(|line| format!("  {}\n", inline(&text::cut(&line, 200)))));
    let at = failed_at(test).map(|location| format!(" at {}", inline(&location))).unwrap_or_default();
    format!("found {}: {}{at}\n{lines}", test.verdict.name(), test.full_name())
}

/// One finding in full, without colours.
pub fn plain(finding: ListedFinding) -> String {
    anstream::adapter::strip_str(shared(&[finding]).trim_end()).to_string()
}

/// Of several findings with one cause, shows the first in full and names the others.
fn shared(group: &[ListedFinding]) -> String {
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

pub fn paragraphs(notes: &[String]) -> String {
    notes.iter().map(|note| paragraph(Group::with_title(Level::NOTE.secondary_title(shown(note))))).collect()
}

/// A warning on a line of its own.
pub fn warning(words: &str) -> String {
    paragraph(Group::with_title(Level::WARNING.secondary_title(shown(words)))).trim_end().to_owned() + "\n"
}

pub(crate) fn paragraph(group: Group) -> String {
    Renderer::styled().render(&[group]) + "\n\n"
}

fn titled(test: &TestReport, verdict: &'static str, action: Option<&String>) -> Group<'static> {
    let action = action.map(|action| format!(", in `{}`", inline(action))).unwrap_or_default();
    Group::with_title(
        if test.is_fatal() { Level::ERROR } else { Level::WARNING }
            .with_name(verdict)
            .primary_title(test.full_name() + &action),
    )
}

pub(crate) fn with<'a>(group: Group<'a>, name: &'a str, words: &str) -> Group<'a> {
    group.element(Level::NOTE.with_name(name).message(shown(words)))
}

fn with_since<'a>(group: Group<'a>, test: &TestReport) -> Group<'a> {
    test.since.iter().fold(group, |group, since| with(group, "change", &since.words()))
}

fn first_lines(text: &str) -> String {
    let mut lines: Vec<_> = text.lines().take(MOST_LINES + 1).map(|line| text::cut(line, 400)).collect();
    if let Some(extra) = lines.get_mut(MOST_LINES) {
        *extra = "...".to_owned();
    }
    lines.join("\n")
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
    for (file, sites) in by_file {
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
    group = with_turns(group, "in order", &cause.timeline);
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
    Some(format!("{} at {}", inner.function.as_ref()?, place(inner)?))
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
        annotations.push(AnnotationKind::Primary.span(start + span.start..start + span.end).label(label));
    }
    Snippet::source(text).line_start(first as usize).path(inline(file)).annotations(annotations)
}

fn place(frame: &Frame) -> Option<String> {
    let column = frame.column.map(|column| format!(":{column}")).unwrap_or_default();
    Some(format!("{}:{}{column}", frame.file.as_ref()?, frame.line?))
}

fn whereabouts(frame: &Frame) -> String {
    match (place(frame), &frame.function) {
        (Some(place), _) => format!("at {place}"),
        (None, Some(function)) => format!("in `{function}`"),
        (None, None) => "outside the user's code".to_owned(),
    }
}

/// A table of who did what, and where.
fn with_turns<'a>(group: Group<'a>, name: &'a str, turns: &[Turn]) -> Group<'a> {
    let places: Vec<_> =
        turns.iter().map(|it| place(&it.frame).or(it.frame.function.clone()).unwrap_or_default()).collect();
    let who = turns.iter().map(|turn| inline(&turn.who()).chars().count()).max().unwrap_or(0);
    let at = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);
    let rows = turns.iter().zip(places).map(|(turn, place)| {
        let wait =
            turn.waits_for.as_ref().map(|it| format!(", waiting for {}", inline(it))).unwrap_or_default();
        format!("{:who$}  {place:at$}  {}{wait}", inline(&turn.who()), turn.action)
    });
    if turns.is_empty() {
        group
    } else {
        with(group, name, &first_lines(&rows.collect::<Vec<_>>().join("\n")))
    }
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
fn failed_at(test: &TestReport) -> Option<String> {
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

/// The frames up to the outermost one in the user's code. Repeats of a frame are folded into one line.
fn with_backtrace<'a>(group: Group<'a>, stack: &[Frame]) -> Group<'a> {
    let end = stack.iter().rposition(|frame| frame.own).map_or(stack.len(), |outermost| outermost + 1);
    let start = stack.iter().position(|frame| frame.own).unwrap_or(0).saturating_sub(3);
    let named = stack[start..end].chunk_by(|a, b| a.function == b.function).filter_map(|same| {
        let at = place(&same[0]).map(|place| format!(" at {place}")).unwrap_or_default();
        let times = if same.len() > 1 { format!(" ({} times)", same.len()) } else { String::new() };
        Some(format!("{}{at}{times}", same[0].function.as_ref()?))
    });
    let lines: Vec<_> = named.collect();
    if lines.is_empty() { group } else { with(group, "backtrace", &first_lines(&lines.join("\n"))) }
}

/// From `attribute`: for each test that made a choice, how each factor did alone.
fn table(report: &Report) -> String {
    let tests = report.tests.iter().filter(|test| test.verdict != Verdict::Deterministic);
    let rows: Vec<_> = tests.filter_map(|test| Some((test.full_name(), test.rates.as_ref()?))).collect();
    let Some(width) = rows.iter().map(|(name, _)| name.chars().count()).max() else { return String::new() };
    let mut out = "Worlds that disagreed when one factor deviated alone:\n".to_owned();
    for (name, rates) in rows {
        let cells = rates.iter().map(|(factor, rate)| format!("{factor} {}/{}", rate.disagreed, rate.runs));
        _ = writeln!(out, "  {name:width$}  {}", cells.collect::<Vec<_>>().join(", "));
    }
    out + "\n"
}

/// The report of one run, which is printed after the guest's own output.
pub fn run(report: &RunReport) -> String {
    let mut out = String::new();
    for ObservedValue { step, name, value } in &report.observed {
        _ = writeln!(out, "{}", inline(&text::cut(&format!("step {step}: {name} = {value}"), 400)));
    }
    if let Some(trace) = &report.trace {
        let places: Vec<_> = trace
            .iter()
            .map(|it| place(&it.frame).or(it.frame.function.clone()).unwrap_or_default())
            .collect();
        let width = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);
        let first = if trace.len() == Trace::LONGEST { "The first " } else { "" };
        _ = writeln!(out, "{first}{}, with * on each that deviates:", count(trace.len() as u64, "choice"));
        for (choice, place) in trace.iter().zip(places) {
            let callers =
                choice.callers.iter().filter_map(self::place).map(|place| format!(", from {place}"));
            let mark = if choice.deviates { '*' } else { ' ' };
            _ = writeln!(
                out,
                "{}",
                inline(&format!(
                    "{mark} {:6}  {place:width$}  {}{}",
                    choice.factor,
                    choice.answer,
                    String::from_iter(callers)
                ))
            );
        }
        out.push('\n');
    }
    report.strace.iter().for_each(|calls| out += &(super::strace::calls(calls) + "\n"));
    out + &ending(report)
}

/// How a run ended, and in which world.
pub fn ending(report: &RunReport) -> String {
    let (level, name, reason) = match report.outcome {
        Outcome::Pass => (Level::NOTE, "passes", ""),
        Outcome::Fail => (Level::ERROR, "fails", "fails with"),
        Outcome::Limit => (Level::ERROR, "limit", "stopped"),
        Outcome::Unsupported => (Level::WARNING, "unsupported", "stopped"),
    };
    let title = inline(&format!("{}::{}", report.module, report.name));
    let mut group = Group::with_title(level.with_name(name).primary_title(title));
    let world =
        if report.deviations.is_empty() { "the baseline".to_owned() } else { report.deviations.join("\n") };
    group = with(group, "world", &first_lines(&world));
    if !report.unreached.is_empty() {
        group = with(group, "never reached", &first_lines(&report.unreached.join("\n")));
    }
    if let Some(words) = &report.reason {
        group = with(group, reason, &first_lines(words));
    }
    if report.guest_exit_code.is_none() {
        group = with_backtrace(group, &report.stack);
    }
    if let Some(steps) = report.verified {
        group = with(
            group,
            "verified",
            &format!("a second run had the same memory in {}", count(steps as u64, "comparison")),
        );
    }
    paragraph(with(group, "digest", &report.digest)).trim_end().to_owned() + "\n"
}
