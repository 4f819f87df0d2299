//! Loads a module: reads it, recognises its runtimes, instruments it and compiles it.

use super::exec::compile::cached::compile;
use super::exec::compile::engine::Engines;
use super::exec::host::guest_info::GuestInfo;
use super::exec::multi_threaded::MultiThreaded;
use super::exec::reuse::image::Image;
use super::instrument::abi::Variant;
use super::instrument::memory::watch;
use super::instrument::plan::Plan;
use super::module::error::{LoadError, Problem};
use super::module::features::Features;
use super::module::loop_bounds::LoopBounds;
use super::module::missing::Missing;
use super::module::parsed::ParsedModule;
use super::module::source::ownership::Ownership;
use super::module::source::symbols::{Frame, Symbols};
use super::module::{blocks, format};
use super::runtime::SiteWords;
use super::runtimes::sdk::markers;
use super::runtimes::{self, Analysis};
use ndwasm_model::Factor;
use ndwasm_model::token::fingerprint;
use std::path::Path;
use std::sync::Arc;
use wasmtime::Module;

/// A module that is compiled and ready to be linked.
pub struct Guest {
    /// Changes when the code or data change, but not with the directory that they were built in.
    pub build: [u8; 3],
    /// The module paths of its harnesses.
    pub harnesses: Vec<String>,
    pub features: Features,
    /// The blocks that have a probe. There are none unless they were asked for.
    pub blocks: blocks::Blocks,
    pub(super) single_threaded: Module,
    pub(super) info: Arc<GuestInfo>,
    pub(super) plan: Plan,
    pub(super) engines: Engines,
    bytes: Arc<[u8]>,
}

impl Guest {
    /// Loads the `.wasm` or `.wat` file at `path`.
    pub fn load(path: &Path, engines: &Engines, ownership: Ownership) -> Result<Guest, LoadError> {
        format::read(path)
            .and_then(|bytes| Guest::of_bytes(bytes.into(), engines, ownership, false))
            .map_err(|problem| LoadError { path: path.to_owned(), problem })
    }

    /// The same module with a probe in each block of the user's code. Each world runs as it does without.
    pub fn with_probes(&self) -> Result<Guest, Problem> {
        Guest::of_bytes(Arc::clone(&self.bytes), &self.engines, self.info.symbols.ownership.clone(), true)
    }

    pub fn of_bytes(
        bytes: Arc<[u8]>,
        engines: &Engines,
        ownership: Ownership,
        has_probes: bool,
    ) -> Result<Guest, Problem> {
        let parsed = ParsedModule::parse(&bytes)?;
        parsed.require_command()?;
        let (info, mut plan) = analyze(&bytes, &parsed, ownership);
        let blocks = if has_probes { blocks::blocks(&parsed, &info.symbols) } else { Default::default() };
        plan.probes = blocks.keys().copied().collect();

        let code = compile(&parsed, &plan, &info.symbols, Variant::SingleThreaded, engines)?;
        info.offsets[Variant::SingleThreaded as usize].get_or_init(|| code.offsets);
        Ok(Guest {
            build: fingerprint(parsed.digest().as_bytes()),
            harnesses: markers::harnesses(&parsed),
            features: info.features.clone(),
            blocks,
            single_threaded: code.module,
            info: Arc::new(info),
            plan,
            engines: engines.clone(),
            bytes: Arc::clone(&bytes),
        })
    }

    /// Whether the file at `path` has a harness, or cannot be read. It costs no compilation.
    pub fn may_have_harness(path: &Path) -> bool {
        let has_none =
            |bytes: Vec<u8>| ParsedModule::parse(&bytes).is_ok_and(|it| markers::harnesses(&it).is_empty());
        !format::read(path).is_ok_and(has_none)
    }

    /// Compiles the form in which threads share their memory. Most tests never need it.
    pub(super) fn multi_threaded(&self) -> Result<MultiThreaded, Problem> {
        link_multi_threaded(&ParsedModule::parse(&self.bytes)?, &self.plan, &self.info, &self.engines)
    }

