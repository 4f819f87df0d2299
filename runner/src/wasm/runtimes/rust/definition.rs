//! What Rust adds to the plan and the features of a module, and its part in each run.

use super::crates::{libraries, test_libraries, tokio};
use super::libtest::driver::{self, TestBinary, TestDriver};
use super::libtest::progress::{Progress, TestEnd};
use super::libtest::{facade, judge, listing};
use super::mimic;
use super::panics::{self, Panics};
use super::{allocator, doctest, hash_keys, platform, refusals, seeding, threads};
use crate::wasm::instrument::plan::Plan;
use crate::wasm::module::features::{Features, SystemInterface};
use crate::wasm::module::functions::FunctionIndex;
use crate::wasm::module::source::names;
use crate::wasm::module::source::symbols::Frame;
use crate::wasm::run::outcome::{Failure, Outcome};
use crate::wasm::run::refusal::Refusal;
use crate::wasm::runtime::{Ending, Halt, Listing, Runtime, SiteWords};
use crate::wasm::runtimes::definition::Definition;
use crate::wasm::test::{Entry, ListingError, Test};
use crate::wasm::type_map::TypeMap;
use ndwasm_kernel::{Context, ThreadId};
use ndwasm_model::Factor;

pub const DEFINITION: Definition = Definition {
    hooks: |hooks| {
        let seeding = seeding::Calls::new(hooks);
        platform::hooks(hooks);
        panics::hooks(hooks);
        allocator::hooks(hooks);
        threads::hooks(hooks);
        libraries::hooks(hooks, seeding);
        hash_keys::hooks(hooks, seeding);
        doctest::hooks(hooks);
        mimic::hooks::hooks(hooks);
        hooks.only_on(SystemInterface::Wasi, driver::hooks);
        hooks.only_on(SystemInterface::Linux, facade::hooks);
        hooks.only_on(SystemInterface::Linux, test_libraries::hooks);
        // Released tokens, which are all for WASI, count the draws of the random source without these.
        hooks.only_on(SystemInterface::Linux, tokio::hooks);
    },
    recognize,
    stands_alone: false,
    source_endings: &["rs"],
    project_files: &["Cargo.toml", "Cargo.lock", "rust-toolchain", "rust-toolchain.toml"],
};

/// The starts of the paths of std's code that has statics of its own.
const WITH_OWN_STATICS: &[&str] = &[
    "std::io::",
    "std::env::",
    "std::sys::env::",
    "std::thread::",
    "std::panicking::",
    "std::rt::",
    "std::sys::pal::unix::stack_overflow::",
    "std::sys::thread::unix::",
];

/// The exit code of a Rust program whose main thread has panicked and unwound.
const PANIC_EXIT_CODE: i32 = 101;

/// What runs the tests of a test binary.
enum Runner {
    /// On WASI, hooks round libtest.
    Driver(TestBinary),
    /// On Linux, ndwasm's own `test` crate.
    Facade,
    /// The crate libtest-mimic, if the program leaves its command line to that.
    Mimic,
}

struct Rust {
    runner: Option<Runner>,
    /// Whether hooks see each panic. If not, a panic is known only by what std prints.
    sees_panics: bool,
    unwinds: bool,
    /// Whether hooks tell std's code round a thread from the thread's own.
    sees_thread_bodies: bool,
}

/// A stripped module cannot be told from one in another language, so every module is taken to have Rust.
fn recognize(module: &FunctionIndex, plan: &mut Plan, features: &mut Features) -> Option<Box<dyn Runtime>> {
    plan.runtime = module.matching(|path| WITH_OWN_STATICS.iter().any(|start| path.starts_with(start)));
    plan.markers.push(hash_keys::marker(module));
    let runner = match features.system {
        SystemInterface::Wasi => {
            plan.markers.insert(0, Box::new(refusals::marks));
            TestBinary::recognize(module, plan, features).map(Runner::Driver)
        }
        SystemInterface::Linux => {
            features.beside = facade::is_in(module.parsed);
            if features.beside && features.threads {
                plan.unused_when_alone = facade::entries_of_libtest(module.parsed);
            }
            features.beside.then_some(Runner::Facade)
        }
    };
    let runner = runner.or_else(|| mimic::hooks::are_in(plan).then_some(Runner::Mimic));
    features.is_optimised = is_optimised(module);
    features.gaps.extend(gaps(module, plan));
    Some(Box::new(Rust {
        runner,
        sees_panics: panics::are_seen(module, plan),
        unwinds: features.unwinds,
        sees_thread_bodies: plan.has(threads::BODY),
    }))
}

/// Every Rust program turns what its `main` gives into an exit code, with a function that any optimiser inlines.
fn is_optimised(module: &FunctionIndex) -> bool {
    let reports = [
        "<() as std::process::Termination>::report",
        "<std::process::ExitCode as std::process::Termination>::report",
    ];
    let is_report =
        |symbol: &str| symbol.contains("Termination") && reports.contains(&&*names::readable(symbol));
    module.has_rust() && !module.parsed.names.iter().any(|(_, symbol)| is_report(symbol))
}

