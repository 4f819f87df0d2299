//! Finds the functions that the single-threaded form of a module can do without, so that they need no compiling.
//!
//! A wrong guess only costs time: a run that calls such a function begins again in the other form, which has them all.

use crate::wasm::module::parsed::ParsedModule;
use std::collections::BTreeSet;
use wasmparser::{ExternalKind, Operator};

/// The functions that calls reach from `entries`, and from no other export or function of the table.
pub fn only_behind(parsed: &ParsedModule, entries: &BTreeSet<u32>) -> BTreeSet<u32> {
    if entries.is_empty() {
        return BTreeSet::new();
    }
    let exports = parsed.exports.iter().filter(|it| it.kind == ExternalKind::Func).map(|it| it.index);
    let needed = reached(parsed, exports.chain(parsed.start).chain(parsed.table.values().copied()), entries);
    reached(parsed, entries.iter().copied(), &needed)
}

/// `roots` and all that they call, by ways that do not pass through `avoided`.
fn reached(
    parsed: &ParsedModule,
    roots: impl Iterator<Item = u32>,
    avoided: &BTreeSet<u32>,
) -> BTreeSet<u32> {
    let callee = |operator| match operator {
        Operator::Call { function_index } | Operator::ReturnCall { function_index } => Some(function_index),
        _ => None,
    };
    let (mut reached, mut due) = (BTreeSet::new(), Vec::from_iter(roots));
    while let Some(function) = due.pop() {
        if !avoided.contains(&function) && reached.insert(function) {
            due.extend(parsed.operators(function).filter_map(callee));
        }
    }
    reached
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_another_way_reaches_stays() {
        let text = r#"(module (table 2 funcref) (elem (i32.const 0) $in_table $entry_in_table)
            (func $entry (call $behind) (call $shared) (call $in_table))
            (func $entry_in_table)
            (func $behind (call $entry))
            (func $shared) (func $in_table) (func $helper_of_a_hook)
            (func (export "_start") (call $entry) (call $shared)))"#;
        let wasm = wat::parse_str(text).unwrap();
        assert_eq!(only_behind(&ParsedModule::parse(&wasm).unwrap(), &[0, 1].into()), [0, 1, 2].into());
    }
}
