//! Writes the instrumented module, and the map from its code back to the original's.
//!
//! Hooks become wrappers after the module's own functions, and every use of a hooked function is
//! pointed at its wrapper. Custom sections are left out: symbols come from the original.

use super::abi::{self, Call, Variant};
use super::body::{Anchor, copy_body};
use super::indices::AddedIndices;
use super::instructions::Patcher;
use super::left_out;
use super::memory::narrow;
use super::offsets::OffsetMap;
use super::plan::Plan;
use super::work_counter;
use super::writer::{self, Callee, Original, Surroundings, Writer};
use crate::wasm::abi::linux::protocol::THREAD_START;
use crate::wasm::module::error::Problem;
use crate::wasm::module::parsed::{ParsedModule, constant};
use crate::wasm::module::width::PointerWidth;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::convert::Infallible;
use wasm_encoder::reencode::{Error, Reencode};
use wasm_encoder::{
    ConstExpr, DataCountSection, DataSection, ElementSection, Elements, Encode, EntityType, ExportKind,
    ExportSection, Function, GlobalType, ImportSection, MemorySection, Module, RawSection, SectionId,
    TagKind, TagSection, TagType, ValType,
};
use wasmparser::{DataKind, ExternalKind, Payload};

/// Where a wrapper can run a function at a fixed address: this far from the far end of a stack that lies below all data.
const SPARE_STACK: u32 = 1 << 14;

/// The compiler looks through all exports at each use of a global, so past this many only those stay that a run uses.
const MOST_EXPORTS: usize = 256;
const USED_EXPORTS: [&str; 4] = ["_start", "memory", "wasi_thread_start", THREAD_START];

struct Rewriter<'a> {
    variant: Variant,
    parsed: &'a ParsedModule<'a>,
    plan: &'a Plan,
    watched: &'a BTreeMap<u32, u32>,
    /// How many imports are added. The module's own functions move up by as many.
    added_imports: u32,
    /// The new index of the wrapper of each hooked function.
    wrappers: HashMap<u32, u32>,
}

impl Reencode for Rewriter<'_> {
    type Error = Infallible;

    fn function_index(&mut self, function: u32) -> Result<u32, Error> {
        Ok(self.used_as(function))
    }

    fn memory_type(&mut self, memory: wasmparser::MemoryType) -> Result<wasm_encoder::MemoryType, Error> {
        let narrow = wasmparser::MemoryType {
            memory64: false,
            maximum: memory.maximum.map(|pages| pages.min(abi::MOST_PAGES)),
            ..memory
        };
        Ok(wasm_encoder::reencode::utils::memory_type(self, if self.plan.narrows { narrow } else { memory }))
    }

    fn parse_data(&mut self, data: &mut DataSection, segment: wasmparser::Data) -> Result<(), Error> {
        match &segment.kind {
            DataKind::Active { offset_expr, .. } if self.plan.narrows => {
                self.place(data, constant(offset_expr).unwrap_or(u32::MAX), segment.data);
                Ok(())
            }
            _ => wasm_encoder::reencode::utils::parse_data(self, data, segment),
        }
    }

    /// Makes room for the plan's `thread_entry`.
    fn table_type(&mut self, table: wasmparser::TableType) -> Result<wasm_encoder::TableType, Error> {
        let extra = u64::from(self.plan.thread_entry.is_some());
        let (initial, maximum) =
            (table.initial.saturating_add(extra), table.maximum.map(|it| it.saturating_add(extra)));
        wasm_encoder::reencode::utils::table_type(self, wasmparser::TableType { initial, maximum, ..table })
    }
}

/// The types that the rewriter adds, after those of the added imports.
const HELPER_TYPES: [&str; 5] = ["p>", "pp>", "p>p", "pi>", "pii>"];

/// The name and the signature of each.
fn added_imports(plan: &Plan) -> impl Iterator<Item = (&'static str, &'static str)> {
    let of_hooks = plan.host_functions.iter().map(|function| (function.name, function.signature.as_str()));
    Call::ALL.iter().map(|call| (call.name(), call.signature())).chain(of_hooks)
}

fn value_types(letters: &str) -> impl ExactSizeIterator<Item = ValType> {
    letters.bytes().map(|letter| if letter == b'l' { ValType::I64 } else { ValType::I32 })
}

