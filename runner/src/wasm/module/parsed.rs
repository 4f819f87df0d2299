//! The structure of a module, borrowed from its bytes.

use super::error::Problem;
use super::features::SystemInterface;
use super::width::PointerWidth;
use std::collections::HashMap;
use std::ops::Range;
use wasmparser::{
    ConstExpr, DataKind, ElementItems, ElementKind, ExternalKind, FuncType, FunctionBody, Import,
    KnownCustom, MemoryType, Name, Operator, Parser, Payload, TypeRef, ValType,
};

/// The custom section in which a build lists the symbols that it has lost.
pub(super) const MISSING_SECTION: &str = "ndwasm.missing";

/// A parsed module. Function indices count the imported functions first.
#[derive(Default)]
pub struct ParsedModule<'a> {
    pub bytes: &'a [u8],
    /// Every section but the custom ones and the code.
    pub sections: Vec<Payload<'a>>,
    /// `None` for a type that is not a function's.
    pub types: Vec<Option<FuncType>>,
    /// The imported functions. An imported memory or tag is defined by the rewriter instead.
    pub imports: Vec<Import<'a>>,
    pub imported_functions: u32,
    /// The type of each function, imported or not.
    pub functions: Vec<u32>,
    pub memories: Vec<MemoryType>,
    /// The type of each exception tag.
    pub tags: Vec<u32>,
    pub start: Option<u32>,
    /// The size of each table.
    pub tables: Vec<u64>,
    /// Where the start function puts the main thread's thread-locals.
    pub thread_locals: Range<u32>,
    pub globals: Vec<Global>,
    pub exports: Vec<wasmparser::Export<'a>>,
    /// The function in each slot of the first table.
    pub table: HashMap<u32, u32>,
    /// Data segments, each with its address.
    pub data: Vec<(u32, &'a [u8])>,
    /// How many of the last of those the start function copies into place, as it does in a module
    /// whose threads share their memory.
    pub copied_data: usize,
    segments: Vec<&'a [u8]>,
    /// The addresses of the data that no program may change, if the linker has named that.
    pub constants: Range<u32>,
    constant_segment: Option<u32>,
    pub bodies: Vec<FunctionBody<'a>>,
    /// DWARF addresses count from here.
    pub code_start: usize,
    /// Symbols by function index.
    pub names: Vec<(u32, &'a str)>,
    /// What the linker says of its symbols and of the pointers in its data and code, if it was asked to.
    pub linking: Option<wasmparser::LinkingSectionReader<'a>>,
    pub data_relocations: Option<wasmparser::RelocSectionReader<'a>>,
    pub code_relocations: Option<wasmparser::RelocSectionReader<'a>>,
    pub debug_sections: HashMap<&'a str, Range<usize>>,
    /// The content of [`MISSING_SECTION`].
    pub(super) missing: &'a [u8],
}

#[derive(Clone, Copy)]
pub struct Global {
    /// Its first value, if that could be an address.
    value: Option<u32>,
    is_mutable: bool,
}

/// A full validation. It costs too much to run on every load, so it only explains why the engine refused a module.
pub fn validate(bytes: &[u8]) -> Result<(), Problem> {
    wasmparser::Validator::new().validate_all(bytes)?;
    Ok(())
}

pub fn constant(expression: &ConstExpr) -> Option<u32> {
    match expression.get_operators_reader().read() {
        Ok(Operator::I32Const { value }) => Some(value as u32),
        Ok(Operator::I64Const { value }) => value.try_into().ok(),
        _ => None,
    }
}

impl<'a> ParsedModule<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Problem> {
        let mut parsed = ParsedModule { bytes, ..ParsedModule::default() };
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::CodeSectionStart { range, .. } => parsed.code_start = range.start,
                Payload::CodeSectionEntry(body) => parsed.bodies.push(body),
                Payload::CustomSection(section) => parsed.read_custom(&section),
                Payload::UnknownSection { id, .. } => {
                    return Err(Problem::Invalid(format!("unknown section {id}")));
                }
                payload => {
                    parsed.read_section(&payload)?;
                    parsed.sections.push(payload);
                }
            }
        }
        parsed.place_copied_data();
        parsed.constants = parsed.place_of_constants().unwrap_or_default();
        Ok(parsed)
    }

    fn place_of_constants(&self) -> Option<Range<u32>> {
        let segment = *self.segments.get(self.constant_segment? as usize)?;
        let (address, _) = self.data.iter().find(|(_, bytes)| std::ptr::eq(*bytes, segment))?;
        Some(*address..address.checked_add(segment.len() as u32)?)
    }

    /// A digest of all but the custom sections, which hold the directory of the build.
    pub fn digest(&self) -> blake3::Hash {
        let sections = self.sections.iter().filter_map(|section| Some(section.as_section()?.1));
        let mut hasher = blake3::Hasher::new();
        for range in sections.chain(self.bodies.iter().map(FunctionBody::range)) {
            hasher.update(&self.bytes[range]);
        }
        hasher.finalize()
    }

    /// In a module for threads the data has no addresses, and the linker's start function copies it into place. This reads
    /// the addresses from that function.
    fn place_copied_data(&mut self) {
        let Some(start) = self.start.filter(|_| self.shares_memory() && self.data.is_empty()) else { return };
        let (mut constants, mut thread_locals) = (Vec::new(), None);
        for operator in self.operators(start) {
            match operator {
                Operator::I32Const { value } => constants.push(value as u32),
                Operator::I64Const { value } => constants.push(value as u32),
                Operator::GlobalSet { .. } => thread_locals = constants.pop(),
                Operator::MemoryInit { data_index, mem: 0 } => {
                    match (&constants[..], self.segments.get(data_index as usize)) {
                        (&[.., address, 0, len], Some(bytes)) if bytes.len() == len as usize => {
                            self.data.push((address, bytes))
                        }
                        _ => return self.data.clear(),
                    }
                }
                Operator::Call { .. } => return self.data.clear(),
                _ => constants.clear(),
            }
        }
        self.copied_data = self.data.len();
        if let Some((address, bytes)) = self.data.iter().find(|(address, _)| Some(*address) == thread_locals)
        {
            self.thread_locals = *address..address.saturating_add(bytes.len() as u32);
        }
    }

    /// The data that the start function copies into place. The rewriter puts it into the memory's image instead.
    pub fn copied(&self) -> &[(u32, &'a [u8])] {
        &self.data[self.data.len() - self.copied_data..]
    }

    /// Whether most of its functions have no name.
    pub fn is_stripped(&self) -> bool {
        self.names.len() < self.bodies.len() / 2
    }

    pub fn system(&self) -> SystemInterface {
        let is_linux = self.imports.iter().any(|import| import.module == "linux");
        if is_linux { SystemInterface::Linux } else { SystemInterface::Wasi }
    }

    pub fn width(&self) -> PointerWidth {
        PointerWidth::of_memory(self.memories.first().is_some_and(|memory| memory.memory64))
    }

    pub fn has_exceptions(&self) -> bool {
        !self.tags.is_empty()
    }

    /// Whether it was built for threads.
    pub fn shares_memory(&self) -> bool {
        self.memories.first().is_some_and(|memory| memory.shared)
    }

    fn read_section(&mut self, payload: &Payload<'a>) -> Result<(), Problem> {
        match payload {
            Payload::TypeSection(groups) => {
                for group in groups.clone() {
                    self.types.extend(group?.into_types().map(|ty| match ty.composite_type.inner {
                        wasmparser::CompositeInnerType::Func(function) => Some(function),
                        _ => None,
                    }));
                }
            }
            Payload::ImportSection(imports) => {
                for import in imports.clone().into_imports() {
                    let import = import?;
                    match import.ty {
                        TypeRef::Func(ty) => {
                            self.functions.push(ty);
                            self.imported_functions += 1;
                            self.imports.push(import);
                        }
                        TypeRef::Memory(memory) => self.memories.push(memory),
                        TypeRef::Tag(tag) => self.tags.push(tag.func_type_idx),
                        _ => return Err(Problem::Imports(format!("`{}.{}`", import.module, import.name))),
                    }
                }
            }
            Payload::FunctionSection(types) => {
                self.functions.extend(types.clone().into_iter().collect::<Result<Vec<_>, _>>()?);
            }
            Payload::MemorySection(memories) => {
                self.memories.extend(memories.clone().into_iter().collect::<Result<Vec<_>, _>>()?);
            }
            Payload::TableSection(tables) => {
                for table in tables.clone() {
                    self.tables.push(table?.ty.initial);
                }
            }
            Payload::TagSection(tags) => {
                for tag in tags.clone() {
                    self.tags.push(tag?.func_type_idx);
                }
            }
            Payload::StartSection { func, .. } => self.start = Some(*func),
            Payload::GlobalSection(globals) => {
                for global in globals.clone() {
                    let global = global?;
                    self.globals
                        .push(Global { value: constant(&global.init_expr), is_mutable: global.ty.mutable });
                }
            }
            Payload::ExportSection(exports) => {
                self.exports = exports.clone().into_iter().collect::<Result<_, _>>()?;
            }
            Payload::ElementSection(elements) => {
                for element in elements.clone() {
                    let element = element?;
                    if let ElementKind::Active { table_index: None | Some(0), offset_expr } = element.kind
                        && let ElementItems::Functions(functions) = element.items
                        && let Some(first) = constant(&offset_expr)
                    {
                        for (slot, function) in (first..=u32::MAX).zip(functions) {
                            self.table.insert(slot, function?);
                        }
                    }
                }
            }
            Payload::DataSection(segments) => {
                for segment in segments.clone() {
                    let segment = segment?;
                    self.segments.push(segment.data);
                    if let DataKind::Active { memory_index: 0, offset_expr } = segment.kind {
                        self.data.extend(constant(&offset_expr).map(|at| (at, segment.data)));
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A custom section that does not parse is no reason to refuse a module.
    fn read_custom(&mut self, section: &wasmparser::CustomSectionReader<'a>) {
        if let KnownCustom::Name(names) = section.as_known() {
            for subsection in names.map_while(Result::ok) {
                if let Name::Function(functions) = subsection {
                    let named = functions.into_iter().map_while(Result::ok);
                    self.names.extend(named.map(|naming| (naming.index, naming.name)));
                } else if let Name::Data(segments) = subsection {
                    let mut named = segments.into_iter().map_while(Result::ok);
                    self.constant_segment = named.find(|it| it.name == ".rodata").map(|it| it.index);
                }
            }
        } else if let KnownCustom::Linking(linking) = section.as_known() {
            self.linking = Some(linking);
        } else if let (KnownCustom::Reloc(relocations), "reloc.DATA") = (section.as_known(), section.name()) {
            self.data_relocations = Some(relocations);
        } else if let (KnownCustom::Reloc(relocations), "reloc.CODE") = (section.as_known(), section.name()) {
            self.code_relocations = Some(relocations);
        } else if section.name() == MISSING_SECTION {
            self.missing = section.data();
        } else if section.name().starts_with(".debug_") {
            let start = section.data_offset();
            self.debug_sections.insert(section.name(), start..start + section.data().len());
        }
    }

    /// Refuses a module that is not a command.
    pub fn require_command(&self) -> Result<(), Problem> {
        if self.export("_start", ExternalKind::Func).is_none_or(|start| self.signature(start) != ">") {
            return Err(Problem::Library);
        }
        match (self.export("memory", ExternalKind::Memory), self.memories.first()) {
            (Some(0), Some(memory)) if memory.memory64 == (self.system() == SystemInterface::Linux) => Ok(()),
            _ => Err(Problem::NoMemory),
        }
    }

    pub fn export(&self, name: &str, kind: ExternalKind) -> Option<u32> {
        let found = self.exports.iter().find(|export| export.name == name && export.kind == kind);
        found.map(|export| export.index)
    }

    /// The address of a static that the linker was told to export.
    pub fn exported_address(&self, name: &str) -> Option<u32> {
        self.globals.get(self.export(name, ExternalKind::Global)? as usize)?.value
    }

    pub fn initial_memory(&self) -> u64 {
        self.memories.iter().fold(0, |sum, memory| memory.initial.saturating_mul(1 << 16).saturating_add(sum))
    }

    pub fn function_type(&self, function: u32) -> Option<&FuncType> {
        self.types.get(*self.functions.get(function as usize)? as usize)?.as_ref()
    }

    /// A function's type in short: `ii>l` takes two `i32` and gives an `i64`.
    pub fn signature(&self, function: u32) -> String {
        self.functions.get(function as usize).map(|ty| self.type_signature(*ty)).unwrap_or_default()
    }

    /// Whether a function has this type, in which `p` stands for a pointer or a size.
    pub fn has_signature(&self, function: u32, signature: &str) -> bool {
        self.signature(function) == self.width().spell(signature)
    }

    pub fn type_signature(&self, ty: u32) -> String {
        let letter = |ty: &ValType| match ty {
            ValType::I32 => 'i',
            ValType::I64 => 'l',
            _ => '?',
        };
        self.types.get(ty as usize).and_then(Option::as_ref).map_or_else(String::new, |ty| {
            let results = ty.results().iter().map(letter);
            ty.params().iter().map(letter).chain(['>']).chain(results).collect()
        })
    }

    pub fn body(&self, function: u32) -> Option<&FunctionBody<'a>> {
        self.bodies.get(function.checked_sub(self.imported_functions)? as usize)
    }

    pub fn operators(&self, function: u32) -> impl Iterator<Item = Operator<'a>> + use<'a> {
        let reader = self.body(function).and_then(|body| body.get_operators_reader().ok());
        reader.into_iter().flatten().map_while(Result::ok)
    }

    /// The same, each with its offset in the module.
    pub fn located_operators(&self, function: u32) -> impl Iterator<Item = (Operator<'a>, usize)> + use<'a> {
        let reader = self.body(function).and_then(|body| body.get_operators_reader().ok());
        reader.into_iter().flat_map(|reader| reader.into_iter_with_offsets()).map_while(Result::ok)
    }

    /// The global that holds the stack pointer, and its first value. LLVM's linker makes it the
    /// first global, and the compiler moves it by subtracting a frame's size.
    pub fn stack_pointer(&self) -> Option<(u32, u32)> {
        let (top, width) = (self.globals.first().filter(|global| global.is_mutable)?.value?, self.width());
        let makes_frame = |function| {
            let start: Vec<_> = self.operators(function).take(3).collect();
            matches!(&start[..], [Operator::GlobalGet { global_index: 0 }, size, subtracts]
                if width.address(size).is_some() && width.is_subtraction(subtracts))
        };
        (top > 0 && (0..self.functions.len() as u32).any(makes_frame)).then_some((0, top))
    }

    /// Each aligned word of the module's data, with its address.
    pub fn data_words(&self) -> impl Iterator<Item = (u32, u32)> {
        self.data.iter().flat_map(|(start, bytes)| {
            let skipped = start.wrapping_neg() % 4;
            let words = bytes.get(skipped as usize..).unwrap_or_default().as_chunks().0.iter();
            (start.saturating_add(skipped)..=u32::MAX)
                .step_by(4)
                .zip(words.map(|word| u32::from_le_bytes(*word)))
        })
    }

    /// The pointer or size at `address` in the module's data, unless it is too large to be an address.
    pub fn read_pointer(&self, address: u32) -> Option<u32> {
        let (low, high) = self.read(address, self.width().bytes())?.split_first_chunk()?;
        high.iter().all(|byte| *byte == 0).then(|| u32::from_le_bytes(*low))
    }

    /// `len` bytes of the module's data from `address`.
    pub fn read(&self, address: u32, len: u32) -> Option<&'a [u8]> {
        self.data.iter().find_map(|(start, bytes)| {
            bytes.get(address.checked_sub(*start)? as usize..)?.get(..len as usize)
        })
    }
}
