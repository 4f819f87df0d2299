//! Lets the host see the loads and stores that may race: to find races, and then to switch threads at them.
//!
//! Each access tests one bit of [`abi::WATCHED`], so that a run which watches none, or only a few, is hardly slower.

use super::abi;
use super::access::{Access, SpareLocals};
use super::indices::AddedIndices;
use crate::wasm::module::features::SystemInterface;
use crate::wasm::module::functions::FunctionsByPath;
use crate::wasm::module::parsed::ParsedModule;
use crate::wasm::module::symbols::Symbols;
use ndwasm_model::token::fingerprint;
use std::collections::{BTreeMap, BTreeSet};
use wasm_encoder::{BlockType, Instruction};
use wasmparser::Operator;

/// The starts of the paths of std's functions through which unoptimised Rust reaches memory.
const ACCESSORS: &[&str] = &[
    "core::ptr::read",
    "core::ptr::write",
    "core::ptr::replace",
    "core::ptr::mut_ptr::",
    "core::ptr::const_ptr::",
    "core::ptr::non_null::NonNull::read",
    "core::ptr::non_null::NonNull::write",
    "*mut ",
    "*const ",
    "core::mem::replace",
    "core::cell::Cell::",
    "core::option::Option::take",
    "core::option::Option::is_",
    "alloc::vec::Vec::push",
    "alloc::vec::Vec::pop",
    "alloc::vec::Vec::len",
    "alloc::vec::Vec::set_len",
    "alloc::vec::Vec::append",
    "alloc::vec::Vec::insert",
    "alloc::vec::Vec::remove",
    "alloc::string::String::push",
    "alloc::collections::vec_deque::VecDeque::push",
    "alloc::collections::vec_deque::VecDeque::pop",
    "hashbrown::raw::RawTable::insert",
    "hashbrown::raw::RawTableInner::record_item_insert",
];

/// The functions whose accesses are watched: the user's own, and std's accessors. Each comes with the id of its first
/// access. That follows from its path alone, so a token outlasts changes to other functions.
pub fn functions(parsed: &ParsedModule, by_path: &FunctionsByPath, symbols: &Symbols) -> BTreeMap<u32, u32> {
    let rows = symbols.own_lines();
    let has_own_line = |function: u32| {
        let Some(code) = parsed.body(function).map(|body| body.range()) else { return false };
        let [start, end] = [code.start, code.end].map(|offset| (offset - parsed.code_start) as u32);
        rows.get(rows.partition_point(|(row, _)| row.start < start)).is_some_and(|(row, _)| row.start < end)
    };
    let watched = by_path.all().flat_map(|(path, all)| {
        let is_accessor = ACCESSORS.iter().any(|start| path.starts_with(start));
        let watched = all.iter().filter(move |function| is_accessor || has_own_line(**function));
        watched.map(|function| (*function, u32::from_le_bytes(fingerprint(path.as_bytes()))))
    });
    watched.collect()
}

/// Whether the user's code may have statics that no atomic or lock guards, and ndwasm can pair tests by those.
pub fn has_plain_statics(system: SystemInterface, symbols: &Symbols) -> bool {
    system == SystemInterface::Linux && symbols.ownership.has_unsafe_code()
}

/// Patches the accesses of one function. It leaves out those to the function's own frame, which are most of them in
/// unoptimised code.
pub struct Watcher<'a> {
    parsed: &'a ParsedModule<'a>,
    indices: &'a AddedIndices,
    locals: SpareLocals,
    next_id: u32,
    /// For the top of the operand stack, as far as it is known: whether each operand points into the frame.
    operands: Vec<bool>,
    /// The locals that do.
    frame_pointers: BTreeSet<u32>,
}

