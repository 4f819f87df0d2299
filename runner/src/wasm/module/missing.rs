//! The section in which a build says why functions and variables of a module are missing.

use super::parsed::{MISSING_SECTION, ParsedModule};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use wasm_encoder::{CustomSection, Section};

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
