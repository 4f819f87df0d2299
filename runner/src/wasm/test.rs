//! The tests of a guest.

use super::inputs::Setting;
use super::module::symbols::Place;
use super::run::result::{HostError, Outcome, Recorders};
use super::runtimes::go::command as go;
use super::runtimes::go::program::Program;
use super::runtimes::rust::descriptors::{Descriptor, ShouldPanic};
use super::runtimes::rust::libtest_args::LibtestArgs;
use super::sandbox::Sandbox;
use ndwasm_model::World;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// One unit of a guest: a Rust or Go test, or the whole command.
#[derive(Clone, Debug)]
pub struct Test {
    pub name: String,
    pub entry: Entry,
    /// Set if its author said so, to the reason or to nothing.
    pub ignored: Option<String>,
    /// Where its name is.
    pub declared: Option<Place>,
    /// Set once its baseline has spawned a thread. It saves later runs a false start, and changes none.
    pub spawns: Arc<AtomicBool>,
}

/// How a test is run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Command,
    /// The host calls the function in this table slot.
    Direct {
        slot: u32,
        should_panic: ShouldPanic,
    },
    /// libtest runs it. Then libtest's own reads count as the test's, and `#[should_panic]` is skipped.
    Libtest,
    /// Go's test binary runs it, with this pattern for it and its selected subtests.
    Go(String),
}

#[derive(Debug, thiserror::Error)]
pub enum ListingError {
    #[error(
        "the test binary refuses its arguments: {0}\nhelp: what follows `--` goes to the test binary; ndwasm's own options go before it"
    )]
    Arguments(String),
    #[error(transparent)]
    Host(#[from] HostError),
}

impl Test {
    /// The whole guest as one test.
    pub fn command() -> Test {
        Test {
            name: "main".to_owned(),
            entry: Entry::Command,
            ignored: None,
            declared: None,
            spawns: Arc::default(),
        }
    }

    /// A test binary's name is not its file's, so that renaming the file changes no run.
    pub fn arguments(&self, program: &str, declared: &[String]) -> Vec<String> {
        let words = declared.iter().map(String::as_str);
        let args: Vec<_> = match &self.entry {
            Entry::Command => [program].into_iter().chain(words).collect(),
            Entry::Direct { .. } => ["test"].into_iter().chain(words).collect(),
            Entry::Go(pattern) => return go::Given::of(declared).running(pattern),
            Entry::Libtest => {
                vec!["test", "--exact", "--nocapture", "--include-ignored", "--test-threads=1", &self.name]
            }
        };
        args.into_iter().map(str::to_owned).collect()
    }
}

impl Sandbox {
    /// The guest's tests, sorted by name. The declared arguments select as they do in libtest.
    pub fn tests(&self) -> Result<Vec<Test>, ListingError> {
        self.tests_selected_by(&self.inputs().args)
    }

    /// The tests that libtest would run with these arguments.
    pub fn tests_selected_by(&self, args: &[String]) -> Result<Vec<Test>, ListingError> {
        if let Some(program) = self.guest().features.go.as_ref().filter(|program| program.has_tests()) {
            return self.go_tests(program, args);
        }
        let Some(descriptors) = &self.guest().tests else { return Ok(vec![Test::command()]) };
        let Ok(all) = self.list(&[])? else { return Ok(vec![Test::command()]) };
        let ignored = self.list(&["--ignored"])?.unwrap_or_default();
        let calm = self.list(&["-Zunstable-options", "--exclude-should-panic"])?.unwrap_or_default();
        let args = LibtestArgs::of(args);
        let selected = match &args.selecting()[..] {
            [] => all.clone(),
            words => self
                .list(&Vec::from_iter(words.iter().map(String::as_str)))?
                .map_err(ListingError::Arguments)?,
        };
        let runs_ignored = args.has(&["--ignored", "--include-ignored"]);

        let agrees = |it: &Descriptor| {
            all.contains(&it.name)
                && it.ignored == ignored.contains(&it.name)
                && (it.should_panic == ShouldPanic::No) == calm.contains(&it.name)
        };
        let trusted = self.guest().features.tests && descriptors.iter().all(agrees);
        let by_name: HashMap<_, _> =
            descriptors.iter().filter(|_| trusted).map(|it| (&it.name, it)).collect();
        let test = |name: String| {
            let descriptor = by_name.get(&name);
            let direct = descriptor
                .and_then(|it| Some(Entry::Direct { slot: it.slot?, should_panic: it.should_panic.clone() }));
            let reason = || descriptor.and_then(|it| it.ignore_message.clone()).unwrap_or_default();
            Test {
                entry: direct.unwrap_or(Entry::Libtest),
                ignored: (ignored.contains(&name) && !runs_ignored).then(reason),
                declared: descriptor.map(|it| it.declared.clone()).map(|(file, line, column)| Place {
                    path: PathBuf::from(&file),
                    file,
                    line,
                    column: Some(column),
                }),
                spawns: Arc::default(),
                name,
            }
        };
        Ok(selected.into_iter().map(test).collect())
    }

