//! ndwasm as rustc's linker. It links a program a second time, with musl, only if something is missing without that.
//!
//! So a package in pure Rust needs no C compiler and no download, and gets the same module on a machine that has them.

use super::clang::Clang;
use super::musl::Musl;
use crate::cargo::sysroot::SysrootError;
use crate::cargo::wrapper::placeholder::COMPILERS_VARIABLE;
use crate::cargo::wrapper::settings::WrapperSettings;
use crate::platform;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};
use wasmparser::{Parser, Payload, TypeRef};

/// rustc's first argument to its linker.
pub const FLAVOR: &str = "-flavor";
/// Holds the [`WrapperSettings`] for the linker. Under their usual name, whatever rustc starts would take itself for the wrapper.
const SETTINGS_VARIABLE: &str = "NDWASM_LINKER";
/// A module's imports lie within so many bytes of its start, after nothing but its types.
const HEAD: u64 = 4 << 20;
/// The words of the linker's errors for a variable that is missing, and for a function that libc has too.
const UNDEFINED: &str = "undefined symbol: ";
const DUPLICATE: &str = "duplicate symbol: ";

/// Lets the linker that `rustc` starts find the settings.
pub fn inform(rustc: &mut Command, settings: &WrapperSettings) {
    rustc.envs(serde_json::to_string(settings).map(|json| (SETTINGS_VARIABLE, json)));
}

pub fn run(args: &[OsString]) -> io::Result<ExitCode> {
    let settings = std::env::var(SETTINGS_VARIABLE).map_err(io::Error::other)?;
    let settings: WrapperSettings = serde_json::from_str(&settings)?;
    let linker = || {
        let mut linker = Command::new(settings.toolchain.linker());
        linker.args(args).arg("--error-limit=0");
        linker
    };
    let (mut linked, module) = (linker().output()?, module_of(args)?);
    if needs_second_link(&linked, &module)? {
        // The first definition wins, and libc comes after the program. So natively too, C may bring its own `strndup`.
        let mut again = linker();
        again.arg("--allow-multiple-definition");
        match Clang::find(&settings.toolchain).map(|clang| Musl::provide(&settings, &clang)) {
            Ok(Ok(musl)) => _ = again.arg("--start-lib").arg(musl.object()).arg("--end-lib"),
            Ok(Err(SysrootError::Fatal(error))) => return Err(io::Error::other(error)),
            Ok(Err(_)) => link_again_later(&module, false),
            Err(_) => link_again_later(&module, true),
        }
        linked = again.output()?;
    }
    if platform::was_killed(linked.status) {
        return settings.report_killed("the linker", linked.status);
    }
    io::stdout().write_all(&linked.stdout)?;
    io::stderr().write_all(&linked.stderr)?;
    Ok(if linked.status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The output. rustc puts a long command line into a file, one argument a line.
fn module_of(args: &[OsString]) -> io::Result<PathBuf> {
    let mut words = args.to_vec();
    for file in args.iter().filter_map(|word| word.to_str()?.strip_prefix('@')) {
        words.extend(fs::read_to_string(file)?.lines().map(|line| line.replace("\\ ", " ").into()));
    }
    let output = words.into_iter().skip_while(|word| word != "-o").nth(1);
    output.map(PathBuf::from).ok_or(io::Error::other("it was given no output"))
}

fn needs_second_link(linked: &Output, module: &Path) -> io::Result<bool> {
    if linked.status.success() {
        return lacks_functions(module);
    }
    let said = String::from_utf8_lossy(&linked.stderr);
    // libc would go on using its own heap, and hand the program blocks that the other `free` cannot take.
    let replaces_heap = said.lines().any(|line| line.ends_with(&format!("{DUPLICATE}free")));
    Ok(!replaces_heap && (said.contains(UNDEFINED) || said.contains(DUPLICATE)))
}

/// The linker makes an import from `env` of each function that it does not find.
fn lacks_functions(module: &Path) -> io::Result<bool> {
    let mut head = Vec::new();
    File::open(module)?.take(HEAD).read_to_end(&mut head)?;
    let imports = Parser::new(0).parse_all(&head).map_while(Result::ok).find_map(|payload| match payload {
        Payload::ImportSection(imports) => Some(imports.into_imports().map_while(Result::ok)),
        _ => None,
    });
    Ok(imports.into_iter().flatten().any(|it| it.module == "env" && matches!(it.ty, TypeRef::Func(_))))
}

/// Edits rustc's list of sources, by which Cargo decides when to build the program again. Without the list, that is on the
/// next call. A doctest has none, and is never kept.
fn link_again_later(module: &Path, waits_for_compiler: bool) {
    let list = module.with_added_extension("d");
    _ = match (fs::read_to_string(&list), std::env::var(COMPILERS_VARIABLE)) {
        (Ok(sources), Ok(compilers)) if waits_for_compiler => {
            fs::write(list, format!("{sources}\n# env-dep:{COMPILERS_VARIABLE}={compilers}\n"))
        }
        _ => fs::remove_file(list),
    };
}
