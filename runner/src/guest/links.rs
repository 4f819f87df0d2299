//! The indices of what instrumentation adds to a module, and of what the added code uses.

use super::abi::{self, Call};
use super::hooks::Helpers;
use wasm_encoder::BlockType::Empty;
use wasm_encoder::Instruction;

pub struct Links {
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
    /// How much weight is left until the next [`Call::Look`].
    pub effort: u32,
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

impl Links {
    pub fn host(&self, call: Call) -> u32 {
        self.first_call + call as u32
    }

    /// Counts the weight that `weight` puts on the stack.
    pub fn charge(&self, weight: &[Instruction<'static>]) -> Vec<Instruction<'static>> {
        use Instruction::{End, GlobalGet, GlobalSet, I32Const, I32LtS, I32Sub, If};
        let (get, set) = (GlobalGet(self.effort), GlobalSet(self.effort));
        let spend = [I32Sub, set.clone(), get.clone(), I32Const(0), I32LtS];
        let look = [If(Empty), I32Const(abi::EFFORT), set, Instruction::Call(self.host(Call::Look)), End];
        [&[get], weight, &spend, &look].concat()
    }
}
