//! The least that a run in a fresh instance can cost.

use crate::measure::Timed;
use wasmtime::{
    Config, Enabled, Engine, InstanceAllocationStrategy, Linker, Module, PoolingAllocationConfig, Store,
};

/// Instantiates a module from a pool like ndwasm's, calls its export `empty` and drops it, `times` over.
pub fn instantiation(path: &str, times: u32) -> wasmtime::Result<Timed<'static>> {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_core_instances(2).total_memories(2).total_tables(2).total_stacks(0).total_gc_heaps(2);
    pool.linear_memory_keep_resident(2 << 20).table_keep_resident(2 << 20).pagemap_scan(Enabled::Auto);
    let engine = Engine::new(Config::new().allocation_strategy(InstanceAllocationStrategy::Pooling(pool)))?;
    let (module, mut linker) = (Module::from_file(&engine, path)?, Linker::<()>::new(&engine));
    linker.define_unknown_imports_as_traps(&module)?;
    let (linked, empty) = (linker.instantiate_pre(&module)?, module.get_export_index("empty").unwrap());
    let once = move || {
        let mut store = Store::new(&engine, ());
        let export = linked.instantiate(&mut store)?.get_module_export(&mut store, &empty);
        export.and_then(|it| it.into_func()).unwrap().typed::<(), ()>(&store)?.call(&mut store, ())
    };
    Ok(Box::new(move || (0..times).for_each(|_| once().unwrap())))
}
