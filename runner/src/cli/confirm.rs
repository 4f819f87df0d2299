//! `--confirm-native`: holds a report against the same tests built for the host.

use super::Error;
use super::cases::Case;
use crate::cargo::{Request, TargetId, Workspace, native};
use crate::report::{Report, TestReport, Verdict};
use std::collections::BTreeSet;
use std::time::Duration;

/// What is needed to find the native twin of each test.
pub struct Twins<'a> {
    pub workspace: &'a Workspace,
    pub request: &'a Request,
    /// One for each test of the report.
    pub cases: &'a [Case],
    pub unbuilt: &'a [(TargetId, String)],
    /// The guest's arguments, which select tests as they do in libtest.
    pub args: &'a [String],
    /// Whether a module's test of this name is selected.
    pub selects: &'a dyn Fn(&str, &str) -> bool,
    pub timeout: Duration,
}

impl Twins<'_> {
    pub fn confirm(&self, report: &mut Report) -> Result<(), Error> {
        let binaries = native::build(self.workspace, self.request)?;
        let mut known = BTreeSet::new();
        for (case, test) in self.cases.iter().zip(&mut report.tests) {
            let Some((target, binary)) =
                case.module.source.target.as_ref().and_then(|it| binaries.get_key_value(it))
            else {
                continue;
            };
            known.insert((target, case.test.name.clone()));
            let variables = &case.module.sandbox.inputs().variables;
            if test.verdict == Verdict::Fails && binary.passes(&test.name, variables, self.timeout) {
                let failure = test.reason.as_deref().and_then(|it| it.lines().next()).unwrap_or_default();
                test.reason = Some(format!("it passes natively, and fails only as WebAssembly ({failure})"));
                test.verdict = Verdict::Unsupported;
            }
        }
        for (target, binary) in &binaries {
            let is_built = self.unbuilt.iter().all(|(unbuilt, _)| unbuilt != target);
            let reason =
                if is_built { TestReport::REMOVED } else { "its target does not build for WebAssembly" };
            for (name, ignored) in binary.tests(self.args) {
                if (self.selects)(&target.name, &name) && !known.contains(&(target, name.clone())) {
                    let verdict = if ignored { Verdict::Ignored } else { Verdict::Unsupported };
                    let mut test = TestReport::blank(&target.name, &name, verdict);
                    (test.package, test.reason) = (Some(target.package.clone()), Some(reason.to_owned()));
                    report.tests.push(test);
                }
            }
        }
        report.tests.sort_by(|a, b| (&a.package, &a.module, &a.name).cmp(&(&b.package, &b.module, &b.name)));
        Ok(())
    }
}
