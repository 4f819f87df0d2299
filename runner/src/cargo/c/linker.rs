//! ndwasm as rustc's linker. It links a program a second time, with musl, only if something is missing without that.
//!
//! So a package in pure Rust needs no C compiler and no download, and gets the same module on a machine that has them.

use super::clang::Clang;
use super::musl::Musl;
use crate::cargo::loss::linking::NO_DATA;
use crate::cargo::sysroot::SysrootError;
use crate::cargo::wrapper::dep_info::schedule_retry;
use crate::cargo::wrapper::settings::WrapperSettings;
use crate::platform;
use crate::wasm::{self, Missing};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};

/// rustc's first argument to its linker.
pub const FLAVOR: &str = "-flavor";
/// Holds the [`WrapperSettings`] for the linker. Under their usual name, whatever rustc starts would take itself for the wrapper.
const SETTINGS_VARIABLE: &str = "NDWASM_LINKER";
/// A module's imports lie within so many bytes of its start, after nothing but its types.
const HEAD: u64 = 4 << 20;
/// The words of the linker's error for a function that libc has too.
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
        let sources = module.with_added_extension("d");
        let no_musl = match Clang::find(&settings.toolchain).map(|clang| Musl::provide(&settings, &clang)) {
            Ok(Ok(musl)) => {
                again.arg("--start-lib").arg(musl.object()).arg("--end-lib");
                None
            }
            Ok(Err(SysrootError::Fatal(error))) => return Err(io::Error::other(error)),
            Ok(Err(why)) => {
                _ = schedule_retry(&sources, false);
                Some(format!("{why}; each call tries again"))
            }
            Err(why) => {
                _ = schedule_retry(&sources, true);
                Some(format!("{why}; install clang or zig"))
            }
        };
        linked = again.output()?;
        no_musl.filter(|_| linked.status.success()).map_or(Ok(()), |why| explain(&module, &why))?;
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
        return Ok(!undefined_functions(module)?.is_empty());
    }
    let said = String::from_utf8_lossy(&linked.stderr);
    // libc would go on using its own heap, and hand the program blocks that the other `free` cannot take.
    let replaces_heap = said.lines().any(|line| line.ends_with(&format!("{DUPLICATE}free")));
    Ok(!replaces_heap && (said.contains(NO_DATA) || said.contains(DUPLICATE)))
}

fn undefined_functions(module: &Path) -> io::Result<Vec<String>> {
    let mut head = Vec::new();
    File::open(module)?.take(HEAD).read_to_end(&mut head)?;
    Ok(wasm::undefined_functions(&head).unwrap_or_default())
}

/// Tells a test that calls an undefined function `why` the program was linked without musl.
fn explain(module: &Path, why: &str) -> io::Result<()> {
    let reason = format!(
        "ndwasm's libc lacks it, and musl, which has functions such as `printf`, is not there, since {why}"
    );
    let functions = undefined_functions(module)?.into_iter().map(|name| (name, reason.clone())).collect();
    let mut section = Vec::new();
    Missing { functions, ..Missing::default() }.append_to(&mut section)?;
    File::options().append(true).open(module)?.write_all(&section)
}
