//! Follows one function's operand stack, to tell which operands are constants, which point into its own frame, and which
//! are the same pointer.
//!
//! Most accesses of unoptimised code are to that frame, and they need neither checking nor watching.

use super::access::{Access, Family};
use super::pointers::{Pointer, Pointers};
use crate::wasm::module::parsed::ParsedModule;
use std::collections::{BTreeMap, HashMap};
use wasmparser::Operator;

/// A constant up to this size moves a pointer within a frame. After a larger one, an access is checked.
const LARGEST_FRAME: u64 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Constant(i64),
    /// It is the stack pointer, moved by constants. A local counts if it is set just once, as a compiler sets a frame's base.
    Frame,
    /// It was computed from the stack pointer, and a bad index may have taken it anywhere.
    FromFrame,
    /// Any other value that has been in a local.
    Other(Pointer),
    Unknown,
}

pub struct Operands<'a> {
    parsed: &'a ParsedModule<'a>,
    stack_pointer: u32,
    /// The top of the stack, as far as it is known.
    stack: Vec<Operand>,
    /// The locals that were last set from the stack pointer.
    frame_pointers: HashMap<u32, Operand>,
    /// The locals that have been set to a constant since two paths last met.
    constants: BTreeMap<u32, i64>,
    /// How often each local is set. A parameter's value counts as once.
    times_set: HashMap<u32, u32>,
    /// How often it is set in the code that is still to come.
    sets_left: HashMap<u32, u32>,
    pointers: Pointers,
}

impl Operand {
    pub fn is_from_frame(self) -> bool {
        matches!(self, Operand::Frame | Operand::FromFrame)
    }
}

