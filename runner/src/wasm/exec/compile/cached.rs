//! Instruments and compiles a module, unless the cache has the result.

use super::code::Code;
use super::engine::Engines;
use crate::wasm::instrument::abi::Variant;
use crate::wasm::instrument::plan::Plan;
use crate::wasm::instrument::rewrite::rewrite;
use crate::wasm::module::error::Problem;
use crate::wasm::module::parsed::{self, ParsedModule};

pub fn compile(
    parsed: &ParsedModule,
    plan: &Plan,
    variant: Variant,
    engines: &Engines,
) -> Result<Code, Problem> {
    // The rest of the plan follows from the module.
    let mut recipe = blake3::Hasher::new();
    recipe.update(blake3::hash(parsed.bytes).as_bytes()).update(&[variant as u8]);
    let recipe =
        plan.probes.iter().fold(&mut recipe, |it, probe| it.update(&probe.offset.to_le_bytes())).finalize();
    if let Some(code) = engines.recall(variant, &recipe) {
        return Ok(code);
    }
    let (instrumented, offsets) = rewrite(parsed, plan, variant)?;
    let module = engines.compile(variant, &instrumented, &recipe, &offsets).map_err(|error| {
        // The offsets in the engine's complaint are those of a file that the user never saw.
        parsed::validate(parsed.bytes).err().unwrap_or(Problem::Refused(format!("{error:#}")))
    })?;
    Ok(Code { module, offsets })
}
