//! Gives a Linux guest a memory with 32-bit addresses, and makes a bad access trap as it does on Linux.
//!
//! The engine checks the bounds of each access to a 64-bit memory, and of none to a 32-bit one, which ends in guard pages.
//! Pointers keep their 64 bits, and each access cuts its address down. One to the function's own frame needs nothing more,
//! and nor does one through a pointer that has just been used. Any other gets an address in the guard pages if it is past 4 GiB, below [`UNMAPPED`], or a write to a constant.

use super::access::{Access, SpareLocals};
use super::operands::{Operand, Operands};
use crate::wasm::instrument::abi::{Call, UNMAPPED};
use crate::wasm::instrument::indices::AddedIndices;
use crate::wasm::module::error::Problem;
use crate::wasm::module::width::PointerWidth;
use std::ops::Range;
use wasm_encoder::Instruction::{
    self, I32And, I32Const, I32Or, I32Sub, I32WrapI64, I64Add, I64Const, I64ExtendI32U, I64GeU, I64LeU,
    I64LtU, I64Sub, LocalGet, LocalSet, LocalTee, Select,
};
use wasm_encoder::{Encode, ValType};
use wasmparser::{BinaryReader, FunctionBody, Operator};

/// With an offset of [`UNMAPPED`] or more, this address is past any memory. It is aligned, or else an atomic would trap for that.
const OUTSIDE: i64 = 0xffff_fff0;

type Code = Vec<Instruction<'static>>;

/// What to run in the place of one instruction.
#[derive(Default)]
pub struct Narrowed {
    pub before: Code,
    /// The instruction itself, encoded.
    pub itself: Vec<u8>,
    pub after: Code,
}

/// Narrows the instructions of one function.
pub struct Narrower<'a> {
    pub indices: &'a AddedIndices,
    pub locals: SpareLocals,
    /// The addresses that are read-only on Linux.
    pub constants: &'a Range<u32>,
}

