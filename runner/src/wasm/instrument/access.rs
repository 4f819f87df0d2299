//! Loads and stores that are not atomic, and the locals in which a patch can set their operands aside.

use crate::wasm::module::error::Problem;
use crate::wasm::module::width::PointerWidth;
use wasm_encoder::{Encode, ValType};
use wasmparser::{BinaryReader, FunctionBody};

const FIRST_LOAD: u8 = 0x28;
const FIRST_STORE: u8 = 0x36;
/// The bytes that each load and store moves, in the order of their opcodes.
const SIZES: [u8; 23] = [4, 8, 4, 8, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4, 4, 8, 4, 8, 1, 2, 1, 2, 4];
/// The type of each store's value.
const STORED: [ValType; 9] = {
    use ValType::{F32, F64, I32, I64};
    [I32, I64, F32, F64, I32, I32, I64, I64, I64]
};

const ADDED_LOCALS: [(u32, ValType); 4] =
    [(2, ValType::I32), (1, ValType::F32), (1, ValType::F64), (3, ValType::I64)];

/// A load or a store of a number, in the first memory.
pub struct Access {
    pub opcode: u8,
    pub alignment: u32,
    pub offset: u64,
    pub size: u8,
    /// `None` for a load.
    pub stored: Option<ValType>,
}

impl Access {
    /// `bytes` are one instruction.
    pub fn of(bytes: &[u8]) -> Option<Access> {
        let (&opcode, memarg) = bytes.split_first()?;
        let size = *SIZES.get(usize::from(opcode.checked_sub(FIRST_LOAD)?))?;
        let mut memarg = BinaryReader::new(memarg, 0);
        // An alignment with this bit names another memory.
        let alignment = memarg.read_var_u32().ok().filter(|alignment| alignment & 0x40 == 0)?;
        let stored = opcode.checked_sub(FIRST_STORE).map(|nth| STORED[usize::from(nth)]);
        Some(Access { opcode, alignment, offset: memarg.read_var_u64().ok()?, size, stored })
    }
}

/// The locals that have been added to one function.
#[derive(Clone, Copy)]
pub struct SpareLocals {
    first: u32,
}

impl SpareLocals {
    /// Writes the function's declarations of locals to `out`, with the added ones.
    pub fn declare(body: &FunctionBody, params: u32, out: &mut Vec<u8>) -> Result<SpareLocals, Problem> {
        let mut groups = body.get_locals_reader()?;
        let (count, start, mut first) = (groups.get_count(), groups.original_position(), params);
        for _ in 0..count {
            first = first.saturating_add(groups.read()?.0);
        }
        (count + ADDED_LOCALS.len() as u32).encode(out);
        let offset = body.range().start;
        out.extend_from_slice(&body.as_bytes()[start - offset..groups.original_position() - offset]);
        for (count, ty) in ADDED_LOCALS {
            count.encode(out);
            ty.encode(out);
        }
        Ok(SpareLocals { first })
    }

    /// The local for a value of this type.
    pub fn value(self, ty: ValType) -> u32 {
        self.nth(match ty {
            ValType::I32 => 0,
            ValType::F32 => 2,
            ValType::F64 => 3,
            _ => 4,
        })
    }

    pub fn address(self, width: PointerWidth) -> u32 {
        self.nth(width.pick(1, 5))
    }

    /// The local for a length of 64 bits.
    pub fn length(self) -> u32 {
        self.nth(6)
    }

    fn nth(self, nth: u32) -> u32 {
        self.first.saturating_add(nth)
    }
}