/// The type of an unshared memory, which a pool can hold. The maximum of a shared one is only there
/// because it must be, and `--max-memory` takes its place. One with 64-bit addresses keeps a maximum all the same: the
/// engine then knows that it never moves, and checks its bounds against a constant.
fn unshared(memory: wasmparser::MemoryType) -> wasmparser::MemoryType {
    let maximum = if memory.shared { memory.memory64.then_some(abi::MOST_PAGES) } else { memory.maximum };
    wasmparser::MemoryType { shared: false, maximum, ..memory }
}

/// Gives the instrumented module and its map. `watched` is as `watch::functions` gives it.
pub fn rewrite(
    parsed: &ParsedModule,
    plan: &Plan,
    variant: Variant,
    watched: &BTreeMap<u32, u32>,
) -> Result<(Vec<u8>, OffsetMap), Problem> {
    let added_imports = added_imports(plan).count() as u32;
    let first_wrapper = parsed.functions.len() as u32 + added_imports;
    let wrappers = plan.hooks.keys().copied().zip(first_wrapper..).collect();
    let mut rewriter = Rewriter { variant, parsed, plan, watched, added_imports, wrappers };
    let mut module = Module::new();
    let data = rewriter.data()?;
    rewriter.write_declarations(&mut module, data.len())?;
    let (code, mut offsets) = rewriter.code()?;
    module.section(&RawSection { id: SectionId::Code as u8, data: &code });
    offsets.base = module.len() - code.len();
    module.section(&data);
    Ok((module.finish(), offsets))
}

