//! One unit of a guest that gets a verdict, and how it is run.

use super::module::source::names;
use super::module::source::symbols::{Frame, Place};
use super::run::outcome::Outcome;
use ndwasm_kernel::HostError;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// A test of a test binary, or a whole command.
#[derive(Clone, Debug)]
pub struct Test {
    pub name: String,
    /// Set if `name` changes when the test only moves, as a doctest's does.
    pub lasting_name: Option<String>,
    pub entry: Entry,
    /// Set if its author said to ignore it, to the reason or to nothing.
    pub ignored: Option<String>,
    /// Where its name is in the source.
    pub declared: Option<Place>,
    /// Set once its baseline has needed the form for threads. It saves later runs a false start, and changes none.
    pub(super) needs_threads: Arc<AtomicBool>,
}

/// How a test is run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Command,
    /// It is called without libtest. On WASI `slot` is its function's in the table, and on Linux its place in the list of tests.
    Direct {
        slot: u32,
        should_panic: ShouldPanic,
    },
    /// libtest runs it. Then libtest's own reads count as the test's, and `#[should_panic]` is skipped.
    Libtest,
    /// The binary's own test runner is given this pattern, and hooks tell its reads from the test's.
    Pattern(String),
    /// libtest-mimic is given these arguments, and hooks tell its reads from the test's.
    Trial(Vec<String>),
    /// It is a program of its own. `number` selects it among those that are linked into one module.
    Doctest {
        number: u32,
        should_panic: bool,
    },
    /// A doctest that has no code to run, since compiling it has decided how it ends.
    Compiled(Outcome),
}

/// What `#[should_panic]` asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ShouldPanic {
    No,
    Yes,
    With(String),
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
    /// What tokens know it by, and what its baseline's answers are drawn from.
    pub fn key(&self) -> &str {
        self.lasting_name.as_ref().unwrap_or(&self.name)
    }

    /// Whether a frame is in the test's code, and not in the code that it tests: in its file, and there in its module.
    pub fn has_frame(&self, frame: &Frame) -> bool {
        let is_in_file =
            frame.place.as_ref().zip(self.declared.as_ref()).is_some_and(|(at, own)| at.file == own.file);
        let module = self.name.rsplit_once("::").map(|(module, _)| format!("::{module}::"));
        // An inlined function has no path.
        let path = frame.function.as_deref().map(names::path).filter(|name| name.contains("::"));
        frame.own && is_in_file && module.zip(path).is_none_or(|(module, path)| path.contains(&module))
    }

    /// What a child process is, if it starts this test's own program again. A doctest's has nothing else to run.
    pub(super) fn in_child(&self) -> Test {
        let is_doctest = matches!(self.entry, Entry::Doctest { .. });
        Test { entry: if is_doctest { self.entry.clone() } else { Entry::Command }, ..Test::command() }
    }

    /// The whole guest as one test.
    pub fn command() -> Test {
        Test {
            name: "main".to_owned(),
            lasting_name: None,
            entry: Entry::Command,
            ignored: None,
            declared: None,
            needs_threads: Arc::default(),
        }
    }
}
