//! What a package lacks, why, and what the user can do about it.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;

const NOTHING_HELPS: &str = "nothing that you can install helps";

/// Why some native code is not built.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// With where it was looked for.
    NoCompiler(String),
    /// With why it could not be had, which may pass.
    NoCLibrary(String),
    /// With the name of the file.
    Assembly(String),
    /// With the compiler's first error.
    Rejected(String),
    /// The build script has the C compiler link a program.
    Program,
    CMake,
    /// pkg-config was asked on the host too, and the build script still fails.
    HostLibrary,
    /// With the names of the libraries.
    Library(Vec<String>),
    /// With the name of a library that is there but has the code of another machine.
    ForeignLibrary(String),
    CppLibrary,
    InlineAssembly,
}

impl Cause {
    /// What is wrong with the package, to follow its name or "it", and then what helps.
    pub fn advice(&self) -> String {
        match self {
            Cause::NoCompiler(why) => format!("has C code, and {why}; install clang or zig"),
            Cause::NoCLibrary(why) => {
                format!("has C code, and the C library musl is not there, since {why}; each call tries again")
            }
            Cause::Assembly(file) => {
                format!("has assembly ({file}), which cannot be built for WebAssembly; {NOTHING_HELPS}")
            }
            Cause::Rejected(error) => {
                format!("has C or C++ that does not compile for WebAssembly ({error}); {NOTHING_HELPS}")
            }
            Cause::Program => {
                format!(
                    "links a C program while it builds, as `configure` does, which cannot be done for WebAssembly; {NOTHING_HELPS}"
                )
            }
            Cause::CMake => format!("builds with CMake, which ndwasm does not run; {NOTHING_HELPS}"),
            Cause::HostLibrary => {
                "asks pkg-config for a system library; install pkg-config and that library's \
                 development package, and only the tests that call into it are lost"
                    .to_owned()
            }
            Cause::Library(names) => format!(
                "links the system library `{}`, which is not built for WebAssembly; {NOTHING_HELPS}, \
                 but a feature that builds it from source may",
                names.join("` with `")
            ),
            Cause::ForeignLibrary(name) => format!(
                "links the library `{name}`, which has code for this machine and not for WebAssembly; {NOTHING_HELPS}"
            ),
            Cause::CppLibrary => {
                format!("needs the C++ standard library, which is not built for WebAssembly; {NOTHING_HELPS}")
            }
            Cause::InlineAssembly => {
                format!("has inline assembly, which cannot be built for WebAssembly; {NOTHING_HELPS}")
            }
        }
    }
}

/// Native code that one package lacks for one cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    pub package: String,
    pub cause: Cause,
    /// The files that were left out, as far as they are known.
    pub sources: Vec<PathBuf>,
}

impl Loss {
    /// A loss of the package that is being built.
    pub fn own(cause: Cause) -> Loss {
        Loss { package: std::env::var("CARGO_PKG_NAME").unwrap_or_default(), cause, sources: Vec::new() }
    }

    pub fn reason(&self) -> String {
        format!("`{}` {}", self.package, self.cause.advice())
    }

    pub fn note(&self) -> String {
        format!("tests that call into the missing code are unsupported: {}", self.reason())
    }
}

/// The error of a crate that does not build, with what may be behind it.
pub fn with_advice<'a>(error: &str, losses: impl IntoIterator<Item = &'a Loss>) -> String {
    losses
        .into_iter()
        .fold(error.to_owned(), |all, loss| format!("{}. {}", all.trim_end_matches('.'), loss.reason()))
}
