//! A report as a list of things to fix: the findings that every format shows, grouped and ranked.

use super::{Cause, Factor, Frame, Report, TestReport, Verdict};
use std::collections::HashMap;

/// One cause of a test or, without one, the run that failed or hit a limit.
#[derive(Clone, Copy)]
pub struct ListedFinding<'a> {
    pub test: &'a TestReport,
    pub cause: Option<&'a Cause>,
    /// The test's position in the report, and the cause's in the test.
    pub at: (usize, Option<usize>),
}

/// A line of a file in the repository.
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: Option<u32>,
}

/// What is the same for all findings that one change would fix.
#[derive(PartialEq, Eq, Hash)]
enum GroupKey<'a> {
    Sites {
        factors: &'a [Factor],
        sites: Vec<(Option<String>, Option<u32>)>,
        tests: &'a [String],
        harness: Option<usize>,
    },
    Failure(&'a str, &'a Option<String>),
    /// A finding that shares nothing with another, by its position.
    Alone((usize, Option<usize>)),
}

impl Location {
    /// The first line of a file or, without one, of the workspace's manifest.
    pub fn top_of(report: &Report, file: Option<&str>) -> Location {
        Location::at(report, file.unwrap_or("Cargo.toml"), 1, None)
    }

    pub fn of(report: &Report, frame: &Frame) -> Option<Location> {
        Some(Location::at(report, frame.file.as_ref()?, frame.line.filter(|it| *it > 0)?, frame.column))
    }

    fn at(report: &Report, file: &str, line: u32, column: Option<u32>) -> Location {
        let file = file.replace('\\', "/");
        let directory = report.folder.as_ref().filter(|_| !file.starts_with('/'));
        Location { file: directory.map_or(file.clone(), |it| format!("{it}/{file}")), line, column }
    }
}

/// The frame of `file:line` or `file:line:column`.
fn located(location: &str) -> Option<Frame> {
    let number = |text: &'_ str| {
        text.rsplit_once(':').and_then(|(rest, last)| Some((rest.to_owned(), last.parse::<u32>().ok()?)))
    };
    let (rest, last) = number(location)?;
    let (file, line, column) =
        number(&rest).map_or((rest, last, None), |(file, line)| (file, line, Some(last)));
    Some(Frame { file: Some(file), line: Some(line), column, ..Frame::default() })
}

impl<'a> ListedFinding<'a> {
    pub fn verdict(self) -> Verdict {
        match self.cause {
            Some(cause) if cause.factors.is_empty() => Verdict::Fails,
            Some(_) => Verdict::Flaky,
            None if self.test.verdict == Verdict::Fails && self.test.causes.is_empty() => Verdict::Fails,
            None => Verdict::Limit,
        }
    }

    /// `flaky/hash`, `fails` or `limit`.
    pub fn rule(self) -> String {
        let factors = self.cause.iter().flat_map(|cause| &cause.factors).map(|factor| factor.name());
        let factors = Vec::from_iter(factors).join("+");
        format!("{}{}{factors}", self.verdict().name(), if factors.is_empty() { "" } else { "/" })
    }

    /// What happens, in one line.
    pub fn summary(self) -> &'a str {
        let whole =
            self.cause.map_or(self.test.reason.as_deref().unwrap_or_default(), |cause| &cause.summary);
        whole.lines().next().unwrap_or_default()
    }

    pub fn replay(self) -> &'a str {
        self.cause
            .map(|cause| &cause.replay)
            .or(self.test.incident.as_ref().map(|it| &it.replay))
            .map_or("", |it| it)
    }

    /// Its first site or else, in the user's own code, where it fails. Without either, the test itself.
    pub fn location(self, report: &Report) -> Location {
        let (sites, incident) =
            (self.cause.iter().flat_map(|cause| &cause.sites), self.test.incident.as_ref());
        let location =
            self.cause.map_or(incident.and_then(|it| it.location.as_ref()), |cause| cause.location.as_ref());
        let panic = location.and_then(|it| located(it)).filter(|it| {
            it.file.as_ref().is_some_and(|file| !file.starts_with(['/']) && !file.starts_with("library/"))
        });
        let stack = incident.into_iter().flat_map(|it| &it.stack).filter(|frame| frame.own);
        let frames = sites.map(|site| &site.frame).chain(&panic).chain(stack).chain(&self.test.declared);
        // A file outside the repository is of no use to a CI system, but is better than none.
        let location = frames
            .filter_map(|frame| Location::of(report, frame))
            .min_by_key(|location| location.file.starts_with('/'));
        location.unwrap_or_else(|| {
            match (self.test.declared.as_ref().and_then(|it| it.file.as_deref()), &self.test.package) {
                (None, None) => Location::top_of(report, Some(&format!("{}.wasm", self.test.module))),
                (file, _) => Location::top_of(report, file),
            }
        })
    }

    fn group_key(self) -> GroupKey<'a> {
        match (self.cause, self.test.incident.as_ref().and_then(|it| it.location.as_deref())) {
            (Some(cause), _)
                if !cause.sites.is_empty() && cause.sites.iter().all(|it| it.frame.line.is_some()) =>
            {
                GroupKey::Sites {
                    factors: &cause.factors,
                    sites: cause.places(),
                    tests: &cause.tests,
                    harness: cause.action.as_ref().map(|_| self.at.0),
                }
            }
            (None, Some(location)) => GroupKey::Failure(location, &self.test.reason),
            _ => GroupKey::Alone(self.at),
        }
    }

    /// What does not fail the call comes first, then what always goes wrong, and then the flakes by rarity.
    fn rank(self) -> (bool, bool, u32) {
        (self.test.is_fatal(), self.verdict() == Verdict::Flaky, self.cause.map_or(0, |cause| cause.rarity))
    }
}

/// The findings of the test at `index` of a report.
pub fn of_test(index: usize, test: &TestReport) -> Vec<ListedFinding<'_>> {
    if !test.verdict.is_finding() {
        return Vec::new();
    }
    let causes = test.causes.iter().enumerate().map(|(nth, cause)| ListedFinding {
        test,
        cause: Some(cause),
        at: (index, Some(nth)),
    });
    causes
        .chain(test.incident.iter().map(|_| ListedFinding { test, cause: None, at: (index, None) }))
        .collect()
}

/// All findings by shared cause, the likeliest in real life first. No group is empty.
pub fn grouped(report: &Report) -> Vec<Vec<ListedFinding<'_>>> {
    let mut all =
        Vec::from_iter(report.tests.iter().enumerate().flat_map(|(index, test)| of_test(index, test)));
    all.sort_by_key(|finding| finding.rank());
    let (mut places, mut groups) = (HashMap::new(), Vec::new());
    for finding in all {
        let place = *places
            .entry((finding.group_key(), finding.test.is_fatal(), finding.test.known))
            .or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(finding);
    }
    groups.sort_by_key(|group| (group[0].rank(), std::cmp::Reverse(group.len())));
    groups
}
