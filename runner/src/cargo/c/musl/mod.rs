//! The C library's headers, and the functions that ndwasm's libc leaves to musl, such as `printf`.
//!
//! Cargo downloads the source when it is first needed. What is built from it is kept beside the sysroot, once for each compiler.

mod download;
mod headers;
mod object;

use super::clang::Clang;
use crate::cargo::sysroot::SysrootError;
use crate::cargo::sysroot::sources::Sources;
use crate::cargo::sysroot::store::{self, Draft};
use crate::cargo::wrapper::flags::REVISION;
use crate::cargo::wrapper::settings::WrapperSettings;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The directory of `sysroot/` that has ndwasm's part of it.
const OWN_SOURCES: &str = "c";
const OBJECT: &str = "musl.o";

pub struct Musl {
    pub directory: PathBuf,
}

impl Musl {
    /// Builds it, unless it is there.
    pub fn provide(settings: &WrapperSettings, clang: &Clang) -> Result<Musl, SysrootError> {
        let (sources, kernel) = (Sources::load()?, headers::of_kernel(clang));
        let recipe = format!(
            "{REVISION} {} {} {} {kernel:?}",
            settings.toolchain.version,
            clang.version,
            sources.digest(OWN_SOURCES)
        );
        let sysroot = settings.sysroot.as_deref().ok_or(io::Error::other("there is no sysroot"))?;
        let directory =
            sysroot.with_file_name(format!("musl-{}", &blake3::hash(recipe.as_bytes()).to_hex()[..12]));
        store::ensure(&directory, |Draft { output, work }| {
            let scratch = tempfile::tempdir_in(work)?;
            sources.write_to(scratch.path())?;
            let own = scratch.path().join(OWN_SOURCES);
            let source = download::source(settings, &own)?;
            headers::install(&source, &own, kernel.as_deref(), output)?;
            fs::copy(source.join("COPYRIGHT"), output.join("COPYRIGHT"))?;
            let build = object::Build { toolchain: &settings.toolchain, clang, source: &source, own: &own };
            build.run(&output.join(headers::OF_MUSL), &output.join(OBJECT))
        })?;
        Ok(Musl { directory })
    }

    /// The directories to search for headers, in order. The compiler's `own` are among them.
    pub fn headers(&self, own: &Path) -> [PathBuf; 4] {
        let inside = |name| self.directory.join(name);
        [inside(headers::ADDITIONS), inside(headers::OF_MUSL), own.to_owned(), inside(headers::OF_KERNEL)]
    }

    /// All its functions.
    pub fn object(&self) -> PathBuf {
        self.directory.join(OBJECT)
    }
}