    /// Loads a program that only ever runs as a child process, and so needs only that form.
    pub(super) fn load_to_start(
        bytes: &Arc<[u8]>,
        engines: &Engines,
        ownership: Ownership,
    ) -> Result<MultiThreaded, Problem> {
        let parsed = ParsedModule::parse(bytes)?;
        parsed.require_command()?;
        let (info, plan) = analyze(bytes, &parsed, ownership);
        link_multi_threaded(&parsed, &plan, &Arc::new(info), engines)
    }

    /// Checks that the file at `path` can be started. It costs no compilation.
    pub fn require_command(path: &Path) -> Result<(), LoadError> {
        let checked = format::read(path).and_then(|bytes| ParsedModule::parse(&bytes)?.require_command());
        checked.map_err(|problem| LoadError { path: path.to_owned(), problem })
    }

    /// That of all the bytes that it was loaded from.
    pub fn digest(&self) -> blake3::Hash {
        blake3::hash(&self.bytes)
    }

    /// What [`Guest::digest`] would be for the file at `path`, if that can be read. It costs no compilation.
    pub fn digest_of(path: &Path) -> Option<blake3::Hash> {
        Some(blake3::hash(&format::read(path).ok()?))
    }

    pub fn ownership(&self) -> &Ownership {
        &self.info.symbols.ownership
    }

    pub fn has_plain_statics(&self) -> bool {
        watch::has_plain_statics(self.features.system, &self.info.symbols)
    }

    pub fn is_test_binary(&self) -> bool {
        self.info.runtimes.iter().any(|runtime| runtime.is_test_binary())
    }

    /// The words of its language for a deviation of `factor` that enters at `stack`, if that has its own.
    pub fn describe_site(&self, factor: Factor, stack: &[Frame]) -> Option<SiteWords> {
        self.info.runtimes.iter().find_map(|runtime| runtime.describe_site(factor, stack))
    }
}

fn analyze(bytes: &Arc<[u8]>, parsed: &ParsedModule, ownership: Ownership) -> (GuestInfo, Plan) {
    let mut symbols = Symbols::new(bytes, parsed, ownership);
    let Analysis { plan, features, runtimes, facts } = runtimes::analyze(parsed, Some(&mut symbols));
    let info = GuestInfo {
        features,
        runtimes,
        facts,
        symbols,
        missing: Missing::of(parsed),
        bounds: LoopBounds::of(bytes),
        offsets: Default::default(),
        initial_memory: parsed.initial_memory(),
        first_memory: parsed.memories.first().map_or(0, |memory| memory.initial.saturating_mul(1 << 16)),
        stack_top: parsed.stack_pointer().map(|(_, top)| top),
    };
    (info, plan)
}

fn link_multi_threaded(
    parsed: &ParsedModule,
    plan: &Plan,
    info: &Arc<GuestInfo>,
    engines: &Engines,
) -> Result<MultiThreaded, Problem> {
    // A worker that waits for its share of a compilation takes up other work, which may need this code and would then
    // wait for itself. So a thread that is no worker does the waiting.
    let refused = |error: wasmtime::Error| Problem::Refused(format!("{error:#}"));
    let compile = || {
        let code = compile(parsed, plan, &info.symbols, Variant::MultiThreaded, engines)?;
        Ok::<_, Problem>((Image::of(parsed, &code.module, engines).map_err(refused)?, code))
    };
    let compiled = std::thread::scope(|scope| scope.spawn(compile).join());
    let (image, code) = compiled.map_err(|_| Problem::Refused("the compiler panicked".to_owned()))??;
    info.offsets[Variant::MultiThreaded as usize].get_or_init(|| code.offsets);
    MultiThreaded::link(info, &code.module, image, plan.host_functions).map_err(refused)
}
