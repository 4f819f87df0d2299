//! Remembers, within one function, which pointers an access has already gone through on every path.
//!
//! Code mostly reaches several fields through one pointer. Had that been null, wild or a constant's, the first access would
//! have trapped, so the others need no check.

use super::access::Access;
use std::collections::{HashMap, HashSet};
use wasmparser::Operator;

/// Accesses up to this far from a pointer vouch for each other. The fields of one object are all good or all bad, so only an
/// overrun from right beside the constants can go unseen. Linux too sees one only if it happens to cross into another page.
const NEAR: u64 = 1 << 10;

/// A value that the function has got from somewhere, with a constant added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// Numbers the values of one function.
    origin: u32,
    moved: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Passed {
    origin: u32,
    writes: bool,
}

struct Held {
    pointer: Pointer,
    /// If later code sets the local too, a loop can bring that value here. So it holds only until the next loop begins, and
    /// this is how many had begun before.
    only_after_loops: Option<u32>,
}

/// What has been learnt inside one block. A branch may pass over that, so it is forgotten at the block's end.
#[derive(Default)]
struct Block {
    locals: Vec<u32>,
    passed: Vec<Passed>,
}

#[derive(Default)]
pub struct Pointers {
    locals: HashMap<u32, Held>,
    passed: HashSet<Passed>,
    /// Those that are open. The function's own is not among them.
    blocks: Vec<Block>,
    origins: u32,
    loops: u32,
}

impl Pointer {
    pub fn plus(self, distance: i64) -> Pointer {
        Pointer { moved: self.moved.wrapping_add(distance as u64), ..self }
    }

    fn is_near(self, access: &Access) -> bool {
        self.moved.saturating_add(access.offset) < NEAR
    }
}

impl Pointers {
    /// It must be shown all instructions, in order.
    pub fn follow_blocks(&mut self, operator: &Operator) {
        use Operator::{Block, Else, End, If, Loop, TryTable};
        if matches!(operator, Else | End)
            && let Some(block) = self.blocks.pop()
        {
            block.locals.iter().for_each(|local| _ = self.locals.remove(local));
            block.passed.iter().for_each(|passed| _ = self.passed.remove(passed));
        }
        if let Block { .. } | If { .. } | Else | Loop { .. } | TryTable { .. } = operator {
            self.blocks.push(Default::default());
            self.loops += u32::from(matches!(operator, Loop { .. }));
        }
    }

    /// `is_final` says that no later instruction sets the local.
    pub fn get(&mut self, local: u32, is_final: bool) -> Pointer {
        let held = self.locals.get(&local).filter(|it| it.only_after_loops.is_none_or(|it| it == self.loops));
        held.map(|it| it.pointer).unwrap_or_else(|| self.set(local, None, is_final))
    }

    /// Without a `pointer`, the local gets a value that is like no other.
    pub fn set(&mut self, local: u32, pointer: Option<Pointer>, is_final: bool) -> Pointer {
        self.origins += 1;
        let pointer = pointer.unwrap_or(Pointer { origin: self.origins, moved: 0 });
        self.locals.insert(local, Held { pointer, only_after_loops: (!is_final).then_some(self.loops) });
        self.blocks.last_mut().into_iter().for_each(|block| block.locals.push(local));
        pointer
    }

    pub fn note(&mut self, pointer: Pointer, access: &Access) {
        let passed = Passed { origin: pointer.origin, writes: access.writes };
        if pointer.is_near(access) && self.passed.insert(passed) {
            self.blocks.last_mut().into_iter().for_each(|block| block.passed.push(passed));
        }
    }

    /// Whether an earlier access has shown that this one needs no check.
    pub fn vouches_for(&self, pointer: Pointer, access: &Access) -> bool {
        let has_passed = |writes| self.passed.contains(&Passed { origin: pointer.origin, writes });
        pointer.is_near(access) && (has_passed(true) || has_passed(access.writes))
    }
}
