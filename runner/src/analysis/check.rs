//! `check`: varies all factors together, and explains the first world that disagrees.

use super::study::Study;
use super::survey::{Allowance, Covered, LEAST_WORLDS, MOST_WORLDS, Stride, Survey, Tally};
use super::{Finding, Plan, Sensitivity, Subject};
use crate::sandbox::{HostError, Outcome};
use crate::world::FactorSet;

pub fn check(subject: &dyn Subject, plan: &Plan) -> Result<Finding, HostError> {
    Ok(check_part(subject, plan, None)?.0)
}

/// The same over one stride of the worlds. Without a [`Covered`], the finding is that of all worlds.
pub fn check_part(
    subject: &dyn Subject,
    plan: &Plan,
    stride: Option<Stride>,
) -> Result<(Finding, Option<Covered>), HostError> {
    let study = Study::begin(subject, plan)?;
    if let Some(finding) = study.settled() {
        return Ok((finding, None));
    }
    let survey = Survey { factors: plan.factors, allowance: study.allowance(), stop_at: &|_| true };
    let saved = study.try_saved_worlds()?;
    let mut tally = match (saved.found.into_iter().next(), saved.stopped) {
        (Some(found), _) => Tally::from(found),
        (None, stopped @ Some(_)) => Tally { runs: 1, stopped, ..Tally::default() },
        (None, None) => study.survey_part(&survey, stride)?,
    };
    let covered = tally.covered.take();
    Ok((Finding { stale_worlds: saved.stale, ..study.conclude(tally)? }, covered))
}

/// Whether the baseline or a world of the plan passes. If one does, a refusal excuses no failure.
pub fn some_world_passes(subject: &dyn Subject, plan: &Plan) -> Result<bool, HostError> {
    let study = Study::begin(subject, plan)?;
    if !matches!(study.baseline.outcome, Outcome::Fail(_)) {
        return Ok(study.baseline.outcome == Outcome::Pass);
    }
    let survey = Survey { factors: plan.factors, allowance: study.allowance(), stop_at: &|_| true };
    Ok(study.survey(&survey)?.disagreed > 0)
}

impl Study<'_> {
    /// The finding of a survey that ended at its first disagreement.
    pub fn conclude(&self, mut tally: Tally) -> Result<Finding, HostError> {
        let cause = tally.found.pop().map(|(world, disagreement)| self.explain(world, &disagreement));
        let causes = Vec::from_iter(cause.transpose()?.flatten());

        let ended_early = !causes.is_empty() || tally.stopped.is_some();
        let mut finding = self.finding(causes, tally);
        // The worlds that could have called a factor stable were never tried.
        finding.factors.retain(|_, sensitivity| !ended_early || *sensitivity != Sensitivity::Stable);
        Ok(finding)
    }

    /// The varied factors in which the baseline made a choice. A lone factor need only reach it.
    pub fn at_stake(&self) -> FactorSet {
        let (plan, profile) = (self.plan, &self.baseline.profile);
        let reached =
            if plan.factors.len() == 1 { profile.touched(&plan.scope) } else { profile.chosen(&plan.scope) };
        plan.factors.iter().filter(|factor| reached.contains(*factor)).collect()
    }

    /// All the worlds that the test may have after its baseline.
    pub fn allowance(&self) -> Allowance {
        let most = self.plan.runs.unwrap_or(MOST_WORLDS).saturating_sub(1);
        match self.plan.runs {
            Some(_) if !self.at_stake().is_empty() => Allowance::Exactly(most),
            _ => Allowance::Within { least: LEAST_WORLDS - 1, most, work: self.plan.budget },
        }
    }
}
