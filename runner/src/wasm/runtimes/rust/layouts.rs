//! All that ndwasm knows about how Rust lays out std's types in a guest's memory.
//!
//! Rust promises none of it, and releases do change it: 1.97 gave new values to the tags of enums. So a tag is
//! never written here. What the host has to write is probed from the module's own code, and without a
//! probe the hook that needs it is left out. What the host only reads is checked as it is read.
//!
//! Positions are in 32-bit words unless they say otherwise. On the Linux target only those for panics, hash keys and times are used.

use crate::wasm::module::functions::FunctionIndex;
use crate::wasm::module::parsed::ParsedModule;
use crate::wasm::module::source::names;
use std::collections::BTreeSet;
use wasmparser::Operator;

/// libtest's `TestDescAndFn`. Each one that is read is compared with libtest's own listing.
pub mod descriptor {
    pub const SHOULD_PANIC: usize = 0;
    pub const EXPECTED: usize = 1;
    pub const NAME_KIND: usize = 3;
    pub const NAME: usize = 4;
    pub const FILE: usize = 7;
    pub const IGNORE_MESSAGE: usize = 9;
    pub const LINE: usize = 11;
    pub const COLUMN: usize = 12;
    pub const FLAGS: usize = 15;
    pub const FUNCTION_KIND: usize = 16;
    pub const FUNCTION: usize = 17;
    pub const WORDS: usize = 18;
}

/// `core::panic::Location`. It is only shown, and no verdict rests on it alone.
pub mod location {
    /// These are counted in pointers.
    pub const FILE: u32 = 0;
    pub const FILE_LEN: u32 = 1;
    pub const POINTERS: u32 = 2;
    /// These are counted from the end of the pointers.
    pub const LINE: u32 = 0;
    pub const COLUMN: u32 = 1;
}

/// `io::Result<SystemTime>` on the Linux target. An `Ok` is the seconds and then the nanoseconds. One is written only over
/// an `Err` that has shown this layout.
pub mod time_result {
    pub const NANOS: u32 = 2;

    /// An `Err` is marked by a count of nanoseconds that no time has.
    pub fn is_error(nanos: u32) -> bool {
        nanos >= 1_000_000_000
    }
}

/// Where a panic payload's methods may lie in its vtable, in pointers. Each is compared with the known functions.
pub const PAYLOAD_METHODS: std::ops::Range<u32> = 3..7;
/// The byte after a thread's two hash keys, which says whether they have been drawn. The host clears it only if it is 1.
pub const KEYS_STATE_BYTE: u64 = 16;

/// An enum that holds a `String` keeps its other variants in the capacities that no string can have.
pub fn is_no_capacity(word: u32) -> bool {
    word > i32::MAX as u32
}

/// The order of the three words of a `Vec`, a `String` or a `PathBuf`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VecLayout {
    pub capacity: u32,
    pub address: u32,
}

impl VecLayout {
    /// The words of a vector whose capacity is its length.
    pub fn words(self, address: u32, len: u32) -> [u32; 3] {
        std::array::from_fn(|word| if word as u32 == self.address { address } else { len })
    }
}

/// What was probed from one module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layouts {
    pub vec: Option<VecLayout>,
    /// The first byte of an `Ok` whose error is an `io::Error`. A value of one word follows in the next word.
    pub io_ok: Option<u8>,
}

impl Layouts {
    pub fn of(module: &FunctionIndex) -> Layouts {
        module.memo(|| {
            let is_std = |path: &str| path.starts_with("std::") || path.starts_with("alloc::");
            let flushes = module.matching(|path| is_std(path) && path.ends_with("::flush"));
            let all_drops = module.matching(|path| path.starts_with("core::ptr::drop_"));
            let is_of_bytes = |name: String| {
                name.ends_with("<alloc::string::String>") || name.ends_with("<alloc::vec::Vec<u8>>")
            };
            let drops = module.parsed.names.iter().filter(|(function, symbol)| {
                all_drops.contains(function) && is_of_bytes(names::readable(symbol))
            });
            Layouts::probe(module.parsed, &flushes, &drops.map(|(function, _)| *function).collect())
        })
    }

    /// `flushes` are std's functions of that name, and `drops` those that drop a string or a vector of bytes.
    fn probe(parsed: &ParsedModule, flushes: &BTreeSet<u32>, drops: &BTreeSet<u32>) -> Layouts {
        Layouts {
            vec: agreed(drops.iter().filter_map(|function| freed_vec(parsed, *function))),
            io_ok: agreed(flushes.iter().filter_map(|function| stored_tag(parsed, *function))),
        }
    }
}

/// The answer on which all agree, if there is any.
fn agreed<T: Ord>(answers: impl Iterator<Item = T>) -> Option<T> {
    let mut answers = BTreeSet::from_iter(answers);
    answers.pop_first().filter(|_| answers.is_empty())
}

/// Flushing standard error or a vector does nothing but give `Ok(())`.
fn stored_tag(parsed: &ParsedModule, function: u32) -> Option<u8> {
    use Operator::{End, I32Const, I32Store8, LocalGet};
    match Vec::from_iter(parsed.operators(function).take(5))[..] {
        [LocalGet { local_index: 0 }, I32Const { value }, I32Store8 { memarg }, End]
            if memarg.offset == 0 =>
        {
            Some(value as u8)
        }
        _ => None,
    }
}

/// Dropping a string tests its capacity, and then frees its address.
fn freed_vec(parsed: &ParsedModule, function: u32) -> Option<VecLayout> {
    let (mut loads, mut calls) = (Vec::new(), 0);
    for operator in parsed.operators(function) {
        match operator {
            Operator::I32Load { memarg } => loads.push(u32::try_from(memarg.offset).ok()? / 4),
            Operator::Call { .. } => calls += 1,
            _ => {}
        }
    }
    match (&loads[..], calls) {
        (&[capacity @ 0..3, address @ 0..3], 1) if capacity != address => {
            Some(VecLayout { capacity, address })
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn probed(functions: &str) -> Layouts {
        let wasm = wat::parse_str(format!("(module (memory 1) {functions})")).unwrap();
        let parsed = ParsedModule::parse(&wasm).unwrap();
        let all = BTreeSet::from_iter(0..parsed.functions.len() as u32);
        Layouts::probe(&parsed, &all, &all)
    }

    #[test]
    fn a_layout_is_what_the_modules_own_code_does() {
        let flush = |tag| format!("(func (param i32 i32) (i32.store8 (local.get 0) (i32.const {tag})))");
        let drop = "(func (param i32) (br_if 0 (i32.eqz (i32.load offset=8 (local.get 0))))
            (call 0 (i32.load (local.get 0)) (i32.const 1)))";
        let vec = Some(VecLayout { capacity: 2, address: 0 });
        assert_eq!(probed(&(flush(77) + drop)), Layouts { vec, io_ok: Some(77) });
        assert_eq!(probed(&(flush(4) + &flush(255))), Layouts::default());
    }
}
