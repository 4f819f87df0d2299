//! Tries the saved regressions that were found on another target than the one that is being checked.
//!
//! A world means something only on its own target. So the Cargo targets that have such regressions are built for that one
//! too, and no more than those worlds are tried there.

use crate::cargo::Request;
use crate::engine::session::context::Session;
use crate::engine::session::error::Error;
use crate::engine::session::examine::{examine, report_of};
use crate::engine::session::loading::cases::cases;
use crate::engine::session::loading::modules::ModuleFiles;
use crate::engine::session::stored::regressions::Regressions;
use crate::engine::{Plan, Subject, check_in_turns};
use crate::report::{Report, TestId, TestReport, Verdict};
use crate::wasm::Test;
use ndwasm_model::Triple;
use std::collections::BTreeSet;

pub struct OtherTargets<'a> {
    pub session: &'a Session<'a>,
    /// What was built for the target that is being checked.
    pub request: &'a Request,
    pub regressions: &'a Regressions,
    /// The guest's arguments.
    pub args: &'a [String],
    pub selects: &'a (dyn Fn(&TestId) -> bool + Sync),
}

impl OtherTargets<'_> {
    /// Adds to `report`, which is of `sources`, the tests that a regression shows to be flaky on another target.
    pub fn revisit(&self, sources: &ModuleFiles, report: &mut Report) -> Result<(), Error> {
        let Some((_, built)) = &sources.cargo else { return Ok(()) };
        for triple in Triple::ALL.into_iter().filter(|it| *it != built.compiler.triple) {
            let has_some = |module: &TestId| self.regressions.names_module(module, triple);
            let targets = built.artifacts.iter().map(|it| &it.target).filter(|it| has_some(&it.test("")));
            let targets = BTreeSet::from_iter(targets.map(|target| target.words()));
            if targets.is_empty() || report.interrupted {
                continue;
            }
            let request = Request {
                triple: Some(triple),
                targets: targets.into_iter().flatten().collect(),
                ..self.request.clone()
            };
            match ModuleFiles::requested(&[], request, None) {
                Ok(others) => self.try_on(triple, &others, report)?,
                Err(error) => {
                    report.notes.push(format!("the regressions of {triple} were not tried: {error}"))
                }
            }
        }
        Ok(())
    }

    fn try_on(&self, triple: Triple, sources: &ModuleFiles, report: &mut Report) -> Result<(), Error> {
        // A shard leaves the tests that it does not have to the others.
        let own = report.shard.as_ref().map(|_| BTreeSet::from_iter(report.tests.iter().map(TestReport::id)));
        let is_wanted = |test: &TestId, key: &TestId| {
            !self.regressions.worlds_of(key, |it| it == triple).is_empty()
                && (self.selects)(test)
                && own.as_ref().is_none_or(|own| own.contains(test))
        };
        let found = self.session.with_workers(|engines| {
            let mut all = Vec::new();
            for source in
                sources.list.iter().filter(|it| self.regressions.names_module(&it.id_of(""), triple))
            {
                let module = source.load(self.session, engines, self.args)?;
                let is_selected =
                    |test: &Test| is_wanted(&source.id_of(&test.name), &source.id_of(test.key()));
                all.extend(cases(self.session, &module, module.sandbox.tests()?, is_selected)?);
            }
            self.regressions.give(&mut all);
            let saved_only = |subject: &dyn Subject, plan: &Plan, paused| {
                check_in_turns(subject, &Plan { runs: Some(1), ..plan.clone() }, None, paused)
            };
            Ok(report_of(all.iter().zip(examine(self.session, &all, &saved_only)?), all.len()))
        })?;

        if !found.tests.is_empty() {
            report.notes.push(format!(
                "some saved regressions were found on {triple}, so they were tried on a build for that"
            ));
        }
        report.interrupted |= found.interrupted;
        report
            .notes
            .extend(Vec::from_iter(found.notes.into_iter().filter(|note| !report.notes.contains(note))));
        let not_tried =
            |what: &str, why: &str| format!("the regressions of {what} were not tried on {triple}: {why}");
        let unbuilt =
            sources.unbuilt().into_iter().filter(|it| self.regressions.names_module(&it.id(), triple));
        report.notes.extend(unbuilt.map(|target| not_tried(&target.module, &target.reason)));
        for test in found.tests {
            match (test.verdict, report.tests.iter_mut().find(|it| it.id() == test.id())) {
                (Verdict::Flaky, Some(here)) if matches!(here.verdict, Verdict::Flaky | Verdict::Fails) => {}
                (Verdict::Flaky, Some(here)) => *here = test,
                (Verdict::Flaky, None) => report.tests.push(test),
                (Verdict::Stable | Verdict::Deterministic | Verdict::Ignored, _) => {}
                (verdict, _) => {
                    report.notes.push(not_tried(
                        &test.full_name(),
                        &format!("its verdict there is `{}`", verdict.name()),
                    ));
                }
            }
        }
        Ok(())
    }
}
