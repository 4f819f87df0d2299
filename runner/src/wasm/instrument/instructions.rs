//! What takes the place of the instructions that instrumentation changes.

use super::abi::{self, Call, Variant};
use super::indices::AddedIndices;
use super::memory::access::{Access, Family};
use super::plan::{Mark, Plan};
use super::work_counter::{BYTES_SHIFT, Charge, Charges};
use crate::wasm::module::parsed::ParsedModule;
use ndwasm_kernel::trace::event::CodeAddress;
use std::cell::Cell;
use std::collections::BTreeMap;
use wasm_encoder::{BlockType, Instruction, ValType};
use wasmparser::Operator;

/// A function makes its frame by subtracting from the stack pointer, and stores the result within this many bytes of code.
const FRAME_SETUP: usize = 32;

/// The code for one instruction: `before`, the instruction itself if it is `kept`, and `after`.
#[derive(Default)]
pub struct Patch {
    pub before: Vec<Instruction<'static>>,
    pub kept: bool,
    pub after: Vec<Instruction<'static>>,
}

impl Patch {
    pub fn keeping() -> Patch {
        Patch { kept: true, ..Patch::default() }
    }
}

/// Patches the instructions of one function.
pub struct Patcher<'a> {
    pub parsed: &'a ParsedModule<'a>,
    pub plan: &'a Plan,
    pub indices: &'a AddedIndices,
    pub variant: Variant,
    pub function: u32,
    pub charges: &'a Charges,
    /// By the offsets of their instructions.
    pub marks: &'a BTreeMap<usize, Mark>,
    /// The new index for a use of a function.
    pub used_as: &'a dyn Fn(u32) -> u32,
    /// The offset of the last subtraction of pointers so far.
    pub last_subtraction: Cell<usize>,
}

fn instead(before: impl Into<Vec<Instruction<'static>>>) -> Option<Patch> {
    Some(Patch { before: before.into(), ..Patch::default() })
}

