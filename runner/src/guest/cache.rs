//! Compiled code kept between calls. The cache is only ever a shortcut: when it cannot be read or
//! written, the module is compiled and nothing else changes.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use wasmtime::{Engine, Module};

/// A folder of compiled modules. Each file is the code, then the BLAKE3 digest of the code.
#[derive(Clone, Debug)]
pub struct Cache {
    pub folder: Option<PathBuf>,
    /// When the entries together pass this size, those used longest ago go.
    pub largest: u64,
}

impl Cache {
    #[cfg(any(test, fuzzing))]
    pub const NONE: Cache = Cache { folder: None, largest: 0 };

    /// Removes the files of a folder that were used longest ago, until the rest fit. Another process may
    /// be doing the same, so a file that is gone is no error.
    pub fn evict(folder: &Path, largest: u64) {
        let entry = |entry: io::Result<fs::DirEntry>| {
            let (metadata, path) = entry.and_then(|it| Ok((it.metadata()?, it.path()))).ok()?;
            Some((metadata.modified().ok()?, metadata.len(), path))
        };
        let mut entries = Vec::from_iter(fs::read_dir(folder).into_iter().flatten().filter_map(entry));
        entries.sort_unstable_by(|a, b| b.cmp(a));
        let mut kept = 0;
        for (_, size, path) in entries {
            kept += size;
            if kept > largest {
                _ = fs::remove_file(path);
            }
        }
    }

    /// Loads the compiled form of `wasm`, or compiles and keeps it.
    pub(super) fn module(&self, engine: &Engine, wasm: &[u8]) -> wasmtime::Result<Module> {
        let Some(folder) = &self.folder else { return Module::from_binary(engine, wasm) };
        let mut settings = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut settings);
        let key = blake3::Hasher::new().update(&settings.finish().to_le_bytes()).update(wasm).finalize();
        let path = folder.join(key.to_hex().as_str());
        if let Some(module) = load(engine, &path) {
            return Ok(module);
        }
        let module = Module::from_binary(engine, wasm)?;
        if let Ok(code) = module.serialize() {
            _ = store(folder, &path, &code);
            Cache::evict(folder, self.largest);
        }
        Ok(module)
    }
}

#[allow(unsafe_code)]
fn load(engine: &Engine, path: &Path) -> Option<Module> {
    let bytes = fs::read(path).ok()?;
    let (code, digest) = bytes.split_last_chunk::<32>()?;
    if blake3::hash(code) != *digest {
        return None;
    }
    _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
    // SAFETY: `deserialize` runs whatever it is given, so the bytes must be unchanged output of
    // `serialize`. Only `store` writes to this folder, which is the user's own and is trusted as
    // the executable is. The digest rules out damage, and the copy rules out later changes.
    unsafe { Module::deserialize(engine, code) }.ok()
}

/// The same code for another engine, without compiling it again.
#[allow(unsafe_code)]
pub(super) fn copy(module: &Module, engine: &Engine) -> Option<Module> {
    // SAFETY: the bytes come straight from `serialize`.
    unsafe { Module::deserialize(engine, module.serialize().ok()?) }.ok()
}

fn store(folder: &Path, path: &Path, code: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(code)?;
    file.write_all(blake3::hash(code).as_bytes())?;
    file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn the_entries_used_longest_ago_go_first() {
        let folder = tempfile::tempdir().unwrap();
        for (name, age) in [("new", 1), ("old", 3), ("middle", 2)] {
            let file = File::create(folder.path().join(name)).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(60 * age)).unwrap();
        }
        Cache::evict(folder.path(), 25);
        let exists = |name| folder.path().join(name).exists();
        assert_eq!(["new", "middle", "old"].map(exists), [true, true, false]);
    }
}