    fn go_tests(&self, program: &Program, args: &[String]) -> Result<Vec<Test>, ListingError> {
        // `TestMain` runs before the listing, and may need the declared variables.
        let list = |given: &go::Given, expression| {
            self.printed(Arc::clone(&self.setting), given.listing(expression))
        };
        let (given, mut patterns) = (go::Given::of(args), BTreeMap::<_, Vec<_>>::new());
        for levels in &given.alternatives {
            // Listing by a subtest's expression only checks that it is one.
            for (level, expression) in levels.iter().enumerate() {
                match list(&given, expression)? {
                    Ok(listing) => go::listed(&listing).filter(|_| level == 0).for_each(|name| {
                        let pattern = [&[format!("^{name}$").as_str()], &levels[1..]].concat().join("/");
                        patterns.entry(name.to_owned()).or_default().push(pattern);
                    }),
                    Err(complaint) if !args.is_empty() && list(&go::Given::of(&[]), "")?.is_ok() => {
                        return Err(ListingError::Arguments(
                            complaint.lines().next().unwrap_or_default().replace("test.list", "test.run"),
                        ));
                    }
                    Err(_) => return Ok(vec![Test::command()]),
                }
            }
        }
        // A line that `TestMain` prints can look like a test's name, but no function has that name.
        let declarations = program.declarations();
        let test = |(name, patterns): (String, Vec<String>)| {
            let declared = Some(declarations.get(name.as_str())?.clone());
            Some(Test { name, entry: Entry::Go(patterns.join("|")), declared, ..Test::command() })
        };
        Ok(patterns.into_iter().filter_map(test).collect())
    }

    /// The names that libtest lists with these options, or its complaint.
    fn list(&self, options: &[&str]) -> Result<Result<BTreeSet<String>, String>, HostError> {
        let args = ["test", "--list"].iter().chain(options).map(|arg| (*arg).to_owned()).collect();
        // The listing must not depend on the limits and variables that are meant for the tests.
        Ok(self.printed(Arc::new(self.setting.for_listing()), args)?.map(|stdout| {
            let names =
                stdout.lines().filter_map(|it| it.strip_suffix(": test").or(it.strip_suffix(": benchmark")));
            names.map(str::to_owned).collect()
        }))
    }

    /// What the guest prints with these arguments, or its complaint.
    fn printed(&self, setting: Arc<Setting>, args: Vec<String>) -> Result<Result<String, String>, HostError> {
        let run = self.program.run(setting, &Test::command(), args, World::BASELINE, Recorders::default())?;
        Ok(match run.outcome {
            Outcome::Pass => Ok(String::from_utf8_lossy(&run.stdout).into_owned()),
            _ => Err(String::from_utf8_lossy(&self.secrets().mask(&run.stderr))
                .trim()
                .trim_start_matches("error: ")
                .to_owned()),
        })
    }
}
