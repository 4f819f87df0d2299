//! The result of checking each module, kept in the cache for as long as nothing that it rests on has changed.
//!
//! A result is found by a digest of all that is known beforehand: ndwasm's executable, the module and the options. With it
//! are stored the things that only the runs have shown to matter, and those are looked at again.
//!
//! Options are digested as their `Debug` text, so none of their types may have a `Debug` that leaves anything out.

use super::regressions::Regressions;
use crate::engine::session::config::settings::TestSettings;
use crate::engine::session::context::Session;
use crate::engine::session::loading::modules::{Module, ModuleFile, ModuleFiles};
use crate::report::{TestReport, Unbuilt, source};
use crate::wasm::{Cache, Dependencies, Guest, Inputs, Place};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Inside the cache.
pub const DIRECTORY: &str = "results";
/// A test takes about 300 bytes unless it has a finding, so this is room for many states of a large workspace.
const ROOM: u64 = 128 << 20;

/// One module's part of a report.
#[derive(Default, Serialize, Deserialize)]
pub struct ModuleResult {
    pub tests: Vec<TestReport>,
    pub unbuilt: Vec<Unbuilt>,
    pub notes: Vec<String>,
    /// The lines of source that its findings may have read.
    #[serde(skip)]
    pub quoted: BTreeSet<Place>,
}

#[derive(Serialize, Deserialize)]
struct Entry<R> {
    result: R,
    dependencies: Dependencies,
    /// A comment can change without changing the module.
    quoted: Vec<(Place, Option<String>)>,
}

/// The stored results that one call may use.
pub struct Results<'a> {
    session: &'a Session<'a>,
    sources: &'a ModuleFiles,
    regressions: &'a Regressions,
    cache: Cache,
    /// Has been given all options of the call.
    options: blake3::Hasher,
}

impl<'a> Results<'a> {
    /// `task` describes the options that are not the session's. `None` if the call must store nothing: a guest may put a
    /// secret into the name of a file that it looks for.
    pub fn of(
        session: &'a Session,
        sources: &'a ModuleFiles,
        regressions: &'a Regressions,
        task: &str,
    ) -> Option<Self> {
        let Session {
            config,
            typed,
            jobs: _,
            default_seed,
            cache_directory,
            runfiles: _,
            tools: _,
            events: _,
        } = session;
        let mut options = blake3::Hasher::new();
        let all =
            (task, std::env::current_dir().ok()?, typed, &config.tests, &config.overrides, &config.variables);
        options.update(format!("{all:?} {default_seed:?}").as_bytes());
        let overrides = config.overrides.iter().map(|it| &it.settings);
        for TestSettings { run, .. } in [typed, &config.tests].into_iter().chain(overrides) {
            let inputs = run.inputs(&[], None).ok().filter(|inputs| inputs.secrets.is_empty())?;
            options.update(blake3::hash(&inputs.stdin).as_bytes());
        }
        let cache = Cache { directory: Some(cache_directory.as_ref()?.join(DIRECTORY)), largest: ROOM };
        options.update(&cache.digest_of_executable()?);
        Some(Results { session, sources, regressions, cache, options })
    }

    fn key(&self, source: &ModuleFile, surroundings: &Inputs, module: blake3::Hash) -> blake3::Hash {
        let Inputs { package, installed, runfiles, .. } = surroundings;
        let saved = self.regressions.lines_of_module(&source.id_of(""));
        let doctests = Vec::from_iter(self.sources.doctests_beside(source).map(|test| test.key()));
        let mut about =
            format!("{:?}", (source.description(), &installed.declared, runfiles, saved, doctests));
        about.extend(package.iter().map(|package| package.description()));
        self.options.clone().update(module.as_bytes()).update(about.as_bytes()).finalize()
    }

    /// The module's stored result, if there is no doubt that a check would give that again.
    pub fn recall(&self, source: &ModuleFile) -> Option<ModuleResult> {
        let surroundings = source.surroundings(self.session).ok()?;
        let bytes = self.cache.get(&self.key(source, &surroundings, Guest::digest_of(&source.path)?))?;
        let Entry { result, dependencies, quoted } = serde_json::from_slice(&bytes).ok()?;
        let holds = quoted.iter().all(|(place, line)| source::line(place) == *line)
            && surroundings.still_have(&dependencies);
        holds.then_some(result)
    }

    /// Each result is that of a whole check of its module.
    pub fn keep<'b>(&self, checked: impl Iterator<Item = (&'b Module, &'b ModuleResult)>) {
        self.cache.put(checked.filter_map(|(Module { source, sandbox, .. }, result)| {
            let quoted = result.quoted.iter().map(|place| (place.clone(), source::line(place))).collect();
            let entry = Entry { result, dependencies: sandbox.inputs().dependencies()?, quoted };
            Some((
                self.key(source, sandbox.inputs(), sandbox.guest().digest()),
                serde_json::to_vec(&entry).ok()?,
            ))
        }));
    }
}
