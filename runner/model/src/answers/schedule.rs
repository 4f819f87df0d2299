//! The questions of the `schedule` factor, and its deviating answers.

use super::clock;
use super::describe::Describe;
use crate::choice::{CountsAsChoice, thread_of};
use crate::{Extent, Factor, Patience, Question, Span, units};
use serde::{Deserialize, Serialize};

/// Whether a thread is switched out at a scheduling point. Samples are the points at which a switch could
/// matter, with the address that each touches.
pub const POINT: Question = Question::new(Factor::Schedule, 0, Extent::Event).per_thread();
/// Which thread runs when this one blocks, yields or ends.
pub const NEXT: Question = Question::new(Factor::Schedule, 1, Extent::Each).per_thread();
/// Whether threads run by a policy, such as priorities. It is asked once, at the first spawn.
pub const PRIORITIES: Question = Question::new(Factor::Schedule, 2, Extent::Run);
/// Which waiters a notification wakes, where it does not wake all.
pub const WAKE: Question = Question::new(Factor::Schedule, 3, Extent::Each).per_thread();
/// Whether a wait ends for no reason.
pub const SPURIOUS: Question = Question::new(Factor::Schedule, 4, Extent::Each).per_thread();
/// When a run that does not end is taken to hang. The sampler never draws this, and no guest asks it.
pub const PATIENCE: Question =
    Question::new(Factor::Schedule, 5, Extent::Run).counting(CountsAsChoice::Never);

/// Which accesses to plain memory are scheduling points. The sampler never draws this either.
pub const RACY: Question = Question::new(Factor::Schedule, 6, Extent::Run).counting(CountsAsChoice::Never);

/// Whether plain accesses to statics count among those at which two tests change places. Nor is this drawn.
pub const PLAIN_STATICS: Question =
    Question::new(Factor::Schedule, 7, Extent::Run).counting(CountsAsChoice::Never);

/// Only a key for samples, and never asked. Each is a point that comes before another thread's only because that thread
/// sleeps, with the nanoseconds between the two.
pub const HEAD_START: Question =
    Question::new(Factor::Schedule, 8, Extent::Event).counting(CountsAsChoice::Never);

/// Likewise. Each is a point that another thread could have overtaken with a conflicting access, with its address.
pub const LEAD: Question = Question::new(Factor::Schedule, 9, Extent::Event).counting(CountsAsChoice::Never);

/// A thread counts its points at racy accesses apart, under its name with this bit set. So they renumber no other point.
pub const RACY_BIT: u32 = 1 << 31;

pub fn is_racy(point: u64) -> bool {
    thread_of(point) & RACY_BIT != 0
}

/// The name of the thread that passes a point.
pub fn thread_at(point: u64) -> u32 {
    thread_of(point) & !RACY_BIT
}

/// How the schedule differs from the baseline's. Threads are named by
/// [`Requester::thread`](crate::Requester).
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
    Patience(Patience),
    /// The loads and stores with these ids are scheduling points. An id follows from a function's name and a place in it.
    /// An empty list stands for all that can be watched.
    Racy(Vec<u32>),
    /// Each access gets a random priority from this seed, and a new one after an access that conflicts with it.
    PartialOrder(u32),
    PlainStatics,
    /// The thread that comes to `point` waits until others have made this many accesses that conflict with its own. From the
    /// next point on, it goes first.
    Overtake {
        point: u64,
        accesses: u32,
    },
}

impl Describe for Answer {
    fn question(&self) -> Question {
        match self {
            Answer::Preempt { .. } | Answer::Stall(_) => POINT,
            Answer::Next(_) => NEXT,
            Answer::Priorities { .. } | Answer::PartialOrder(_) | Answer::Overtake { .. } => PRIORITIES,
            Answer::Racy(_) => RACY,
            Answer::PlainStatics => PLAIN_STATICS,
            Answer::WakeLast => WAKE,
            Answer::Spurious => SPURIOUS,
            Answer::Patience(_) => PATIENCE,
        }
    }

    fn delay(&self) -> Option<u64> {
        if let Answer::Stall(nanos) = *self { Some(nanos) } else { None }
    }

    fn margin(&self) -> Option<String> {
        Some(format!("a thread is held up for {}", units::time(self.delay()?)))
    }

    fn describe(&self, _: Span) -> String {
        match self {
            Answer::Preempt { .. } => "a thread is switched out, and another runs".to_owned(),
            Answer::Stall(nanos) => {
                format!("a thread is held up for {} while time passes", units::time(*nanos))
            }
            Answer::PlainStatics => "tests can change places at a plain static".to_owned(),
            Answer::Next(_) => "the ready threads run in another order".to_owned(),
            Answer::Priorities { .. } | Answer::PartialOrder(_) => {
                "the threads interleave in another way throughout".to_owned()
            }
            Answer::Overtake { .. } => "one thread just overtakes another".to_owned(),
            Answer::Racy(_) => "a thread can be switched out where it races on plain memory".to_owned(),
            Answer::WakeLast => "a notification wakes the thread that waited last".to_owned(),
            Answer::Spurious => "a wait ends with no notification".to_owned(),
            Answer::Patience(_) => "a run that hangs is ended".to_owned(),
        }
    }

    fn point_out(&self, span: Span) -> String {
        match self {
            Answer::Preempt { .. } if is_racy(span.start) => {
                "this thread is switched out here, in a data race".to_owned()
            }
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
            Answer::Stall(_) => {
                "the test relies on this thread being in time: wait for it to end or for its message, with no tight timeout"
            }
            Answer::Spurious => "wait in a loop that checks the condition, as `Condvar::wait_while` does",
            Answer::WakeLast => {
                "waiters wake in no set order: use `notify_all`, and have each check its condition"
            }
            _ => "make the steps one, under a lock or as one atomic operation, or wait for the other thread",
        }
    }
}
