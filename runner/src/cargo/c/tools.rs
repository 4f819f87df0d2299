//! The programs and variables through which a build script reaches ndwasm's C tools.

use crate::cargo::loss::ledger;
use crate::platform;
use ndwasm_model::Triple;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// Passes on the user's own choice of a compiler, since the variable that had it comes to name ndwasm.
const CHOSEN_VARIABLE: &str = "NDWASM_CHOSEN_CC";
/// Is set if the build script's package was downloaded.
const DOWNLOADED_VARIABLE: &str = "NDWASM_PACKAGE_IS_DOWNLOADED";
/// The starts of the words in `CFLAGS` that configure the source, and not the host's compiler.
const PORTABLE_FLAGS: [&str; 3] = ["-D", "-U", "-std="];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    C,
    Cpp,
    Archiver,
}

impl Tool {
    pub const ALL: [Tool; 3] = [Tool::C, Tool::Cpp, Tool::Archiver];

    /// Older versions of the crate `cc` choose a compiler's options by its name.
    pub fn name(self) -> &'static str {
        match self {
            Tool::C => "clang",
            Tool::Cpp => "clang++",
            Tool::Archiver => "ar",
        }
    }

    /// ndwasm's first argument when it is to be this tool.
    pub fn option(self) -> String {
        format!("--as-{}", self.name())
    }

    fn variable(self) -> &'static str {
        match self {
            Tool::C => "CC",
            Tool::Cpp => "CXX",
            Tool::Archiver => "AR",
        }
    }
}

/// The target's own forms of a variable, in the order in which the crate `cc` reads them.
fn for_target(variable: &str) -> [String; 2] {
    [Triple::Linux.name().to_owned(), Triple::Linux.name().replace('-', "_")]
        .map(|triple| format!("{variable}_{triple}"))
}

/// The command that the user has chosen as the target's compiler.
pub fn chosen_compiler() -> Option<String> {
    let of_user = || for_target("CC").into_iter().find_map(|name| env::var(name).ok());
    env::var(CHOSEN_VARIABLE).ok().or_else(of_user).filter(|it| !it.trim().is_empty())
}

pub fn is_package_downloaded() -> bool {
    env::var_os(DOWNLOADED_VARIABLE).is_some()
}

/// Gives a build script the tools, if it runs for the Linux target. Each is a shell script beside its `OUT_DIR`, since
/// not all that read `CC` take a command with arguments.
pub fn install(script: &mut Command, is_downloaded: bool) -> io::Result<()> {
    let (Some(output), Some(executable)) = (ledger::output_directory(), platform::permissions(0o755)) else {
        return Ok(());
    };
    let directory = output.with_file_name("ndwasm-tools");
    fs::create_dir_all(&directory)?;
    for tool in Tool::ALL {
        let path = directory.join(tool.name());
        fs::write(&path, launcher(&env::current_exe()?, tool)?)?;
        fs::set_permissions(&path, executable.clone())?;
        script.envs(for_target(tool.variable()).map(|name| (name, &path)));
    }
    script.env(CHOSEN_VARIABLE, chosen_compiler().unwrap_or_default());
    script.envs(is_downloaded.then_some((DOWNLOADED_VARIABLE, "1")));
    for name in ["CFLAGS", "CXXFLAGS"] {
        let Ok(flags) = env::var(name) else { continue };
        // The script may also compile a program that it runs itself.
        let for_host = format!("HOST_{name}");
        script.env(&for_host, env::var(&for_host).unwrap_or(flags.clone())).env(name, portable(&flags));
    }
    Ok(())
}

fn launcher(program: &Path, tool: Tool) -> io::Result<String> {
    let program = program.to_string_lossy();
    let program = shlex::try_quote(&program).map_err(io::Error::other)?;
    Ok(format!("#!/bin/sh\nexec {program} {} \"$@\"\n", tool.option()))
}

/// What is left of the host's flags for the target.
fn portable(flags: &str) -> String {
    let (mut kept, mut words) = (Vec::new(), flags.split_whitespace());
    while let Some(word) = words.next() {
        if PORTABLE_FLAGS.iter().any(|start| word.starts_with(start)) {
            kept.push(word);
            kept.extend(PORTABLE_FLAGS.contains(&word).then(|| words.next()).flatten());
        }
    }
    kept.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_flags_that_configure_the_source_reach_the_target() {
        let flags = "-march=native -DA=1 -isystem /opt/include -D B -fno-plt -std=c11 -O3";
        assert_eq!(portable(flags), "-DA=1 -D B -std=c11");
    }
}
