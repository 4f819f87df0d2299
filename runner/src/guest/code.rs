//! One instrumented form of a module, compiled or taken from the cache.

use super::hooks::Hooks;
use super::offsets::OffsetMap;
use super::outline::{self, Outline};
use super::rewrite::{Variant, rewrite};
use super::{Engines, Problem};

pub struct Code {
    pub module: wasmtime::Module,
    pub(super) offsets: OffsetMap,
}

impl Code {
    pub(super) fn of(
        outline: &Outline,
        hooks: &Hooks,
        variant: Variant,
        engines: &Engines,
    ) -> Result<Code, Problem> {
        let mut recipe = blake3::Hasher::new();
        recipe.update(blake3::hash(outline.bytes).as_bytes()).update(&[variant as u8]);
        let recipe =
            hooks.probes.iter().fold(&mut recipe, |it, probe| it.update(&probe.0.to_le_bytes())).finalize();
        if let Some(code) = engines.recall(variant, &recipe) {
            return Ok(code);
        }
        let (instrumented, offsets) = rewrite(outline, hooks, variant)?;
        let module = engines.compile(variant, &instrumented, &recipe, &offsets).map_err(|error| {
            // The offsets in the engine's complaint are those of a file that the user never saw.
            outline::validate(outline.bytes).err().unwrap_or(Problem::Refused(format!("{error:#}")))
        })?;
        Ok(Code { module, offsets })
    }
}
