//! What takes the place of the instructions that instrumentation changes.

use super::abi::{self, Call, Touch};
use super::indices::AddedIndices;
use super::plan::Hooks;
use super::rewrite::Variant;
use super::work_counter::{BYTES_SHIFT, Charge, Charges};
use crate::wasm::module::parsed::ParsedModule;
use crate::wasm::module::symbols::CodeAddress;
use wasm_encoder::{BlockType, Instruction};
use wasmparser::{BinaryReader, Operator};

const ATOMIC_PREFIX: u8 = 0xfe;
/// The atomic loads, stores and updates come in groups of seven opcodes, one for each width.
const ATOMIC_LOADS: u8 = 0x10;
const ATOMIC_STORES: u8 = 0x17;
const ATOMIC_COMPARE_EXCHANGES: u8 = 0x48;
const IS_WIDE: [bool; 7] = [false, true, false, false, true, true, true];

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
    pub hooks: &'a Hooks,
    pub indices: &'a AddedIndices,
    pub variant: Variant,
    pub function: u32,
    pub charges: &'a Charges,
    /// The offsets of the stores to drop.
    pub forgotten: Vec<usize>,
    /// The new index for a use of a function.
    pub used_as: &'a dyn Fn(u32) -> u32,
}

fn instead(before: impl Into<Vec<Instruction<'static>>>) -> Option<Patch> {
    Some(Patch { before: before.into(), ..Patch::default() })
}

