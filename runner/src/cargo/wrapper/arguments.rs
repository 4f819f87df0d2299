//! Reads and edits the command line that Cargo gives rustc.

use ndwasm_model::Triple;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arguments(pub Vec<String>);

impl Arguments {
    /// Cargo puts a long command line into a file, one argument a line, and passes `@FILE`.
    pub fn read(words: &[OsString]) -> io::Result<Arguments> {
        let mut all = Vec::new();
        for word in words.iter().map(|word| word.to_string_lossy()) {
            match word.strip_prefix('@') {
                Some(file) => all.extend(std::fs::read_to_string(file)?.lines().map(str::to_owned)),
                None => all.push(word.into_owned()),
            }
        }
        Ok(Arguments(all))
    }

    /// The value of `flag` if that starts at `index`, and how many words the two take.
    fn option_at(&self, index: usize, flag: &str) -> Option<(&str, usize)> {
        match self.0.get(index)?.strip_prefix(flag)? {
            "" => Some((self.0.get(index + 1)?, 2)),
            joined if flag.starts_with("--") => Some((joined.strip_prefix('=')?, 1)),
            joined => Some((joined, 1)),
        }
    }

    /// The values of an option, in any of its spellings: `--target NAME`, `--target=NAME`, `-C NAME` or `-CNAME`.
    pub fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        (0..self.0.len()).filter_map(move |index| Some(self.option_at(index, flag)?.0))
    }

    pub fn has(&self, flag: &str, value: &str) -> bool {
        self.values(flag).any(|it| it == value)
    }

    /// Removes each use of `flag` whose value is unwanted.
    pub fn remove(&mut self, flag: &str, is_unwanted: impl Fn(&str) -> bool) {
        let mut index = 0;
        while index < self.0.len() {
            match self.option_at(index, flag).filter(|(value, _)| is_unwanted(value)) {
                Some((_, words)) => _ = self.0.drain(index..index + words),
                None => index += 1,
            }
        }
    }

    pub fn add(&mut self, words: impl IntoIterator<Item = impl ToString>) {
        self.0.extend(words.into_iter().map(|word| word.to_string()));
    }

    /// A warning that only this target gives must not fail a build that denies warnings.
    pub fn cap_lints(&mut self) {
        if self.values("--cap-lints").next().is_none() {
            self.add(["--cap-lints=allow"]);
        }
    }

    /// The target, if this compiles for a guest and not for the host.
    pub fn triple(&self) -> Option<Triple> {
        self.values("--target").find_map(|name| Path::new(name).file_stem()?.to_str()?.parse().ok())
    }

    pub fn crate_name(&self) -> &str {
        self.values("--crate-name").next().unwrap_or_default()
    }

    /// Whether this builds a crate, and is not one of Cargo's questions about the compiler.
    pub fn is_build(&self) -> bool {
        self.has("--error-format", "json")
    }

    pub fn is_std(&self) -> bool {
        self.has("-Z", "force-unstable-if-unmarked")
    }

    pub fn is_build_script(&self) -> bool {
        self.crate_name().starts_with("build_script_")
            && self.has("--crate-type", "bin")
            && self.triple().is_none()
    }

    /// Whether the package was downloaded. Cargo caps the lints of those, and of no others.
    pub fn is_downloaded(&self) -> bool {
        self.values("--cap-lints").next().is_some() && !is_selected_package()
    }

    /// Each dependency's name in the source, and its file.
    pub fn dependencies(&self) -> impl Iterator<Item = (&str, &Path)> {
        let named = self.values("--extern").filter_map(|value| value.split_once('='));
        named.map(|(name, file)| (name.rsplit(':').next().unwrap_or(name), Path::new(file)))
    }

    /// The path of one of rustc's outputs.
    pub fn output(&self, prefix: &str, suffix: &str) -> PathBuf {
        let extra = self.values("-C").find_map(|it| it.strip_prefix("extra-filename=")).unwrap_or_default();
        let directory = self.values("--out-dir").next().unwrap_or_default();
        Path::new(directory).join(format!("{prefix}{}{extra}{suffix}", self.crate_name()))
    }

    /// The output that is linked for one crate type.
    pub fn output_of(&self, crate_type: &str) -> PathBuf {
        match (crate_type, self.triple()) {
            ("lib" | "rlib", _) => self.output("lib", ".rlib"),
            ("staticlib", _) => self.output("lib", ".a"),
            ("bin", Some(Triple::Linux)) => self.output("", ""),
            (_, Some(_)) => self.output("", ".wasm"),
            ("bin", None) => self.output("", EXE_SUFFIX),
            (_, None) => self.output(DLL_PREFIX, DLL_SUFFIX),
        }
    }

    /// All the files that Cargo expects, but for the list of sources.
    pub fn outputs(&self) -> Vec<PathBuf> {
        let mut all = Vec::from_iter(self.values("--crate-type").map(|it| self.output_of(it)));
        // A test binary has no crate type.
        if all.is_empty() {
            all.push(self.output_of("bin"));
        }
        let has_metadata = self.values("--emit").any(|kinds| kinds.split(',').any(|it| it == "metadata"));
        all.extend(has_metadata.then(|| self.output("lib", ".rmeta")));
        all
    }
}

/// Whether the crate that is being compiled is of a package that the user selected.
pub fn is_selected_package() -> bool {
    std::env::var_os("CARGO_PRIMARY_PACKAGE").is_some()
}

#[cfg(test)]
impl Arguments {
    pub fn of(line: &str) -> Arguments {
        Arguments(line.split_whitespace().map(str::to_owned).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_is_read_and_removed_in_each_spelling() {
        let mut args = Arguments::of("--cfg a --cfg=b --cfgs -C c -Cd --cfg");
        assert_eq!(Vec::from_iter(args.values("--cfg").chain(args.values("-C"))), ["a", "b", "c", "d"]);
        args.remove("--cfg", |_| true);
        args.remove("-C", |value| value == "c");
        assert_eq!(args, Arguments::of("--cfgs -Cd --cfg"));
    }

    #[test]
    fn the_outputs_are_those_that_cargo_expects() {
        let common = "--crate-name a --target wasm32-wasip1 --out-dir out -C extra-filename=-1";
        let outputs = |more: &str| Arguments::of(&format!("{common} {more}")).outputs();
        assert_eq!(outputs("--test --emit=dep-info,link"), [Path::new("out/a-1.wasm")]);
        assert_eq!(
            outputs("--crate-type cdylib --crate-type rlib --emit=dep-info,metadata,link"),
            ["out/a-1.wasm", "out/liba-1.rlib", "out/liba-1.rmeta"].map(Path::new)
        );
    }
}
