//! Refuses an output that would replace something of the user's.

use super::call::Call;
use super::modules::ModuleFiles;
use super::{Error, own_files, values};
use crate::platform;
use own_files::Content;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

const MODULE: &str = "the module";
const REDUCED: &str = "the input";
/// The ids of the arguments that name a file which the call reads, each with what that is.
const INPUTS: [(&str, &str); 10] = [
    ("files", MODULE),
    ("file", MODULE),
    ("reports", "a report to merge"),
    ("token", "the world to replay"),
    ("from", "the file of `--from`"),
    ("stdin", "the standard input"),
    ("input", REDUCED),
    ("baseline", "the baseline"),
    ("regressions", "the file of regressions"),
    ("manifest_path", "a manifest"),
];
/// These outputs are Rust source. Their writer replaces only a file that it wrote, so here they only must be no input.
const RUST_OUTPUTS: [&str; 2] = ["write_tests", "write_suite"];
/// No output gets one of these names or endings, whether or not the file is there.
const SETTINGS: &str = "Cargo.toml Cargo.lock go.mod go.sum ndwasm.toml ndwasm-regressions.txt rust-toolchain rust-toolchain.toml";
const SOURCES: &str = "rs c cc cpp cxx h hh hpp go zig wat wasm";
/// Nor does it replace a file with one of these, or a hidden one, unless that is a report.
const OTHER_SETTINGS: &str =
    "BUILD WORKSPACE Makefile Dockerfile CMakeLists.txt Justfile justfile package.json package-lock.json";
const OTHER_SOURCES: &str =
    "s asm inc ld wit proto py sh js ts java toml lock work yml yaml ini cfg conf env bazel bzl mk cmake nix";

/// What a call must leave as it is.
struct Protected<'a> {
    subcommand: &'a str,
    inputs: Vec<(PathBuf, &'static str)>,
    mounts: Vec<PathBuf>,
}

/// Checks each output of a call. This is done before any work, and again once `sources` tell of more mounts.
pub fn outputs(call: &Call, sources: Option<&ModuleFiles>) -> Result<(), Error> {
    let protected = Protected::of(call, sources)?;
    let (reports, rust) = (call.paths(&["output"])?, call.paths(&RUST_OUTPUTS)?);
    let mut targets = Vec::new();
    for output in reports.iter().chain(&rust).filter(|path| path.as_os_str() != "-") {
        let target = resolved(output);
        let cause = match protected.input_at(output, &target) {
            _ if targets.contains(&target) => Some("it is named twice".to_owned()),
            Some(what) => Some(format!("it is {what}, which is never overwritten")),
            None if rust.contains(output) => None,
            None => protected
                .users_file(output, &target)
                .map(|what| format!("it is {what}, which is never overwritten")),
        };
        if let Some(cause) = cause {
            return Err(Error::usage(
                format!("cannot write to {}: {cause}", output.display()),
                "name another file for the output",
            ));
        }
        targets.push(target);
    }
    Ok(())
}

/// The entry at `path`, in its directory's real place.
fn in_real_directory(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).unwrap_or(path.to_owned());
    let directory = whole.parent().and_then(|directory| directory.canonicalize().ok());
    directory.zip(whole.file_name()).map_or(whole.clone(), |(directory, name)| directory.join(name))
}

/// Where a write to `path` lands, whether or not a file is there.
pub fn resolved(path: &Path) -> PathBuf {
    /// As on Linux.
    const MOST_LINKS: usize = 40;
    let follow = |path: &PathBuf| Some(in_real_directory(&path.parent()?.join(path.read_link().ok()?)));
    let last = || std::iter::successors(Some(in_real_directory(path)), follow).take(MOST_LINKS).last();
    path.canonicalize().ok().or_else(last).unwrap_or_default()
}

fn is_setting(path: &Path) -> bool {
    let is_cargos = path.with_extension("").ends_with(".cargo/config");
    is_cargos || has_name(path, SETTINGS)
}

fn has_name(path: &Path, names: &str) -> bool {
    names.split(' ').any(|name| path.ends_with(name))
}

