//! Finds the loss to which a missing symbol belongs, by the crate that declares it and the lost file that names it.

use super::cause::{Cause, Loss};
use super::libraries;
use super::record::CrateRecord;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

/// How the names of the C++ standard library begin.
const CPP_NAMES: [&str; 4] = ["_Z", "__cxa_", "__gxx_", "__dynamic_cast"];
/// In a crate's metadata a string comes after its length and before this byte.
const END_OF_STRING: u8 = 0xc1;

/// Files that are read when they are first searched.
struct Files {
    paths: Vec<PathBuf>,
    bytes: OnceCell<Vec<u8>>,
}

impl Files {
    fn new(paths: Vec<PathBuf>) -> Files {
        Files { paths, bytes: OnceCell::new() }
    }

    /// Whether `word` is there, and not only as a part of a longer one.
    fn have(&self, word: &str) -> bool {
        let read = || self.paths.iter().filter_map(|it| fs::read(it).ok()).collect::<Vec<_>>().join(&b'\n');
        has_word(self.bytes.get_or_init(read), word)
    }
}

fn has_word(bytes: &[u8], word: &str) -> bool {
    let is_letter = |byte: Option<&u8>| byte.is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_');
    let Ok(finder) = aho_corasick::AhoCorasick::new([word]) else { return false };
    finder.find_iter(bytes).any(|found| {
        let (before, after) = (bytes[..found.start()].last(), bytes.get(found.end()));
        let is_string =
            after == Some(&END_OF_STRING) && before.is_some_and(|it| usize::from(*it) == word.len());
        is_string || (!is_letter(before) && !is_letter(after))
    })
}

struct Suspect {
    loss: Loss,
    /// The Rust of its crate, as source or as metadata.
    declarations: Files,
    sources: Files,
}

/// The losses of all crates in one program.
pub struct Suspects(Vec<Suspect>);

impl Suspects {
    /// `own` is the program's record, and `sources` is its Rust. `libraries` are those that the linker did not find.
    pub fn of(own: &CrateRecord, sources: Vec<PathBuf>, libraries: &BTreeSet<String>) -> Suspects {
        let (mut crates, mut seen) = (vec![(own.clone(), sources)], BTreeSet::new());
        let mut pending = own.dependencies.clone();
        while let Some(file) = pending.pop() {
            let metadata = file.with_extension("rmeta");
            if let Some(record) = seen.insert(metadata.clone()).then(|| CrateRecord::read(&file)).flatten() {
                pending.extend(record.dependencies.iter().cloned());
                crates.push((record, vec![if metadata.exists() { metadata } else { file }]));
            }
        }
        let mut suspects = Vec::new();
        for (record, files) in crates {
            let declarations = Files::new(files.clone());
            let named = libraries.iter().filter(|name| declarations.have(name));
            let causes = named.filter_map(|name| libraries::cause_of(name));
            let causes = causes.chain(record.links_cpp.then_some(Cause::CppLibrary));
            let losses =
                causes.map(|cause| Loss { package: record.package.clone(), cause, sources: Vec::new() });
            suspects.extend(record.losses.iter().cloned().chain(losses).map(|loss| Suspect {
                declarations: Files::new(files.clone()),
                sources: Files::new(loss.sources.clone()),
                loss,
            }));
        }
        // A crate that calls a function has its name too, so the crates that others depend on come first.
        suspects.reverse();
        Suspects(suspects)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn blame(&self, symbol: &str) -> Option<&Loss> {
        let evidence = |it: &Suspect| match it.loss.cause {
            Cause::CppLibrary => u8::from(CPP_NAMES.iter().any(|start| symbol.starts_with(start))),
            // With all of its C lost, a name that only the C has is one that it would have called.
            Cause::NoCompiler(_) | Cause::NoCLibrary(_) if !it.declarations.have(symbol) => 0,
            _ => 2 * u8::from(it.declarations.have(symbol)) + u8::from(it.sources.have(symbol)),
        };
        let rated = self.0.iter().rev().map(|suspect| (evidence(suspect), &suspect.loss));
        rated
            .filter(|(evidence, _)| *evidence > 0)
            .max_by_key(|(evidence, _)| *evidence)
            .map(|(_, loss)| loss)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_in_source_and_in_metadata_but_not_inside_another() {
        let long = "x".repeat(usize::from(b'A'));
        assert!(has_word(b"fn SSL_new();", "SSL_new") && has_word(b"\x07SSL_new\xc1", "SSL_new"));
        assert!(has_word(&[b"A", long.as_bytes(), b"\xc1"].concat(), &long));
        assert!(!has_word(b"\x08DSSL_new\xc1 SSL_new_ex(", "SSL_new"));
    }
}
