//! The module rewriter. An input is a module, as binary or text, or else says which one to generate.

#![no_main]

use arbitrary::{Result, Unstructured};
use wasm_smith::{Config, Module};

fn generated(bytes: &[u8]) -> Result<(Vec<u8>, Vec<u8>)> {
    let mut choices = Unstructured::new(bytes);
    let names = if choices.arbitrary()? { choices.bytes(8)?.to_vec() } else { Vec::new() };
    let config = Config {
        export_everything: true,
        min_types: 1,
        min_funcs: 1,
        max_funcs: 8,
        min_memories: 1,
        max_memories: choices.int_in_range(1..=2)?,
        max_memory32_bytes: 1 << 18,
        max_imports: choices.int_in_range(0..=3)?,
        memory64_enabled: false,
        gc_enabled: choices.ratio(1, 8)?,
        ..Config::default()
    };
    let mut module = Module::new(config, &mut choices)?;
    _ = module.ensure_termination(100);
    Ok((module.to_bytes(), names))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let given = wat::parse_bytes(bytes).map(|wasm| (wasm.into_owned(), Vec::new()));
    if let Ok((wasm, names)) = given.or_else(|_| generated(bytes)) {
        if let Some(path) = std::env::var_os("NDWASM_FUZZ_SAVE") {
            std::fs::write(path, &wasm).unwrap();
        }
        ndwasm::fuzzing::rewrite(&wasm, &names);
    }
});
