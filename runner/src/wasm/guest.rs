//! Reads a module: its kind and tests, instrumentation, symbols and compiled code.

use super::exec::code::Code;
use super::exec::engine::Engines;
use super::instrument::plan::{Features, Hooks};
use super::instrument::rewrite::Variant;
use super::module::error::{LoadError, Problem};
use super::module::ownership::Ownership;
use super::module::parsed::ParsedModule;
use super::module::symbols::{CodeAddress, Frame, Symbols};
use super::module::{blocks, format, names};
use super::runtimes::rust::descriptors as libtest;
use super::runtimes::sdk::markers as sdk;
use ndwasm_model::token::fingerprint;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// A module that is ready to run.
pub struct Guest {
    pub solo: Code,
    /// Compiled when a test first spawns a thread.
    shared: OnceLock<Result<Code, String>>,
    bytes: Arc<[u8]>,
    hooks: Hooks,
    pub engines: Engines,
    /// Changes when the code or data change, but not with the directory that they were built in.
    pub build: [u8; 3],
    /// What the module's data says about its Rust tests, if it seems to hold libtest.
    pub tests: Option<Vec<libtest::Descriptor>>,
    /// The module paths of its harnesses.
    pub harnesses: Vec<String>,
    pub features: Features,
    /// The blocks that have a probe. There are none unless they were asked for.
    pub blocks: blocks::Blocks,
    /// Whether it is Rust that an optimiser has been at, so that a line may run without code of its own.
    pub is_optimised: bool,
    /// The bytes of memory that it needs to start.
    pub initial_memory: u64,
    /// The part of those that its threads would share.
    pub first_memory: u64,
    /// Where its stack starts, if it has one in linear memory.
    pub stack_top: Option<u32>,
    symbols: Symbols,
}

/// Every Rust program turns what its `main` gives into an exit code, with a function that any optimiser inlines.
fn is_optimised(parsed: &ParsedModule) -> bool {
    let reports = [
        "<() as std::process::Termination>::report",
        "<std::process::ExitCode as std::process::Termination>::report",
    ];
    let mut symbols = parsed.names.iter().map(|(_, symbol)| *symbol);
    symbols.clone().any(names::is_rust)
        && !symbols.any(|it| it.contains("Termination") && reports.contains(&&*names::readable(it)))
}

impl Guest {
    /// Reads, instruments and compiles the `.wasm` or `.wat` file at `path`.
    pub fn load(path: &Path, engines: &Engines, ownership: Ownership) -> Result<Guest, LoadError> {
        format::read(path)
            .and_then(|bytes| Guest::of_bytes(bytes.into(), engines, ownership, false))
            .map_err(|problem| LoadError { path: path.to_owned(), problem })
    }

    /// The same module with a probe in each block of the user's code. Each world runs as it does without.
    pub fn with_probes(&self) -> Result<Guest, Problem> {
        Guest::of_bytes(Arc::clone(&self.bytes), &self.engines, self.symbols.ownership.clone(), true)
    }

    pub fn of_bytes(
        bytes: Arc<[u8]>,
        engines: &Engines,
        ownership: Ownership,
        has_probes: bool,
    ) -> Result<Guest, Problem> {
        let parsed = ParsedModule::parse(&bytes)?;
        parsed.require_command()?;
        let tests = libtest::descriptors(&parsed);
        let symbols = Symbols::new(&bytes, &parsed, ownership);
        let blocks = if has_probes { blocks::blocks(&parsed, &symbols) } else { Default::default() };
        let hooks = Hooks {
            probes: blocks.keys().copied().collect(),
            ..Hooks::find(&parsed, tests.as_deref(), &|code, library| symbols.has_code_of(code, library))
        };
        Ok(Guest {
            solo: Code::of(&parsed, &hooks, Variant::SingleThreaded, engines)?,
            shared: OnceLock::new(),
            engines: engines.clone(),
            build: fingerprint(parsed.digest().as_bytes()),
            tests,
            harnesses: sdk::harnesses(&parsed),
            features: hooks.coverage.clone(),
            hooks,
            is_optimised: is_optimised(&parsed),
            initial_memory: parsed.initial_memory(),
            first_memory: parsed.memories.first().map_or(0, |memory| memory.initial.saturating_mul(1 << 16)),
            stack_top: parsed.stack_pointer().map(|(_, top)| top),
            symbols,
            blocks,
            bytes: Arc::clone(&bytes),
        })
    }

    pub fn is_test_binary(&self) -> bool {
        self.tests.is_some() || self.features.go.as_ref().is_some_and(|go| go.has_tests())
    }

    /// Whether the file at `path` has a harness, or cannot be read. It costs no compilation.
    pub fn may_have_harness(path: &Path) -> bool {
        let has_none =
            |bytes: Vec<u8>| ParsedModule::parse(&bytes).is_ok_and(|it| sdk::harnesses(&it).is_empty());
        !format::read(path).is_ok_and(has_none)
    }

    /// The code for threads that share their memory.
    pub fn shared(&self) -> Result<&Code, &String> {
        let compile = || {
            let parsed = ParsedModule::parse(&self.bytes)?;
            Code::of(&parsed, &self.hooks, Variant::Shared, &self.engines)
        };
        // A worker that waits for its share of a compilation takes up other work, which may need this code.
        let apart = || std::thread::scope(|scope| scope.spawn(compile).join());
        let compiled = self.shared.get_or_init(|| {
            apart().map_err(|_| "the compiler panicked".to_owned())?.map_err(|it| it.to_string())
        });
        compiled.as_ref()
    }

    /// The frames of a backtrace that lie in the guest's own code, innermost first.
    pub fn addresses(&self, backtrace: &wasmtime::WasmBacktrace) -> Vec<CodeAddress> {
        let memories = |module: &wasmtime::Module| module.resources_required().num_memories;
        let address = |frame: &wasmtime::FrameInfo| {
            // It may be a worker's copy of the first form, and only the second imports its memory.
            let is_solo = memories(frame.module()) == memories(&self.solo.module);
            let code = if is_solo { &self.solo } else { self.shared.get()?.as_ref().ok()? };
            let address = code.offsets.original(frame.module_offset()?)?;
            Some(self.features.go.as_ref().map_or(address, |go| go.start_of(address)))
        };
        backtrace.frames().iter().filter_map(address).collect()
    }

    /// Whether the guest's own code would catch a panic at this stack, if panics unwound.
    pub fn would_catch(&self, stack: &[CodeAddress]) -> bool {
        self.symbols.would_catch(stack)
    }

    /// Gives each address its functions and lines, innermost first. Inlined calls are frames too.
    pub fn frames(&self, stack: &[CodeAddress]) -> Vec<Frame> {
        self.symbols.frames(stack)
    }
}
