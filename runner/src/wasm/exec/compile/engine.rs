//! Configures wasmtime for determinism and speed, on whatever address space the host allows.

use super::cache::Cache;
use super::code::Code;
use crate::platform;
use crate::wasm::exec::reuse::memories::Memories;
use crate::wasm::exec::reuse::stacks::Stacks;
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

/// For each job, so many processes get their memory from a pool, and so many threads' stacks and heaps are kept.
const POOLED_PROCESSES: usize = 4;
const SPARE_THREADS: usize = 32;

/// The host has too little memory or address space to start an engine.
#[derive(Debug, thiserror::Error)]
#[error(
    "cannot start the WebAssembly engine: {0}\nhelp: raise `ulimit -v`, or lower `--jobs` and `--max-stack`"
)]
pub struct EngineError(String);

/// How memory is found for an instance, fastest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Allocation {
    /// From this many slots, which are reserved up front and reused.
    Pooled(usize),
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
    unpooled: Arc<OnceLock<(Engine, Allocation)>>,
    /// For code in the form for threads, and for the pool that its memories come from.
    threads: Arc<OnceLock<Engine>>,
    images: Arc<OnceLock<Option<Engine>>>,
    /// One for each worker, made when it first has use for it.
    own: Arc<[OnceLock<Option<Engine>>]>,
}

impl Engines {
    /// Engines for `jobs` runs at a time, each with up to `max_stack` bytes of native stack.
    pub fn new(jobs: usize, max_stack: usize, cache: Cache) -> Result<Engines, EngineError> {
        let own = (0..jobs).map(|_| OnceLock::new()).collect();
        let (unpooled, threads, images) = Default::default();
        let mut engines = Engines { jobs, max_stack, cache, pooled: None, unpooled, threads, images, own };
        engines.pooled = engines.start(Allocation::Pooled(jobs + 1)).ok();
        if engines.pooled.is_none() {
            engines.unpooled().map_err(|error| EngineError(format!("{error:#}")))?;
        }
        Ok(engines)
    }

    pub fn unpooled(&self) -> wasmtime::Result<&Engine> {
        Ok(&self.unpooled_with_allocation()?.0)
    }

    fn unpooled_with_allocation(&self) -> wasmtime::Result<&(Engine, Allocation)> {
        if let Some(started) = self.unpooled.get() {
            return Ok(started);
        }
        let start = |allocation| self.start(allocation).map(|engine| (engine, allocation));
        let started = start(Allocation::OnDemand).or_else(|_| start(Allocation::Small))?;
        Ok(self.unpooled.get_or_init(|| started))
    }

    /// Whether address space can be spent on what is not in use.
    fn has_room(&self) -> bool {
        self.pooled.is_some() && !platform::limits_address_space()
    }

    fn for_threads(&self) -> wasmtime::Result<&Engine> {
        if let Some(engine) = self.threads.get() {
            return Ok(engine);
        }
        let (unpooled, allocation) = self.unpooled_with_allocation()?;
        let (mut config, spares) =
            (self.config(*allocation), if self.has_room() { self.jobs * SPARE_THREADS } else { 0 });
        // The engine can map an image only into a memory that it has made itself.
        config.memory_init_cow(false).with_host_memory(Arc::new(Memories::of(unpooled.clone(), spares)));
        if platform::FIBERS_TAKE_ANY_STACK {
            config.with_host_stack(Arc::new(Stacks::keeping(spares)?));
        }
        let engine = Engine::new(&config)?;
        Ok(self.threads.get_or_init(|| engine))
    }

    /// The engine whose memories become the shared ones of processes.
    pub fn for_images(&self) -> wasmtime::Result<&Engine> {
        let pool =
            || self.has_room().then(|| self.start(Allocation::Pooled(self.jobs * POOLED_PROCESSES)).ok())?;
        self.images.get_or_init(pool).as_ref().map_or_else(|| self.unpooled(), Ok)
    }

    fn config(&self, allocation: Allocation) -> Config {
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
            Allocation::Pooled(slots) => {
                config.allocation_strategy(InstanceAllocationStrategy::Pooling(pool(
                    slots.min(1 << 16) as u32
                )));
            }
            Allocation::OnDemand => {}
            Allocation::Small => {
                config.memory_reservation(64 << 20).memory_guard_size(64 << 10);
                config.memory_reservation_for_growth(64 << 20);
            }
        }
        config
    }

    fn start(&self, allocation: Allocation) -> wasmtime::Result<Engine> {
        let engine = Engine::new(&self.config(allocation))?;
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
        super::cache::copy(module, own.get_or_init(|| self.start(Allocation::Pooled(1)).ok()).as_ref()?)
    }

    /// The engine of first choice.
    fn for_variant(&self, variant: Variant) -> wasmtime::Result<&Engine> {
        match variant {
            Variant::SingleThreaded => self.pooled.as_ref().map_or_else(|| self.unpooled(), Ok),
            Variant::MultiThreaded => self.for_threads(),
        }
    }

    /// The engine for a module that `first` refuses, if that is because of its pool.
    fn fallback(&self, first: &Engine) -> wasmtime::Result<Option<&Engine>> {
        self.pooled.iter().find(|pooled| Engine::same(pooled, first)).map(|_| self.unpooled()).transpose()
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
