//! Finds the instructions with which std and libc refuse a call without asking the host.
//!
//! On WASI they lack much, and then give an error of their own. Reaching such an instruction is a fact about
//! a run. What the guest goes on to print is not, since any program can say "unsupported".

use crate::wasm::instrument::plan::Mark;
use crate::wasm::module::parsed::ParsedModule;
use crate::wasm::module::source::names;
use ndwasm_kernel::Capability;
use std::collections::{BTreeMap, HashMap};
use wasmparser::Operator;

/// The texts by which std's constant errors are found in a module's data.
const STD_ERRORS: &[(&str, Capability)] = &[
    ("operation not supported on this platform", Capability::Other),
    ("lock() not supported", Capability::Other),
    ("lock_shared() not supported", Capability::Other),
    ("try_lock() not supported", Capability::Other),
    ("try_lock_shared() not supported", Capability::Other),
    ("unlock() not supported", Capability::Other),
    ("creation time is not available on this platform currently", Capability::Other),
    ("the number of hardware threads is not known for the target platform", Capability::CpuCount),
];
/// More than `io::ErrorKind` has variants.
const ERROR_KINDS: u32 = 64;
/// WASI's `ENOSYS` and `ENOTSUP`.
const UNSUPPORTED_ERRNOS: [i32; 2] = [52, 58];
/// No stub has more instructions.
const LONGEST_STUB: usize = 24;

/// The files of std whose only panics are for what WASI lacks.
const PANICKING_STUBS: &[(&str, Capability)] = &[
    ("std/src/sys/pal/wasi/os.rs", Capability::Other),
    ("std/src/sys/paths/wasi.rs", Capability::Other),
    ("/unsupported.rs", Capability::Other),
    ("/unsupported/", Capability::Other),
    ("std/src/sys/sync/condvar/no_threads.rs", Capability::Thread),
];

/// What a panic at `location` refuses, if it is one of std's stubs that panics.
pub fn of_panic(location: &str) -> Option<Capability> {
    let stub = PANICKING_STUBS.iter().find(|(file, _)| location.contains(file));
    stub.filter(|_| location.contains("library/std/src/sys/")).map(|(_, capability)| capability.clone())
}

/// Each such instruction, by its offset in the module.
pub fn marks(parsed: &ParsedModule) -> Vec<(usize, Mark)> {
    let (errors, mut found) = (std_errors(parsed), BTreeMap::new());
    for function in (0..parsed.functions.len() as u32).filter(|_| !errors.is_empty()) {
        for (operator, offset) in parsed.located_operators(function) {
            let address = match operator {
                Operator::I32Const { value } => u64::from(value as u32),
                Operator::I32Load { memarg } | Operator::I64Load { memarg } => memarg.offset,
                _ => continue,
            };
            found.extend(errors.get(&address).map(|capability| (offset, capability.clone())));
        }
    }
    let of_c = parsed.names.iter().filter(|(_, symbol)| !names::is_rust(symbol));
    found.extend(of_c.filter_map(|(function, _)| Some((libc_stub(parsed, *function)?, Capability::Other))));
    found.into_iter().map(|(offset, capability)| (offset, Mark::Refusal(capability))).collect()
}

/// The addresses of std's constant errors: of each text with its kind, and of each `io::Error` that points to that.
fn std_errors(parsed: &ParsedModule) -> HashMap<u64, Capability> {
    let word = |address: u32| Some(u32::from_le_bytes(parsed.read(address, 4)?.try_into().ok()?));
    let message = |(address, len): (u32, u32)| {
        let candidates = STD_ERRORS.iter().filter(|(text, _)| text.len() == len as usize);
        let (start, kind) = (address.checked_sub(4)?, address.checked_add(4)?);
        let mut same = candidates
            .filter(|(text, _)| word(start).and_then(|at| parsed.read(at, len)) == Some(text.as_bytes()));
        let (_, capability) = same.next().filter(|_| word(kind).is_some_and(|kind| kind < ERROR_KINDS))?;
        Some((u64::from(start), capability.clone()))
    };
    let messages: HashMap<_, _> = parsed.data_words().filter_map(message).collect();
    let errors = parsed.data_words().filter(|_| !messages.is_empty()).filter_map(|(address, value)| {
        // The pointer is an error's second word, and code may load both at once.
        let capability = messages.get(&value.into())?;
        Some([address.checked_sub(4)?, address].map(|address| (address.into(), capability.clone())))
    });
    errors.flatten().chain(messages.clone()).collect()
}

/// Where a function that does nothing else sets `errno` to say that it is not supported.
fn libc_stub(parsed: &ParsedModule, function: u32) -> Option<usize> {
    use Operator::{Block, Call, I32Const, I32Store, If, Loop};
    let code = Vec::from_iter(parsed.located_operators(function).take(LONGEST_STUB + 1));
    let does_more =
        code.iter().any(|(it, _)| matches!(it, Block { .. } | If { .. } | Loop { .. } | Call { .. }));
    let sets_errno = |pair: &[(Operator, usize)]| match pair {
        [(I32Const { value }, offset), (I32Store { .. }, _)] if UNSUPPORTED_ERRNOS.contains(value) => {
            Some(*offset)
        }
        _ => None,
    };
    let fails = code.iter().any(|(it, _)| matches!(it, I32Const { value: -1 }));
    code.windows(2).find_map(sets_errno).filter(|_| fails && !does_more && code.len() <= LONGEST_STUB)
}
