//! What the wrapper reports about the doctests of one library. It prints this as a line among Cargo's own messages.

use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::{fs, io};

#[derive(Debug, Serialize, Deserialize)]
pub struct Listing {
    pub package: String,
    /// The error is why none could be built.
    pub modules: Result<Vec<ListedModule>, String>,
}

/// A module, and the doctests that it stands for.
#[derive(Debug, Serialize, Deserialize)]
pub struct ListedModule {
    pub path: PathBuf,
    pub doctests: Vec<ListedDoctest>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ListedDoctest {
    pub name: String,
    /// The same without its line.
    pub lasting_name: String,
    /// From the workspace's directory.
    pub file: String,
    /// The line at which its code block opens.
    pub line: u32,
    pub status: Status,
}

/// What came of building one doctest.
#[derive(Debug, Serialize, Deserialize)]
pub enum Status {
    /// `number` selects it among those of its module, and counts from 1.
    Runs { number: u32, should_panic: bool },
    /// There is nothing to run, for this reason or for none.
    Ignored(String),
    /// It is marked `compile_fail`, and compiles.
    Compiles,
    /// It is marked `compile_fail` and compiles, but natively it might not link.
    MayNotLink,
    /// With the compiler's first error.
    Unbuilt(String),
}

/// A file beside a module, which tells the runner and `replay` of the module's doctests.
#[derive(Debug, Serialize, Deserialize)]
pub struct ModuleNote {
    /// The directory of the profile that their library was built in.
    pub profile: PathBuf,
    pub doctests: Vec<ListedDoctest>,
}

impl ModuleNote {
    fn path(module: &Path) -> PathBuf {
        module.with_added_extension("doctests")
    }

    pub fn write(&self, module: &Path) -> io::Result<()> {
        fs::write(ModuleNote::path(module), serde_json::to_vec(self)?)
    }

    pub fn read(module: &Path) -> Option<ModuleNote> {
        serde_json::from_slice(&fs::read(ModuleNote::path(module)).ok()?).ok()
    }
}
