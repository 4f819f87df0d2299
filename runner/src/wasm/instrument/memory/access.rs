//! The instructions that load or store at one address, and the locals in which a patch can set their operands aside.

use crate::wasm::module::error::Problem;
use crate::wasm::module::width::PointerWidth;
use wasm_encoder::ValType::{F32, F64, I32, I64, V128};
use wasm_encoder::{Encode, ValType};
use wasmparser::{BinaryReader, FunctionBody};

const FIRST_LOAD: u8 = 0x28;
const FIRST_STORE: u8 = 0x36;
const LAST_STORE: u8 = 0x3e;
/// The bytes that each plain load and store moves, in the order of their opcodes.
const SIZES: [u8; 23] = [4, 8, 4, 8, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4, 4, 8, 4, 8, 1, 2, 1, 2, 4];
/// The type of each plain store's value.
const STORED: [ValType; 9] = [I32, I64, F32, F64, I32, I32, I64, I64, I64];

const VECTOR_PREFIX: u8 = 0xfd;
const ATOMIC_PREFIX: u8 = 0xfe;
const ATOMIC_NOTIFY: u32 = 0;
/// The atomic loads, stores and updates come in groups of seven opcodes, one for each of these operands.
const ATOMIC_OPERANDS: [&[ValType; 2]; 7] =
    [&[I32; 2], &[I64; 2], &[I32; 2], &[I32; 2], &[I64; 2], &[I64; 2], &[I64; 2]];
const ATOMIC_LOADS: u32 = 0x10;
const ATOMIC_STORES: u32 = 0x17;
const ATOMIC_COMPARE_EXCHANGES: u32 = 0x48;
const LAST_ATOMIC: u32 = 0x4e;

/// An alignment with this bit is followed by the index of a memory.
const NAMES_MEMORY: u32 = 0x40;

/// Counted from the first: 0 and 1 are operands, 2 is an address, 3 and 4 are floats, 5 and 6 are wide operands, 7 is a wide
/// address, 8 a length, and 9 a vector.
const ADDED_LOCALS: [(u32, ValType); 5] = [(3, I32), (1, F32), (1, F64), (4, I64), (1, V128)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// A load or a store of a number that has this many bytes.
    Plain(u8),
    Atomic,
    Notify,
    Vector,
}

/// One instruction that takes an address in the first memory.
pub struct Access<'a> {
    pub family: Family,
    pub writes: bool,
    /// The types of the operands that follow the address.
    pub operands: &'static [ValType],
    pub offset: u64,
    /// Its encoding, before and after the offset.
    around_offset: [&'a [u8]; 2],
}

impl<'a> Access<'a> {
    /// `bytes` are one instruction.
    pub fn of(bytes: &'a [u8]) -> Option<Access<'a>> {
        let mut reader = BinaryReader::new(bytes, 0);
        let (family, writes, operands): (_, _, &[_]) = match reader.read_u8().ok()? {
            opcode @ FIRST_LOAD..=LAST_STORE => {
                let stored = opcode.checked_sub(FIRST_STORE).map(|nth| &STORED[usize::from(nth)..][..1]);
                let size = SIZES[usize::from(opcode - FIRST_LOAD)];
                (Family::Plain(size), stored.is_some(), stored.unwrap_or_default())
            }
            ATOMIC_PREFIX => match reader.read_var_u32().ok()? {
                ATOMIC_NOTIFY => (Family::Notify, false, &[I32]),
                opcode @ ATOMIC_LOADS..=LAST_ATOMIC => {
                    let count = usize::from(opcode >= ATOMIC_STORES)
                        + usize::from(opcode >= ATOMIC_COMPARE_EXCHANGES);
                    let types = ATOMIC_OPERANDS[(opcode - ATOMIC_LOADS) as usize % ATOMIC_OPERANDS.len()];
                    (Family::Atomic, count > 0, &types[..count])
                }
                _ => return None,
            },
            VECTOR_PREFIX => match reader.read_var_u32().ok()? {
                // Loads of a whole vector, then a load of one lane, and then stores of either.
                0x00..=0x0a | 0x5c | 0x5d => (Family::Vector, false, &[]),
                0x54..=0x57 => (Family::Vector, false, &[V128]),
                0x0b | 0x58..=0x5b => (Family::Vector, true, &[V128]),
                _ => return None,
            },
            _ => return None,
        };
        if reader.read_var_u32().ok()? & NAMES_MEMORY != 0 && reader.read_var_u32().ok()? != 0 {
            return None;
        }
        let (before, offset) = (&bytes[..reader.current_position()], reader.read_var_u64().ok()?);
        Some(Access {
            family,
            writes,
            operands,
            offset,
            around_offset: [before, &bytes[reader.current_position()..]],
        })
    }

    /// The same instruction with another offset.
    pub fn with_offset(&self, offset: u32) -> Vec<u8> {
        let mut bytes = self.around_offset[0].to_vec();
        offset.encode(&mut bytes);
        bytes.extend_from_slice(self.around_offset[1]);
        bytes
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

    /// A local for each of an instruction's operands after its address. There are at most two, and only integers come
    /// in pairs.
    pub fn for_operands(self, types: &[ValType]) -> Vec<u32> {
        let first_of = |ty: &ValType| match ty {
            I32 => 0,
            F32 => 3,
            F64 => 4,
            V128 => 9,
            _ => 5,
        };
        types.iter().zip(0..).map(|(ty, nth)| self.nth(first_of(ty) + nth)).collect()
    }

    pub fn address(self, width: PointerWidth) -> u32 {
        self.nth(width.pick(2, 7))
    }

    /// The local for a length of 64 bits.
    pub fn length(self) -> u32 {
        self.nth(8)
    }

    fn nth(self, nth: u32) -> u32 {
        self.first.saturating_add(nth)
    }
}
