//! Cuts a module's data into objects, and finds what each refers to.
//!
//! A module that kept its relocations says both exactly. In any other, an object runs from one address
//! that something refers to up to the next, and its words are judged by their looks.

use super::code::{Code, Reference, Target};
use super::node::{Edge, Node};
use crate::wasm::module::parsed::ParsedModule;
use crate::wasm::module::source::names;
use crate::wasm::module::source::ownership::Ownership;
use std::collections::{BTreeMap, BTreeSet};
use wasmparser::{Linking, Payload, RelocationType, SymbolInfo};

/// A vtable starts with a destructor, a size and an alignment.
const FIRST_METHOD: u32 = 3;
/// A word that is a larger power of two is not taken for an alignment.
const LARGEST_ALIGNMENT: u32 = 4096;

pub struct Objects<'a> {
    parsed: &'a ParsedModule<'a>,
    pub is_exact: bool,
    /// The end of each object, by its start.
    extents: BTreeMap<u32, u32>,
    /// What the word at each address refers to.
    words: BTreeMap<u32, Target>,
    /// The start of each object that has a node, in the order of the nodes.
    used: Vec<u32>,
    indices: BTreeMap<u32, usize>,
    handles: BTreeMap<usize, Vec<Option<u32>>>,
}

impl<'a> Objects<'a> {
    /// `tests` are the functions that libtest's descriptors point to.
    pub fn read(parsed: &'a ParsedModule<'a>, code: &[Code], tests: &[usize]) -> Self {
        let (extents, words, used, indices, handles) = Default::default();
        let mut objects = Objects { parsed, is_exact: false, extents, words, used, indices, handles };
        objects.is_exact = objects.read_relocations().is_some();
        if !objects.is_exact {
            objects.guess(code, tests);
        }
        objects
    }

    fn word(&self, address: u32) -> Option<u32> {
        self.parsed.read_pointer(address)
    }

    /// The bytes of a word, which is as wide as a pointer.
    fn step(&self) -> u32 {
        self.parsed.width().bytes()
    }

    fn slot(&self, address: u32) -> Option<u32> {
        self.parsed.table.get(&self.word(address)?).copied()
    }

    fn read_relocations(&mut self) -> Option<()> {
        let parsed = self.parsed;
        for subsection in parsed.linking.clone()?.subsections() {
            let Linking::SymbolTable(symbols) = subsection.ok()? else { continue };
            for symbol in symbols {
                if let SymbolInfo::Data { symbol: Some(data), .. } = symbol.ok()?
                    && let Some((segment, _)) = parsed.data.get(data.index as usize).filter(|_| data.size > 0)
                {
                    let start = segment.checked_add(data.offset)?;
                    self.extents.insert(start, start.checked_add(data.size)?);
                }
            }
        }
        let section = parsed.sections.iter().find_map(|section| match section {
            Payload::DataSection(data) => Some(data.range().start),
            _ => None,
        });
        for entry in parsed.data_relocations.iter().flat_map(|section| section.entries()) {
            let entry = entry.ok()?;
            let position = parsed.bytes.as_ptr().addr() + section? + entry.offset as usize;
            let address = parsed.data.iter().find_map(|(start, bytes)| {
                let inside = position.checked_sub(bytes.as_ptr().addr()).filter(|it| *it < bytes.len())?;
                start.checked_add(inside as u32)
            });
            let target = address.and_then(|address| match entry.ty {
                RelocationType::TableIndexI32 | RelocationType::TableIndexI64 => {
                    self.slot(address).map(Target::Pointer)
                }
                RelocationType::MemoryAddrI32 | RelocationType::MemoryAddrI64 => {
                    self.word(address).map(Target::Address)
                }
                _ => None,
            });
            self.words.extend(address.zip(target));
        }
        Some(())
    }

    fn is_vtable(&self, start: u32) -> bool {
        let field = |index: u32| self.word(start.checked_add(self.step() * index)?);
        let (Some(destructor), Some(size), Some(alignment)) = (field(0), field(1), field(2)) else {
            return false;
        };
        (destructor == 0 || self.slot(start).is_some_and(|it| self.parsed.has_signature(it, "p>")))
            && alignment.is_power_of_two()
            && alignment <= LARGEST_ALIGNMENT
            && size % alignment == 0
    }

