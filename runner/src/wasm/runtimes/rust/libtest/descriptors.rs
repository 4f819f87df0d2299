//! Finds the tests of a Rust test binary for WASI in its data, and the place to run one without libtest.
//!
//! The layout of libtest's descriptors is not promised. What is read here is a guess, which
//! `listing.rs` checks against libtest's own listing before it relies on it.

use crate::wasm::module::parsed::ParsedModule;
use crate::wasm::runtimes::rust::layouts::{self, descriptor as word};
use crate::wasm::test::ShouldPanic;
use wasmparser::{ExternalKind, Operator};

/// A string that libtest has, and other programs do not.
const MARK: &[u8] = b"RUST_TEST_SHUFFLE_SEED";

/// The generated `main` calls libtest within this many instructions, even if it first makes a frame.
const LONGEST_START: usize = 12;

/// One `#[test]`.
#[derive(Clone, Debug)]
pub struct Descriptor {
    pub name: String,
    pub ignored: bool,
    pub ignore_message: Option<String>,
    pub should_panic: ShouldPanic,
    /// The file, line and column of the function's name.
    pub declared: (String, u32, u32),
    /// As `Entry::Direct` has it. On WASI a benchmark has none, since only libtest can call it.
    pub slot: Option<u32>,
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word))
}

fn descriptor(parsed: &ParsedModule, address: u32) -> Option<Descriptor> {
    let words: Vec<_> = words(parsed.read(address, 4 * word::WORDS as u32)?).collect();
    let text = |at: usize| match words[at + 1] {
        0 => Some(String::new()),
        len => String::from_utf8(parsed.read(words[at], len)?.to_vec()).ok(),
    };
    let signature = parsed.signature(*parsed.table.get(&words[word::FUNCTION])?);
    Some(Descriptor {
        name: text(word::NAME).filter(|name| !name.is_empty())?,
        ignored: words[word::FLAGS] & 0xff != 0,
        ignore_message: text(word::IGNORE_MESSAGE).filter(|message| !message.is_empty()),
        should_panic: match words[word::SHOULD_PANIC] {
            0 => ShouldPanic::No,
            1 => ShouldPanic::Yes,
            2 => ShouldPanic::With(text(word::EXPECTED)?),
            _ => return None,
        },
        declared: (text(word::FILE).filter(|file| !file.is_empty())?, words[word::LINE], words[word::COLUMN]),
        slot: match (words[word::FUNCTION_KIND], signature.as_str()) {
            (0, "i>") => Some(words[word::FUNCTION]),
            (1, "ii>") => None,
            _ => return None,
        },
    })
}

/// The descriptors in the module's data, or `None` if it does not hold libtest.
pub fn descriptors(parsed: &ParsedModule) -> Option<Vec<Descriptor>> {
    parsed.data.iter().find(|(_, bytes)| bytes.windows(MARK.len()).any(|it| it == MARK))?;
    // A name is a constant, and so one of the variants that hold no string of their own.
    let candidates =
        parsed.data_words().filter(|(_, word)| layouts::is_no_capacity(*word)).map(|(address, _)| address);
    let starts = candidates.filter_map(|address| address.checked_sub(4 * word::NAME_KIND as u32));
    Some(starts.filter_map(|address| descriptor(parsed, address)).collect())
}

/// The function in whose place a test is run. It is the generated `main`, which hands the list of
/// descriptors to libtest. Where LTO has merged that away it is libc's `main`, at the price that
/// std's runtime is not started and the thread has no name.
pub fn entry(parsed: &ParsedModule, tests: &[Descriptor]) -> Option<u32> {
    parsed.stack_pointer()?;
    tests.first()?;
    let lists_tests = |function: &u32| {
        let start: Vec<_> = parsed.operators(*function).take(LONGEST_START).collect();
        let hands_list_on = |three: &[Operator]| {
            let [
                Operator::I32Const { value: list },
                Operator::I32Const { value: len },
                Operator::Call { .. },
            ] = *three
            else {
                return false;
            };
            let first = || parsed.read(list as u32, 4).and_then(|bytes| words(bytes).next());
            len as usize == tests.len() && first().is_some_and(|first| descriptor(parsed, first).is_some())
        };
        // Later releases of Rust have it return an `ExitCode`.
        start.windows(3).any(hands_list_on) && matches!(&*parsed.signature(*function), ">" | ">i")
    };
    (0..parsed.functions.len() as u32).find(lists_tests).or_else(|| {
        parsed.export("__main_void", ExternalKind::Func).filter(|main| parsed.signature(*main) == ">i")
    })
}
