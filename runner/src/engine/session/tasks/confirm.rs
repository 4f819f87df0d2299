//! `--confirm-native`: compares a report with the same tests built for the host.

use crate::cargo::{Request, Workspace, native};
use crate::engine::session::error::Error;
use crate::engine::session::loading::cases::Case;
use crate::engine::{Ending, Facts};
use crate::report::{Report, TestId, TestReport, Verdict};
use crate::wasm::Entry;
use std::collections::BTreeSet;
use std::time::Duration;

/// What is needed to find the native build of each test.
pub struct NativeTests<'a> {
    pub workspace: &'a Workspace,
    pub request: &'a Request,
    /// One for each test of the report.
    pub cases: &'a [Case],
    /// The guest's arguments, which select tests as they do in libtest.
    pub args: &'a [String],
    pub selects: &'a dyn Fn(&TestId) -> bool,
    pub timeout: Duration,
}

impl NativeTests<'_> {
    pub fn confirm(&self, report: &mut Report) -> Result<(), Error> {
        let with_trials = self.cases.iter().filter(|case| matches!(case.test.entry, Entry::Trial(_)));
        let with_trials = with_trials.filter_map(|case| case.module.source.target.as_ref()).collect();
        let binaries = native::build(self.workspace, self.request, &with_trials)?;
        // That list was estimated from the source, and the native binaries give the exact one below.
        report.native_only.clear();
        let mut known = BTreeSet::new();
        for (case, test) in self.cases.iter().zip(&mut report.tests) {
            let Some((target, binary)) =
                case.module.source.target.as_ref().and_then(|it| binaries.get_key_value(it))
            else {
                continue;
            };
            known.insert((target, case.test.name.clone()));
            let variables = &case.module.sandbox.inputs().variables;
            if test.verdict == Verdict::Fails && binary.passes(&case.test, variables, self.timeout) {
                let failure = test.reason.as_deref().and_then(|it| it.lines().next()).unwrap_or_default();
                test.reason = Some(format!("it passes natively, and fails only as WebAssembly ({failure})"));
                test.verdict = Facts::of(Ending::Refused).verdict();
            }
        }
        for (target, binary) in &binaries {
            let unbuilt =
                report.unbuilt.iter_mut().find(|it| !it.listed && target.test(&it.id().name) == it.id());
            // Such a target that builds has had its one test, or has tests of its own of which none is selected.
            if binary.is_one_test() && unbuilt.is_none() {
                continue;
            }
            let reason = if unbuilt.is_some() {
                "its target does not build for WebAssembly"
            } else {
                TestReport::REMOVED
            };
            unbuilt.into_iter().for_each(|target| target.listed = true);
            for native::listed::NativeTest { name, is_ignored } in binary.tests(self.args) {
                if (self.selects)(&target.test(&name)) && !known.contains(&(target, name.clone())) {
                    let verdict =
                        Facts::of(if is_ignored { Ending::Skips } else { Ending::Refused }).verdict();
                    let test = TestReport::blank(&target.test(&name), verdict);
                    report.tests.push(TestReport { reason: Some(reason.to_owned()), ..test });
                }
            }
        }
        report
            .tests
            .sort_by_cached_key(|it| (it.package.clone(), it.module.clone(), it.kind, it.name.clone()));
        Ok(())
    }
}
