//! The two commands that are compared in one package, each with directories of its own that start empty.

use crate::list::Package;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};
use tempfile::TempDir;
use walkdir::WalkDir;

pub struct Commands<'a> {
    package: &'a Package,
    pub directory: &'a Path,
    /// It holds both target directories.
    builds: TempDir,
    /// ndwasm's cache. Only its sysroot outlasts a package.
    cache: PathBuf,
}

/// The parts of the cache that a package fills.
const CACHED: [&str; 2] = ["code", "results"];

/// The bytes of the files in a directory. Cargo makes a second link to some, and those lie outside `deps`.
fn size(directory: &Path) -> u64 {
    let files = WalkDir::new(directory).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let files = files.filter(|file| !file.path().parent().is_some_and(|parent| parent.ends_with("debug")));
    files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum()
}

impl<'a> Commands<'a> {
    pub fn new(package: &'a Package, directory: &'a Path) -> io::Result<Commands<'a>> {
        let cache = directory.with_file_name("cache");
        let commands =
            Commands { package, directory, builds: TempDir::new_in(directory.with_file_name(""))?, cache };
        // Neither the downloads nor the sysroot are timed.
        Command::new("cargo").arg("fetch").current_dir(directory).output()?;
        let basics = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/guests/basics");
        commands.ndwasm("sysroot").current_dir(basics).args(["check", "--runs=1"]).output()?;
        CACHED.iter().for_each(|part| _ = fs::remove_dir_all(commands.cache.join(part)));
        Ok(commands)
    }

    fn ndwasm(&self, target: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ndwasm"));
        command.env("CARGO_TARGET_DIR", self.builds.path().join(target));
        command.env("NDWASM_CACHE_DIR", &self.cache).env("NDWASM_CACHE_SIZE", "64GiB");
        command
    }

    pub fn check(&self, args: &[&str]) -> Command {
        let mut command = self.ndwasm("ours");
        command.current_dir(self.directory).args(["check", "--format=json", self.package.targets]);
        command.args(self.package.features).args(args);
        command
    }

    pub fn nextest(&self, args: &[&str]) -> Command {
        let mut command = Command::new("cargo");
        command.current_dir(self.directory).env("CARGO_TARGET_DIR", self.builds.path().join("native"));
        command.arg("nextest").args(args).arg(self.package.targets).args(self.package.features);
        command
    }

    /// What ndwasm has written to disk so far, and what nextest has.
    pub fn disk(&self) -> [u64; 2] {
        let cached: u64 = CACHED.iter().map(|part| size(&self.cache.join(part))).sum();
        [cached + size(&self.builds.path().join("ours")), size(&self.builds.path().join("native"))]
    }
}
