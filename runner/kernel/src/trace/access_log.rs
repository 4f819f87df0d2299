//! Keeps who accessed what, in order and with stacks. It is what shows both sides of a race.

use super::event::{AccessKind, AccessResult, Actor, Event, Origin, Resource, Stack};
use super::stream::Reader;
use std::collections::VecDeque;

/// A stress test makes millions of accesses, and only those near a deviation explain it. So this many are kept before
/// each. What the thread did just before it was switched out is enough there.
const KEPT_BEFORE: usize = 256;
/// The accesses of this many calls are kept after it. They have to reach to where the thread runs again, which can be a
/// whole time slice later.
const KEPT_AFTER: usize = 4_096;
/// A bound on memory, for a world with very many deviations.
const MOST: usize = 1 << 16;

/// What a thread was about to do. If it was switched out there, it did it just before its next access.
#[derive(Clone, Debug)]
pub struct Access {
    pub actor: Actor,
    pub kind: AccessKind,
    /// As `Resource::key` gives it.
    pub key: u64,
    /// Whether a deviation had another thread run here.
    pub deviates: bool,
    /// Whether the test had already failed, so that this is only a part of cleaning up.
    pub is_after_failure: bool,
    pub result: Option<AccessResult>,
    pub stack: Stack,
}

pub struct AccessLog {
    kept: Vec<Access>,
    /// The latest accesses, which are kept only if a deviation or the end of the run follows soon.
    recent: VecDeque<Access>,
    calls_to_keep: usize,
    /// How many of the last in `recent` have no stack yet.
    without_stack: usize,
    /// Whether the test's thread has panicked since the last deviation.
    has_panicked: bool,
}

impl Default for AccessLog {
    fn default() -> AccessLog {
        AccessLog {
            kept: Vec::new(),
            recent: VecDeque::new(),
            calls_to_keep: KEPT_AFTER,
            without_stack: 0,
            has_panicked: false,
        }
    }
}

impl AccessLog {
    pub fn into_accesses(mut self, has_failed: bool) -> Vec<Access> {
        if !has_failed {
            self.forget_panic();
        }
        self.kept.extend(self.recent);
        self.kept
    }

    /// The last panic was not the test's failure.
    fn forget_panic(&mut self) {
        self.has_panicked = false;
        let latest = self.kept.iter_mut().chain(&mut self.recent).rev();
        latest
            .take_while(|access| access.is_after_failure)
            .for_each(|access| access.is_after_failure = false);
    }
}

impl Reader for AccessLog {
    fn read(&mut self, Origin { actor, .. }: Origin, event: &Event) {
        match *event {
            Event::Access { resource, kind, deviates } if self.kept.len() < MOST => {
                if deviates {
                    self.forget_panic();
                }
                if self.recent.len() == KEPT_BEFORE {
                    self.recent.pop_front();
                }
                self.recent.push_back(Access {
                    actor,
                    kind,
                    key: resource.key(),
                    deviates,
                    is_after_failure: self.has_panicked,
                    result: None,
                    stack: Stack::default(),
                });
                self.without_stack += 1;
                if deviates {
                    self.calls_to_keep = KEPT_AFTER;
                }
            }
            Event::AccessResult(result) => {
                // The umask is read before a path is written, and its directory is written after it.
                let of_call = self.recent.iter_mut().rev().take(self.without_stack);
                if let Some(access) =
                    of_call.filter(|it| Resource::is_named(it.key) && it.kind == AccessKind::Write).last()
                {
                    access.result = Some(result);
                }
            }
            Event::Stack(stack) => {
                let latest = self.recent.iter_mut().rev().take(std::mem::take(&mut self.without_stack));
                latest.for_each(|access| access.stack = stack.clone());
                if self.calls_to_keep > 0 {
                    self.calls_to_keep -= 1;
                    self.kept.extend(self.recent.drain(..));
                }
            }
            Event::Panic if actor == (Actor { thread: 0, is_other_test: false }) => {
                self.forget_panic();
                self.has_panicked = true;
            }
            Event::ThreadEnded => self.without_stack = 0,
            _ => {}
        }
    }

    fn wants_stack(&self) -> bool {
        self.without_stack > 0
    }
}
