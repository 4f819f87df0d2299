//! Makes an access through a null pointer trap, as it does on Linux.
//!
//! WebAssembly cannot unmap a page. So an access takes a page off its address, and adds it to its constant offset. An
//! address in the first page then wraps round, and fails the bounds check that the engine makes anyway.

use crate::wasm::module::error::Problem;
use wasm_encoder::{Encode, Instruction, ValType};
use wasmparser::{BinaryReader, FunctionBody};

/// The size of what a null pointer and its fields can reach. The linker puts nothing there.
const NULL_PAGE: i64 = 4_096;

const BULK_PREFIX: u8 = 0xfc;
const MEMORY_COPY: u8 = 10;
const MEMORY_FILL: u8 = 11;

/// The locals that each function gains, to hold the operands above an address.
const ADDED_LOCALS: [(u32, ValType); 4] =
    [(1, ValType::I32), (1, ValType::F32), (1, ValType::F64), (3, ValType::I64)];

/// Guards the accesses of one function, whose memory has 64-bit addresses.
pub struct NullGuard {
    first_local: u32,
}

/// What to run in the place of one instruction.
pub struct Guarded {
    pub before: Vec<Instruction<'static>>,
    /// The instruction itself, encoded.
    pub access: Vec<u8>,
}

impl NullGuard {
    /// Writes the function's declarations of locals to `out`, with those that the guard needs.
    pub fn declare(body: &FunctionBody, params: u32, out: &mut Vec<u8>) -> Result<NullGuard, Problem> {
        let mut groups = body.get_locals_reader()?;
        let (count, start, mut first_local) = (groups.get_count(), groups.original_position(), params);
        for _ in 0..count {
            first_local = first_local.saturating_add(groups.read()?.0);
        }
        (count + ADDED_LOCALS.len() as u32).encode(out);
        let offset = body.range().start;
        out.extend_from_slice(&body.as_bytes()[start - offset..groups.original_position() - offset]);
        for (count, ty) in ADDED_LOCALS {
            count.encode(out);
            ty.encode(out);
        }
        Ok(NullGuard { first_local })
    }

    /// `bytes` are one instruction. `None` if it needs no guard.
    pub fn guard(&self, bytes: &[u8]) -> Option<Guarded> {
        let [int, float, double, long] = [0, 1, 2, 3].map(|nth| self.first_local + nth);
        match bytes {
            [0x28..=0x35, ..] => shifted(bytes, None),
            [0x36 | 0x3a | 0x3b, ..] => shifted(bytes, Some(int)),
            [0x37 | 0x3c..=0x3e, ..] => shifted(bytes, Some(long)),
            [0x38, ..] => shifted(bytes, Some(float)),
            [0x39, ..] => shifted(bytes, Some(double)),
            [BULK_PREFIX, MEMORY_COPY, 0, 0] => Some(bulk(bytes, [long, long + 1, long + 2], true)),
            [BULK_PREFIX, MEMORY_FILL, 0] => Some(bulk(bytes, [long, int, long + 2], false)),
            _ => None,
        }
    }
}

/// A load, or a store whose value can wait in the local `value`.
fn shifted(bytes: &[u8], value: Option<u32>) -> Option<Guarded> {
    let mut memarg = BinaryReader::new(&bytes[1..], 0);
    // An alignment with this bit names another memory.
    let alignment = memarg.read_var_u32().ok().filter(|alignment| alignment & 0x40 == 0)?;
    // A larger offset may be the address of a static, and the operand then an index.
    let offset = memarg.read_var_u64().ok().filter(|offset| *offset < NULL_PAGE as u64)?;
    let mut access = vec![bytes[0]];
    alignment.encode(&mut access);
    (offset + NULL_PAGE as u64).encode(&mut access);
    let mut before = Vec::from_iter(value.map(Instruction::LocalSet));
    before.extend([Instruction::I64Const(NULL_PAGE), Instruction::I64Sub]);
    before.extend(value.map(Instruction::LocalGet));
    Some(Guarded { before, access })
}

/// A copy or a fill has no offset. If a pointer is null, its destination becomes minus its length. That is out of
/// bounds unless there is nothing to move, in which case any pointer is allowed.
fn bulk(bytes: &[u8], [destination, source, length]: [u32; 3], is_copy: bool) -> Guarded {
    use Instruction::{I32Or, I64Const, I64LtU, I64Sub, LocalGet, LocalSet, Select};
    let is_null = |local| [LocalGet(local), I64Const(NULL_PAGE), I64LtU];
    let mut before = vec![LocalSet(length), LocalSet(source), LocalSet(destination)];
    before.extend([I64Const(0), LocalGet(length), I64Sub, LocalGet(destination)]);
    before.extend(is_null(destination));
    if is_copy {
        before.extend(is_null(source));
        before.push(I32Or);
    }
    before.extend([Select, LocalGet(source), LocalGet(length)]);
    Guarded { before, access: bytes.to_vec() }
}
