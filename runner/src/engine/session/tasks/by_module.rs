//! Joins the modules that were checked and those whose stored results hold into one report, and stores the new results.

use crate::engine::session::context::Session;
use crate::engine::session::events::SessionEvent;
use crate::engine::session::examine::{Examined, report_of};
use crate::engine::session::loading::cases::Case;
use crate::engine::session::loading::modules::Module;
use crate::engine::session::stored::results::{ModuleResult, Results};
use crate::report::{Report, TestReport};
use crate::wasm::{Program, interrupt};
use std::collections::HashMap;
use std::sync::Arc;

/// One module, before any test is checked.
#[derive(Default)]
pub struct Prepared {
    /// Set if it has been loaded for a whole check.
    pub module: Option<Module>,
    pub cases: Vec<Case>,
    /// What is known without a check. For a module whose stored result holds, that is all.
    pub result: ModuleResult,
}

/// The doctests of one library may come from several modules, and are sorted together.
fn is_same_target(one: &TestReport, other: &TestReport) -> bool {
    one.package.is_some()
        && (&one.package, one.kind, &one.module) == (&other.package, other.kind, &other.module)
}

/// All cases, in the order of the report.
pub fn take_cases(modules: &mut [Prepared]) -> Vec<Case> {
    let mut all = Vec::from_iter(modules.iter_mut().flat_map(|module| std::mem::take(&mut module.cases)));
    all.chunk_by_mut(|one, other| {
        one.module.source.target.is_some() && one.module.source.target == other.module.source.target
    })
    .for_each(|cases| cases.sort_by(|one, other| one.test.name.cmp(&other.test.name)));
    all
}

fn program(module: &Module) -> *const Program {
    Arc::as_ptr(module.sandbox.program())
}

/// `examined` has the result of each of `cases`. Without `results`, nothing was recalled and nothing is stored.
pub fn join(
    session: &Session,
    mut modules: Vec<Prepared>,
    cases: &[Case],
    examined: Vec<Option<Examined>>,
    results: Option<&Results>,
) -> Report {
    let recalled = modules.iter().map(|module| module.result.tests.len()).sum();
    if recalled > 0 {
        session.emit(SessionEvent::ResultsRecalled { count: recalled });
    }
    let mut by_program = HashMap::<_, _>::from_iter(
        modules.iter_mut().filter_map(|it| Some((program(it.module.as_ref()?), &mut it.result))),
    );
    let mut unplaced = Vec::new();
    for (case, test) in cases.iter().zip(examined) {
        match (by_program.get_mut(&program(&case.module)).filter(|_| results.is_some()), test) {
            (Some(result), Some(test)) => {
                result.tests.push(test.report);
                result.unbuilt.extend(case.unbuilt());
                result.quoted.extend(test.quoted);
                let new = Vec::from_iter(test.notes.into_iter().filter(|note| !result.notes.contains(note)));
                result.notes.extend(new);
            }
            (_, test) => unplaced.push((case, test)),
        }
    }
    if let Some(results) = results.filter(|_| !interrupt::is_asked()) {
        results.keep(modules.iter().filter_map(|it| Some((it.module.as_ref()?, &it.result))));
    }
    let unbuilt = Vec::from_iter(unplaced.iter().filter_map(|(case, _)| case.unbuilt()));
    let mut report = Report { unbuilt, ..report_of(unplaced, cases.len() + recalled) };
    for ModuleResult { tests, unbuilt, notes, .. } in modules.into_iter().map(|module| module.result) {
        report.tests.extend(tests);
        report.unbuilt.extend(unbuilt);
        report.notes.extend(notes);
    }
    report
        .tests
        .chunk_by_mut(is_same_target)
        .for_each(|tests| tests.sort_by(|one, other| one.name.cmp(&other.name)));
    report
}
