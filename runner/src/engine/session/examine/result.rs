//! Turns the finding about one test into its part of the report.

use crate::engine::coverage::measure::FoundWorlds;
use crate::engine::describe::Described;
use crate::engine::session::loading::cases::Case;
use crate::engine::session::loading::naming::Named;
use crate::engine::{Covered, Finding, needed_by};
use crate::report::{Report, TestReport};
use crate::wasm::{Entry, Place, interrupt};
use ndwasm_model::World;
use ndwasm_model::units::count;
use std::collections::BTreeSet;

/// One test that has its verdict.
pub struct Examined {
    pub report: TestReport,
    pub notes: Vec<String>,
    pub worlds: FoundWorlds,
    /// Set if it had only a stride of its worlds.
    pub covered: Option<Covered>,
    /// The lines of source that its report may have read.
    pub quoted: BTreeSet<Place>,
}

impl Examined {
    pub(super) fn ignored(Case { module, test, .. }: &Case, reason: &str) -> Examined {
        let report = Described { test, naming: &Named::of(module, test) }.ignored(reason);
        Examined {
            report,
            notes: module.notes(),
            worlds: FoundWorlds::default(),
            covered: None,
            quoted: BTreeSet::new(),
        }
    }

    /// `base` has the deviations that all worlds of the test had.
    pub(super) fn of(case: &Case, finding: Finding, base: World, covered: Option<Covered>) -> Examined {
        let (Case { module, test, .. }, base) = (case, needed_by(&finding, base));
        let (worlds, quoted) = (FoundWorlds::of(&finding, &base), quoted(case, &finding));
        let mut notes = notes_on_test(case, &finding);
        let report = Described { test, naming: &Named { base, ..Named::of(module, test) } }.finding(finding);
        notes.splice(..0, notes_on_module(case, &report));
        Examined { report, notes, worlds, covered, quoted }
    }
}

fn quoted(case: &Case, finding: &Finding) -> BTreeSet<Place> {
    let stacks = finding.causes.iter().flat_map(|cause| {
        cause.sites.iter().map(|site| &site.stack).chain(cause.thread_events.iter().map(|event| &event.stack))
    });
    let places = stacks.flatten().filter_map(|frame| frame.place.clone());
    places.chain(case.test.declared.clone().filter(|_| !finding.causes.is_empty())).collect()
}

fn notes_on_test(case: &Case, finding: &Finding) -> Vec<String> {
    let stale = (finding.stale_worlds > 0).then(|| {
        format!(
            "{} no longer reached all of the deviations, and so proved nothing; the test has changed since it was saved",
            count(finding.stale_worlds as u64, "saved regression"),
        )
    });
    let unreduced = finding.causes.iter().any(|cause| cause.is_cut_short).then(|| {
        "it is slow, so the search for its cause was ended early; not each site that is shown may be needed".to_owned()
    });
    stale.into_iter().chain(unreduced).map(|note| format!("{}: {note}", case.id().in_full())).collect()
}

fn notes_on_module(case: &Case, report: &TestReport) -> impl Iterator<Item = String> {
    let lacks_lines =
        report.causes.iter().flat_map(|cause| &cause.sites).any(|site| site.frame.line.is_none());
    let notes = [
        (
            case.test.entry == Entry::Libtest,
            "libtest runs some of its tests, so `order` is not varied for those, and libtest's own reads count as theirs",
        ),
        (
            matches!(case.test.entry, Entry::Trial(_)) && case.plan.has_other_tests,
            "libtest-mimic runs its tests, each alone, so `order` is not varied for them",
        ),
        (
            lacks_lines,
            "it has no debug information for your code, so sites have no line; build it with `-g`, or with \
             `debug = \"line-tables-only\"` in its Cargo profile",
        ),
    ];
    let notes = notes.into_iter().filter(|(applies, _)| *applies);
    case.module
        .notes()
        .into_iter()
        .chain(notes.map(|(_, note)| format!("{}: {note}", case.module.source.name)))
}

/// The report of these cases, which are among `selected` tests. It has one test for each, in their order, unless it is
/// interrupted.
pub fn report_of<'a>(
    cases: impl IntoIterator<Item = (&'a Case, Option<Examined>)>,
    selected: usize,
) -> Report {
    let (mut report, mut notes) = (Report::of(Vec::new()), BTreeSet::new());
    for (case, examined) in cases {
        match examined {
            Some(examined) => {
                report.tests.push(examined.report);
                report.notes.extend(examined.notes.into_iter().filter(|note| notes.insert(note.clone())));
            }
            None => report.unfinished.extend(case.test.ignored.is_none().then(|| case.id())),
        }
    }
    if interrupt::is_asked() {
        report.interrupted = true;
        let all = count(selected as u64, "test");
        report.notes.push(format!("interrupted, with {} of {all} not finished", report.unfinished.len()));
    }
    report
}
