//! How many bits a module's pointers have. Its sizes and its table's slots have as many.
//!
//! No memory is larger than 4 GiB, so the host keeps an address that it reads from a module in 32 bits either way.

use wasm_encoder::{ConstExpr, Instruction, ValType};
use wasmparser::{MemArg, Operator};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PointerWidth {
    #[default]
    Bits32,
    Bits64,
}

impl PointerWidth {
    pub fn of_memory(is_64: bool) -> PointerWidth {
        if is_64 { PointerWidth::Bits64 } else { PointerWidth::Bits32 }
    }

    /// The first for 32 bits, and the second for 64.
    pub fn pick<T>(self, narrow: T, wide: T) -> T {
        if self == PointerWidth::Bits32 { narrow } else { wide }
    }

    pub fn bytes(self) -> u32 {
        self.pick(4, 8)
    }

    pub fn value_type(self) -> ValType {
        self.pick(ValType::I32, ValType::I64)
    }

    /// A signature with the letter of a pointer's type for each `p` in it.
    pub fn spell(self, signature: &str) -> String {
        signature.replace('p', self.pick("i", "l"))
    }

    pub fn constant(self, value: i64) -> Instruction<'static> {
        self.pick(Instruction::I32Const(value as i32), Instruction::I64Const(value))
    }

    pub fn initializer(self, value: u32) -> ConstExpr {
        self.pick(ConstExpr::i32_const(value as i32), ConstExpr::i64_const(value.into()))
    }

    /// The value, if the operator is a constant of this width that could be an address.
    pub fn address(self, operator: &Operator) -> Option<u32> {
        match (self, operator) {
            (PointerWidth::Bits32, Operator::I32Const { value }) => Some(*value as u32),
            (PointerWidth::Bits64, Operator::I64Const { value }) => u32::try_from(*value).ok(),
            _ => None,
        }
    }

    /// The operand, if the operator loads a value of this width.
    pub fn load(self, operator: &Operator) -> Option<MemArg> {
        match (self, operator) {
            (PointerWidth::Bits32, Operator::I32Load { memarg })
            | (PointerWidth::Bits64, Operator::I64Load { memarg }) => Some(*memarg),
            _ => None,
        }
    }

    pub fn is_store(self, operator: &Operator) -> bool {
        self.pick(
            matches!(operator, Operator::I32Store { .. }),
            matches!(operator, Operator::I64Store { .. }),
        )
    }

    pub fn is_subtraction(self, operator: &Operator) -> bool {
        *operator == self.pick(Operator::I32Sub, Operator::I64Sub)
    }
}