fn has_ending(path: &Path, endings: &str) -> bool {
    path.extension().is_some_and(|own| endings.split(' ').any(|ending| own.eq_ignore_ascii_case(ending)))
}

fn is_of_another_tool(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    is_hidden || has_name(path, OTHER_SETTINGS) || has_ending(path, OTHER_SOURCES)
}

impl<'a> Protected<'a> {
    fn of(call: &'a Call, sources: Option<&ModuleFiles>) -> Result<Protected<'a>, Error> {
        let mut inputs = Vec::from_iter(call.config.path.clone().map(|path| (path, "a file of settings")));
        for (id, what) in INPUTS {
            let paths = call.paths(&[id])?.into_iter();
            inputs.extend(
                paths.map(|path| (if path.as_os_str() == "-" { platform::STDIN.into() } else { path }, what)),
            );
        }
        let declared = call.paths(&["dir"])?;
        let mut mounts =
            Vec::from_iter(declared.iter().filter_map(|dir| Some(values::mount(dir.to_str()?).ok()?.host)));
        mounts.extend(call.paths(&["in_package"])?);
        for source in sources.iter().flat_map(|sources| &sources.list) {
            inputs.push((source.path.clone(), MODULE));
            mounts.extend(source.mounted_directories());
        }
        mounts.extend(sources.and_then(ModuleFiles::root).map(Path::to_owned));
        let mounts = mounts.iter().filter_map(|directory| directory.canonicalize().ok()).collect();
        Ok(Protected { subcommand: call.verb_name(), inputs, mounts })
    }

    /// What the call reads at `output`, which resolves to `target`. A terminal or a pipe loses nothing by a write.
    fn input_at(&self, output: &Path, target: &Path) -> Option<&'static str> {
        let is_it = |input: &Path| match output.metadata() {
            Ok(found) => {
                found.is_file() && input.is_file() && same_file::is_same_file(input, output).unwrap_or(false)
            }
            Err(_) => resolved(input) == target,
        };
        self.inputs.iter().find(|(input, _)| is_it(input)).map(|(_, what)| *what)
    }

    /// A reduced input may well be source code. Then only a file that the module was built from is spared.
    fn is_reduced_source(&self, target: &Path) -> bool {
        let of = |wanted| self.inputs.iter().filter(move |(_, what)| *what == wanted).map(|(path, _)| path);
        let name = target.file_name().map_or(&[][..], OsStr::as_encoded_bytes);
        let is_built_from = |module| {
            std::fs::read(module).is_ok_and(|bytes| bytes.windows(name.len().max(1)).any(|it| it == name))
        };
        self.subcommand == "reduce"
            && (!target.exists()
                || (of(REDUCED).any(|input| input.extension() == target.extension())
                    && !of(MODULE).any(is_built_from)))
    }

    /// What of the user's is at `output`, although the call does not name it.
    fn users_file(&self, output: &Path, target: &Path) -> Option<&'static str> {
        let names = [in_real_directory(output), target.to_owned()];
        // Cargo marks its target directory so. What is in there can be made again.
        let is_mounted = |path: &PathBuf| {
            self.mounts.iter().any(|mount| {
                let mut between = path.ancestors().take_while(|directory| directory != mount);
                path.starts_with(mount) && !between.any(|directory| directory.join("CACHEDIR.TAG").is_file())
            })
        };
        match Content::of(target) {
            _ if names.iter().any(|name| is_setting(name)) => Some("a manifest or a file of settings"),
            _ if names.iter().any(|name| has_ending(name, SOURCES)) && !self.is_reduced_source(target) => {
                Some("a source file or a module")
            }
            Content::Recording if self.subcommand == "record" => None,
            Content::Recording => Some("a recording"),
            Content::Module if self.subcommand != "reduce" => Some("a module"),
            Content::Worlds => Some("a file of saved worlds"),
            Content::Other if names.iter().any(is_mounted) => Some("a file that the guest can read"),
            Content::Other
                if names.iter().any(|name| is_of_another_tool(name)) && !self.is_reduced_source(target) =>
            {
                Some("a source file or a file of settings")
            }
            Content::Nothing | Content::Report | Content::Module | Content::Other => None,
        }
    }
}