impl Patcher<'_> {
    fn host(&self, call: Call) -> Instruction<'static> {
        Instruction::Call(self.indices.call(call))
    }

    /// What comes before the function's first instruction.
    pub fn entry(&self) -> Vec<Instruction<'static>> {
        self.charges.entry.map_or_else(Vec::new, |work| {
            self.indices.count_and_report(&[Instruction::I64Const(work as i64)])
        })
    }

    /// `bytes` are the operator's own, at `offset` in the module. `None` leaves it as it is.
    pub fn patch(&self, operator: &Operator, bytes: &[u8], offset: usize) -> Option<Patch> {
        use Instruction::{GlobalGet, GlobalSet, I32Const, I64Const, I64ExtendI32U, I64ShrU};
        let (patch, address) =
            (self.change(operator, bytes, offset), (offset - self.parsed.code_start) as u32);
        let (charge, is_probed) =
            (self.charges.at(offset), self.plan.probes.contains(&CodeAddress::new(address)));
        let marked = match self.marks.get(&offset) {
            Some(Mark::Refusal(capability)) => vec![I32Const(capability.number()), self.host(Call::Refuse)],
            Some(Mark::CallBefore(function)) => vec![Instruction::Call((self.used_as)(*function))],
            Some(Mark::DroppedStore) | None => Vec::new(),
        };
        if charge.is_none() && !is_probed && marked.is_empty() {
            return patch;
        }
        let mut patch = patch.unwrap_or_else(Patch::keeping);
        match charge {
            Some(Charge::ShortTurn(work)) => patch.after.extend(self.indices.count(&[I64Const(work as i64)])),
            Some(Charge::Turn(work)) => {
                patch.after.extend(self.indices.count_and_report(&[I64Const(work as i64)]))
            }
            Some(Charge::Length) => {
                // The length of a data segment has 32 bits in any module.
                let is_narrow =
                    self.indices.width.pick(true, matches!(operator, Operator::MemoryInit { .. }));
                let length = if is_narrow { self.indices.spare_words[0] } else { self.indices.spare_pointer };
                let mut amount = vec![GlobalGet(length)];
                amount.extend(is_narrow.then_some(I64ExtendI32U));
                amount.extend([I64Const(BYTES_SHIFT.into()), I64ShrU]);
                let charge = self.indices.count_and_report(&amount);
                patch
                    .before
                    .splice(..0, [GlobalSet(length)].into_iter().chain(charge).chain([GlobalGet(length)]));
            }
            Some(Charge::Unknown) => _ = patch.before.splice(..0, [I64Const(0), self.host(Call::Worked)]),
            None => {}
        }
        patch.before.splice(..0, marked);
        if is_probed {
            patch.before.splice(..0, [I32Const(address as i32), self.host(Call::Probe)]);
        }
        Some(patch)
    }

    fn change(&self, operator: &Operator, bytes: &[u8], offset: usize) -> Option<Patch> {
        use Instruction::Drop;
        let width = self.indices.width;
        let is_shared = self.variant == Variant::MultiThreaded;
        let is_start = self.parsed.start == Some(self.function);
        if width.is_subtraction(operator) {
            self.last_subtraction.set(offset);
        }
        match *operator {
            Operator::GlobalSet { global_index }
                if self.plan.checks_stacks
                    && global_index == self.indices.stack_pointer
                    && offset - self.last_subtraction.get() <= FRAME_SETUP =>
            {
                Some(Patch { after: self.check_stack(), ..Patch::keeping() })
            }
            Operator::Call { function_index } => instead([Instruction::Call((self.used_as)(function_index))]),
            Operator::ReturnCall { function_index } => {
                instead([Instruction::ReturnCall((self.used_as)(function_index))])
            }
            Operator::RefFunc { function_index } => {
                instead([Instruction::RefFunc((self.used_as)(function_index))])
            }
            Operator::I32Store8 { .. } if matches!(self.marks.get(&offset), Some(Mark::DroppedStore)) => {
                instead([Drop, Drop])
            }
            // A memory starts from an image that has the data in it, so the start function need not copy that.
            Operator::MemoryInit { .. } | Operator::MemoryFill { .. }
                if is_start && self.parsed.copied_data > 0 =>
            {
                instead([Drop, Drop, Drop])
            }
            Operator::MemoryGrow { mem: 0 } if is_shared => instead([self.host(Call::Grow)]),
            Operator::Loop { .. } if self.plan.counts_loop_turns(self.function) => {
                Some(Patch { before: Vec::new(), kept: true, after: self.count_turn() })
            }
            // The engine would wait in real time.
            Operator::MemoryAtomicWait32 { memarg } => instead(self.wait(memarg.offset, Call::Wait32)),
            Operator::MemoryAtomicWait64 { memarg } => instead(self.wait(memarg.offset, Call::Wait64)),
            Operator::MemoryAtomicNotify { memarg } if is_shared && !is_start => {
                instead([width.constant(memarg.offset as i64), self.host(Call::Notify)])
            }
            _ if is_start || self.plan.without_points.contains(&self.function) => None,
            _ => Some(Patch { before: self.point(bytes)?, kept: true, after: Vec::new() }),
        }
    }

    fn wait(&self, offset: u64, call: Call) -> [Instruction<'static>; 2] {
        [self.indices.width.constant(offset as i64), self.host(call)]
    }

    /// The comparison is signed, since a large frame can take the pointer below zero.
    fn check_stack(&self) -> Vec<Instruction<'static>> {
        use Instruction::{End, GlobalGet, I32LtS, I64LtS, If, Unreachable};
        let AddedIndices { stack_pointer, stack_bottom, width, .. } = *self.indices;
        let is_below = width.pick(I32LtS, I64LtS);
        vec![
            GlobalGet(stack_pointer),
            GlobalGet(stack_bottom),
            is_below,
            If(BlockType::Empty),
            Unreachable,
            End,
        ]
    }

    fn count_turn(&self) -> Vec<Instruction<'static>> {
        use Instruction::{End, GlobalGet, GlobalSet, I32Const, I32Eqz, I32Sub, If};
        let turns = self.indices.loop_turns;
        let mut code =
            vec![GlobalGet(turns), I32Const(1), I32Sub, GlobalSet(turns), GlobalGet(turns), I32Eqz];
        code.extend([
            If(BlockType::Empty),
            I32Const(abi::LOOP_TURNS),
            GlobalSet(turns),
            self.host(Call::Looped),
        ]);
        code.extend((self.variant == Variant::MultiThreaded).then(|| self.host(Call::Switch)));
        code.extend(self.indices.interrupt.map(Instruction::Call));
        code.push(End);
        code
    }

    /// Before an atomic access: sets its operands aside to pass its address to the point function.
    fn point(&self, bytes: &[u8]) -> Option<Vec<Instruction<'static>>> {
        use Instruction::{GlobalGet, GlobalSet, I32Add, I32Const, I64Add};
        let Access { family: Family::Atomic, writes, operands, offset, .. } = Access::of(bytes)? else {
            return None;
        };
        let AddedIndices { spare_pointer: address, spare_words, spare_longs, width, .. } = *self.indices;
        let operands =
            &if operands.contains(&ValType::I64) { spare_longs } else { spare_words }[..operands.len()];
        let bits = (if writes { abi::point::WRITES } else { 0 })
            | (if self.plan.runtime.contains(&self.function) { abi::point::IN_RUNTIME } else { 0 });
        let mut code = Vec::from_iter(operands.iter().rev().copied().map(GlobalSet));
        code.extend([
            GlobalSet(address),
            GlobalGet(address),
            width.constant(offset as i64),
            width.pick(I32Add, I64Add),
            I32Const(bits),
        ]);
        code.extend([Instruction::Call(self.indices.point), GlobalGet(address)]);
        code.extend(operands.iter().copied().map(GlobalGet));
        Some(code)
    }
}
