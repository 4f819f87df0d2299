//! `--since` and `--coverage`: runs some worlds again, in a copy of the module that has probes.

use super::Error;
use super::cases::Case;
use super::changes::Changes;
use super::naming::{read_token, with_recorded_values};
use crate::engine::{Sandboxed, Subject, stability};
use crate::report::{Coverage, Frame, Report, TestReport, Verdict};
use crate::wasm::{Program, Recorders};
use ndwasm_model::World;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

pub struct Wanted<'a> {
    pub changes: Option<&'a Changes>,
    pub stability: bool,
}

fn world_of(case: &Case, token: &str) -> Result<World, Error> {
    let recorded = case.module.source.recording.as_ref().map(|recording| &recording.token.world);
    with_recorded_values(&read_token(token)?.world, recorded)
}

/// The worlds in which a test fails or differs.
fn failing(case: &Case, report: &TestReport) -> Result<Vec<World>, Error> {
    let incident =
        report.incident.iter().filter(|_| report.verdict != Verdict::Unsupported).map(|it| &it.token);
    report
        .causes
        .iter()
        .map(|cause| &cause.failing)
        .chain(incident)
        .map(|token| world_of(case, token))
        .collect()
}

impl Wanted<'_> {
    /// The report has one test for each case, in their order.
    pub fn add_to(&self, report: &mut Report, cases: &[Case]) -> Result<(), Error> {
        let applies = |test: &TestReport| match test.verdict {
            Verdict::Flaky | Verdict::Fails => self.stability || self.changes.is_some(),
            Verdict::Stable | Verdict::Deterministic => self.stability,
            _ => false,
        };
        let mut tests = Vec::from_iter(cases.iter().zip(&mut report.tests).filter(|(_, test)| applies(test)));
        let program = |case: &Case| Arc::as_ptr(case.module.sandbox.program());
        for tests in tests.chunk_by_mut(|one, other| program(one.0) == program(other.0)) {
            let module = &tests[0].0.module;
            let probed = module.source.with_probes(module.sandbox.program())?;
            if probed.guest().blocks.is_empty() {
                report.notes.push(format!(
                    "{}: it has no lines of yours, so no coverage; build it with `-g`",
                    module.source.name
                ));
                continue;
            }
            tests.par_iter_mut().try_for_each(|(case, test)| self.cover(&probed, case, test))?;
        }
        Ok(())
    }

    fn cover(&self, probed: &Arc<Program>, case: &Case, report: &mut TestReport) -> Result<(), Error> {
        let subject = Sandboxed::new(case.module.sandbox.running(probed), &case.test);
        let (worlds, blocks) = (failing(case, report)?, &probed.guest().blocks);
        if let (Some(changes), [_, ..]) = (self.changes, &worlds[..]) {
            let trails =
                worlds.iter().map(|world| Ok(subject.run(world.clone(), Recorders::default())?.coverage));
            let trails = trails.collect::<Result<Vec<_>, Error>>()?;
            let mut lines: BTreeMap<_, BTreeMap<_, bool>> = BTreeMap::new();
            for (block, places) in blocks {
                let was_run = trails.iter().any(|coverage| coverage.counts.contains_key(block));
                places.iter().for_each(|it| {
                    *lines.entry(it.path.as_path()).or_default().entry(it.line).or_default() |= was_run
                });
            }
            report.since = Some(changes.judge(lines, probed.guest().is_optimised));
        }
        if self.stability {
            let passing =
                report.causes.iter().filter(|cause| cause.baseline_fails).flat_map(|cause| &cause.passing);
            let passing = passing.map(|token| world_of(case, token)).collect::<Result<Vec<_>, Error>>()?;
            let found = stability(&subject, &case.plan, [worlds, passing].concat())?;
            let place = found.parting.and_then(|block| blocks.get(&block)?.last());
            report.coverage = Some(Coverage {
                runs: found.runs,
                blocks: found.covered as u64,
                stability: if found.covered == 0 { 1.0 } else { found.stable as f64 / found.covered as f64 },
                parts_at: place.map(|it| Frame {
                    file: Some(it.file.clone()),
                    line: Some(it.line),
                    own: true,
                    ..Frame::default()
                }),
            });
        }
        Ok(())
    }
}
