//! Writes the table in which `dlsym` looks a function up, from the libc's own list of symbols.
//!
//! The linker drops it from a program that has no `dlsym`, so only the others hold the whole libc.

use std::collections::BTreeSet;
use wasmparser::{KnownCustom, Linking, Parser, Payload, SymbolFlags, SymbolInfo};

/// Rust's own builtins define these for the libc.
const BUILTINS: [&str; 4] = ["memcmp", "memcpy", "memmove", "memset"];
/// The starts of Rust's mangled names, and of those that are only between the libc and the host.
const PRIVATE: [&str; 5] = ["_R", "_ZN", "__ndwasm", "__main", "_start"];

fn functions(object: &[u8]) -> wasmparser::Result<BTreeSet<&str>> {
    let mut names = BTreeSet::from(BUILTINS);
    for payload in Parser::new(0).parse_all(object) {
        let Payload::CustomSection(section) = payload? else { continue };
        let KnownCustom::Linking(linking) = section.as_known() else { continue };
        for subsection in linking {
            let Linking::SymbolTable(symbols) = subsection? else { continue };
            for symbol in symbols {
                if let SymbolInfo::Func { flags, name: Some(name), .. } = symbol?
                    && !flags.intersects(SymbolFlags::UNDEFINED | SymbolFlags::BINDING_LOCAL)
                    && !PRIVATE.iter().any(|start| name.starts_with(start))
                {
                    names.insert(name);
                }
            }
        }
    }
    Ok(names)
}

/// The source of a crate with that table, sorted by name. The linker does not mind the type of a function that is not called.
pub fn source(libc_object: &[u8]) -> wasmparser::Result<String> {
    let names = functions(libc_object)?;
    let declarations = String::from_iter(names.iter().map(|name| format!("fn r#{name}();\n")));
    let entries = String::from_iter(names.iter().map(|name| format!("({name:?}, r#{name}),\n")));
    Ok(format!(
        "#![no_std]\nunsafe extern \"C\" {{\n{declarations}}}\n#[unsafe(no_mangle)]\n\
         static __ndwasm_functions: &[(&str, unsafe extern \"C\" fn())] = &[\n{entries}];\n"
    ))
}
