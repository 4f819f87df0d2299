//! What the code of one function refers to.
//!
//! The linker patches each address in place, so the compiler writes it in five bytes whatever its size, or in ten if it has 64 bits.
//! That tells an address from a number that happens to equal one.

use super::node::Indirect;
use crate::wasm::module::parsed::ParsedModule;
use ndwasm_kernel::trace::event::CodeAddress;
use std::collections::HashSet;
use wasmparser::{Operator, RelocationType};

/// A small constant after an address is taken for a string's length. No environment variable's name is longer.
const LONGEST_NAME: u32 = 256;

#[derive(Clone, Copy, Debug)]
pub enum Target {
    Call(u32),
    /// A function whose address is taken.
    Pointer(u32),
    Address(u32),
}

pub struct Reference {
    pub target: Target,
    pub at: CodeAddress,
    /// For a call, the last string that was set up for it.
    pub literal: Option<String>,
}

#[derive(Default)]
pub struct Code {
    pub start: Option<CodeAddress>,
    pub references: Vec<Reference>,
    pub indirect: Vec<Indirect>,
}

/// The operators whose constant is an offset among the thread-locals, if the linker has said so. Such an offset is small,
/// and would pass for a function's slot.
pub fn thread_local_offsets(parsed: &ParsedModule) -> HashSet<CodeAddress> {
    let all = parsed.code_relocations.iter().flat_map(|section| section.entries()).map_while(Result::ok);
    let of_thread_locals = all.filter(|it| {
        matches!(it.ty, RelocationType::MemoryAddrTlsSleb | RelocationType::MemoryAddrTlsSleb64)
    });
    of_thread_locals.map(|it| CodeAddress::new(it.offset.saturating_sub(1))).collect()
}

pub fn read(parsed: &ParsedModule, function: u32, thread_local_offsets: &HashSet<CodeAddress>) -> Code {
    let mut code = Code::default();
    let Some(mut reader) = parsed.body(function).and_then(|body| body.get_operators_reader().ok()) else {
        return code;
    };
    let (mut address, mut literal, mut loaded, mut last_pointer) = (None, None, None, None);
    let (mut last_base, width) = (None, parsed.width());
    // The bytes of a constant with an address. A load or a store with one has a byte more.
    let padded = width.pick(6, 11);
    // Two operators are near if no more than one padded operator and a `local.set` lie between their starts.
    let near = padded + 3;
    while let Ok((operator, offset)) = reader.read_with_offset() {
        let (at, len) =
            (CodeAddress::new((offset - parsed.code_start) as u32), reader.original_position() - offset);
        code.start.get_or_insert(at);
        let is_near = |other: Option<usize>| other.is_some_and(|other| offset - other <= near);
        // A literal that is the argument goes straight to the call.
        let (constant, load) = (width.address(&operator), width.load(&operator));
        if load.is_some() || width.is_store(&operator) || matches!(operator, Operator::End | Operator::Select)
        {
            literal = None;
        }
        let mut refer = |target, literal| code.references.push(Reference { target, at, literal });
        match operator {
            Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                refer(Target::Call(function_index), literal.take());
                address = None;
            }
            Operator::RefFunc { function_index } => refer(Target::Pointer(function_index), None),
            _ if thread_local_offsets.contains(&at) => {}
            // Beside the base of the thread-locals, a constant is an offset among them.
            Operator::GlobalGet { global_index: 1.. } => {
                if is_near(last_pointer.take()) {
                    code.references.pop();
                }
                last_base = Some(offset);
            }
            _ if let Some(value) = constant
                && len == padded
                && !is_near(last_base) =>
            {
                match parsed.table.get(&value) {
                    Some(function) => {
                        refer(Target::Pointer(*function), None);
                        last_pointer = Some(offset);
                    }
                    // That many bytes is also just what a large number takes.
                    None if u64::from(value) < parsed.initial_memory() => {
                        refer(Target::Address(value), None);
                        address = Some(value);
                    }
                    None => {}
                }
            }
            _ if let Some(value @ 1..=LONGEST_NAME) = constant => {
                let text = address.take().and_then(|address| parsed.read(address, value));
                literal = text.and_then(|text| String::from_utf8(text.to_vec()).ok()).or(literal);
            }
            Operator::I32Load { memarg }
            | Operator::I64Load { memarg }
            | Operator::I32Store { memarg }
            | Operator::I64Store { memarg }
                if len > padded =>
            {
                refer(Target::Address(memarg.offset as u32), None);
                loaded = None;
            }
            _ if let Some(memarg) = load => loaded = Some(memarg.offset as u32),
            Operator::CallIndirect { type_index, .. } | Operator::ReturnCallIndirect { type_index, .. } => {
                code.indirect.push(Indirect {
                    at,
                    signature: parsed.type_signature(type_index),
                    offset: loaded.take(),
                });
            }
            _ => {}
        }
    }
    code
}
