//! The functions and variables that a module lacks, and the section in which a build says why.

use super::parsed::{MISSING_SECTION, ParsedModule};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use wasm_encoder::{CustomSection, Section};
use wasmparser::{Parser, Payload};

/// Each symbol with its reason, which names the package that it belongs to.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Missing {
    /// These are imports.
    pub functions: BTreeMap<String, String>,
    /// These lie outside the memory.
    pub data: BTreeMap<String, String>,
}

impl Missing {
    pub fn of(parsed: &ParsedModule) -> Missing {
        serde_json::from_slice(parsed.missing).unwrap_or_default()
    }

    pub fn append_to(&self, module: &mut Vec<u8>) -> serde_json::Result<()> {
        CustomSection { name: MISSING_SECTION.into(), data: serde_json::to_vec(self)?.into() }
            .append_to(module);
        Ok(())
    }
}

/// The linker makes an import from `env` of each function that it does not find. `module` may end after its imports.
pub fn undefined_functions(module: &[u8]) -> wasmparser::Result<Vec<String>> {
    let mut names = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        let Payload::ImportSection(imports) = payload? else { continue };
        for import in imports.into_imports() {
            let import = import?;
            let is_undefined = import.module == "env" && matches!(import.ty, wasmparser::TypeRef::Func(_));
            names.extend(is_undefined.then(|| import.name.to_owned()));
        }
        break;
    }
    Ok(names)
}

/// The function that a stub with this symbol stands for. The stub traps, where natively the call may well work.
pub fn miscalled_function(symbol: &str) -> Option<&str> {
    // The linker makes one for a function that is declared with another signature than it has. LLVM does if it sees
    // both signatures in one file, as when C calls a function with no prototype.
    symbol.strip_prefix("signature_mismatch:").or_else(|| Some(symbol.split_once("_bitcast_invalid")?.0))
}
