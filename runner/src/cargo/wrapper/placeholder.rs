//! The file that stands in for a crate which does not build.
//!
//! It holds no code, only the reason. rustc opens a dependency only when the source names it, so a crate that does not
//! use this one still builds, and one that does is replaced in its turn. A crate that merely had no items would not do:
//! `use it::*` would compile, and the test would run without a part of itself.

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::process::Output;

const MAGIC: &[u8] = b"ndwasm: this crate does not build\n";

/// Holds [`compilers`] while Cargo runs. The failure of a downloaded crate stands for as long as that stays the same.
pub const COMPILERS_VARIABLE: &str = "NDWASM_COMPILERS";

/// Why a crate does not build.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Failure {
    /// The package that has the error.
    pub culprit: String,
    /// The packages through which that is used, starting with this crate's. Empty if it is this crate's own.
    pub users: Vec<String>,
    pub error: String,
}

fn this_package() -> String {
    std::env::var("CARGO_PKG_NAME").unwrap_or_default()
}

impl Failure {
    /// An error in the package that is being built.
    pub fn own(error: String) -> Failure {
        Failure { culprit: this_package(), users: Vec::new(), error }
    }

    /// This failure of a dependency, as that of the package that is being built.
    pub fn inherited(mut self) -> Failure {
        if *self.users.first().unwrap_or(&self.culprit) != this_package() {
            self.users.insert(0, this_package());
        }
        self
    }

    /// For the user: the error, and through which dependencies it came in.
    pub fn reason(&self) -> String {
        let Failure { culprit, users, error } = self;
        if users.is_empty() {
            return error.clone();
        }
        format!("`{culprit}` does not build for WebAssembly ({} -> {culprit}): {error}", users.join(" -> "))
    }

    /// The failure that the file holds, if it is a placeholder.
    pub fn read(path: &Path) -> Option<Failure> {
        let (mut file, mut start) = (File::open(path).ok()?, [0; MAGIC.len()]);
        file.read_exact(&mut start).ok().filter(|()| start == MAGIC)?;
        serde_json::from_reader(io::BufReader::new(file)).ok()
    }

    /// Replaces the file in one step, since another rustc may have the old one mapped.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        let draft = path.with_added_extension("draft");
        fs::write(&draft, [MAGIC, &serde_json::to_vec(self)?].concat())?;
        fs::rename(draft, path)
    }
}

pub fn is_error(diagnostic: &Diagnostic) -> bool {
    matches!(diagnostic.level, DiagnosticLevel::Error | DiagnosticLevel::Ice)
}

/// The errors of a compiler that was asked for JSON.
pub fn errors_of(output: &Output) -> Vec<Diagnostic> {
    let lines = output.stderr.split(|byte| *byte == b'\n');
    lines.filter_map(|line| serde_json::from_slice(line).ok()).filter(is_error).collect()
}

/// rustc reports the linker's exit status only as text.
pub fn is_killed_linker(error: &Diagnostic) -> bool {
    error.message.starts_with("linking with") && error.message.contains("failed: signal: ")
}

/// A compiler's error in one line.
pub fn summary(diagnostic: &Diagnostic) -> String {
    let code = diagnostic.code.as_ref().map(|code| format!("[{}]", code.code)).unwrap_or_default();
    let span = diagnostic.spans.iter().find(|span| span.is_primary);
    let place = span.map(|it| format!(" at {}:{}:{}", it.file_name, it.line_start, it.column_start));
    // The linker's own error is in a note, after its command line.
    let mut notes = diagnostic.children.iter().flat_map(|note| note.message.lines());
    let linker =
        notes.find_map(|line| line.split_once("lld: error: ")).map(|(_, error)| format!(": {error}"));
    format!("error{code}: {}{}", diagnostic.message, place.or(linker).unwrap_or_default())
}

/// A digest that changes when a program or a system library is installed or removed, or another C compiler is chosen.
pub fn compilers() -> String {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let watched = std::env::split_paths(&path).chain(crate::platform::HEADERS.map(Into::into));
    let changed = watched.filter_map(|it| it.metadata().and_then(|it| it.modified()).ok());
    let is_choice = |name: &str| {
        name.split('_').any(|word| ["CC", "CXX", "AR", "CFLAGS", "CXXFLAGS", "PKG"].contains(&word))
    };
    let mut chosen =
        Vec::from_iter(std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_choice)));
    chosen.sort();
    blake3::hash(format!("{:?} {chosen:?}", Vec::from_iter(changed)).as_bytes()).to_hex()[..16].to_owned()
}
