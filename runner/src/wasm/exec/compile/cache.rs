//! Compiled code and results that are kept between calls. The cache is only ever a shortcut: when it cannot be read or
//! written, the work is done again and nothing else changes.

use super::code::Code;
use crate::platform;
use crate::wasm::instrument::offsets::OffsetMap;
use blake3::Hash;
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use wasmtime::{Engine, Module};

const DRAFT: &str = ".ndwasm-draft-";

/// A directory of entries. Beside a compiled module lies a map, which has its name and its offsets. Every file ends in
/// the BLAKE3 digest of the rest.
#[derive(Clone, Debug)]
pub struct Cache {
    pub directory: Option<PathBuf>,
    /// When the entries together pass this size, those used longest ago go.
    pub largest: u64,
}

impl Cache {
    #[cfg(any(test, fuzzing))]
    pub const NONE: Cache = Cache { directory: None, largest: 0 };

    /// Whether the cache could have written this name: for code, for its map, or as a draft that a killed process left.
    pub fn is_entry(name: &str) -> bool {
        is_digest(name.strip_suffix(".map").unwrap_or(name), 2 * blake3::OUT_LEN) || name.starts_with(DRAFT)
    }

    /// Removes the files of a directory that were used longest ago, until the rest fit. Only those count whose
    /// name `is_ours`, since the user chooses the directory. Another process may be doing the same, so a file that
    /// is gone is no error.
    pub fn evict(directory: &Path, largest: u64, is_ours: fn(&str) -> bool) {
        let entry = |entry: io::Result<fs::DirEntry>| {
            let (metadata, path) = entry.and_then(|it| Ok((it.metadata()?, it.path()))).ok()?;
            path.file_name()?.to_str().filter(|name| metadata.is_file() && is_ours(name))?;
            Some((metadata.modified().ok()?, metadata.len(), path))
        };
        let mut entries = Vec::from_iter(fs::read_dir(directory).into_iter().flatten().filter_map(entry));
        entries.sort_unstable_by(|a, b| b.cmp(a));
        let mut kept = 0;
        for (_, size, path) in entries {
            kept += size;
            if kept > largest {
                _ = fs::remove_file(path);
            }
        }
    }

    pub fn get(&self, key: &Hash) -> Option<Vec<u8>> {
        read(&self.directory.as_ref()?.join(key.to_string()))
    }

    pub fn put(&self, entries: impl Iterator<Item = (Hash, Vec<u8>)>) {
        let Some(directory) = &self.directory else { return };
        if entries.filter(|(key, bytes)| store(directory, &key.to_string(), bytes).is_ok()).count() > 0 {
            Cache::evict(directory, self.largest, Cache::is_entry);
        }
    }

    /// That of ndwasm's own executable, which is the same wherever that is installed. It is computed once for each file.
    pub fn digest_of_executable(&self) -> Option<Vec<u8>> {
        let file = File::open(std::env::current_exe().ok()?).ok()?;
        let key = blake3::hash(platform::identity(&file.metadata().ok()?).as_bytes());
        self.get(&key).or_else(|| {
            let digest = blake3::Hasher::new().update_reader(file).ok()?.finalize().as_bytes().to_vec();
            self.put([(key, digest.clone())].into_iter());
            Some(digest)
        })
    }

    /// The code that was last kept for `recipe`, which names all that went into an instrumented module.
    /// That spares instrumenting it again only to find its entry.
    pub fn recall(&self, engine: &Engine, recipe: &Hash) -> Option<Code> {
        let directory = self.directory.as_ref()?;
        let (name, offsets): (String, _) =
            postcard::from_bytes(&read(&directory.join(map_name(engine, recipe)?))?).ok()?;
        Some(Code { module: load(engine, &directory.join(name))?, offsets })
    }

    /// Loads the compiled form of `wasm`, or compiles and keeps it.
    pub fn module(
        &self,
        engine: &Engine,
        wasm: &[u8],
        recipe: &Hash,
        offsets: &OffsetMap,
    ) -> wasmtime::Result<Module> {
        let Some(directory) = &self.directory else { return Module::from_binary(engine, wasm) };
        let name = name(engine, &[wasm]);
        let module = match load(engine, &directory.join(&name)) {
            Some(module) => module,
            None => {
                let module = Module::from_binary(engine, wasm)?;
                _ = module.serialize().map(|code| store(directory, &name, &code));
                module
            }
        };
        if let (Some(map), Ok(bytes)) = (map_name(engine, recipe), postcard::to_stdvec(&(name, offsets))) {
            _ = store(directory, &map, &bytes);
        }
        Cache::evict(directory, self.largest, Cache::is_entry);
        Ok(module)
    }
}

/// Whether `name` is a digest with this many hexadecimal digits.
pub fn is_digest(name: &str, digits: usize) -> bool {
    name.len() == digits && name.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
}

fn name(engine: &Engine, parts: &[&[u8]]) -> String {
    let settings =
        BuildHasherDefault::<DefaultHasher>::new().hash_one(engine.precompile_compatibility_hash());
    let mut hasher = blake3::Hasher::new();
    hasher.update(&settings.to_le_bytes());
    parts.iter().fold(&mut hasher, |hasher, part| hasher.update(part)).finalize().to_string()
}

/// Another build of ndwasm may follow a recipe in another way, so a map is for one executable.
fn map_name(engine: &Engine, recipe: &Hash) -> Option<String> {
    let executable = platform::identity(&std::env::current_exe().and_then(fs::metadata).ok()?);
    Some(name(engine, &[recipe.as_bytes(), executable.as_bytes()]) + ".map")
}

/// What `store` was given, if the file is whole.
fn read(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = fs::read(path).ok()?;
    let digest = bytes.split_off(bytes.len().checked_sub(blake3::OUT_LEN)?);
    _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
    (blake3::hash(&bytes) == digest[..]).then_some(bytes)
}

#[allow(unsafe_code)]
fn load(engine: &Engine, path: &Path) -> Option<Module> {
    let code = read(path)?;
    // SAFETY: `deserialize` runs whatever it is given, so the bytes must be unchanged output of
    // `serialize`. Only `store` writes to this directory, which is the user's own and is trusted as
    // the executable is. The digest rules out damage, and the copy rules out later changes.
    unsafe { Module::deserialize(engine, code) }.ok()
}

/// The same code for another engine, without compiling it again.
#[allow(unsafe_code)]
pub fn copy(module: &Module, engine: &Engine) -> Option<Module> {
    // SAFETY: the bytes come straight from `serialize`.
    unsafe { Module::deserialize(engine, module.serialize().ok()?) }.ok()
}

fn store(directory: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    let mut file = tempfile::NamedTempFile::with_prefix_in(DRAFT, directory)?;
    file.write_all(bytes)?;
    file.write_all(blake3::hash(bytes).as_bytes())?;
    file.persist(directory.join(name))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn the_entries_used_longest_ago_go_first() {
        let directory = tempfile::tempdir().unwrap();
        for (name, age) in [("new", 1), ("old", 3), ("middle", 2), ("notes.txt", 4)] {
            let file = File::create(directory.path().join(name)).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(60 * age)).unwrap();
        }
        Cache::evict(directory.path(), 25, |name| name != "notes.txt");
        let exists = |name| directory.path().join(name).exists();
        assert_eq!(["new", "middle", "old", "notes.txt"].map(exists), [true, true, false, true]);
    }
}