impl Patcher<'_> {
    fn host(&self, call: Call) -> Instruction<'static> {
        Instruction::Call(self.indices.host(call))
    }

    /// What comes before the function's first instruction.
    pub fn entry(&self) -> Vec<Instruction<'static>> {
        self.charges
            .entry
            .map_or_else(Vec::new, |work| self.indices.count_and_look(&[Instruction::I64Const(work as i64)]))
    }

    /// `bytes` are the operator's own, at `offset` in the module. `None` leaves it as it is.
    pub fn patch(&self, operator: &Operator, bytes: &[u8], offset: usize) -> Option<Patch> {
        use Instruction::{GlobalGet, GlobalSet, I32Const, I32ShrU, I64Const, I64ExtendI32U};
        let (patch, address) =
            (self.change(operator, bytes, offset), (offset - self.parsed.code_start) as u32);
        let (charge, is_probed) =
            (self.charges.at(offset), self.hooks.probes.contains(&CodeAddress(address)));
        let refusal = self.hooks.refusals.get(&offset);
        if charge.is_none() && !is_probed && refusal.is_none() {
            return patch;
        }
        let mut patch = patch.unwrap_or_else(Patch::keeping);
        match charge {
            Some(Charge::ShortTurn(work)) => patch.after.extend(self.indices.count(&[I64Const(work as i64)])),
            Some(Charge::Turn(work)) => {
                patch.after.extend(self.indices.count_and_look(&[I64Const(work as i64)]))
            }
            Some(Charge::Length) => {
                let length = self.indices.spare_words[0];
                let charge = self.indices.count_and_look(&[
                    GlobalGet(length),
                    I32Const(BYTES_SHIFT as i32),
                    I32ShrU,
                    I64ExtendI32U,
                ]);
                patch
                    .before
                    .splice(..0, [GlobalSet(length)].into_iter().chain(charge).chain([GlobalGet(length)]));
            }
            Some(Charge::Unknown) => _ = patch.before.splice(..0, [I64Const(0), self.host(Call::Look)]),
            None => {}
        }
        if let Some(capability) = refusal {
            patch.before.splice(..0, [I32Const(*capability as i32), self.host(Call::Needs)]);
        }
        if is_probed {
            patch.before.splice(..0, [I32Const(address as i32), self.host(Call::Probe)]);
        }
        Some(patch)
    }

    fn change(&self, operator: &Operator, bytes: &[u8], offset: usize) -> Option<Patch> {
        use Instruction::{Drop, I32Const};
        let is_shared = self.variant == Variant::Shared;
        let is_start = self.parsed.start == Some(self.function);
        match *operator {
            Operator::Call { function_index } => {
                let call = Instruction::Call((self.used_as)(function_index));
                let import = self.parsed.imports.get(function_index as usize);
                if self.parsed.shares_memory() && import.is_some_and(|it| it.name.starts_with("path_")) {
                    let point = Instruction::Call(self.indices.point);
                    return instead([I32Const(abi::FILES), I32Const(Touch::Write as i32), point, call]);
                }
                // These two can put their thread to rest.
                let rests =
                    is_shared && import.is_some_and(|it| matches!(it.name, "poll_oneoff" | "sched_yield"));
                instead(Vec::from_iter([call].into_iter().chain(rests.then(|| self.host(Call::Switch)))))
            }
            Operator::ReturnCall { function_index } => {
                instead([Instruction::ReturnCall((self.used_as)(function_index))])
            }
            Operator::RefFunc { function_index } => {
                instead([Instruction::RefFunc((self.used_as)(function_index))])
            }
            Operator::I32Store8 { .. } if self.forgotten.contains(&offset) => instead([Drop, Drop]),
            // A memory of the instance's own starts from an image that has the data in it.
            Operator::MemoryInit { .. } | Operator::MemoryFill { .. }
                if is_start && self.parsed.copied_data > 0 && !is_shared =>
            {
                instead([Drop, Drop, Drop])
            }
            Operator::MemoryGrow { mem: 0 } if is_shared => instead([self.host(Call::Grow)]),
            Operator::Loop { .. } if self.hooks.counts_turns(self.function) => {
                Some(Patch { before: Vec::new(), kept: true, after: self.count_turn() })
            }
            // The engine would wait in real time.
            Operator::MemoryAtomicWait32 { memarg } => instead(self.wait(memarg.offset, Call::Wait32)),
            Operator::MemoryAtomicWait64 { memarg } => instead(self.wait(memarg.offset, Call::Wait64)),
            Operator::MemoryAtomicNotify { memarg } if is_shared && !is_start => {
                instead([I32Const(memarg.offset as i32), self.host(Call::Notify)])
            }
            _ if is_start || self.hooks.without_points.contains(&self.function) => None,
            _ => Some(Patch { before: self.point(bytes)?, kept: true, after: Vec::new() }),
        }
    }

    fn wait(&self, offset: u64, call: Call) -> [Instruction<'static>; 4] {
        [
            Instruction::I32Const(offset as i32),
            self.host(call),
            self.host(Call::Switch),
            self.host(Call::Woken),
        ]
    }

    fn count_turn(&self) -> Vec<Instruction<'static>> {
        use Instruction::{End, GlobalGet, GlobalSet, I32Const, I32Eqz, I32Sub, If};
        let turns = self.indices.turns;
        let mut code =
            vec![GlobalGet(turns), I32Const(1), I32Sub, GlobalSet(turns), GlobalGet(turns), I32Eqz];
        code.extend([If(BlockType::Empty), I32Const(abi::TURNS), GlobalSet(turns), self.host(Call::Worked)]);
        code.extend((self.variant == Variant::Shared).then(|| self.host(Call::Switch)));
        code.push(End);
        code
    }

    /// Before an atomic access: sets its operands aside to pass its address to the point function.
    fn point(&self, bytes: &[u8]) -> Option<Vec<Instruction<'static>>> {
        use Instruction::{GlobalGet, GlobalSet, I32Add, I32Const};
        let [ATOMIC_PREFIX, opcode @ ATOMIC_LOADS..=0x4e, memarg @ ..] = bytes else { return None };
        let mut memarg = BinaryReader::new(memarg, 0);
        // An alignment with this bit names another memory.
        memarg.read_var_u32().ok().filter(|alignment| alignment & 0x40 == 0)?;
        let offset = memarg.read_var_u32().ok()?;
        let count = usize::from(*opcode >= ATOMIC_STORES) + usize::from(*opcode >= ATOMIC_COMPARE_EXCHANGES);
        let [address, narrow @ ..] = self.indices.spare_words;
        let is_wide = IS_WIDE[usize::from(opcode - ATOMIC_LOADS) % IS_WIDE.len()];
        let operands = &if is_wide { self.indices.spare_longs } else { narrow }[..count];
        let touch = match (self.hooks.runtime.contains(&self.function), count) {
            (false, 0) => Touch::Read,
            (false, _) => Touch::Write,
            (true, 0) => Touch::RuntimeRead,
            (true, _) => Touch::RuntimeWrite,
        };
        let mut code = Vec::from_iter(operands.iter().rev().copied().map(GlobalSet));
        code.extend([
            GlobalSet(address),
            GlobalGet(address),
            I32Const(offset as i32),
            I32Add,
            I32Const(touch as i32),
        ]);
        code.extend([Instruction::Call(self.indices.point), GlobalGet(address)]);
        code.extend(operands.iter().copied().map(GlobalGet));
        Some(code)
    }
}