impl<'a> Watcher<'a> {
    pub fn new(
        parsed: &'a ParsedModule<'a>,
        indices: &'a AddedIndices,
        locals: SpareLocals,
        first_id: u32,
    ) -> Watcher<'a> {
        Watcher {
            parsed,
            indices,
            locals,
            next_id: first_id,
            operands: Vec::new(),
            frame_pointers: BTreeSet::new(),
        }
    }

    /// The code to run before an instruction. It must be shown all of them, in order.
    pub fn before(&mut self, operator: &Operator, bytes: &[u8]) -> Option<Vec<Instruction<'static>>> {
        let Some(access) = Access::of(bytes) else {
            self.follow(operator, bytes[0]);
            return None;
        };
        let id = self.next_id;
        self.next_id = id.wrapping_add(1);
        self.pop(access.stored.is_some().into());
        let is_in_frame = self.pop(1);
        self.operands.extend(access.stored.is_none().then_some(false));
        (!is_in_frame).then(|| self.report(&access, id))
    }

    /// Takes operands off the stack, and gives whether any of them points into the frame.
    fn pop(&mut self, count: usize) -> bool {
        self.operands.drain(self.operands.len().saturating_sub(count)..).any(|is_in_frame| is_in_frame)
    }

    fn follow(&mut self, operator: &Operator, opcode: u8) {
        use Operator::{I32Add, I32And, I32Or, I32Sub, I64Add, I64And, I64Or, I64Sub};
        let result = match *operator {
            Operator::LocalGet { local_index } => self.frame_pointers.contains(&local_index),
            Operator::LocalSet { local_index } | Operator::LocalTee { local_index } => {
                let is_in_frame = self.pop(1);
                if is_in_frame {
                    self.frame_pointers.insert(local_index);
                } else {
                    self.frame_pointers.remove(&local_index);
                }
                if matches!(operator, Operator::LocalSet { .. }) {
                    return;
                }
                is_in_frame
            }
            Operator::GlobalGet { global_index } => global_index == self.indices.stack_pointer,
            I32Add | I32Sub | I32And | I32Or | I64Add | I64Sub | I64And | I64Or => self.pop(2),
            Operator::Call { function_index } if let Some(ty) = self.parsed.function_type(function_index) => {
                self.pop(ty.params().len());
                return self.operands.extend(ty.results().iter().map(|_| false));
            }
            _ => {
                let Some(count) = operands_of_numeric(opcode) else { return self.operands.clear() };
                self.pop(count);
                false
            }
        };
        self.operands.push(result);
    }

    fn report(&self, access: &Access, id: u32) -> Vec<Instruction<'static>> {
        use Instruction::{
            Call, End, GlobalGet, I32Add, I32And, I32Const, I64Add, If, LocalGet, LocalSet, LocalTee,
        };
        let AddedIndices { width, watched, plain, .. } = *self.indices;
        let (address, value) = (self.locals.address(width), access.stored.map(|ty| self.locals.value(ty)));
        let bits = i32::from(access.size) << abi::point::SIZE_SHIFT | value.map_or(0, |_| abi::point::WRITES);
        let mut code = Vec::from_iter(value.map(LocalSet));
        code.extend([
            LocalTee(address),
            GlobalGet(watched),
            I32Const(abi::watch_bit(id)),
            I32And,
            If(BlockType::Empty),
        ]);
        code.extend([LocalGet(address), width.constant(access.offset as i64), width.pick(I32Add, I64Add)]);
        code.extend([I32Const(id as i32), I32Const(bits), Call(plain), End]);
        code.extend(value.map(LocalGet));
        code
    }
}

/// How many operands a constant, a comparison, a conversion or an instruction of arithmetic takes.
fn operands_of_numeric(opcode: u8) -> Option<usize> {
    match opcode {
        0x41..=0x44 => Some(0),
        0x46..=0x4f | 0x51..=0x66 | 0x6a..=0x78 | 0x7c..=0x8a | 0x92..=0x98 | 0xa0..=0xa6 => Some(2),
        0x45..=0xc4 => Some(1),
        _ => None,
    }
}
