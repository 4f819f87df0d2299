//! Who touched what, in order, in a run that is watched for that. It is what shows both sides of a race.

use crate::wasm::guest::Guest;
use crate::wasm::module::symbols::CodeAddress;
use std::collections::VecDeque;
use std::sync::Arc;
use wasmtime::WasmBacktrace;

/// This many acts are kept before each act at which the world deviates, and this many after it.
const BEFORE: usize = 256;
const AFTER: usize = 4_096;
const MOST: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    Wait,
    /// A wait that has a time at which it ends.
    Sleep,
}

/// A thread of the test, or of the other test that the world has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Actor {
    /// In the order of spawning, from the main thread's zero.
    pub thread: usize,
    pub is_other_test: bool,
}

/// What a thread was about to do. If it was switched out there, it did it just before its next act.
#[derive(Clone, Debug)]
pub struct Access<Stack = Vec<CodeAddress>> {
    pub actor: Actor,
    pub kind: AccessKind,
    /// An address, or the [key](super::access_set::key) of a name.
    pub key: u64,
    /// Whether a deviation had another thread run here.
    pub deviates: bool,
    pub stack: Stack,
}

#[derive(Default)]
pub struct AccessLog {
    is_kept: bool,
    acts: Vec<Access<Option<Arc<WasmBacktrace>>>>,
    /// The latest acts, while no deviation is near.
    recent: VecDeque<Access<Option<Arc<WasmBacktrace>>>>,
    still_to_keep: usize,
    unlocated: usize,
}

impl AccessLog {
    pub fn new(is_kept: bool) -> AccessLog {
        AccessLog { is_kept, still_to_keep: AFTER, ..AccessLog::default() }
    }

    pub fn is_kept(&self) -> bool {
        self.is_kept
    }

    pub fn note(&mut self, actor: Actor, kind: AccessKind, key: u64, deviates: bool) {
        if !self.is_kept || self.acts.len() >= MOST {
            return;
        }
        if self.recent.len() == BEFORE {
            self.recent.pop_front();
        }
        self.recent.push_back(Access { actor, kind, key, deviates, stack: None });
        self.unlocated += 1;
        if deviates {
            self.still_to_keep = AFTER;
        }
    }

    pub fn lacks_stack(&self) -> bool {
        self.unlocated > 0
    }

    /// Gives the acts of the host call under way their backtrace.
    pub fn locate(&mut self, backtrace: &Arc<WasmBacktrace>) {
        let unlocated = self.recent.iter_mut().rev().take(std::mem::take(&mut self.unlocated));
        unlocated.for_each(|act| act.stack = Some(Arc::clone(backtrace)));
        if self.still_to_keep > 0 {
            self.still_to_keep -= 1;
            self.acts.extend(self.recent.drain(..));
        }
    }

    /// The act of a thread that has ended has no stack.
    pub fn skip_stack(&mut self) {
        self.unlocated = 0;
    }

    pub fn finish(self, guest: &Guest) -> Vec<Access> {
        let located = |Access { actor, kind, key, deviates, stack }: Access<Option<Arc<_>>>| Access {
            actor,
            kind,
            key,
            deviates,
            stack: stack.map(|it| guest.addresses(&it)).unwrap_or_default(),
        };
        self.acts.into_iter().chain(self.recent).map(located).collect()
    }
}
