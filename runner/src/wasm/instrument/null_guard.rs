//! Makes an access through a null pointer trap, as it does on Linux.
//!
//! WebAssembly cannot unmap a page. So an access takes a page off its address, and adds it to its constant offset. An
//! address in the first page then wraps round, and fails the bounds check that the engine makes anyway.

use super::access::{Access, SpareLocals};
use crate::wasm::module::width::PointerWidth;
use wasm_encoder::{Encode, Instruction, ValType};

/// The size of what a null pointer and its fields can reach. The linker puts nothing there.
const NULL_PAGE: i64 = 4_096;

const BULK_PREFIX: u8 = 0xfc;
const MEMORY_COPY: u8 = 10;
const MEMORY_FILL: u8 = 11;

/// What to run in the place of one instruction.
pub struct Guarded {
    pub before: Vec<Instruction<'static>>,
    /// The instruction itself, encoded.
    pub access: Vec<u8>,
}

/// `bytes` are one instruction, of a module whose memory has 64-bit addresses. `None` if it needs no guard.
pub fn guard(bytes: &[u8], locals: SpareLocals) -> Option<Guarded> {
    let operands = |second| [locals.address(PointerWidth::Bits64), locals.value(second), locals.length()];
    match bytes {
        [BULK_PREFIX, MEMORY_COPY, 0, 0] => Some(bulk(bytes, operands(ValType::I64), true)),
        [BULK_PREFIX, MEMORY_FILL, 0] => Some(bulk(bytes, operands(ValType::I32), false)),
        // A larger offset may be the address of a static, and the operand then an index.
        _ => {
            Access::of(bytes).filter(|access| access.offset < NULL_PAGE as u64).map(|it| shifted(&it, locals))
        }
    }
}

fn shifted(original: &Access, locals: SpareLocals) -> Guarded {
    let (mut access, value) = (vec![original.opcode], original.stored.map(|ty| locals.value(ty)));
    original.alignment.encode(&mut access);
    (original.offset + NULL_PAGE as u64).encode(&mut access);
    let mut before = Vec::from_iter(value.map(Instruction::LocalSet));
    before.extend([Instruction::I64Const(NULL_PAGE), Instruction::I64Sub]);
    before.extend(value.map(Instruction::LocalGet));
    Guarded { before, access }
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
