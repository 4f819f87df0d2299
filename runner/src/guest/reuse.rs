//! Decides whether an instance of a module for threads is as good as new once its globals are set back.
//!
//! The linker's modules are, but that their start function drops the data which it has copied. The rewriter
//! leaves that out, and exports the start function and every global.

use super::abi::FREE_ELEMENTS;
use super::outline::Outline;
use std::collections::BTreeSet;
use wasmparser::{DataKind, Operator, Payload};

/// Setting more back would cost as much as a new instance.
const MOST_GLOBALS: usize = 256;

pub fn is_reusable(outline: &Outline) -> bool {
    let has_heap = !outline.tags.is_empty() || outline.types.iter().any(Option::is_none);
    let is_small = outline.globals.len() <= MOST_GLOBALS
        && outline.tables.iter().all(|size| *size < FREE_ELEMENTS as u64);
    outline.memories.len() == 1
        && !has_heap
        && is_small
        && !has_active_data(outline)
        && !changes_itself(outline)
}

fn has_active_data(outline: &Outline) -> bool {
    outline.sections.iter().any(|section| match section {
        Payload::DataSection(segments) => {
            segments.clone().into_iter().flatten().any(|it| matches!(it.kind, DataKind::Active { .. }))
        }
        _ => false,
    })
}

/// Whether its code changes a table or a segment in a way that it could see.
fn changes_itself(outline: &Outline) -> bool {
    use Operator::*;
    let (mut dropped, mut read) = (BTreeSet::new(), BTreeSet::new());
    for function in outline.imported_functions..outline.functions.len() as u32 {
        let is_start = outline.start == Some(function);
        for operator in outline.operators(function) {
            match operator {
                DataDrop { data_index } if is_start => _ = dropped.insert(data_index),
                MemoryInit { data_index, .. } if !is_start => _ = read.insert(data_index),
                DataDrop { .. } | ElemDrop { .. } | TableSet { .. } | TableGrow { .. } => return true,
                TableFill { .. } | TableCopy { .. } | TableInit { .. } => return true,
                _ => {}
            }
        }
    }
    !dropped.is_disjoint(&read)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_is_reusable_unless_it_has_more_state_than_globals() {
        let with = |more: &str| {
            let copy = |data| format!("(memory.init {data} (i32.const 0) (i32.const 0) (i32.const 1))");
            let (first, second) = (copy("$once"), copy("$each"));
            let text = format!(
                r#"(module (memory 1 1 shared) (table 1 funcref) (global (mut i32) (i32.const 0))
                    (data $once "a") (data $each "b") (func $start {first} (data.drop $once)) (start $start)
                    (func {second}) {more})"#
            );
            is_reusable(&Outline::parse(&wat::parse_str(text).unwrap()).unwrap())
        };
        assert!(with(""));
        for state in [
            "(memory 1)",
            "(tag)",
            "(type (struct))",
            "(table 2000000 funcref)",
            r#"(data (i32.const 0) "c")"#,
            "(func (data.drop $each))",
            "(func (memory.init $once (i32.const 0) (i32.const 0) (i32.const 1)))",
            "(func (table.set (i32.const 0) (ref.null func)))",
        ] {
            assert!(!with(state), "{state}");
        }
    }
}
