//! What a program's shared memory holds at the start.

use super::memories::share;
use super::region::Region;
use crate::wasm::exec::compile::cache;
use crate::wasm::exec::compile::engine::Engines;
use crate::wasm::instrument::abi::MOST_PAGES;
use crate::wasm::module::parsed::ParsedModule;
use std::sync::OnceLock;
use wasm_encoder::{ConstExpr, DataSection, ExportKind, ExportSection, MemorySection, MemoryType};
use wasmtime::{Module, Result, SharedMemory, format_err};

pub struct Image {
    /// A module that has only a memory with the program's data. A pool resets that by the pages which a run has dirtied.
    contents: Module,
    /// The same for when the pool has no slot left.
    unpooled: OnceLock<Option<Module>>,
    /// A module that has only a shared memory, as the program imports one.
    definition: Module,
    engines: Engines,
}

fn module_with(memory: MemoryType, data: &[(u32, &[u8])]) -> Vec<u8> {
    let (mut module, mut segments) = (wasm_encoder::Module::new(), DataSection::new());
    for (address, bytes) in data {
        segments.active(0, &ConstExpr::i32_const(*address as i32), bytes.iter().copied());
    }
    module.section(MemorySection::new().memory(memory));
    module.section(ExportSection::new().export("memory", ExportKind::Memory, 0)).section(&segments);
    module.finish()
}

impl Image {
    /// `program` is compiled from `parsed`, in the form for threads.
    pub fn of(parsed: &ParsedModule, program: &Module, engines: &Engines) -> Result<Image> {
        let imported = program.imports().find_map(|import| import.ty().memory().cloned());
        let imported = imported.ok_or_else(|| format_err!("the memory is missing"))?;
        let minimum = imported.minimum();
        let own = MemoryType { minimum, maximum: None, memory64: false, shared: false, page_size_log2: None };
        let shared =
            MemoryType { maximum: Some(MOST_PAGES), memory64: imported.is_64(), shared: true, ..own };
        Ok(Image {
            contents: Module::from_binary(engines.for_images()?, &module_with(own, parsed.copied()))?,
            unpooled: OnceLock::new(),
            definition: Module::from_binary(program.engine(), &module_with(shared, &[]))?,
            engines: engines.clone(),
        })
    }

    pub fn new_memory(&self) -> Result<SharedMemory> {
        let region = Region::of(&self.contents).or_else(|error| {
            let copy = || cache::copy(&self.contents, self.engines.unpooled().ok()?);
            Region::of(self.unpooled.get_or_init(copy).as_ref().ok_or(error)?)
        })?;
        share(region, &self.definition)
    }
}
