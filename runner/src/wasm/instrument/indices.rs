//! The indices of what the rewriter adds to a module, for the added code to refer to.

use super::abi::{self, Call};
use crate::wasm::module::width::PointerWidth;
use wasm_encoder::BlockType::Empty;
use wasm_encoder::Instruction;

/// Names a function of the host that a hook has added.
#[derive(Clone, Copy, Debug)]
pub struct HostFn(pub(super) u32);

pub struct AddedIndices {
    pub width: PointerWidth,
    pub first_import: u32,
    /// The module's own, and not an added one.
    pub stack_pointer: u32,
    /// A stack pointer in a part of the stack that no live frame uses, if there is such a part.
    pub spare_stack: Option<u32>,
    /// The globals that `abi.rs` describes.
    pub allocations: u32,
    pub heap: u32,
    pub points: u32,
    pub watched: u32,
    pub work: u32,
    pub stack_bottom: u32,
    /// The global that counts down to the next [`Call::Looped`].
    pub loop_turns: u32,
    /// Globals that hold an instruction's operands for a moment.
    pub spare_pointer: u32,
    pub spare_words: [u32; 2],
    pub spare_longs: [u32; 2],
    /// The function that passes a scheduling point. It takes the arguments of [`Call::Point`].
    pub point: u32,
    /// The function that reports a watched access. It takes the arguments of [`Call::Plain`].
    pub plain: u32,
    /// The function that calls the plan's `signal_entry` between any two instructions, if there is one.
    pub interrupt: Option<u32>,
    /// The table slot of the plan's `thread_entry`, if it has one.
    pub thread_entry: Option<u32>,
    /// The types `p>` and `pp>`, for indirect calls.
    pub one_pointer: u32,
    pub two_pointers: u32,
}

impl AddedIndices {
    pub fn call(&self, call: Call) -> u32 {
        self.first_import + call as u32
    }

    pub fn host(&self, function: HostFn) -> u32 {
        self.first_import + Call::ALL.len() as u32 + function.0
    }

    /// Counts as many instructions as `amount` puts on the stack.
    pub fn count(&self, amount: &[Instruction<'static>]) -> Vec<Instruction<'static>> {
        use Instruction::{GlobalGet, GlobalSet, I64Add};
        [&[GlobalGet(self.work)], amount, &[I64Add, GlobalSet(self.work)]].concat()
    }

    /// The same, and hands the count to the host once it is large.
    pub fn count_and_report(&self, amount: &[Instruction<'static>]) -> Vec<Instruction<'static>> {
        use Instruction::{End, GlobalGet, GlobalSet, I64Const, I64GtU, If};
        let is_large = [GlobalGet(self.work), I64Const(abi::WORK_BETWEEN_CALLS), I64GtU, If(Empty)];
        let take = [GlobalGet(self.work), I64Const(0), GlobalSet(self.work)];
        [&self.count(amount), &is_large[..], &take, &[Instruction::Call(self.call(Call::Worked)), End]]
            .concat()
    }
}
