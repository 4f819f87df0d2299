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
    /// Some world fails in this way. It may be the baseline or another.
    Fails(Box<Signature>),
    /// Two worlds pass but differ, because of the choices at these sites. `stream` names the stream or
    /// the observed value that differs, and is `None` for a file.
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

    /// Whether a disagreement could be this bug, judged without another run.
    pub fn may_be(&self, disagreement: &Disagreement) -> bool {
        match (self, disagreement) {
            (Symptom::Fails(signature), Disagreement::Fails(failure)) => signature.failure.is_like(failure),
            (Symptom::Fails(_), Disagreement::Passes) => true,
            (Symptom::Differs { stream, .. }, Disagreement::Checkpoint(checkpoint)) => {
                stream.as_deref() == checkpoint.kind()
            }
            _ => false,
        }
    }
}

impl TestContext<'_> {
    /// How `run` fails, if it does.
    pub fn failure_of(&self, run: &Run, input: &[u8]) -> Option<Symptom> {
        Signature::of(self.subject, run, input).map(|signature| Symptom::Fails(Box::new(signature)))
    }

    /// For a bug that shows as a difference: the baseline's choices at the bug's own sites, if other
    /// lines make choices of the same factors too. A world that deviates only in these cannot differ
    /// because of another bug.
    pub fn own_choices(&self, bug: &Bug) -> Result<Option<Vec<Choice>>, HostError> {
        let Symptom::Differs { sites, .. } = &bug.symptom else { return Ok(None) };
        // The answers of other factors hold for a whole run or have no line, so they cannot be narrowed
        // to a site.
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
    pub fn symptom(
        &self,
        world: &World,
        disagreement: &Disagreement,
        input: &[u8],
    ) -> Result<Symptom, HostError> {
        let symptom = match disagreement {
            Disagreement::Passes => self.failure_of(&self.baseline, input),
            Disagreement::Fails(_) => self.failure_of(&self.run(world.clone())?, input),
            Disagreement::Checkpoint(_) => return Ok(self.bug(world, disagreement, input)?.symptom),
        };
        symptom.ok_or_else(HostError::two_results)
    }

    /// The symptom together with the factors that it needs. It deletes unneeded deviations, but does not
    /// spend runs on simplifying the rest.
    pub fn bug(&self, world: &World, disagreement: &Disagreement, input: &[u8]) -> Result<Bug, HostError> {
        let mut shrinker = Shrinker::new(self, disagreement, world.clone())?;
        shrinker.delete_unneeded();
        let factors = shrinker.world().factors();
        let Disagreement::Checkpoint(checkpoint) = disagreement else {
            return Ok(Bug { symptom: self.symptom(shrinker.world(), disagreement, input)?, factors });
        };
        let (sites, run) = self.locate(&mut shrinker, false)?;
        if run.outcome != Outcome::Pass {
            return Err(HostError::two_results());
        }
        // Many different switches or allocations have the same effect, so their lines do not identify the
        // bug.
        let has_place = |factor| !matches!(factor, Factor::Schedule | Factor::Layout);
        let sites = sites.iter().map(|site| {
            let factor = site.deviation.factor();
            (factor, own_frame(&site.stack).filter(|_| has_place(factor)).cloned())
        });
        let stream = checkpoint.kind().map(str::to_owned);
        Ok(Bug { symptom: Symptom::Differs { stream, sites: sites.collect() }, factors })
    }
}
