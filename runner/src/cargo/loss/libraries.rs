//! Tells the native libraries that WebAssembly can link from the host's, and takes the others off rustc's command line.

use super::Cause;
use crate::cargo::wrapper::arguments::Arguments;
use crate::cargo::wrapper::flags::libraries_of;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

const CPP: [&str; 4] = ["stdc++", "c++", "c++abi", "supc++"];
/// A C compiler's own libraries. Rust's builtins and the libc have what is needed of them.
const OF_COMPILER: [&str; 5] = ["atomic", "gcc", "gcc_eh", "gcc_s", "ssp"];
/// How an object of WebAssembly and one of LLVM's bitcode begin.
const USABLE: [&[u8; 4]; 2] = [b"\0asm", b"BC\xc0\xde"];

#[derive(PartialEq)]
enum Content {
    Usable,
    Empty,
    Foreign,
}

/// What the library in `file` has, going by its first object.
fn content(file: &Path) -> Option<Content> {
    match file.extension()?.to_str()? {
        "a" => {}
        "rlib" => return Some(Content::Usable),
        "so" | "dylib" => return file.exists().then_some(Content::Foreign),
        _ => return None,
    }
    let (mut archive, mut start) = (ar::Archive::new(File::open(file).ok()?), [0; 4]);
    Some(match archive.next_entry().map(|entry| entry?.read_exact(&mut start)) {
        None => Content::Empty,
        Some(Ok(())) if USABLE.contains(&&start) => Content::Usable,
        Some(_) => Content::Foreign,
    })
}

/// The directory of a value of `-L`, if it is searched for native libraries.
fn native_directory(value: &str) -> Option<&Path> {
    match value.split_once('=') {
        Some(("native" | "all", directory)) => Some(directory.as_ref()),
        Some(("dependency" | "crate" | "framework", _)) => None,
        _ => Some(value.as_ref()),
    }
}

/// Drops the directories that have libraries only for the host. One like `/usr/lib` would hide the target's own libc.
fn remove_host_directories(args: &mut Arguments) {
    let is_for_host = |directory: &Path| {
        let files = fs::read_dir(directory).into_iter().flatten().flatten();
        let all = Vec::from_iter(files.filter_map(|file| content(&file.path())));
        all.contains(&Content::Foreign) && !all.contains(&Content::Usable)
    };
    args.remove("-L", |value| native_directory(value).is_some_and(is_for_host));
    args.remove("-C", |value| value.strip_prefix("link-arg=-L").is_some_and(|it| is_for_host(it.as_ref())));
}

/// What a package loses with the library of this name. For one of the compiler's, that is nothing.
pub(super) fn cause_of(name: &str) -> Option<Cause> {
    let cause = if CPP.contains(&name) { Cause::CppLibrary } else { Cause::Library(vec![name.to_owned()]) };
    (!OF_COMPILER.contains(&name)).then_some(cause)
}

/// Drops each `-l` that names no library for WebAssembly, and says what that loses.
pub fn remove_missing(args: &mut Arguments, sysroot: &Path) -> Vec<Cause> {
    let of_arguments = args.values("-C").filter_map(|it| it.strip_prefix("link-arg=-L")).map(Path::new);
    let named = args.values("-L").filter_map(native_directory).chain(of_arguments).map(Path::to_owned);
    let directories = Vec::from_iter(named.chain([libraries_of(sysroot).join("self-contained")]));
    let own = ["OUT_DIR", "CARGO_MANIFEST_DIR"].map(|name| std::env::var_os(name).map(PathBuf::from));
    let is_own = |file: &Path| file.is_relative() || own.iter().flatten().any(|it| file.starts_with(it));

    let (mut missing, mut causes) = (Vec::new(), Vec::new());
    for value in args.values("-l") {
        // The value is `KIND:MODIFIERS=NAME:RENAME`, of which only the name is required.
        let (kind, name) = value.split_once('=').unwrap_or(("", value));
        let name = name.rsplit(':').next().unwrap_or(name);
        let names = match kind.contains("+verbatim") {
            true => vec![name.to_owned()],
            false => vec![format!("lib{name}.a"), format!("lib{name}.so")],
        };
        let files = Vec::from_iter(directories.iter().flat_map(|it| names.iter().map(|name| it.join(name))));
        let is_usable = |file: &PathBuf| file.is_file() && content(file) != Some(Content::Foreign);
        if !files.iter().any(is_usable) {
            missing.push(value.to_owned());
            let is_foreign = files.iter().any(|file| file.is_file() && is_own(file));
            causes.extend(if is_foreign {
                Some(Cause::ForeignLibrary(name.to_owned()))
            } else {
                cause_of(name)
            });
        }
    }
    args.remove("-l", |value| missing.iter().any(|it| it == value));
    remove_host_directories(args);
    // Which of a package's libraries has a function is not known.
    causes.dedup_by(|next, first| match (first, next) {
        (Cause::Library(names), Cause::Library(more)) => {
            names.append(more);
            true
        }
        _ => false,
    });
    causes
}
