//! `attribute`: varies one factor at a time and then all together, and gives each cause found.

use super::study::{Disagreement, Study};
use super::survey::{Allowance, Survey, Tally};
use super::{Cause, Finding, Plan, Rate, Subject, own_frame};
use crate::sandbox::HostError;
use crate::world::{Factor, FactorSet, World};
use std::collections::{BTreeMap, BTreeSet};

/// Past this many, one more cause tells a reader nothing.
const MOST_CAUSES: usize = 8;

pub fn attribute(subject: &dyn Subject, plan: &Plan) -> Result<Finding, HostError> {
    let study = Study::begin(subject, plan)?;
    if let Some(finding) = study.settled() {
        return Ok(finding);
    }
    let rounds = rounds(&study);
    let mut known = Known::default();
    let saved = study.try_saved_worlds()?;
    for (world, disagreement) in saved.found {
        known.learn_from(&study, world, disagreement)?;
    }
    let chosen = study.baseline.profile.chosen(&plan.scope);
    let mut all = Tally { chosen, is_complete: true, stopped: saved.stopped, ..Tally::default() };
    let mut rates = BTreeMap::new();
    for (index, factors) in rounds.iter().copied().enumerate() {
        if all.stopped.is_some() {
            break;
        }
        let allowance = share(&study, factors, &all, rounds.len() - index);
        let mut tally = study.survey(&Survey { factors, allowance, stop_at: &|_| false })?;
        if let [factor] = factors.iter().collect::<Vec<_>>()[..] {
            // The baseline is world zero of every round.
            rates.insert(factor, Rate { runs: 1 + tally.runs, disagreed: tally.disagreed });
        }
        for (world, disagreement) in std::mem::take(&mut tally.found) {
            known.learn_from(&study, world, disagreement)?;
        }
        all.absorb(tally);
    }
    Ok(Finding { rates: Some(rates), stale_worlds: saved.stale, ..study.finding(known.causes, all) })
}

/// Each factor that reaches the test, those worth least first so that the rest get what they
/// leave. Then all together, if a choice could bring in a second factor.
fn rounds(study: &Study) -> Vec<FactorSet> {
    let worth = |factors: &FactorSet| study.worth(*factors, &study.baseline.profile);
    let is_at_stake = |factors: &FactorSet| factors.iter().any(|it| study.at_stake().contains(it));
    let singles = study.plan.factors.iter().map(FactorSet::only);
    let mut rounds: Vec<_> = singles.filter(|it| worth(it) > 0 || is_at_stake(it)).collect();
    rounds.sort_by_key(worth);
    if study.plan.factors.len() > 1 && !study.at_stake().is_empty() {
        rounds.push(study.plan.factors);
    }
    rounds
}

/// One round's even share of what remains of the test's allowance, with `left` rounds to go.
fn share(study: &Study, factors: FactorSet, used: &Tally, left: usize) -> Allowance {
    let even = |all: u64| all.saturating_sub(used.runs).div_ceil(left as u64);
    match study.allowance() {
        Allowance::Exactly(all) if factors.without(study.at_stake()) == factors => {
            Allowance::Exactly(even(all).min(study.worth(factors, &study.baseline.profile)))
        }
        Allowance::Exactly(all) => Allowance::Exactly(even(all)),
        Allowance::Within { least, most, work } => {
            Allowance::Within { least, most: even(most), work: work.saturating_sub(used.work) / left as u32 }
        }
    }
}

#[derive(Default)]
struct Known {
    causes: Vec<Cause>,
    ways: Vec<Disagreement>,
}

impl Known {
    /// Explains a world, unless the causes found so far already do.
    fn learn_from(
        &mut self,
        study: &Study,
        mut world: World,
        mut way: Disagreement,
    ) -> Result<(), HostError> {
        if self.causes.len() >= MOST_CAUSES {
            return Ok(());
        }
        if self.ways.iter().any(|known| known.is_like(&way)) {
            // One race shows in many schedules, and one would take long to tell from another.
            if self.causes.iter().any(|cause| cause.world.factors().contains(Factor::Schedule)) {
                world.deviations.retain(|deviation| deviation.factor() != Factor::Schedule);
            }
            let rest = self.causes.iter().fold(world, |rest, cause| rest.minus(&cause.world));
            let run = study.run(rest)?;
            let Some(still) = study.disagreement(&run) else { return Ok(()) };
            (world, way) = (run.consumed, still);
        }
        let cause = study.explain(world, &way)?;
        self.ways.push(way);
        let Some(cause) = cause else { return Ok(()) };
        if !self.causes.iter().any(|known| places(known).is_subset(&places(&cause))) {
            self.causes.push(cause);
        }
        Ok(())
    }
}

/// A site's factor, its resource, and its file and line or else its function.
type Place<'a> = (Factor, &'a str, Option<(&'a str, u32)>, Option<&'a str>);

/// What tells one cause from another to a reader.
fn places(cause: &Cause) -> BTreeSet<Place<'_>> {
    let places = cause.sites.iter().map(|site| {
        let frame = own_frame(&site.stack);
        let line = frame.and_then(|it| it.place.as_ref()).map(|it| (it.file.as_str(), it.line));
        let function = frame.and_then(|it| it.function.as_deref()).filter(|_| line.is_none());
        (site.deviation.factor(), site.deviation.answer.resource(), line, function)
    });
    places.collect()
}
