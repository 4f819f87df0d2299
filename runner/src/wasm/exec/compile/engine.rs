//! Configures wasmtime for determinism and speed, on whatever address space the host allows.

use super::cache::Cache;
use super::code::Code;
use crate::platform;
use crate::wasm::instrument::abi::Variant;
use crate::wasm::instrument::offsets::OffsetMap;
use blake3::Hash;
use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};
use wasmtime::{
    Config, Enabled, Engine, InstanceAllocationStrategy, Memory, MemoryType, Module, PoolingAllocationConfig,
    Store, WasmBacktraceDetails,
};

/// Enough for the stack of any test, and little enough that endless recursion is quick to report.
const MOST_FRAMES: usize = 256;
/// Pages that a run dirtied are reset in place up to this size, which saves faulting them in again.
const KEPT_RESIDENT: usize = 2 << 20;

/// What a slot of the pool has room for. Only address space is reserved, so these can be generous. A module that needs
/// more runs without the pool.
const POOLED_TABLE_ELEMENTS: usize = 200_000;
const POOLED_INSTANCE_STATE: usize = 16 << 20;

/// The host has too little memory or address space to start an engine.
#[derive(Debug, thiserror::Error)]
#[error(
    "cannot start the WebAssembly engine: {0}\nhelp: raise `ulimit -v`, or lower `--jobs` and `--max-stack`"
)]
pub struct EngineError(String);

/// How memory is found for an instance, fastest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Allocation {
    /// From slots reserved up front, and reused.
    Pooled,
    /// The same for one worker alone.
    Own,
    /// 4 GiB of address space for each instance, so that code needs no bounds checks.
    OnDemand,
    /// Little address space, and bounds checks.
    Small,
}

/// The engines of one process.
#[derive(Clone)]
pub struct Engines {
    jobs: usize,
    max_stack: usize,
    cache: Cache,
    pooled: Option<Engine>,
    /// For hosts without room for a pool, and for modules that do not fit its slots.
    unpooled: Arc<OnceLock<Engine>>,
    /// One for each worker, made when it first has use for it.
    own: Arc<[OnceLock<Option<Engine>>]>,
}

impl Engines {
    /// Engines for `jobs` runs at a time, each with up to `max_stack` bytes of native stack.
    pub fn new(jobs: usize, max_stack: usize, cache: Cache) -> Result<Engines, EngineError> {
        let own = (0..jobs).map(|_| OnceLock::new()).collect();
        let mut engines = Engines { jobs, max_stack, cache, pooled: None, unpooled: Arc::default(), own };
        engines.pooled = engines.start(Allocation::Pooled).ok();
        if engines.pooled.is_none() {
            engines.unpooled().map_err(|error| EngineError(format!("{error:#}")))?;
        }
        Ok(engines)
    }

    fn unpooled(&self) -> wasmtime::Result<&Engine> {
        if let Some(engine) = self.unpooled.get() {
            return Ok(engine);
        }
        let engine = self.start(Allocation::OnDemand).or_else(|_| self.start(Allocation::Small))?;
        Ok(self.unpooled.get_or_init(|| engine))
    }

    fn start(&self, allocation: Allocation) -> wasmtime::Result<Engine> {
        let mut config = Config::new();
        config
            .cranelift_nan_canonicalization(true)
            .relaxed_simd_deterministic(true)
            .wasm_exceptions(true)
            .shared_memory(true)
            .memory_init_cow(!platform::limits_file_size())
            .max_wasm_stack(self.max_stack)
            .async_stack_size(self.max_stack + (1 << 20))
            .native_unwind_info(cfg!(windows))
            .wasm_backtrace_details(WasmBacktraceDetails::Disable)
            .wasm_backtrace_max_frames(NonZeroUsize::new(MOST_FRAMES));
        match allocation {
            Allocation::Pooled => {
                config.allocation_strategy(InstanceAllocationStrategy::Pooling(pool(
                    self.jobs.min(1 << 16) as u32 + 1,
                )));
            }
            Allocation::Own => {
                config.allocation_strategy(InstanceAllocationStrategy::Pooling(pool(1)));
            }
            Allocation::OnDemand => {}
            Allocation::Small => {
                config.memory_reservation(64 << 20).memory_guard_size(64 << 10);
                config.memory_reservation_for_growth(64 << 20);
            }
        }
        let engine = Engine::new(&config)?;
        if allocation == Allocation::OnDemand {
            // Nothing is reserved until an instance needs it, so try what all jobs will hold.
            let mut store = Store::new(&engine, ());
            for _ in 0..=self.jobs {
                Memory::new(&mut store, MemoryType::new(1, None))?;
            }
        }
        Ok(engine)
    }

    /// The same code in the calling worker's own engine. Workers that share an engine count references to
    /// the same objects and trade its slots, and so keep taking memory from each other's caches.
    pub fn copy_for_worker(&self, module: &Module) -> Option<Module> {
        let own = self.own.get(rayon::current_thread_index()?).filter(|_| self.pooled.is_some())?;
        super::cache::copy(module, own.get_or_init(|| self.start(Allocation::Own).ok()).as_ref()?)
    }

    /// The engine of first choice. Threads do without the pool, which would need a slot for each thread of every job.
    fn for_variant(&self, variant: Variant) -> wasmtime::Result<&Engine> {
        self.pooled
            .as_ref()
            .filter(|_| variant == Variant::SingleThreaded)
            .map_or_else(|| self.unpooled(), Ok)
    }

    /// The engine for a module that `first` refuses, if there is another.
    fn fallback(&self, first: &Engine) -> wasmtime::Result<Option<&Engine>> {
        Ok(Some(self.unpooled()?).filter(|unpooled| !Engine::same(unpooled, first)))
    }

    pub fn recall(&self, variant: Variant, recipe: &Hash) -> Option<Code> {
        let engine = self.for_variant(variant).ok()?;
        self.cache.recall(engine, recipe).or_else(|| self.cache.recall(self.fallback(engine).ok()??, recipe))
    }

    pub fn compile(
        &self,
        variant: Variant,
        wasm: &[u8],
        recipe: &Hash,
        offsets: &OffsetMap,
    ) -> wasmtime::Result<Module> {
        let engine = self.for_variant(variant)?;
        self.cache
            .module(engine, wasm, recipe, offsets)
            .or_else(|error| self.cache.module(self.fallback(engine)?.ok_or(error)?, wasm, recipe, offsets))
    }
}

fn pool(slots: u32) -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_core_instances(slots)
        // Exceptions live on a heap that takes a memory's slot.
        .total_memories(2 * slots)
        .total_tables(slots)
        .total_stacks(0)
        .total_gc_heaps(slots)
        .table_elements(POOLED_TABLE_ELEMENTS)
        .max_core_instance_size(POOLED_INSTANCE_STATE)
        .linear_memory_keep_resident(KEPT_RESIDENT)
        .table_keep_resident(KEPT_RESIDENT)
        .pagemap_scan(Enabled::Auto);
    pool
}
