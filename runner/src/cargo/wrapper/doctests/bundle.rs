//! Links doctests into one module, whose `main` calls the one that the host names.

use crate::wasm::{DOCTEST_ENTRY, OWN_DOCTEST, undefined_functions};
use std::io::Read;
use std::path::{Path, PathBuf};
use wasmparser::{KnownCustom, Linking, Parser, Payload, SymbolFlags, SymbolInfo};

/// The starts of the names of the data segments that are no more than one crate's own data.
const PLAIN_SEGMENTS: [&str; 5] = [".rodata", ".data", ".bss", ".tdata", ".tbss"];

/// What makes a doctest's crate a library that [`main`] can call. It must be valid in every edition.
pub fn entry() -> String {
    format!(
        "\n#[inline(never)] pub fn {DOCTEST_ENTRY}() -> ::std::process::ExitCode {{ \
         ::std::process::Termination::report(main()) }}"
    )
}

/// The source and the options of the program that has these libraries. They are numbered from 1.
pub fn main(libraries: &[&PathBuf]) -> (String, Vec<String>) {
    let arms =
        (1..=libraries.len()).map(|number| format!("{number} => doctest_{number}::{DOCTEST_ENTRY}(),\n"));
    let source = format!(
        "#[link(wasm_import_module = \"ndwasm\")] unsafe extern \"C\" {{ safe fn {OWN_DOCTEST}() -> u32; }}\n\
         fn main() -> std::process::ExitCode {{ match {OWN_DOCTEST}() {{\n{}_ => std::process::ExitCode::SUCCESS }} }}",
        String::from_iter(arms)
    );
    let named = libraries
        .iter()
        .zip(1..)
        .map(|(path, number)| format!("--extern=doctest_{number}={}", path.display()));
    (source, named.collect())
}

/// Whether a library changes nothing for the rest of a program. One does that has a constructor, a section of its own,
/// an allocator or an unmangled name.
pub fn can_share(library: &Path) -> bool {
    let Ok(mut archive) = std::fs::File::open(library).map(ar::Archive::new) else { return false };
    while let Some(entry) = archive.next_entry() {
        let (Ok(mut entry), mut object) = (entry, Vec::new()) else { return false };
        let is_object = entry.header().identifier().ends_with(b".o");
        if is_object && (entry.read_to_end(&mut object).is_err() || !is_private(&object).unwrap_or(false)) {
            return false;
        }
    }
    true
}

fn is_private(object: &[u8]) -> wasmparser::Result<bool> {
    let is_shared = |flags: SymbolFlags, name: &str| {
        !flags.intersects(SymbolFlags::UNDEFINED | SymbolFlags::BINDING_LOCAL | SymbolFlags::BINDING_WEAK)
            && (!name.starts_with("_R") || name.contains("7___rustc"))
    };
    for payload in Parser::new(0).parse_all(object) {
        let Payload::CustomSection(section) = payload? else { continue };
        let KnownCustom::Linking(linking) = section.as_known() else { continue };
        for subsection in linking {
            let is_plain = match subsection? {
                Linking::InitFuncs(constructors) => constructors.count() == 0,
                Linking::SegmentInfo(segments) => segments.into_iter().all(|it| {
                    it.is_ok_and(|it| PLAIN_SEGMENTS.iter().any(|start| it.name.starts_with(start)))
                }),
                Linking::SymbolTable(symbols) => symbols.into_iter().all(|symbol| match symbol {
                    Ok(
                        SymbolInfo::Func { flags, name: Some(name), .. }
                        | SymbolInfo::Data { flags, name, .. },
                    ) => !is_shared(flags, name),
                    other => other.is_ok(),
                }),
                _ => true,
            };
            if !is_plain {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Whether the linker has left a function undefined in this module. It does that where the host's would fail.
pub fn has_undefined_function(module: &[u8]) -> bool {
    undefined_functions(module).is_ok_and(|names| !names.is_empty())
}
