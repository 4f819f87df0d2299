//! The `schedule` factor: which thread runs, and when.
//!
//! In the baseline a thread runs until it blocks, and then the one that has been ready longest runs.
//! A **point** is a place where a thread can be switched out: just before an atomic, a file call or an
//! access that races, and at the edges of its life.

pub use crate::answers::schedule::*;
pub use crate::strategies::stalls_at_head_starts;

use crate::answers::clock;
use crate::sampling::pause::{pause_at, pause_budget, rung_of};
use crate::sampling::rules::{ENDLESS, Rules};
use crate::stream::Rng;
use crate::{Deviation, Oracle, Patience, SamplerInput, Scale, Span, strategies};

/// Stalls and clock pauses each may use the whole budget for pauses, so a world must not have both. Every
/// fourth world keeps its pauses, and the others keep their stalls. `k` is the world's number.
pub fn share_pause_budget(world: &mut Vec<Deviation>, k: u64) {
    let is_stall = |it: &Deviation| matches!((&it.answer).try_into(), Ok(&Answer::Stall(_)));
    let is_pause = |it: &Deviation| [clock::PAUSE, clock::RESOLUTION].contains(&it.question());
    if world.iter().any(is_stall) && world.iter().any(is_pause) {
        world.retain(|it| !if k.is_multiple_of(4) { is_stall(it) } else { is_pause(it) });
    }
}

pub fn patience_of(answer: &crate::Answer) -> Option<Patience> {
    if let Ok(&Answer::Patience(patience)) = answer.try_into() { Some(patience) } else { None }
}

/// The patience of a run's world. One that was stored may bring a second.
pub fn patience(oracle: &Oracle) -> Option<Patience> {
    oracle.answers(PATIENCE).filter_map(patience_of).reduce(Patience::max)
}

/// The list of [`Answer::Racy`] in a run's world.
pub fn racy_accesses(oracle: &mut Oracle) -> Option<Vec<u32>> {
    match oracle.cares_about(RACY).then(|| oracle.ask(RACY))?? {
        Answer::Racy(ids) => Some(ids.clone()),
        _ => None,
    }
}

/// The deviation that lets the other threads run before each racy access.
pub fn lockstep() -> Deviation {
    Deviation::new(Answer::Preempt { to: None }, Span { start: u64::from(RACY_BIT) << 32, end: None })
}

/// Makes the choice at a point, and also gives that point's number.
pub fn at_point(oracle: &mut Oracle, is_racy: bool) -> (u64, Option<Answer>) {
    let name = oracle.requester.thread;
    oracle.requester.thread |= if is_racy { RACY_BIT } else { 0 };
    let (point, answer) = oracle.ask_about::<Answer>(POINT, "", None);
    let answer = answer.cloned();
    oracle.requester.thread = name;
    (point, answer)
}

impl From<Patience> for Deviation {
    fn from(patience: Patience) -> Deviation {
        Deviation::throughout(Answer::Patience(patience))
    }
}

impl Rules for Answer {
    fn worth(input: SamplerInput) -> u64 {
        if input.profile.count(PRIORITIES) > 0 { ENDLESS } else { 0 }
    }

    fn aimed(rng: &mut Rng, input: SamplerInput) -> Vec<Vec<Deviation>> {
        strategies::aimed(rng, input)
    }

    fn draw(rng: &mut Rng, input: SamplerInput, world: &mut Vec<Deviation>) {
        strategies::draw(rng, input, world);
        if rng.one_in(3) {
            world.push(Deviation::throughout(Answer::WakeLast));
        }
        // Only one wait ends spuriously. If all did, a thread that waits in a loop would never block.
        let threads = input.profile.threads(POINT);
        if let (Some(thread), true) = (rng.pick(&threads), rng.one_in(6)) {
            let waits = input.profile.threads(SPURIOUS).into_iter().find(|waits| waits.start == thread.start);
            let wait = rng.below(waits.map_or(0, |waits| waits.end - waits.start) + 1);
            world.push(Deviation::new(Answer::Spurious, Span::at(thread.start + wait)));
        }
    }

    fn simpler(&self, span: Span, _: SamplerInput) -> Vec<Deviation> {
        match self {
            Answer::Stall(_) | Answer::Preempt { to: Some(_) } => {
                vec![Deviation::new(Answer::Preempt { to: None }, span)]
            }
            _ => Vec::new(),
        }
    }

    fn scale(&self, input: SamplerInput) -> Option<Scale> {
        let Answer::Stall(nanos) = *self else { return None };
        Some(Scale { position: rung_of(nanos), end: rung_of(pause_budget(input).max(nanos)) })
    }

    fn scaled(&self, position: u64, _: SamplerInput) -> Option<Self> {
        pause_at(position).map(Answer::Stall)
    }
}
