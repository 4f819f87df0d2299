//! The `schedule` factor: which thread runs, and when.
//!
//! In the baseline a thread runs until it blocks, and then the one that has been ready longest runs.
//! A **point** is a place where a thread can be switched out: just before an atomic or a file call,
//! and at the edges of its life.

use super::ENDLESS;
use super::clock::{self, pause_at, pause_budget, rung_of};
use crate::factor::Rules;
use crate::stream::Rng;
use crate::{Deviation, Extent, Factor, Question, SamplerInput, Scale, Span, strategies, units};
use serde::{Deserialize, Serialize};

/// Whether a thread goes on at a point. Samples are the points worth a switch, with their addresses.
pub const POINT: Question = Question::new(Factor::Schedule, 0, Extent::Event).per_thread();
/// Which thread runs when this one blocks, yields or ends.
pub const NEXT: Question = Question::new(Factor::Schedule, 1, Extent::Each).per_thread();
/// Asked once, at the first spawn.
pub const PRIORITIES: Question = Question::new(Factor::Schedule, 2, Extent::Run);
/// Which waiters a notification wakes, where it does not wake all.
pub const WAKE: Question = Question::new(Factor::Schedule, 3, Extent::Each).per_thread();
/// Whether a wait ends for no reason.
pub const SPURIOUS: Question = Question::new(Factor::Schedule, 4, Extent::Each).per_thread();

/// Another schedule. A thread is named by a number that follows from who spawned it, and when.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Answer {
    /// The thread goes to the back of the queue. `to` runs, or else the first in the queue.
    Preempt {
        to: Option<u32>,
    },
    /// The thread gets no processor for this many nanoseconds, while the others run and time passes.
    Stall(u64),
    Next(u32),
    /// The ready thread with the highest priority always runs. The seed gives each its priority, and
    /// at each of `changes`, which are points, the running thread drops below all others.
    Priorities {
        seed: u32,
        changes: Vec<u64>,
    },
    /// The waiters that came last are woken first.
    WakeLast,
    Spurious,
}

/// A stall and a pause both draw on one budget, so a world keeps one kind: in turn, by its number.
pub fn share_pause_budget(world: &mut Vec<Deviation>, k: u64) {
    let is_stall = |it: &Deviation| matches!((&it.answer).try_into(), Ok(&Answer::Stall(_)));
    let is_pause = |it: &Deviation| [clock::PAUSE, clock::RESOLUTION].contains(&it.question());
    if world.iter().any(is_stall) && world.iter().any(is_pause) {
        world.retain(|it| !if k.is_multiple_of(4) { is_stall(it) } else { is_pause(it) });
    }
}

impl Rules for Answer {
    fn question(&self) -> Question {
        match self {
            Answer::Preempt { .. } | Answer::Stall(_) => POINT,
            Answer::Next(_) => NEXT,
            Answer::Priorities { .. } => PRIORITIES,
            Answer::WakeLast => WAKE,
            Answer::Spurious => SPURIOUS,
        }
    }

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
        // A wait that always ended at once would never let its thread rest.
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

    fn margin(&self) -> Option<String> {
        let Answer::Stall(nanos) = *self else { return None };
        Some(format!("a thread is held up for {}", units::time(nanos)))
    }

    fn describe(&self, _: Span) -> String {
        match self {
            Answer::Preempt { .. } => "a thread is switched out, and another runs".to_owned(),
            Answer::Stall(nanos) => {
                format!("a thread is held up for {} while time passes", units::time(*nanos))
            }
            Answer::Next(_) => "the ready threads run in another order".to_owned(),
            Answer::Priorities { .. } => "the threads interleave in another way throughout".to_owned(),
            Answer::WakeLast => "a notification wakes the thread that waited last".to_owned(),
            Answer::Spurious => "a wait ends with no notification".to_owned(),
        }
    }

    fn point_out(&self, span: Span) -> String {
        match self {
            Answer::Preempt { .. } => "this thread is switched out here".to_owned(),
            Answer::Stall(nanos) => format!("this thread is held up here for {}", units::time(*nanos)),
            _ => self.describe(span),
        }
    }

    fn rarity(&self) -> u32 {
        match *self {
            Answer::Stall(nanos) => clock::rarity_of_pause(nanos).max(2),
            Answer::Spurious => 5,
            _ => 2,
        }
    }

    fn advice(&self) -> &'static str {
        match self {
            Answer::Stall(_) => "nothing waits for this thread: join it, or wait for its message",
            Answer::Spurious => "wait in a loop that checks the condition, as `Condvar::wait_while` does",
            Answer::WakeLast => {
                "waiters wake in no set order: use `notify_all`, and have each check its condition"
            }
            _ => "make the steps one, under a lock or as one atomic operation, or wait for the other thread",
        }
    }
}
