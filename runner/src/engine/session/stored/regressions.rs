//! The file of worlds in which tests once went wrong. It is for version control: one line a world, sorted.

use super::files::{self, read_bounded};
use super::tokens::{module_fingerprints, read_token};
use crate::engine::session::config::settings::RegressionSettings;
use crate::engine::session::error::Error;
use crate::engine::session::events::{EventSink, SessionEvent};
use crate::engine::session::loading::cases::Case;
use crate::engine::session::loading::modules::Module;
use crate::report::{Report, TestId, text};
use crate::wasm::Test;
use ndwasm_model::factors::env;
use ndwasm_model::token::{Origin, Token, fingerprint};
use ndwasm_model::{Triple, World};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

const FILE: &str = "ndwasm-regressions.txt";
pub const FIRST_LINE: &str = "# ndwasm regressions, format ";
const VERSION: &str = "1";
const ABOUT: &str =
    "# Each line is a world in which a test once went wrong. `ndwasm check` tries these first.";
/// Room for tens of thousands of worlds. A larger file is some other file.
const LARGEST: u64 = 16 << 20;

/// A line is a token, and then whatever tells a reader about it.
fn token_of(line: &str) -> Option<&str> {
    line.split_whitespace().next().filter(|word| !word.starts_with('#'))
}

/// The file's lines without its heading, each with its token if it has one.
fn read(path: &Path) -> Result<Vec<(String, Option<Token>)>, Error> {
    let bytes = if path.exists() { read_bounded(path, "--regressions", LARGEST)? } else { Vec::new() };
    let whole = String::from_utf8_lossy(&bytes);
    let mut lines = Vec::new();
    for (line, number) in whole.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..) {
        let bad = |cause: String, help| Error::usage(format!("{}:{number}: {cause}", path.display()), help);
        match line.strip_prefix(FIRST_LINE) {
            Some(VERSION) => {}
            Some(version) => {
                return Err(bad(format!("this ndwasm does not know format {version}"), "update ndwasm"));
            }
            None if line.is_empty() || line == ABOUT => {}
            None => {
                let token = token_of(line).map(str::parse::<Token>).transpose();
                let token = token.map_err(|error| {
                    bad(
                        format!("the line starts with no token: {error}"),
                        "restore or remove the line; after a merge, keep both sides",
                    )
                })?;
                lines.push((line.to_owned(), token));
            }
        }
    }
    Ok(lines)
}

/// The saved worlds, by the fingerprint of their test's name.
pub struct Regressions(HashMap<[u8; 5], Vec<(String, Token)>>);

impl Regressions {
    /// The saved worlds of a test that were found on a target which `applies`. Its name is its [`Test::key`].
    pub fn worlds_of(&self, test: &TestId, applies: impl Fn(Triple) -> bool) -> Vec<World> {
        let modules = module_fingerprints(test);
        let tokens =
            self.0.get(&fingerprint(test.name.as_bytes())).into_iter().flatten().map(|(_, token)| token);
        let own = tokens.filter(|it| modules.contains(&it.origin.module) && applies(it.origin.triple));
        own.map(|it| it.world.clone()).collect()
    }

    /// Whether any world that was found on `triple` is of the module of this test.
    pub fn names_module(&self, test: &TestId, triple: Triple) -> bool {
        let modules = module_fingerprints(test);
        self.0
            .values()
            .flatten()
            .any(|(_, it)| it.origin.triple == triple && modules.contains(&it.origin.module))
    }

    /// The lines that may be of the module of this test, sorted.
    pub fn lines_of_module(&self, test: &TestId) -> BTreeSet<&str> {
        let modules = module_fingerprints(test);
        let lines = self.0.values().flatten().filter(|(_, token)| modules.contains(&token.origin.module));
        lines.map(|(line, _)| line.as_str()).collect()
    }

    /// Gives each case its saved worlds.
    pub fn give(&self, cases: &mut [Case]) {
        for case in cases {
            case.plan.saved = self.worlds_of(&case.module.source.id_of(case.test.key()), |triple| {
                case.module.shares_worlds_with(triple)
            });
        }
    }

