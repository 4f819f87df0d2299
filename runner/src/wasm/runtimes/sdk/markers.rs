//! Finds what the guest SDK leaves in a module: its call to the host, and the texts of its macros.

use crate::wasm::module::parsed::ParsedModule;
use ndwasm_guest::wire::MARK;
use ndwasm_guest::wire::script::MARKER;
use wasmparser::Operator;

/// The SDK's function does next to nothing, so its constant is among this many instructions even when unoptimised.
const MOST_OPERATORS: usize = 400;

/// Each copy of the function that stands for the host. It is known by a constant, and needs no name.
pub fn calls<'a>(parsed: &'a ParsedModule) -> impl Iterator<Item = u32> + 'a {
    (parsed.imported_functions..parsed.functions.len() as u32).filter(|function| {
        let is_mark = |operator| operator == Operator::I64Const { value: MARK as i64 };
        parsed.has_signature(*function, "ipppp>p")
            && parsed.operators(*function).take(MOST_OPERATORS).any(is_mark)
    })
}

/// The path of each harness's module, which starts with its crate.
pub fn harnesses(parsed: &ParsedModule) -> Vec<String> {
    marked(parsed, MARKER).filter_map(|rest| Some(rest.split_once('\0')?.0.to_owned())).collect()
}

/// The text after each `marker` in the data.
fn marked<'a>(parsed: &'a ParsedModule, marker: &'a str) -> impl Iterator<Item = &'a str> {
    let texts = parsed.data.iter().flat_map(|(_, bytes)| bytes.utf8_chunks()).map(|chunk| chunk.valid());
    texts.flat_map(move |text| text.split(marker).skip(1))
}

/// A note that a macro of the SDK left in the data.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub file: String,
    pub line: u32,
    /// The name of a `#[deterministic]` function, or the reason for a use of `assume_deterministic!`.
    pub text: String,
}

const DETERMINISTIC: &str = "ndwasm-deterministic-1:";
const ASSUMED: &str = "ndwasm-assumed-1:";

fn remark(text: &str) -> Option<Remark> {
    let mut fields = text.split('\0');
    Some(Remark {
        file: fields.next()?.to_owned(),
        line: fields.next()?.parse().ok()?,
        text: fields.next()?.to_owned(),
    })
}

/// Each `#[deterministic]`, and each use of `assume_deterministic!`.
pub fn remarks(parsed: &ParsedModule) -> [Vec<Remark>; 2] {
    [DETERMINISTIC, ASSUMED].map(|marker| marked(parsed, marker).filter_map(remark).collect())
}

/// The `#[deterministic]` whose text starts at an address.
pub fn mark_at(parsed: &ParsedModule, address: u32) -> Option<Remark> {
    let rest =
        parsed.data.iter().find_map(|(start, bytes)| bytes.get(address.checked_sub(*start)? as usize..))?;
    remark(rest.strip_prefix(DETERMINISTIC.as_bytes())?.utf8_chunks().next()?.valid())
}
