//! Compiles the chosen files of musl and ndwasm's glue into one object, of which the linker keeps what a program uses.
//!
//! It has no line tables, so no site is ever in it.

use crate::cargo::CargoError;
use crate::cargo::c::clang::{self, Clang};
use crate::cargo::sysroot::SysrootError;
use crate::cargo::toolchain::Toolchain;
use crate::platform;
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};
use wildmatch::WildMatch;

/// The language and the macro are those that musl's own build asks for.
const OPTIONS: &[&str] =
    &["-O2", "-w", "-std=c11", "-ffreestanding", "-fno-strict-aliasing", "-D_XOPEN_SOURCE=700"];

pub struct Build<'a> {
    pub toolchain: &'a Toolchain,
    pub clang: &'a Clang,
    /// The root of musl's source.
    pub source: &'a Path,
    /// A copy of `sysroot/c`, which may be written to.
    pub own: &'a Path,
}

impl Build<'_> {
    pub fn run(&self, headers: &Path, object: &Path) -> Result<(), SysrootError> {
        let mut files = files_in(&self.own.join("glue"), &["*"])?;
        for line in
            fs::read_to_string(self.own.join("sources.txt"))?.lines().filter(|it| !it.starts_with('#'))
        {
            if let [directory, patterns @ ..] = &Vec::from_iter(line.split_whitespace())[..] {
                files.extend(files_in(&self.source.join("src").join(directory), patterns)?);
            }
        }
        // The last two have private headers too, and a `bits/` that must not hide the target's.
        let of_musl = |directory| self.source.join(directory);
        let directories = [
            of_musl("src/include"),
            of_musl("src/internal"),
            headers.to_owned(),
            of_musl("arch/x86_64"),
            of_musl("arch/generic"),
        ];
        let compile = |(index, file): (usize, &PathBuf)| {
            let (mut clang, output) = (self.clang.compile(), format!("{index}.bc"));
            clang.current_dir(self.own).args(OPTIONS).args(["-Iarch", "-include", "names.h"]);
            clang.args(directories.iter().flat_map(|directory| [Path::new("-I"), directory]));
            finish(clang.args(["-o", &output]).arg(file)).map(|()| output)
        };
        let compiled = files.par_iter().enumerate().map(compile).collect::<Result<Vec<_>, _>>()?;
        finish(clang::generate(self.toolchain, true, object).current_dir(self.own).args(compiled))
    }
}

/// The C files whose names match one of the `patterns`, and none of those that start with `!`. They are sorted, so that
/// the order of a directory changes no module.
fn files_in(directory: &Path, patterns: &[&str]) -> io::Result<Vec<PathBuf>> {
    let is_chosen = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let matches = |pattern: &str| WildMatch::new(&format!("{pattern}.c")).matches(&name);
        patterns.iter().any(|it| matches(it))
            && !patterns.iter().filter_map(|it| it.strip_prefix('!')).any(matches)
    };
    let mut files =
        fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(is_chosen);
    files.sort();
    Ok(files)
}

fn finish(command: &mut Command) -> Result<(), SysrootError> {
    let output = command.stdin(Stdio::null()).output()?;
    if output.status.success() {
        return Ok(());
    }
    if platform::was_killed(output.status) {
        return Err(CargoError::Killed("the C compiler was killed while it built musl".to_owned()).into());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let error = said.lines().find(|line| line.to_lowercase().contains("error")).unwrap_or(said.trim());
    Err(SysrootError::Incompatible(format!("it does not compile: {error}")))
}
