//! What a program does wrong with one input, in terms that hold for other inputs too.

use super::signature::Signature;
use crate::engine::explain::shrink::Shrinker;
use crate::engine::sample::context::{Disagreement, TestContext};
use crate::engine::sample::subject::own_frame;
use crate::wasm::{Frame, HostError, Outcome, Recorders, Run, Traced};
use ndwasm_model::{Choice, Factor, FactorSet, Trace, World};

#[derive(Clone, Debug)]
pub struct Bug {
    pub symptom: Symptom,
    /// The factors that make two worlds disagree. With none, it fails in every world tried.
    pub factors: FactorSet,
}

#[derive(Clone, Debug)]
pub enum Symptom {
    /// Some world fails so. It does not matter whether that is the baseline.
    Fails(Box<Signature>),
    /// Two worlds pass, and differ in this stream or observed value, or else in a file, by choices at these places.
    Differs { stream: Option<String>, sites: Vec<(Factor, Option<Frame>)> },
}

impl Symptom {
    /// Whether `other` is the same bug.
    pub fn covers(&self, other: &Symptom) -> bool {
        match (self, other) {
            (Symptom::Fails(one), Symptom::Fails(other)) => one.covers(other),
            (Symptom::Differs { stream, sites }, Symptom::Differs { stream: other, sites: others }) => {
                stream == other && sites.iter().any(|site| others.contains(site))
            }
            _ => false,
        }
    }

    /// Whether a disagreement could be this bug, by what shows without another run.
    pub fn may_be(&self, way: &Disagreement) -> bool {
        match (self, way) {
            (Symptom::Fails(signature), Disagreement::Fails(failure)) => signature.failure.is_like(failure),
            (Symptom::Fails(_), Disagreement::Passes) => true,
            (Symptom::Differs { stream, .. }, Disagreement::Step(step)) => stream.as_deref() == step.kind(),
            _ => false,
        }
    }
}

impl TestContext<'_> {
    /// How `run` fails, if it does.
    pub fn failure_of(&self, run: &Run, input: &[u8]) -> Option<Symptom> {
        Signature::of(self.subject, run, input).map(|signature| Symptom::Fails(Box::new(signature)))
    }

    /// The baseline's choices at the lines of a bug that shows in output, if other lines make such
    /// choices too. A world that deviates only in these cannot differ by another bug.
    pub fn own_choices(&self, bug: &Bug) -> Result<Option<Vec<Choice>>, HostError> {
        let Symptom::Differs { sites, .. } = &bug.symptom else { return Ok(None) };
        // Other answers last a whole run, or have no line.
        if !bug.factors.iter().all(|factor| matches!(factor, Factor::Hash | Factor::Random)) {
            return Ok(None);
        }
        let run = self
            .subject
            .run(World::BASELINE, Recorders { trace: Trace::Everything, ..Recorders::default() })?;
        let factor = |traced: &Traced| traced.asked.choice.question.factor;
        let (own, other): (Vec<_>, Vec<_>) =
            run.traced.into_iter().filter(|it| bug.factors.contains(factor(it))).partition(|traced| {
                sites.contains(&(factor(traced), own_frame(&self.subject.frames(&traced.stack)).cloned()))
            });
        Ok((!other.is_empty()).then(|| own.into_iter().map(|traced| traced.asked.choice).collect()))
    }

    /// What goes wrong in a world that disagrees in this way.
    pub fn symptom(&self, world: &World, way: &Disagreement, input: &[u8]) -> Result<Symptom, HostError> {
        let symptom = match way {
            Disagreement::Passes => self.failure_of(&self.baseline, input),
            Disagreement::Fails(_) => self.failure_of(&self.run(world.clone())?, input),
            Disagreement::Step(_) => return Ok(self.bug(world, way, input)?.symptom),
        };
        symptom.ok_or_else(HostError::two_results)
    }

    /// The same, with the factors that it needs. This finds fewer deviations, but not simpler ones.
    pub fn bug(&self, world: &World, way: &Disagreement, input: &[u8]) -> Result<Bug, HostError> {
        let mut shrinker = Shrinker::new(self, way, world.clone())?;
        shrinker.thin_out();
        let factors = shrinker.world().factors();
        let Disagreement::Step(step) = way else {
            return Ok(Bug { symptom: self.symptom(shrinker.world(), way, input)?, factors });
        };
        let (sites, run) = self.locate(&mut shrinker, false)?;
        if run.outcome != Outcome::Pass {
            return Err(HostError::two_results());
        }
        // Many switches, and many allocations, have the effect that one has.
        let has_place = |factor| !matches!(factor, Factor::Schedule | Factor::Layout);
        let sites = sites.iter().map(|site| {
            let factor = site.deviation.factor();
            (factor, own_frame(&site.stack).filter(|_| has_place(factor)).cloned())
        });
        let stream = step.kind().map(str::to_owned);
        Ok(Bug { symptom: Symptom::Differs { stream, sites: sites.collect() }, factors })
    }
}
