//! Finds the functions of a test binary at which its tests begin, without running it. `audit` starts from those.

use super::{descriptors, facade};
use crate::wasm::module::functions::FunctionIndex;
use crate::wasm::module::parsed::ParsedModule;

pub struct Entries {
    pub tests: Vec<u32>,
    /// The `main` that rustc has generated, where no hook is on it.
    pub mains: Vec<u32>,
}

/// `None` for a module that is no test binary.
pub fn find(parsed: &ParsedModule) -> Option<Entries> {
    if !facade::is_in(parsed) {
        let slots = descriptors::descriptors(parsed)?.into_iter().filter_map(|test| test.slot);
        return Some(Entries {
            tests: slots.filter_map(|slot| parsed.table.get(&slot).copied()).collect(),
            mains: Vec::new(),
        });
    }
    // `audit` builds without optimisation, so neither `main` nor the closure round each test is inlined.
    let module = FunctionIndex::new(parsed, None);
    let callers = |end: &str, callee: &str| {
        let candidates = module.matching(|path| path.ends_with(end));
        candidates.into_iter().filter(|function| module.calls(*function, callee)).collect()
    };
    Some(Entries {
        tests: callers("{closure}", "test::assert_test_result"),
        mains: callers("::main", "ndwasm_test::test_main_static"),
    })
}
