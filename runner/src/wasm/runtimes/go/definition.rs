//! How a Go program is recognised, and Go's part in each run.

use super::program::{GoProgram, Package};
use super::state::GoState;
use super::{hooks, listing, results};
use crate::wasm::exec::host::memory::GuestMemory;
use crate::wasm::instrument::plan::Plan;
use crate::wasm::module::features::{Features, StartupEnvironment};
use crate::wasm::module::functions::FunctionIndex;
use crate::wasm::module::source::symbols::{Frame, LineTable};
use crate::wasm::runtime::{Ending, Listing, Runtime, SiteWords};
use crate::wasm::runtimes::definition::Definition;
use crate::wasm::test::{Entry, ListingError, Test};
use crate::wasm::type_map::TypeMap;
use ndwasm_kernel::Context;
use ndwasm_kernel::calls::poll::Sleeper;
use ndwasm_kernel::calls::processes::wasi_child::DirectorySource;
use ndwasm_kernel::fs::base::Mount;
use ndwasm_kernel::sched::thread::Seeding;
use ndwasm_kernel::trace::event::CodeAddress;
use ndwasm_model::Factor;
use std::collections::BTreeMap;
use std::sync::Arc;

pub const DEFINITION: Definition = Definition {
    hooks: hooks::hooks,
    recognize,
    stands_alone: true,
    source_endings: &["go"],
    project_files: &["go.mod", "go.sum"],
};

struct Go(Arc<GoProgram>);

fn recognize(module: &FunctionIndex, _: &mut Plan, features: &mut Features) -> Option<Box<dyn Runtime>> {
    let program = GoProgram::of(module)?;
    features.startup_environment = StartupEnvironment::ReadByRuntime;
    features.directory_source = DirectorySource::Variable;
    features.audit_gap = Some("it is a Go program, whose calls `audit` cannot follow; use `check`");
    Some(Box::new(Go(program)))
}

impl Runtime for Go {
    fn line_table(&self) -> Option<Arc<dyn LineTable>> {
        Some(self.0.clone())
    }

    fn is_test_binary(&self) -> bool {
        self.0.functions().any(|(_, name)| name == "testing.(*M).Run")
    }

    fn tests(&self, guest: &dyn Listing, args: &[String]) -> Result<Option<Vec<Test>>, ListingError> {
        if self.is_test_binary() { listing::tests(&self.0, guest, args) } else { Ok(None) }
    }

    fn arguments(&self, test: &Test, declared: &[String]) -> Option<Vec<String>> {
        let Entry::Pattern(pattern) = &test.entry else { return None };
        Some(listing::TestArgs::of(declared).running(pattern))
    }

    /// Without `PWD`, Go starts in its first mount, and would look for `testdata/a` inside the directory `testdata`.
    fn add_variables(&self, mounts: &[Mount], variables: &mut BTreeMap<String, String>) {
        if mounts.first().is_some_and(|first| !first.guest.starts_with('/')) {
            variables.entry("PWD".to_owned()).or_insert_with(|| "/".to_owned());
        }
    }

    /// The runtime's first random bytes are its own seed, whose main use is for the keys of maps.
    fn begin_run(&self, os: &mut Context, _: &mut TypeMap, _: &Test) {
        os.thread.next_random = Some(Seeding::For(Factor::Hash));
    }

    /// A read is the program's if it comes through the package `time`, and not from `testing`.
    fn reads_clock_for_itself(&self, locals: &mut TypeMap, memory: &GuestMemory) -> bool {
        let state = locals.entry::<GoState>();
        let is_for_program = {
            let mut callers = state.packages(&self.0, memory).skip_while(|it| *it == Package::Runtime);
            callers.next().is_some_and(|first| first != Package::Testing && first != Package::Other)
                && callers
                    .find(|it| !matches!(it, Package::Time | Package::Runtime))
                    .is_some_and(|it| it != Package::Testing)
        };
        state.uses_time |= is_for_program;
        !is_for_program
    }

    fn sleeper(&self, locals: &TypeMap) -> Option<Sleeper> {
        Some(Sleeper::Runtime { is_for_test: locals.get::<GoState>().is_some_and(|state| state.uses_time) })
    }

    fn own_stack(&self, locals: &TypeMap, memory: &GuestMemory) -> Option<Vec<CodeAddress>> {
        Some(locals.get::<GoState>().map(|state| state.stack(&self.0, memory)).unwrap_or_default())
    }

    fn explain(&self, ending: &mut Ending) {
        results::explain(ending);
    }

    /// The factors' own advice names what Rust has.
    fn describe_site(&self, factor: Factor, stack: &[Frame]) -> Option<SiteWords> {
        let is_seeding = |frame: &Frame| {
            matches!(frame.function.as_deref(), Some("runtime.randinit" | "runtime.mrandinit"))
        };
        // Each map has a choice of its own, so only these two uses are left to the runtime's seed.
        if stack.iter().any(is_seeding) {
            return Some(SiteWords {
                label: Some(
                    "Go's runtime starts with another seed, which picks among the ready cases of a `select`, and keys `maphash`",
                ),
                advice: "allow for any ready case of a `select`, and for any value of a `maphash`",
            });
        }
        (factor == Factor::Hash)
            .then_some(SiteWords { label: None, advice: "sort the keys before you range over them" })
    }
}