impl<'a> Operands<'a> {
    pub fn of(parsed: &'a ParsedModule<'a>, function: u32, stack_pointer: u32) -> Operands<'a> {
        let params = parsed.function_type(function).map_or(0, |ty| ty.params().len() as u32);
        let mut sets_left = HashMap::new();
        for operator in parsed.operators(function) {
            if let Operator::LocalSet { local_index } | Operator::LocalTee { local_index } = operator {
                *sets_left.entry(local_index).or_default() += 1;
            }
        }
        let mut times_set = sets_left.clone();
        (0..params).for_each(|param| *times_set.entry(param).or_default() += 1);
        let (stack, frame_pointers, constants, pointers) = Default::default();
        Operands { parsed, stack_pointer, stack, frame_pointers, constants, times_set, sets_left, pointers }
    }

    /// Whether `access`, which is the next instruction, is known to have a good address.
    pub fn is_sound(&self, access: &Access) -> bool {
        match self.below(access.operands.len()) {
            Operand::Frame => true,
            Operand::Other(pointer) => self.pointers.vouches_for(pointer, access),
            _ => false,
        }
    }

    /// The operand that has this many above it.
    pub fn below(&self, depth: usize) -> Operand {
        self.stack.iter().rev().nth(depth).copied().unwrap_or(Operand::Unknown)
    }

    /// Does what an instruction does to the stack. It must be shown all of them, in order.
    pub fn follow(&mut self, operator: &Operator, bytes: &[u8]) {
        use Operator::{Else, End, I32Add, I32And, I32Or, I32Sub, I64Add, I64And, I64Or, I64Sub, Loop};
        self.pointers.follow_blocks(operator);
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
                (Some(access @ Access { family: Family::Plain(_), .. }), _) => {
                    if let Operand::Other(pointer) = self.below(access.operands.len()) {
                        self.pointers.note(pointer, &access);
                    }
                    if access.writes { (2, None) } else { (1, Some(Operand::Unknown)) }
                }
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

    fn is_final(&self, local: u32) -> bool {
        self.sets_left.get(&local).is_none_or(|left| *left == 0)
    }

    fn local(&mut self, local: u32) -> Operand {
        let constant = || self.constants.get(&local).copied().map(Operand::Constant);
        let known = self.frame_pointers.get(&local).copied().or_else(constant);
        known.unwrap_or_else(|| Operand::Other(self.pointers.get(local, self.is_final(local))))
    }

    /// Sets a local to the top operand.
    fn set(&mut self, local: u32) {
        let value = self.below(0);
        self.frame_pointers.remove(&local);
        self.constants.remove(&local);
        self.sets_left.entry(local).and_modify(|left| *left = left.saturating_sub(1));
        let known = if let Operand::Other(pointer) = value { Some(pointer) } else { None };
        let pointer = self.pointers.set(local, known, self.is_final(local));
        match value {
            Operand::Constant(value) => _ = self.constants.insert(local, value),
            Operand::Frame if self.times_set.get(&local) == Some(&1) => {
                _ = self.frame_pointers.insert(local, value)
            }
            Operand::Frame | Operand::FromFrame => _ = self.frame_pointers.insert(local, Operand::FromFrame),
            Operand::Other(_) | Operand::Unknown => {
                self.pop(1);
                self.stack.push(Operand::Other(pointer));
            }
        }
    }

    /// The result of adding, subtracting or masking the top two operands.
    fn combined(&self, operator: &Operator) -> Operand {
        // A mask aligns a frame by clearing its low bits.
        let distance = |value: i64| if *operator == Operator::I64And { !value as u64 } else { value as u64 };
        match (self.below(1), self.below(0)) {
            (Operand::Frame, Operand::Constant(value)) if distance(value) <= LARGEST_FRAME => Operand::Frame,
            (Operand::Other(pointer), Operand::Constant(value)) if *operator == Operator::I64Add => {
                Operand::Other(pointer.plus(value))
            }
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

    /// What `ask` says at the first `nop` of this code.
    fn at_mark<T>(code: &str, ask: impl Fn(&Operands) -> T) -> T {
        let text = format!("(module (global (mut i64) (i64.const 0)) (func (param i64) (local i64) {code}))");
        let wasm = wat::parse_str(text).unwrap();
        let parsed = ParsedModule::parse(&wasm).unwrap();
        let mut operands = Operands::of(&parsed, 0, 0);
        for (operator, offset) in parsed.located_operators(0).take_while(|(it, _)| *it != Operator::Nop) {
            operands.follow(&operator, &wasm[offset..]);
        }
        ask(&operands)
    }

    /// What is known of the operand that this code leaves.
    fn left_by(code: &str) -> Operand {
        at_mark(&format!("{code} nop"), |operands| operands.below(0))
    }

    #[test]
    fn only_a_constant_distance_from_the_stack_pointer_is_the_frame() {
        let frame = "(i64.sub (global.get 0) (i64.const 32))";
        assert_eq!(left_by(&format!("(local.set 1 {frame}) (block) (local.get 1)")), Operand::Frame);
        for code in [
            format!("(local.set 0 {frame}) (local.get 0)"),
            format!(
                "(local.set 1 (i64.const 0)) (if (i32.const 0) (then (local.set 1 {frame}))) (local.get 1)"
            ),
            format!("(i64.add {frame} (local.get 0))"),
            format!("(i64.add {frame} (i64.const 0x100000000))"),
            format!("(i64.and {frame} (i64.const 15))"),
        ] {
            assert_eq!(left_by(&code), Operand::FromFrame, "{code}");
        }
    }

    #[test]
    fn a_constant_is_forgotten_where_paths_meet() {
        let set = "(local.set 1 (i64.const 24))";
        assert_eq!(left_by(&format!("{set} (local.get 1)")), Operand::Constant(24));
        assert!(matches!(
            left_by(&format!("(if (i32.const 0) (then {set})) (local.get 1)")),
            Operand::Other(_)
        ));
    }

    #[test]
    fn an_access_vouches_only_for_those_near_it_that_it_always_comes_before() {
        let (load, store) = (Access::of(&[0x29, 3, 8]).unwrap(), Access::of(&[0x37, 3, 8]).unwrap());
        let expand = |code: &str| {
            let code = code.replace("READ", "(drop (i64.load (local.get 0)))");
            let code = code.replace("WRITE", "(i64.store (local.get 0) (i64.const 0))");
            code.replace("MOVE", "(local.set 0 (global.get 1))").replace("ASK", "(local.get 0) nop")
        };
        for (code, is_sound) in [
            ("READ ASK", true),
            ("WRITE (block (loop ASK))", true),
            ("READ (local.set 1 (i64.add (local.get 0) (i64.const 16))) (local.get 1) nop", true),
            ("(drop (i64.load (local.tee 0 (global.get 1)))) ASK", true),
            ("ASK", false),
            ("READ MOVE ASK", false),
            ("READ (if (i32.const 0) (then MOVE)) ASK", false),
            ("READ (if (i32.const 0) (then (local.set 0 (i64.const 0)))) ASK", false),
            ("READ (loop ASK MOVE (br 0))", false),
            ("(drop (local.get 0)) (block (br_if 0 (i32.const 0)) READ) ASK", false),
            ("(drop (local.get 0)) (if (i32.const 0) (then READ) (else ASK))", false),
            ("(drop (local.get 0)) (block (try_table (catch_all 0) (call 0) READ)) ASK", false),
            ("READ (i64.add (local.get 0) (i64.const -16)) nop", false),
            ("READ (i64.add (local.get 0) (i64.const 4096)) nop", false),
            ("READ (i64.add (local.get 0) (local.get 1)) nop", false),
            ("(drop (i64.load offset=8192 (local.get 0))) ASK", false),
        ] {
            assert_eq!(at_mark(&expand(code), |it| it.is_sound(&load)), is_sound, "{code}");
        }
        for (first, is_sound) in [("READ", false), ("WRITE", true)] {
            let code = expand(&format!("{first} (local.get 0) (i64.const 0) nop"));
            assert_eq!(at_mark(&code, |it| it.is_sound(&store)), is_sound, "{first}");
        }
    }
}