impl Narrower<'_> {
    /// `bytes` are the operator's own. Without `operands`, nothing is known of those. `None` if it has no address.
    pub fn narrow(&self, operator: &Operator, bytes: &[u8], operands: Option<&Operands>) -> Option<Narrowed> {
        let below = &|depth| operands.map_or(Operand::Unknown, |it| it.below(depth));
        let kept = |before, after| Some(Narrowed { before, itself: bytes.to_vec(), after });
        match operator {
            Operator::MemorySize { .. } => kept(Vec::new(), vec![I64ExtendI32U]),
            Operator::MemoryGrow { .. } => Some(Narrowed {
                before: vec![Instruction::Call(self.indices.call(Call::Grow))],
                ..Narrowed::default()
            }),
            Operator::MemoryCopy { .. } => kept(self.bulk(true, below), Vec::new()),
            Operator::MemoryFill { .. } => kept(self.bulk(false, below), Vec::new()),
            Operator::MemoryInit { .. } => {
                let address = [self.at_most(u32::MAX.into()), vec![I32WrapI64]].concat();
                kept(self.under(&[ValType::I32; 2], address), Vec::new())
            }
            _ => Access::of(bytes)
                .map(|access| self.access(&access, operands.is_some_and(|it| it.is_sound(&access)))),
        }
    }

    fn address(&self) -> u32 {
        self.locals.address(PointerWidth::Bits64)
    }

    /// Runs `code` on the operand that lies under some of these types.
    fn under(&self, types: &[ValType], code: Code) -> Code {
        let locals = self.locals.for_operands(types);
        let aside = locals.iter().rev().copied().map(LocalSet);
        aside.chain(code).chain(locals.iter().copied().map(LocalGet)).collect()
    }

    /// Replaces the top operand with `most` if it is larger. It is left in the local for addresses.
    fn at_most(&self, most: i64) -> Code {
        vec![
            LocalTee(self.address()),
            I64Const(most),
            LocalGet(self.address()),
            I64Const(most),
            I64LtU,
            Select,
        ]
    }

    fn access(&self, access: &Access, is_sound: bool) -> Narrowed {
        let (mut code, mut offset) = (Vec::new(), access.offset);
        if !is_sound {
            // That much is moved from the address to the offset, so that a null pointer wraps round and is too large. A
            // larger offset may be the address of a static, and the operand then an index.
            if offset < UNMAPPED {
                code.extend([I64Const(UNMAPPED as i64), I64Sub]);
                offset += UNMAPPED;
            }
            code.extend(self.at_most(OUTSIDE));
            if access.writes {
                // One unsigned comparison, of the distance from the first constant, tests both ends of their range.
                let to_constants = offset.wrapping_sub(self.constants.start.into()) as i64;
                code.extend([I64Const(OUTSIDE), LocalGet(self.address()), I64Const(to_constants), I64Add]);
                code.extend([I64Const(self.constants.len() as i64), I64GeU, Select]);
            }
        }
        code.push(I32WrapI64);
        let itself = access.with_offset(offset.try_into().unwrap_or(u32::MAX));
        Narrowed { before: self.under(access.operands, code), itself, after: Vec::new() }
    }

    /// The operands of a copy or a fill. A constant length stays one, since the engine then makes a short copy inline.
    fn bulk(&self, is_copy: bool, below: &dyn Fn(usize) -> Operand) -> Code {
        let second = self.locals.for_operands(&[if is_copy { ValType::I64 } else { ValType::I32 }])[0];
        let (destination, length) = (self.address(), self.locals.length());
        let constant = if let Operand::Constant(it) = below(0) { u32::try_from(it).ok() } else { None };
        let most = || I64Const(u32::MAX.into());
        let narrow_length = match constant {
            Some(length) => vec![I32Const(length as i32)],
            None => vec![LocalGet(length), most(), LocalGet(length), most(), I64LtU, Select, I32WrapI64],
        };
        // A bad pointer becomes minus the length. That is out of bounds unless there is nothing to move, in which case any
        // pointer is allowed.
        let pointer = |local: u32, operand: Operand, is_written: bool| {
            let mut code = vec![LocalGet(local), I32WrapI64];
            if operand == Operand::Frame && constant.is_some() {
                return code;
            }
            code.extend([&[I32Const(0)], &narrow_length[..], &[I32Sub]].concat());
            let usable = (1 << 32) - UNMAPPED as i64;
            code.extend([LocalGet(local), I64Const(UNMAPPED as i64), I64Sub, I64Const(usable), I64LtU]);
            if is_written {
                code.extend([LocalGet(local), I64Const(self.constants.end.into()), I64GeU]);
                code.extend([
                    LocalGet(local),
                    LocalGet(length),
                    I64Add,
                    I64Const(self.constants.start.into()),
                ]);
                code.extend([I64LeU, I32Or, I32And]);
            }
            code.push(Select);
            code
        };
        let source = if is_copy { pointer(second, below(1), false) } else { vec![LocalGet(second)] };
        let aside = vec![LocalSet(length), LocalSet(second), LocalSet(destination)];
        [aside, pointer(destination, below(2), true), source, narrow_length].concat()
    }
}

/// Narrows the whole body of a function that the rewriter has added, and which has this many parameters. Such code never
/// writes to a constant.
pub fn added_function(body: &[u8], params: u32, indices: &AddedIndices) -> Result<Vec<u8>, Problem> {
    let (parsed, mut out) = (FunctionBody::new(BinaryReader::new(body, 0)), Vec::new());
    let narrower =
        Narrower { indices, locals: SpareLocals::declare(&parsed, params, &mut out)?, constants: &(0..0) };
    let mut operators = parsed.get_operators_reader()?;
    while !operators.eof() {
        let (operator, start) = operators.read_with_offset()?;
        let own = &body[start..operators.original_position()];
        let Some(Narrowed { before, itself, after }) = narrower.narrow(&operator, own, None) else {
            out.extend_from_slice(own);
            continue;
        };
        before.iter().for_each(|instruction| instruction.encode(&mut out));
        out.extend(itself);
        after.iter().for_each(|instruction| instruction.encode(&mut out));
    }
    Ok(out)
}