    /// A note for each line that names this module in full, but none of its `tests`.
    pub fn of_tests_that_are_gone<'a>(
        &self,
        module: &Module,
        tests: impl Iterator<Item = &'a Test>,
    ) -> Vec<String> {
        let source = &module.source;
        let in_full = module_fingerprints(&source.id_of("")).pop();
        let tests = BTreeSet::from_iter(tests.map(|test| fingerprint(test.key().as_bytes())));
        let lines = self.0.iter().filter(|(test, _)| !tests.contains(*test)).flat_map(|(_, lines)| lines);
        let note = |(line, _): &(String, Token)| {
            // A doctest's name has spaces.
            let about = line.split_once(char::is_whitespace).and_then(|(_, rest)| rest.split(" # ").next());
            let name = about.map(str::trim).filter(|it| !it.starts_with('#')).unwrap_or(&source.name);
            format!(
                "a saved regression of {name} was not tried, since the module has no such test; remove its line"
            )
        };
        let is_own = |it: &Origin| Some(it.module) == in_full && module.shares_worlds_with(it.triple);
        lines.filter(|(_, token)| is_own(&token.origin)).map(note).collect()
    }
}

impl RegressionSettings {
    /// The nearest file in or above `directory`, or else a new one there. Without a directory, the workspace's is
    /// known by its lock file.
    fn path(&self, directory: Option<&Path>) -> PathBuf {
        let here = std::env::current_dir().unwrap_or_default();
        let directory = directory
            .or_else(|| here.ancestors().find(|it| it.join("Cargo.lock").is_file()))
            .unwrap_or(&here);
        let nearest = || {
            directory.ancestors().chain(here.ancestors()).map(|it| it.join(FILE)).find(|path| path.is_file())
        };
        self.regressions.clone().or_else(nearest).unwrap_or_else(|| directory.join(FILE))
    }

    pub fn load(&self, directory: Option<&Path>) -> Result<Regressions, Error> {
        let path = self.path(directory);
        if self.regressions.is_some() && !self.save && !path.exists() {
            return Err(Error::usage(
                format!("there is no file of regressions at {}", path.display()),
                "check the path, or start one with `--save`",
            ));
        }
        let mut by_test: HashMap<_, Vec<_>> = HashMap::new();
        for (line, token) in read(&path)?.into_iter().filter_map(|(line, token)| Some((line, token?))) {
            by_test.entry(token.origin.test).or_default().push((line, token));
        }
        Ok(Regressions(by_test))
    }

    /// With `--save`, adds the worlds that the file lacks. No line that is there changes.
    pub fn save(
        &self,
        directory: Option<&Path>,
        report: &Report,
        events: &dyn EventSink,
    ) -> Result<(), Error> {
        if !self.save {
            return Ok(());
        }
        let path = self.path(directory);
        let (mut lines, mut added) = (read(&path)?, BTreeSet::new());
        for (test, cause) in
            report.tests.iter().flat_map(|test| test.causes.iter().map(move |cause| (test, cause)))
        {
            // The baseline is always tried, so the world to keep is the other one.
            let token = read_token(
                cause.passing.as_ref().filter(|_| cause.baseline_fails).unwrap_or(&cause.failing),
            )?;
            if env::reveal(&token.world, &World::BASELINE).is_err() {
                events.receive(SessionEvent::Warning(&format!(
                    "the world of {} was not saved, since it needs a value that only its recording holds",
                    test.full_name()
                )));
                continue;
            }
            let is_same = |it: &Token| {
                module_fingerprints(&test.id()).contains(&it.origin.module)
                    && (it.origin.test, it.origin.triple, &it.world)
                        == (token.origin.test, token.origin.triple, &token.world)
            };
            if token.script.is_empty() && !lines.iter().flat_map(|(_, token)| token).any(is_same) {
                let line = format!(
                    "{token} {} # {}",
                    test.full_name(),
                    text::inline(&text::cut(&cause.summary, 120))
                );
                added.insert(line.clone());
                lines.push((line, Some(token)));
            }
        }
        if added.is_empty() {
            return Ok(());
        }
        // Sorted by test, two branches seldom add lines at the same place. A file with a user's comments is not sorted,
        // since that would part them from their lines.
        if lines.iter().all(|(_, token)| token.is_some()) {
            lines.sort_by(|one, other| {
                one.0.split_once(' ').map(|it| it.1).cmp(&other.0.split_once(' ').map(|it| it.1))
            });
        }
        let body = String::from_iter(lines.iter().map(|(line, _)| format!("{line}\n")));
        files::write(&path, format!("{FIRST_LINE}{VERSION}\n{ABOUT}\n{body}").as_bytes()).map_err(
            |error| {
                Error::usage(
                    format!("cannot save to {}: {error}", path.display()),
                    "give `--regressions` a file that can be written",
                )
            },
        )?;
        events.receive(SessionEvent::RegressionsSaved { count: added.len(), path: &path });
        Ok(())
    }
}
