//! One instrumented form of a module, compiled or taken from the cache.

use super::engine::Engines;
use crate::wasm::instrument::offsets::OffsetMap;
use crate::wasm::instrument::plan::Hooks;
use crate::wasm::instrument::rewrite::{Variant, rewrite};
use crate::wasm::module::error::Problem;
use crate::wasm::module::parsed;
use crate::wasm::module::parsed::ParsedModule;

pub struct Code {
    pub module: wasmtime::Module,
    pub offsets: OffsetMap,
}

impl Code {
    pub fn of(
        parsed: &ParsedModule,
        hooks: &Hooks,
        variant: Variant,
        engines: &Engines,
    ) -> Result<Code, Problem> {
        let mut recipe = blake3::Hasher::new();
        recipe.update(blake3::hash(parsed.bytes).as_bytes()).update(&[variant as u8]);
        let recipe =
            hooks.probes.iter().fold(&mut recipe, |it, probe| it.update(&probe.0.to_le_bytes())).finalize();
        if let Some(code) = engines.recall(variant, &recipe) {
            return Ok(code);
        }
        let (instrumented, offsets) = rewrite(parsed, hooks, variant)?;
        let module = engines.compile(variant, &instrumented, &recipe, &offsets).map_err(|error| {
            // The offsets in the engine's complaint are those of a file that the user never saw.
            parsed::validate(parsed.bytes).err().unwrap_or(Problem::Refused(format!("{error:#}")))
        })?;
        Ok(Code { module, offsets })
    }
}
