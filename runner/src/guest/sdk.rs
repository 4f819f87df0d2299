//! Finds what the guest SDK leaves in a module: its call to the host, and the names of harnesses.

use super::outline::Outline;
use ndwasm_guest::wire::MARK;
use ndwasm_guest::wire::script::MARKER;
use wasmparser::Operator;

/// The SDK's function does next to nothing.
const MOST_OPERATORS: usize = 400;

/// Each copy of the function that stands for the host. It is known by a constant, and needs no name.
pub fn calls<'a>(outline: &'a Outline) -> impl Iterator<Item = u32> + 'a {
    (outline.imported_functions..outline.functions.len() as u32).filter(|function| {
        let is_mark = |operator| operator == Operator::I64Const { value: MARK as i64 };
        outline.signature(*function) == "iiiii>i"
            && outline.operators(*function).take(MOST_OPERATORS).any(is_mark)
    })
}

/// The path of each harness's module, which starts with its crate.
pub fn harnesses(outline: &Outline) -> Vec<String> {
    let texts = outline.data.iter().flat_map(|(_, bytes)| bytes.utf8_chunks()).map(|chunk| chunk.valid());
    let marked = texts.flat_map(|text| text.split(MARKER).skip(1));
    marked.filter_map(|rest| Some(rest.split_once('\0')?.0.to_owned())).collect()
}
