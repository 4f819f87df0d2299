//! The objects that stand in for lost code and for lost data.

use std::collections::BTreeSet;
use wasm_encoder::{
    ConstExpr, CustomSection, DataSection, Encode, ImportSection, LinkingSection, MemoryType, Module,
};
use wasmparser::{Operator, Parser, Payload, SymbolFlags};

/// Lost data lies this far above the module's own, where no memory is. At address 0 it would read as zeros.
const DISTANCE: u64 = 1 << 44;
/// The opcode of `i64.const`, and a number that the linker has filled in. It pads those to ten bytes.
const RELOCATED_CONSTANT: usize = 11;
/// `i64.const -1` and `i64.load`, and then `nop`s to the same length.
const FAULT: [u8; RELOCATED_CONSTANT] = [0x42, 0x7f, 0x29, 0, 0, 1, 1, 1, 1, 1, 1];
/// These are numbers of the linking section: its version, its table of symbols, and the kind of a symbol for data.
const VERSION: u8 = 2;
const SYMBOL_TABLE: u8 = 8;
const DATA: u8 = 1;

fn start() -> Module {
    let memory =
        MemoryType { minimum: 0, maximum: None, memory64: true, shared: false, page_size_log2: None };
    let mut module = Module::new();
    module.section(ImportSection::new().import("env", "__linear_memory", memory));
    module
}

/// An object that defines nothing.
pub fn empty() -> Vec<u8> {
    let mut module = start();
    module.section(&LinkingSection::new());
    module.finish()
}

/// An object that defines these variables outside the memory, so that any access traps.
pub(super) fn out_of_reach(names: &BTreeSet<String>) -> Vec<u8> {
    let mut symbols = Vec::new();
    names.len().encode(&mut symbols);
    for name in names {
        symbols.push(DATA);
        SymbolFlags::ABSOLUTE.bits().encode(&mut symbols);
        name.encode(&mut symbols);
        // The segment, the offset and the size. The linker wants a segment even for an absolute symbol.
        [0, DISTANCE, 0].iter().for_each(|number| number.encode(&mut symbols));
    }
    let mut linking = vec![VERSION, SYMBOL_TABLE];
    symbols.encode(&mut linking);
    let mut module = start();
    module.section(DataSection::new().active(0, &ConstExpr::i64_const(0), [0]));
    module.section(&CustomSection { name: "linking".into(), data: linking.into() });
    module.finish()
}

/// Makes code trap as soon as it takes the address of such a variable. Else the distance between two would be 0.
pub(super) fn trap_on_addresses(module: &mut [u8]) -> wasmparser::Result<()> {
    let mut places = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        let Payload::CodeSectionEntry(body) = payload? else { continue };
        let mut operators = body.get_operators_reader()?;
        while !operators.eof() {
            if let (Operator::I64Const { value }, start) = operators.read_with_offset()?
                && (value as u64).abs_diff(DISTANCE) <= u64::from(u32::MAX)
                && operators.original_position() == start + RELOCATED_CONSTANT
            {
                places.push(start);
            }
        }
    }
    places.into_iter().for_each(|start| module[start..][..FAULT.len()].copy_from_slice(&FAULT));
    Ok(())
}
