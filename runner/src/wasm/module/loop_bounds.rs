//! Finds the constants at which a long loop of a module could end.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use wasmparser::{Operator, Parser, Payload};

/// Few runs need them, so the code is read only when one does.
pub struct LoopBounds {
    module: Arc<[u8]>,
    found: OnceLock<Vec<u32>>,
}

impl LoopBounds {
    pub fn of(module: &Arc<[u8]>) -> LoopBounds {
        LoopBounds { module: Arc::clone(module), found: OnceLock::new() }
    }

    /// The constants that the code tests for equality.
    pub fn get(&self) -> &[u32] {
        self.found.get_or_init(|| {
            let mut found = BTreeSet::new();
            for payload in Parser::new(0).parse_all(&self.module).map_while(Result::ok) {
                let Payload::CodeSectionEntry(body) = payload else { continue };
                let mut constant = None;
                for operator in body.get_operators_reader().into_iter().flatten().map_while(Result::ok) {
                    if matches!(
                        operator,
                        Operator::I32Eq | Operator::I32Ne | Operator::I64Eq | Operator::I64Ne
                    ) {
                        found.extend(constant);
                    }
                    constant = match operator {
                        Operator::I32Const { value } => u32::try_from(value).ok(),
                        Operator::I64Const { value } => u32::try_from(value).ok(),
                        _ => None,
                    };
                }
            }
            Vec::from_iter(found)
        })
    }
}
