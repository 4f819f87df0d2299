//! What the rest of ndwasm asks of a language runtime. Each directory of `runtimes/` implements this, and every method
//! has a default, so code outside those directories names no language.

use super::exec::host::memory::GuestMemory;
use super::module::source::symbols::{Frame, LineTable, Symbols};
use super::run::observed::{HarnessRun, Observed};
use super::run::outcome::{Failure, Outcome};
use super::run::refusal::Refusal;
use super::run::result::Sequence;
use super::test::{ListingError, Test};
use super::type_map::TypeMap;
use ndwasm_kernel::calls::poll::Sleeper;
use ndwasm_kernel::console::Console;
use ndwasm_kernel::fs::base::Mount;
use ndwasm_kernel::trace::event::CodeAddress;
use ndwasm_kernel::trace::stream::EventStream;
use ndwasm_kernel::{Context, HostError, ThreadId};
use ndwasm_model::{Factor, World};

use std::collections::BTreeMap;
use std::sync::Arc;

/// One runtime, as it was recognised in one module. `locals` is always the state of one run.
pub trait Runtime: Send + Sync {
    /// Its own table of functions and lines, if it has one in place of DWARF.
    fn line_table(&self) -> Option<Arc<dyn LineTable>> {
        None
    }

    fn is_test_binary(&self) -> bool {
        false
    }

    /// The tests that a test binary would run with these arguments. `None` makes the whole program one test.
    fn tests(&self, _guest: &dyn Listing, _args: &[String]) -> Result<Option<Vec<Test>>, ListingError> {
        Ok(None)
    }

    /// The command line that runs one of those tests, given the arguments that the user declared.
    fn arguments(&self, _test: &Test, _declared: &[String]) -> Option<Vec<String>> {
        None
    }

    /// Adds environment variables that it needs in order to behave as it does natively.
    fn add_variables(&self, _mounts: &[Mount], _variables: &mut BTreeMap<String, String>) {}

    /// Prepares a run, before any of the guest's code.
    fn begin_run(&self, _os: &mut Context, _locals: &mut TypeMap, _test: &Test) {}

    /// Whether the read of a clock that is under way is for its own use, and not the program's.
    fn reads_clock_for_itself(&self, _locals: &mut TypeMap, _memory: &GuestMemory) -> bool {
        false
    }

    /// Who it is that waits for a timer, if that is not simply a thread.
    fn sleeper(&self, _locals: &TypeMap) -> Option<Sleeper> {
        None
    }

    /// The calls under way, if it keeps its stacks where the engine cannot see them.
    fn own_stack(&self, _locals: &TypeMap, _memory: &GuestMemory) -> Option<Vec<CodeAddress>> {
        None
    }

    /// Whether the function with this symbol is a test runner's. A stack ends before the innermost such function.
    fn is_test_runner(&self, _symbol: &str) -> bool {
        false
    }

    fn has_panicked(&self, _locals: &TypeMap, _thread: ThreadId) -> bool {
        false
    }

    /// Whether the test has failed in a way that the exit code does not show.
    fn has_test_failed(&self, _locals: &TypeMap) -> bool {
        false
    }

    /// Says what the end of a run means in its language: that this trap is a panic, say, and with which message.
    fn explain(&self, _ending: &mut Ending) {}

    /// Then applies what the test expects, such as that it should panic.
    fn judge(&self, _ending: &mut Ending) {}

    /// Its own words for a deviation of `factor` that enters the guest at `stack`.
    fn describe_site(&self, _factor: Factor, _stack: &[Frame]) -> Option<SiteWords> {
        None
    }
}

/// Runs a test binary to have it list its tests.
pub trait Listing {
    /// What it prints with these arguments, or its complaint.
    fn output(&self, args: Vec<String>, setup: ListingSetup) -> Result<Result<String, String>, HostError>;
}

#[derive(Clone, Copy)]
pub enum ListingSetup {
    /// With the limits and the environment that the tests get.
    AsForTests,
    /// With default limits, and only these environment variables.
    Isolated(&'static [(&'static str, &'static str)]),
}

/// What a report says at a site, where the factor's own words do not fit the language.
#[derive(Clone, Copy, Debug)]
pub struct SiteWords {
    /// What happens there.
    pub label: Option<&'static str>,
    pub advice: &'static str,
}

/// How the guest's code came to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Exit(i32),
    /// It reached the instruction `unreachable`, which is how most languages abort.
    Unreachable,
    /// Nothing caught an exception.
    Exception,
    /// Or a hang.
    Deadlock,
    /// Another trap, a limit or a refusal.
    Other,
}

/// A run that has ended. The fields from `outcome` on are its result so far, for a runtime to improve.
pub struct Ending<'a> {
    pub test: &'a Test,
    pub halt: Halt,
    /// The thread whose end is the run's, and whether it was running the test's code.
    pub thread: ThreadId,
    pub is_test: bool,
    /// If that thread panicked and the run went on without it: the thread that ran last.
    pub ran_on: Option<ThreadId>,
    /// The deviations that the run used.
    pub consumed: &'a World,
    pub symbols: &'a Symbols,
    pub locals: &'a mut TypeMap,
    pub console: &'a mut Console,
    pub events: &'a mut EventStream,
    /// For each thread, the last stack that a hook asked to keep.
    pub kept_stacks: BTreeMap<ThreadId, Vec<CodeAddress>>,

    pub outcome: Outcome,
    pub exit_code: Option<i32>,
    pub stack: Vec<CodeAddress>,
    pub refusal: Option<Refusal>,
    pub own_failure: Option<Failure>,
    pub observed: Vec<Observed>,
    pub played: HarnessRun,
    pub sequence: Sequence,
}
