//! The indices of what instrumentation adds to a module, and of what the added code uses.

use super::abi::{self, Call};
use super::plan::Helpers;
use wasm_encoder::BlockType::Empty;
use wasm_encoder::Instruction;

pub struct AddedIndices {
    pub first_call: u32,
    /// The functions themselves, and not their wrappers.
    pub helpers: Helpers,
    pub stack_pointer: u32,
    /// A stack pointer in a part of the stack that no live frame uses, if there is such a part.
    pub spare_stack: Option<u32>,
    pub allocations: u32,
    pub heap: u32,
    pub points: u32,
    pub turns: u32,
    pub work: u32,
    /// Globals that hold an instruction's operands for a moment.
    pub spare_words: [u32; 3],
    pub spare_longs: [u32; 2],
    /// The function that `wrappers::point` writes, and the table slot of the one that `wrappers::beside` does.
    pub point: u32,
    pub beside: Option<u32>,
    /// The types `i>` and `ii>`.
    pub one_pointer: u32,
    pub two_pointers: u32,
    /// The wrappers of Rust's default allocator.
    pub rust_alloc: Option<u32>,
    pub rust_dealloc: Option<u32>,
}

impl AddedIndices {
    pub fn host(&self, call: Call) -> u32 {
        self.first_call + call as u32
    }

    /// Counts as many instructions as `amount` puts on the stack.
    pub fn count(&self, amount: &[Instruction<'static>]) -> Vec<Instruction<'static>> {
        use Instruction::{GlobalGet, GlobalSet, I64Add};
        [&[GlobalGet(self.work)], amount, &[I64Add, GlobalSet(self.work)]].concat()
    }

    /// The same, and hands the count to the host once it is large.
    pub fn count_and_look(&self, amount: &[Instruction<'static>]) -> Vec<Instruction<'static>> {
        use Instruction::{End, GlobalGet, GlobalSet, I64Const, I64GtU, If};
        let is_large = [GlobalGet(self.work), I64Const(abi::WORK_BETWEEN_LOOKS), I64GtU, If(Empty)];
        let take = [GlobalGet(self.work), I64Const(0), GlobalSet(self.work)];
        [&self.count(amount), &is_large[..], &take, &[Instruction::Call(self.host(Call::Look)), End]].concat()
    }
}
