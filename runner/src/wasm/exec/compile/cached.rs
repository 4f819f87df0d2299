//! Instruments and compiles a module, unless the cache has the result.

use super::code::Code;
use super::engine::Engines;
use crate::wasm::instrument::abi::Variant;
use crate::wasm::instrument::memory::watch;
use crate::wasm::instrument::plan::Plan;
use crate::wasm::instrument::rewrite::rewrite;
use crate::wasm::module::error::Problem;
use crate::wasm::module::parsed::{self, ParsedModule};
use crate::wasm::module::source::symbols::Symbols;
use std::collections::BTreeMap;

pub fn compile(
    parsed: &ParsedModule,
    plan: &Plan,
    symbols: &Symbols,
    variant: Variant,
    engines: &Engines,
) -> Result<Code, Problem> {
    // The rest of the plan follows from the module, and from whose code is whose.
    let mut recipe = blake3::Hasher::new();
    recipe.update(blake3::hash(parsed.bytes).as_bytes()).update(&[variant as u8]);
    // One thread cannot race, but its plain statics show which tests to try together.
    let watches = parsed.shares_memory()
        && (variant == Variant::MultiThreaded || watch::has_plain_statics(parsed.system(), symbols));
    recipe.update(&[watches.into()]);
    for (directory, is_own) in symbols.ownership.packages.iter().filter(|_| watches) {
        recipe.update(directory.as_os_str().as_encoded_bytes()).update(&[(*is_own).into()]);
    }
    let recipe =
        plan.probes.iter().fold(&mut recipe, |it, probe| it.update(&probe.offset.to_le_bytes())).finalize();
    if let Some(code) = engines.recall(variant, &recipe) {
        return Ok(code);
    }
    let mut watched =
        if watches { watch::functions(parsed, &plan.functions, symbols) } else { BTreeMap::new() };
    watched.retain(|function, _| !plan.without_points.contains(function));
    let (instrumented, offsets) = rewrite(parsed, plan, variant, &watched)?;
    let module = engines.compile(variant, &instrumented, &recipe, &offsets).map_err(|error| {
        // The offsets in the engine's complaint are those of a file that the user never saw.
        parsed::validate(parsed.bytes).err().unwrap_or(Problem::Refused(format!("{error:#}")))
    })?;
    Ok(Code { module, offsets })
}
