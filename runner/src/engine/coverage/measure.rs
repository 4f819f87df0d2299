//! `--since` and `--coverage`: runs some worlds again, in a copy of the module that has probes.

use super::changes::Changes;
use crate::engine::{Finding, Plan, Subject};
use crate::report::{Coverage, Frame, TestReport, Verdict};
use crate::wasm::{HostError, Program, Recorders};
use ndwasm_model::World;
use std::collections::BTreeMap;

/// The worlds that a finding is about, each with all of its deviations.
#[derive(Default)]
pub struct FoundWorlds {
    /// Those in which the test fails or differs.
    failing: Vec<World>,
    /// Those in which it passes although the baseline fails.
    passing: Vec<World>,
}

impl FoundWorlds {
    /// `base` has the deviations that all worlds of the test share.
    pub fn of(finding: &Finding, base: &World) -> FoundWorlds {
        let mut worlds = FoundWorlds::default();
        for cause in &finding.causes {
            let world = cause.world.clone().upon(base);
            if matches!(cause.effect, crate::engine::Effect::Passes(_)) {
                worlds.failing.push(base.clone());
                worlds.passing.push(world);
            } else {
                worlds.failing.push(world);
            }
        }
        worlds.failing.extend(finding.incident.iter().map(|incident| incident.world.clone().upon(base)));
        worlds
    }
}

/// Which measures of coverage were asked for.
pub struct CoverageOptions {
    pub changes: Option<Changes>,
    pub stability: bool,
}

impl CoverageOptions {
    pub fn applies_to(&self, verdict: Verdict) -> bool {
        match verdict {
            Verdict::Flaky | Verdict::Fails => self.stability || self.changes.is_some(),
            Verdict::Stable | Verdict::Deterministic => self.stability,
            _ => false,
        }
    }

    /// Adds them to the report of one test. `subject` runs it in `probed`.
    pub fn measure(
        &self,
        probed: &Program,
        subject: &dyn Subject,
        plan: &Plan,
        worlds: &FoundWorlds,
        report: &mut TestReport,
    ) -> Result<(), HostError> {
        let blocks = &probed.guest().blocks;
        if let (Some(changes), [_, ..]) = (&self.changes, &worlds.failing[..]) {
            let runs = worlds
                .failing
                .iter()
                .map(|world| Ok(subject.run(world.clone(), Recorders::default())?.coverage));
            let runs = runs.collect::<Result<Vec<_>, HostError>>()?;
            let mut lines: BTreeMap<_, BTreeMap<_, bool>> = BTreeMap::new();
            for (block, places) in blocks {
                let was_run = runs.iter().any(|coverage| coverage.counts.contains_key(block));
                places.iter().for_each(|it| {
                    *lines.entry(it.path.as_path()).or_default().entry(it.line).or_default() |= was_run
                });
            }
            report.since = Some(changes.judge(lines, probed.guest().features.is_optimised));
        }
        if self.stability {
            let found =
                super::stability::stability(subject, plan, [&worlds.failing[..], &worlds.passing].concat())?;
            let place = found.last_shared.and_then(|block| blocks.get(&block)?.last());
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