impl Rewriter<'_> {
    /// The new index of a function itself.
    fn moved(&self, function: u32) -> u32 {
        let shifts = function >= self.parsed.imported_functions;
        function.saturating_add(if shifts { self.added_imports } else { 0 })
    }

    /// The new index for a use of a function. An index out of range stays out of range.
    fn used_as(&self, function: u32) -> u32 {
        match self.wrappers.get(&function) {
            Some(wrapper) => *wrapper,
            None if function as usize >= self.parsed.functions.len() => u32::MAX,
            None => self.moved(function),
        }
    }

    /// What the start function would copy on every run goes into the memory's image instead.
    fn data(&mut self) -> Result<DataSection, Problem> {
        let (parsed, mut data) = (self.parsed, DataSection::new());
        for section in &parsed.sections {
            if let Payload::DataSection(segments) = section {
                self.parse_data_section(&mut data, segments.clone())?;
            }
        }
        // A shared memory is imported, and `exec/reuse/image.rs` fills it.
        for (address, bytes) in parsed.copied().iter().filter(|_| self.variant == Variant::SingleThreaded) {
            self.place(&mut data, *address, bytes);
        }
        Ok(data)
    }

    fn place(&self, data: &mut DataSection, address: u32, bytes: &[u8]) {
        let width = if self.plan.narrows { PointerWidth::Bits32 } else { self.parsed.width() };
        data.active(0, &width.initializer(address), bytes.iter().copied());
    }

    /// An export also allows a reference to its function, so one that is left out is declared in `elements`.
    fn exports(&mut self, elements: &mut ElementSection) -> Result<ExportSection, Problem> {
        let (mut exports, mut declared) = (ExportSection::new(), Vec::new());
        for (nth, export) in self.parsed.exports.iter().enumerate() {
            if nth < MOST_EXPORTS || USED_EXPORTS.contains(&export.name) {
                self.parse_export(&mut exports, *export)?;
            } else if export.kind == ExternalKind::Func {
                declared.push(self.used_as(export.index));
            }
        }
        if !declared.is_empty() {
            elements.declared(Elements::Functions(declared.into()));
        }
        Ok(exports)
    }

    /// Writes every section that comes before the code.
    fn write_declarations(&mut self, module: &mut Module, segments: u32) -> Result<(), Problem> {
        let parsed = self.parsed;
        let (mut types, mut functions, mut tables) = Default::default();
        let (mut globals, mut elements) = Default::default();
        for section in &parsed.sections {
            match section {
                Payload::TypeSection(it) => self.parse_type_section(&mut types, it.clone())?,
                Payload::FunctionSection(it) => self.parse_function_section(&mut functions, it.clone())?,
                Payload::TableSection(it) => self.parse_table_section(&mut tables, it.clone())?,
                Payload::GlobalSection(it) => self.parse_global_section(&mut globals, it.clone())?,
                Payload::ElementSection(it) => self.parse_element_section(&mut elements, it.clone())?,
                _ => {}
            }
        }

        let mut exports = self.exports(&mut elements)?;
        for signature in added_imports(self.plan).map(|(_, signature)| signature).chain(HELPER_TYPES) {
            let signature = parsed.width().spell(signature);
            let (params, results) = signature.split_once('>').unwrap_or_default();
            types.ty().function(value_types(params), value_types(results));
        }
        let mut imports = ImportSection::new();
        for import in &parsed.imports {
            imports.import(import.module, import.name, self.entity_type(import.ty)?);
        }
        for ((name, _), ty) in added_imports(self.plan).zip(parsed.types.len() as u32..) {
            imports.import(abi::MODULE, name, EntityType::Function(ty));
        }
        for function in self.plan.hooks.keys() {
            functions.function(parsed.functions.get(*function as usize).copied().unwrap_or(u32::MAX));
        }
        let indices = self.indices();
        functions.function(self.helper_type("pii>")).function(self.helper_type("pi>"));
        if let Some(entry) = self.plan.signal_entry {
            functions.function(parsed.functions.get(entry as usize).copied().unwrap_or(u32::MAX));
        }
        if let Some(slot) = indices.thread_entry {
            functions.function(self.helper_type("p>p"));
            elements.active(
                None,
                &indices.width.initializer(slot),
                Elements::Functions([indices.interrupt.unwrap_or(indices.point) + 1][..].into()),
            );
        }

        // These are declared in the order in which `indices` numbers them.
        let variable = |val_type| GlobalType { val_type, mutable: true, shared: false };
        globals.global(variable(ValType::I64), &ConstExpr::i64_const(0));
        globals.global(variable(ValType::I32), &ConstExpr::i32_const(abi::Heap::Counted as i32));
        globals.global(variable(ValType::I32), &ConstExpr::i32_const(abi::LOOP_TURNS));
        (0..3).for_each(|_| _ = globals.global(variable(ValType::I32), &ConstExpr::i32_const(0)));
        (0..3).for_each(|_| _ = globals.global(variable(ValType::I64), &ConstExpr::i64_const(0)));
        let pointer = variable(indices.width.value_type());
        (0..2).for_each(|_| _ = globals.global(pointer, &indices.width.initializer(0)));
        globals.global(variable(ValType::I32), &ConstExpr::i32_const(0));
        if !self.watched.is_empty() {
            exports.export(abi::WATCHED, ExportKind::Global, indices.watched);
        }
        if self.plan.checks_stacks {
            exports.export(abi::STACK_BOTTOM, ExportKind::Global, indices.stack_bottom);
        }
        exports.export(abi::WORK, ExportKind::Global, indices.work);

        exports.export(abi::POINTS, ExportKind::Global, indices.points);
        exports.export(abi::ALLOCATIONS, ExportKind::Global, indices.allocations);
        exports.export(abi::HEAP, ExportKind::Global, indices.heap);
        if let Some((global, _)) = parsed.stack_pointer() {
            exports.export(abi::STACK_POINTER, ExportKind::Global, global);
        }

        let mut memories = MemorySection::new();
        for (index, memory) in parsed.memories.iter().enumerate() {
            if self.variant == Variant::MultiThreaded && index == 0 {
                let largest =
                    wasmparser::MemoryType { maximum: Some(abi::MOST_PAGES), shared: true, ..*memory };
                imports.import(abi::MODULE, "memory", self.memory_type(largest)?);
            } else {
                memories.memory(self.memory_type(unshared(*memory))?);
            }
        }
        module.section(&types).section(&imports).section(&functions).section(&tables).section(&memories);
        let mut tags = TagSection::new();
        parsed
            .tags
            .iter()
            .for_each(|ty| _ = tags.tag(TagType { kind: TagKind::Exception, func_type_idx: *ty }));
        if !tags.is_empty() {
            module.section(&tags);
        }
        module.section(&globals).section(&exports);
        if let Some(function_index) = parsed.start.map(|start| self.used_as(start)) {
            module.section(&wasm_encoder::StartSection { function_index });
        }
        module.section(&elements);
        module.section(&DataCountSection { count: segments });
        Ok(())
    }

    /// The index of one of [`HELPER_TYPES`].
    fn helper_type(&self, signature: &str) -> u32 {
        let nth = HELPER_TYPES.iter().position(|it| *it == signature).expect("the signature is listed");
        (self.parsed.types.len() + nth) as u32 + self.added_imports
    }

    fn indices(&self) -> AddedIndices {
        let parsed = self.parsed;
        let (stack_pointer, top) = parsed.stack_pointer().unwrap_or_default();
        let lowest = if self.plan.narrows { abi::UNMAPPED as u32 } else { 0 };
        let stack_is_first = top > lowest + 4 * SPARE_STACK && parsed.data.iter().all(|(at, _)| *at >= top);
        let global = |nth: u32| parsed.globals.len() as u32 + nth;
        let plain = (parsed.functions.len() + self.wrappers.len()) as u32 + self.added_imports;
        let point = plain + 1;
        AddedIndices {
            width: parsed.width(),
            first_import: parsed.imported_functions,
            stack_pointer,
            spare_stack: stack_is_first.then_some(lowest + SPARE_STACK),
            allocations: global(0),
            heap: global(1),
            loop_turns: global(2),
            points: global(3),
            spare_words: [4, 5].map(global),
            spare_longs: [6, 7].map(global),
            work: global(8),
            spare_pointer: global(9),
            stack_bottom: global(10),
            watched: global(11),
            plain,
            point,
            interrupt: self.plan.signal_entry.map(|_| point + 1),
            thread_entry: self.plan.thread_entry.and(parsed.tables.first()).map(|size| *size as u32),
            one_pointer: self.helper_type("p>"),
            two_pointers: self.helper_type("pp>"),
        }
    }

    /// The contents of the code section.
    fn code(&self) -> Result<(Vec<u8>, OffsetMap), Problem> {
        let parsed = self.parsed;
        let mut code = Vec::new();
        let indices = self.indices();
        let optional = [indices.interrupt, indices.thread_entry].into_iter().flatten().count();
        (parsed.bodies.len() + self.wrappers.len() + 2 + optional).encode(&mut code);
        let mut offsets = OffsetMap::default();
        let (mut body, mut anchors) = (Vec::new(), Vec::new());
        let charges = work_counter::charges(parsed, self.plan);
        let marks = self.plan.markers.iter().flat_map(|marker| marker(parsed)).collect();
        let left_out = match self.variant {
            Variant::SingleThreaded => left_out::only_behind(parsed, &self.plan.unused_when_alone),
            Variant::MultiThreaded => BTreeSet::new(),
        };
        let mut stand_in = Function::new([]);
        stand_in.instructions().call(indices.call(Call::LeftOut)).unreachable().end();
        for ((original, charges), function) in
            parsed.bodies.iter().zip(&charges).zip(parsed.imported_functions..)
        {
            if left_out.contains(&function) {
                stand_in.encode(&mut code);
                continue;
            }
            let used_as = &|function| self.used_as(function);
            let patcher = Patcher {
                parsed,
                plan: self.plan,
                indices: &indices,
                variant: self.variant,
                function,
                charges,
                marks: &marks,
                used_as,
                last_subtraction: Default::default(),
            };
            copy_body(&patcher, original, self.watched.get(&function).copied(), &mut body, &mut anchors)?;
            body.len().encode(&mut code);
            offsets.anchors.extend(
                anchors
                    .drain(..)
                    .map(|Anchor { new, old }| ((code.len() + new) as u32, (old - parsed.code_start) as u32)),
            );
            code.append(&mut body);
        }
        offsets.wrappers = code.len();

        let find = &|helper| {
            let function = self.plan.functions.helper(parsed, helper)?;
            Some(Callee { itself: self.moved(function), wrapped: self.used_as(function) })
        };
        let surroundings = &Surroundings { indices: &indices, find, unwinds: parsed.has_exceptions() };
        let mut add = |original: &Original, write: &dyn Fn(&mut Writer)| {
            let mut body = writer::function(surroundings, original, write).into_raw_body();
            if self.plan.narrows {
                body = narrow::added_function(&body, original.params, &indices)?;
            }
            body.encode(&mut code);
            Ok::<_, Problem>(())
        };
        for (function, hook) in &self.plan.hooks {
            let ty = parsed.function_type(*function);
            let ty = ty.ok_or_else(|| Problem::Invalid(format!("function {function} has no type")))?;
            let original = Original {
                index: self.moved(*function),
                start: parsed
                    .body(*function)
                    .map_or(0, |body| (body.range().start - parsed.code_start) as u32),
                params: ty.params().len() as u32,
                results: ty.results().to_vec(),
            };
            add(&original, &hook.write)?;
        }
        let taking = |params| Original { params, ..Original::default() };
        add(&taking(3), &|w| writer::plain(w, &self.plan.statics))?;
        add(&taking(2), &writer::point)?;
        if let Some(entry) = self.plan.signal_entry.map(|entry| self.used_as(entry)) {
            add(&taking(0), &|w| writer::interrupt(w, entry))?;
        }
        if let (Some(write), Some(_)) = (self.plan.thread_entry, indices.thread_entry) {
            add(&taking(1), &write)?;
        }
        Ok((code, offsets))
    }
}
