//! Lets the host see the loads and stores that may race: to find races, and then to switch threads at them.
//!
//! Each access tests one bit of [`abi::WATCHED`], so that a run which watches none, or only a few, is hardly slower.

use super::access::{Access, Family, SpareLocals};
use super::operands::Operands;
use crate::wasm::instrument::abi;
use crate::wasm::instrument::indices::AddedIndices;
use crate::wasm::module::features::SystemInterface;
use crate::wasm::module::functions::FunctionsByPath;
use crate::wasm::module::parsed::ParsedModule;
use crate::wasm::module::source::symbols::Symbols;
use ndwasm_model::token::fingerprint;
use std::collections::BTreeMap;
use wasm_encoder::{BlockType, Instruction};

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

/// Patches the accesses of one function. It leaves out those to the function's own frame.
pub struct Watcher<'a> {
    pub indices: &'a AddedIndices,
    pub locals: SpareLocals,
    pub next_id: u32,
}

impl Watcher<'_> {
    /// The code to run before the instruction in `bytes`. It must be shown all of them, in order.
    pub fn before(&mut self, bytes: &[u8], operands: &Operands) -> Option<Vec<Instruction<'static>>> {
        use Instruction::{
            Call, End, GlobalGet, I32Add, I32And, I32Const, I64Add, If, LocalGet, LocalSet, LocalTee,
        };
        let access @ Access { family: Family::Plain(size), .. } = Access::of(bytes)? else { return None };
        let id = self.next_id;
        self.next_id = id.wrapping_add(1);
        if operands.below(access.operands.len()).is_from_frame() {
            return None;
        }
        let AddedIndices { width, watched, plain, .. } = *self.indices;
        let (address, value) = (self.locals.address(width), self.locals.for_operands(access.operands).pop());
        let bits = i32::from(size) << abi::point::SIZE_SHIFT | value.map_or(0, |_| abi::point::WRITES);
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
        Some(code)
    }
}