    fn guess(&mut self, code: &[Code], tests: &[usize]) {
        let (parsed, step) = (self.parsed, self.step());
        let segments =
            || parsed.data.iter().map(|(start, bytes)| *start..start.saturating_add(bytes.len() as u32));
        let addresses = || {
            segments().flat_map(|it| {
                (it.start.saturating_add(step - 1) / step * step..it.end).step_by(step as usize)
            })
        };
        let mut starts = BTreeSet::from_iter(segments().flat_map(|it| [it.start, it.end]));
        let mut explained = BTreeSet::from_iter(tests.iter().map(|test| *test as u32));
        for Reference { target, .. } in code.iter().flat_map(|code| &code.references) {
            match target {
                Target::Address(address) => _ = starts.insert(*address),
                Target::Pointer(function) => _ = explained.insert(*function),
                Target::Call(_) => {}
            }
        }
        for address in addresses() {
            if let Some(word) = self.word(address).filter(|word| segments().any(|it| it.contains(word))) {
                self.words.insert(address, Target::Address(word));
                starts.insert(word);
            }
        }
        self.extents = starts.iter().copied().zip(starts.iter().copied().skip(1)).collect();
        let mut others = Vec::new();
        for (start, end) in self.extents.clone().into_iter().filter(|(start, _)| start % step == 0) {
            if self.is_vtable(start) {
                let methods = (start.saturating_add(FIRST_METHOD * step)..end)
                    .step_by(step as usize)
                    .map_while(|at| Some((at, self.slot(at)?)));
                let slots = Vec::from_iter(self.slot(start).map(|it| (start, it)).into_iter().chain(methods));
                explained.extend(slots.iter().map(|(_, function)| *function));
                self.words.extend(slots.into_iter().map(|(at, function)| (at, Target::Pointer(function))));
            } else if !self.is_location(start) {
                others.extend((start..end.min(start.saturating_add(1 << 16))).step_by(step as usize));
            }
        }
        self.guess_slots(code, &others, &explained);
    }

    /// Any small number looks like a slot. So only a closure or a function that is not std's is
    /// believed, and only if nothing else explains its slot. The shim of one of std's closures, such as
    /// a thread-local's, is believed only in a word that std's code refers to.
    fn guess_slots(&mut self, code: &[Code], addresses: &[u32], explained: &BTreeSet<u32>) {
        let (mut foreign, mut shims, mut closures) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for (function, symbol) in self.parsed.names.iter() {
            if !Ownership::default().owns_function(symbol) {
                let name = names::readable(symbol);
                if name.contains("ops::function") { &mut shims } else { &mut foreign }.insert(*function);
                closures.extend(name.contains("{closure").then_some(*function));
            }
        }
        let targets = |function: u32| {
            code.get(function as usize).into_iter().flat_map(|it| &it.references).map(|it| it.target)
        };
        let of_std = BTreeSet::from_iter(foreign.iter().flat_map(|it| targets(*it)).filter_map(|target| {
            let Target::Address(address) = target else { return None };
            Some(address)
        }));
        shims.retain(|shim| {
            targets(*shim)
                .any(|it| matches!(it, Target::Call(it) if closures.contains(&it) && foreign.contains(&it)))
        });
        for &address in addresses {
            let is_length =
                matches!(self.words.get(&address.wrapping_sub(self.step())), Some(Target::Address(_)));
            let is_believed = |function: &u32| {
                !explained.contains(function)
                    && !foreign.contains(function)
                    && (of_std.contains(&address) || !shims.contains(function))
            };
            if let Some(function) = self.slot(address).filter(|it| !is_length && is_believed(it)) {
                self.words.insert(address, Target::Pointer(function));
            }
        }
    }

    /// A panic's location is a file's name, a line and a column.
    fn is_location(&self, start: u32) -> bool {
        let name = || self.parsed.read(self.word(start)?, self.word(start.checked_add(self.step())?)?);
        name().is_some_and(|name| name.ends_with(b".rs"))
    }

    /// An address in no object is one of the statics that start as zeros.
    fn index(&mut self, address: u32) -> usize {
        let holder = self.extents.range(..=address).next_back().filter(|(_, end)| address < **end);
        let start = holder.map_or(address, |(start, _)| *start);
        *self.indices.entry(start).or_insert_with(|| {
            self.used.push(start);
            self.parsed.functions.len() + self.used.len() - 1
        })
    }

    pub fn node_of(&mut self, target: Target) -> Option<usize> {
        self.node_through(target, None)
    }

    fn node_through(&mut self, target: Target, offset: Option<u32>) -> Option<usize> {
        let function = |function: u32| Some(function as usize).filter(|it| *it < self.parsed.functions.len());
        match target {
            Target::Address(address) => Some(self.index(address)),
            Target::Call(callee) => function(callee),
            Target::Pointer(callee) => {
                function(callee).inspect(|it| self.handles.entry(*it).or_default().push(offset))
            }
        }
    }

    /// Adds a node for each object that code can come to. Gives how each function's address is taken.
    pub fn finish(mut self, nodes: &mut Vec<Node>) -> BTreeMap<usize, Vec<Option<u32>>> {
        // The constants are the largest segment, and the statics follow them.
        let constants = self.parsed.data.iter().max_by_key(|(_, bytes)| bytes.len());
        let statics = constants.map_or(0, |(start, bytes)| start.saturating_add(bytes.len() as u32));
        while let Some(&start) = self.used.get(nodes.len() - self.parsed.functions.len()) {
            let (end, is_vtable) =
                (self.extents.get(&start).copied().unwrap_or(start), self.is_vtable(start));
            let words =
                Vec::from_iter(self.words.range(start..end).map(|(at, target)| (at - start, *target)));
            let targets = words
                .into_iter()
                .filter_map(|(offset, it)| self.node_through(it, is_vtable.then_some(offset)));
            let edges = targets.map(|to| Edge { to, at: None, variable: None }).collect();
            nodes.push(Node { edges, is_mutable: start >= statics, ..Node::default() });
        }
        self.handles
    }
}
