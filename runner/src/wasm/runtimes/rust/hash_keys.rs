//! Makes each hash map of optimised code draw its own keys.
//!
//! std draws a thread's keys once, and sets a byte to say so. Optimised code inlines all of that but
//! the draw, so the first map would take the blame for every other. Without the store of that byte,
//! each map draws again.

use crate::wasm::module::parsed::ParsedModule;
use std::collections::BTreeSet;
use wasmparser::Operator;

/// The functions through which a module's maps get their keys.
pub struct Keys {
    /// These fill the thread-local, and store no other byte.
    pub fillers: BTreeSet<u32>,
    pub draws: Vec<u32>,
}

impl Keys {
    /// The offsets of the stores in a function that say that a thread's keys are drawn. They are dropped.
    pub fn forgotten(&self, parsed: &ParsedModule, function: u32) -> Vec<usize> {
        match (self.fillers.contains(&function), &self.draws[..]) {
            (true, _) => byte_stores(parsed, function),
            (false, []) => Vec::new(),
            (false, draws) => stores_after_draws(parsed, function, draws),
        }
    }
}

/// The offsets of all stores of a byte in a function.
fn byte_stores(parsed: &ParsedModule, function: u32) -> Vec<usize> {
    let stores =
        parsed.located_operators(function).filter(|(it, _)| matches!(it, Operator::I32Store8 { .. }));
    stores.map(|(_, offset)| offset).collect()
}

/// The offsets of the stores that follow a call of one of `draws` without a branch, and that put a
/// one in the byte that was tested before it.
fn stores_after_draws(parsed: &ParsedModule, function: u32, draws: &[u32]) -> Vec<usize> {
    let (mut tested, mut has_drawn, mut found) = (None, false, Vec::new());
    let mut before = [Operator::Nop, Operator::Nop];
    for (operator, offset) in parsed.located_operators(function) {
        match operator {
            Operator::I32Load8U { memarg } if !has_drawn => tested = Some((base(&before[1]), memarg.offset)),
            Operator::Call { function_index } => has_drawn = draws.contains(&function_index),
            Operator::I32Store8 { memarg }
                if has_drawn
                    && before[1] == (Operator::I32Const { value: 1 })
                    && tested == Some((base(&before[0]), memarg.offset)) =>
            {
                found.push(offset);
                has_drawn = false;
            }
            Operator::End | Operator::Br { .. } | Operator::BrIf { .. } | Operator::Loop { .. } => {
                has_drawn = false;
            }
            _ => {}
        }
        before.rotate_left(1);
        before[1] = operator;
    }
    found
}

/// The operator that gives an address, the same whether it sets a local or reads it.
fn base<'a>(operator: &Operator<'a>) -> Operator<'a> {
    match *operator {
        Operator::LocalTee { local_index } => Operator::LocalGet { local_index },
        _ => operator.clone(),
    }
}
