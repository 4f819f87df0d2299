//! The files of `runner/sysroot/`, which the binary embeds.

use include_dir::{Dir, DirEntry, include_dir};
use ndwasm_model::Triple;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/sysroot");

/// Names a directory to read them from instead, so that work on the libc needs no new build of ndwasm.
const DIRECTORY_VARIABLE: &str = "NDWASM_SYSROOT_SOURCE";

/// The content of each file, by its path.
pub struct Sources(BTreeMap<PathBuf, Cow<'static, [u8]>>);

impl Sources {
    pub fn load() -> io::Result<Sources> {
        Sources::of(&EMBEDDED, DIRECTORY_VARIABLE)
    }

    /// The embedded files, or those of the directory that this environment variable names.
    pub fn of(embedded: &'static Dir, variable: &str) -> io::Result<Sources> {
        let mut sources = Sources(BTreeMap::new());
        match std::env::var_os(variable).filter(|it| !it.is_empty()) {
            Some(root) => sources.add_directory(root.as_ref(), Path::new(""))?,
            None => sources.add_embedded(embedded),
        }
        Ok(sources)
    }

    fn add_embedded(&mut self, directory: &'static Dir) {
        for entry in directory.entries() {
            match entry {
                DirEntry::Dir(inner) => self.add_embedded(inner),
                DirEntry::File(file) => _ = self.0.insert(file.path().to_owned(), file.contents().into()),
            }
        }
    }

    fn add_directory(&mut self, root: &Path, inside: &Path) -> io::Result<()> {
        for entry in fs::read_dir(root.join(inside))? {
            let path = inside.join(entry?.file_name());
            if root.join(&path).is_dir() {
                self.add_directory(root, &path)?;
            } else {
                self.0.insert(path.clone(), fs::read(root.join(path))?.into());
            }
        }
        Ok(())
    }

    pub fn file(&self, path: &str) -> io::Result<&[u8]> {
        let missing = || io::Error::other(format!("the sysroot's source has no {path}"));
        self.0.get(Path::new(path)).map(|content| &**content).ok_or_else(missing)
    }

    /// The description of the target.
    pub fn target(&self) -> io::Result<&[u8]> {
        self.file(&format!("{}.json", Triple::Linux))
    }

    /// A digest of the files in this directory, or with `""` of all.
    pub fn digest(&self, directory: &str) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        for (path, content) in self.0.iter().filter(|(path, _)| path.starts_with(directory)) {
            hasher.update(path.as_os_str().as_encoded_bytes()).update(blake3::hash(content).as_bytes());
        }
        hasher.finalize()
    }

    pub fn write_to(&self, directory: &Path) -> io::Result<()> {
        self.0.iter().try_for_each(|(path, content)| write(&directory.join(path), content))
    }
}

/// Writes a file, and makes its directory if need be.
pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, content)
}