fn gaps(module: &FunctionIndex, plan: &Plan) -> Vec<String> {
    if module.is_handwritten() {
        return Vec::new();
    }
    if module.parsed.is_stripped() {
        return vec![
            "its function names are stripped, so hash keys count as `random`, heap addresses are not \
             varied, and `temp_dir` and `process::id` do not work; build it without `strip`"
                .to_owned(),
        ];
    }
    let mut gaps = Vec::new();
    if !plan.unrecognised.is_empty() && module.has_rust() {
        let list = Vec::from_iter(plan.unrecognised.iter().map(|path| format!("`{path}`"))).join(", ");
        gaps.push(format!("its std is not recognised in full ({list}); build it without LTO"));
    }
    if hash_keys::are_missed(module, plan) {
        gaps.push("std's source of hash keys is not recognised, so they may count as `random`; build it without LTO".to_owned());
    }
    gaps
}

impl Runtime for Rust {
    fn is_test_binary(&self) -> bool {
        self.runner.is_some()
    }

    fn tests(&self, guest: &dyn Listing, args: &[String]) -> Result<Option<Vec<Test>>, ListingError> {
        match &self.runner {
            Some(Runner::Driver(binary)) => listing::tests(binary, guest, args),
            Some(Runner::Facade) => listing::described_tests(guest, args),
            Some(Runner::Mimic) => mimic::listing::trials(guest, args),
            None => Ok(None),
        }
    }

    fn arguments(&self, test: &Test, declared: &[String]) -> Option<Vec<String>> {
        listing::arguments(test, declared)
    }

    fn begin_run(&self, os: &mut Context, locals: &mut TypeMap, test: &Test) {
        os.process.new_threads_skip_points = self.sees_thread_bodies;
        match &self.runner {
            Some(Runner::Driver(binary)) => TestDriver::begin_run(binary, test, os, locals),
            Some(Runner::Facade) => facade::begin_run(test, locals),
            Some(Runner::Mimic) => mimic::hooks::begin_run(test, locals),
            None => {}
        }
        doctest::begin_run(test, locals);
    }

    /// Beyond it lies the `main` that rustc generates, whose line would pass for one of the user's.
    fn is_test_runner(&self, symbol: &str) -> bool {
        symbol.ends_with(doctest::DOCTEST_ENTRY)
            || match self.runner {
                Some(Runner::Facade) => symbol.contains(facade::MANGLED_CRATE),
                Some(Runner::Mimic) => symbol.contains(mimic::hooks::MANGLED_CALLER),
                Some(Runner::Driver(_)) | None => false,
            }
    }

    fn has_panicked(&self, locals: &TypeMap, thread: ThreadId) -> bool {
        Panics::thrown(locals, thread).is_some()
    }

    fn has_test_failed(&self, locals: &TypeMap) -> bool {
        Progress::end(locals).is_some_and(|end| *end != TestEnd::ReturnedOk)
    }

    fn explain(&self, ending: &mut Ending) {
        let has_panicked = self.has_panicked(ending.locals, ending.thread);
        let failure = match (ending.halt, Progress::end(ending.locals).cloned()) {
            (Halt::Exit(_), Some(TestEnd::ReturnedError)) => {
                ending.stack.clear();
                Some(judge::returned_error(ending))
            }
            (Halt::Exit(_), Some(TestEnd::Panicked(text))) => {
                let (failure, thread) = panics::as_caught(ending, ending.thread, text.as_deref());
                ending.stack = ending.kept_stacks.remove(&thread).unwrap_or_default();
                Some(failure)
            }
            // std's runtime has caught a panic that unwound all the way.
            (Halt::Exit(PANIC_EXIT_CODE), None) if has_panicked => {
                ending.stack = ending.kept_stacks.remove(&ending.thread).unwrap_or_default();
                Some(panics::as_panic(ending, self.sees_panics))
            }
            (Halt::Unreachable, _) if self.unwinds => Some(panics::as_abort(ending)),
            (Halt::Unreachable | Halt::Exception, _) => Some(panics::as_panic(ending, self.sees_panics)),
            _ => None,
        };
        if let Some(failure) = failure {
            (ending.outcome, ending.exit_code) = (Outcome::Fail(failure), None);
        }
        match ending.test.entry {
            Entry::Doctest { .. } => doctest::explain(ending),
            Entry::Trial(_) => mimic::results::explain(ending),
            _ => {}
        }
        ending.own_failure = panics::of_main_thread(ending);
        let is_caught = || {
            matches!(ending.outcome, Outcome::Fail(Failure::Panic { .. }))
                && !self.unwinds
                && panics::would_be_caught(ending.symbols, &ending.stack)
        };
        let in_stub = || refusals::of_panic(ending.outcome.location()?).map(Refusal::Capability);
        ending.refusal =
            ending.refusal.clone().or_else(in_stub).or_else(|| is_caught().then_some(Refusal::CaughtPanic));
    }

    fn describe_site(&self, factor: Factor, stack: &[Frame]) -> Option<SiteWords> {
        tokio::describe_site(factor, stack).or_else(|| test_libraries::describe_site(factor, stack))
    }

    fn judge(&self, ending: &mut Ending) {
        match &ending.test.entry {
            Entry::Doctest { should_panic: true, .. } => ending.outcome = doctest::expecting_failure(ending),
            Entry::Compiled(outcome) => ending.outcome = outcome.clone(),
            _ => judge::judge(ending, self.sees_panics, matches!(self.runner, Some(Runner::Facade))),
        }
    }
}
