//! Follows one function's operand stack, to tell which operands are constants and which point into its own frame.
//!
//! Most accesses of unoptimised code are to that frame, and they need neither checking nor watching.

use super::access::{Access, Family};
use crate::wasm::module::parsed::ParsedModule;
use std::collections::{BTreeMap, HashMap};
use wasmparser::Operator;

/// A constant up to this size moves a pointer within a frame. No stack is larger.
const LARGEST_FRAME: u64 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Constant(i64),
    /// On every path it is the stack pointer, moved by constants.
    Frame,
    /// It was computed from the stack pointer, and a bad index may have taken it anywhere.
    FromFrame,
    Unknown,
}

pub struct Operands<'a> {
    parsed: &'a ParsedModule<'a>,
    stack_pointer: u32,
    /// The top of the stack, as far as it is known.
    stack: Vec<Operand>,
    /// The locals that were last set from the stack pointer.
    pointers: HashMap<u32, Operand>,
    /// The locals that have been set to a constant since two paths last met.
    constants: BTreeMap<u32, i64>,
    /// How often each local is set. A parameter's value counts as once.
    times_set: HashMap<u32, u32>,
}

impl Operand {
    pub fn is_from_frame(self) -> bool {
        matches!(self, Operand::Frame | Operand::FromFrame)
    }
}

impl<'a> Operands<'a> {
    pub fn of(parsed: &'a ParsedModule<'a>, function: u32, stack_pointer: u32) -> Operands<'a> {
        let params = parsed.function_type(function).map_or(0, |ty| ty.params().len() as u32);
        let mut times_set = HashMap::from_iter((0..params).map(|param| (param, 1)));
        for operator in parsed.operators(function) {
            if let Operator::LocalSet { local_index } | Operator::LocalTee { local_index } = operator {
                *times_set.entry(local_index).or_default() += 1;
            }
        }
        let (stack, pointers, constants) = Default::default();
        Operands { parsed, stack_pointer, stack, pointers, constants, times_set }
    }

    /// The operand that has this many above it.
    pub fn below(&self, depth: usize) -> Operand {
        self.stack.iter().rev().nth(depth).copied().unwrap_or(Operand::Unknown)
    }

    /// Does what an instruction does to the stack. It must be shown all of them, in order.
    pub fn follow(&mut self, operator: &Operator, bytes: &[u8]) {
        use Operator::{Else, End, I32Add, I32And, I32Or, I32Sub, I64Add, I64And, I64Or, I64Sub, Loop};
        let (taken, result) = match *operator {
            Operator::I64Const { value } => (0, Some(Operand::Constant(value))),
            Operator::LocalGet { local_index } => (0, Some(self.local(local_index))),
            Operator::LocalSet { local_index } => {
                self.set(local_index);
                (1, None)
            }
            Operator::LocalTee { local_index } => return self.set(local_index),
            Operator::GlobalGet { global_index } if global_index == self.stack_pointer => {
                (0, Some(Operand::Frame))
            }
            Operator::GlobalGet { .. } => (0, Some(Operand::Unknown)),
            I32Add | I32Sub | I32And | I32Or | I64Add | I64Sub | I64And | I64Or => {
                (2, Some(self.combined(operator)))
            }
            Operator::Call { function_index } if let Some(ty) = self.parsed.function_type(function_index) => {
                self.pop(ty.params().len());
                return self.stack.extend(ty.results().iter().map(|_| Operand::Unknown));
            }
            Else | End | Loop { .. } => {
                self.constants.clear();
                (usize::MAX, None)
            }
            _ => match (Access::of(bytes), operands_of_numeric(bytes[0])) {
                (Some(Access { family: Family::Plain(_), writes: true, .. }), _) => (2, None),
                (Some(Access { family: Family::Plain(_), .. }), _) => (1, Some(Operand::Unknown)),
                (_, Some(count)) => (count, Some(Operand::Unknown)),
                _ => (usize::MAX, None),
            },
        };
        self.pop(taken);
        self.stack.extend(result);
    }

    fn pop(&mut self, count: usize) {
        self.stack.truncate(self.stack.len().saturating_sub(count));
    }

    fn local(&self, local: u32) -> Operand {
        let constant = || self.constants.get(&local).copied().map(Operand::Constant);
        self.pointers.get(&local).copied().or_else(constant).unwrap_or(Operand::Unknown)
    }

    /// Sets a local to the top operand.
    fn set(&mut self, local: u32) {
        let value = self.below(0);
        self.pointers.remove(&local);
        self.constants.remove(&local);
        match value {
            Operand::Constant(value) => _ = self.constants.insert(local, value),
            Operand::Frame if self.times_set.get(&local) == Some(&1) => {
                _ = self.pointers.insert(local, value)
            }
            Operand::Frame | Operand::FromFrame => _ = self.pointers.insert(local, Operand::FromFrame),
            Operand::Unknown => {}
        }
    }

    /// The result of adding, subtracting or masking the top two operands.
    fn combined(&self, operator: &Operator) -> Operand {
        // A mask aligns a frame by clearing its low bits.
        let distance = |value: i64| if *operator == Operator::I64And { !value as u64 } else { value as u64 };
        match (self.below(1), self.below(0)) {
            (Operand::Frame, Operand::Constant(value)) if distance(value) <= LARGEST_FRAME => Operand::Frame,
            (one, other) if one.is_from_frame() || other.is_from_frame() => Operand::FromFrame,
            _ => Operand::Unknown,
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    /// What is known of the operand of the `drop` that follows this code.
    fn dropped(code: &str) -> Operand {
        let text =
            format!("(module (global (mut i64) (i64.const 0)) (func (param i64) (local i64) {code} drop))");
        let wasm = wat::parse_str(text).unwrap();
        let parsed = ParsedModule::parse(&wasm).unwrap();
        let mut operands = Operands::of(&parsed, 0, 0);
        for (operator, offset) in parsed.located_operators(0).take_while(|(it, _)| *it != Operator::Drop) {
            operands.follow(&operator, &wasm[offset..]);
        }
        operands.below(0)
    }

    #[test]
    fn only_what_is_in_the_frame_on_every_path_is_the_frame() {
        let frame = "(i64.sub (global.get 0) (i64.const 32))";
        assert_eq!(dropped(&format!("(local.set 1 {frame}) (block) (local.get 1)")), Operand::Frame);
        for code in [
            format!("(local.set 0 {frame}) (local.get 0)"),
            format!(
                "(local.set 1 (i64.const 0)) (if (i32.const 0) (then (local.set 1 {frame}))) (local.get 1)"
            ),
            format!("(i64.add {frame} (local.get 0))"),
            format!("(i64.add {frame} (i64.const 0x100000000))"),
            format!("(i64.and {frame} (i64.const 15))"),
        ] {
            assert_eq!(dropped(&code), Operand::FromFrame, "{code}");
        }
    }

    #[test]
    fn a_constant_is_forgotten_where_paths_meet() {
        let set = "(local.set 1 (i64.const 24))";
        assert_eq!(dropped(&format!("{set} (local.get 1)")), Operand::Constant(24));
        assert_eq!(dropped(&format!("(if (i32.const 0) (then {set})) (local.get 1)")), Operand::Unknown);
    }
}
