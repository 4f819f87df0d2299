//! Finds a module's functions by their paths.

use super::parsed::ParsedModule;
use super::source::names;
use super::source::symbols::Symbols;
use crate::wasm::type_map::TypeMap;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use wasmparser::Operator;

/// A module with this few functions was written by hand, and has no library to recognise.
const MOST_HANDWRITTEN: usize = 16;

/// A function of the guest's own that a hook calls, such as `malloc`.
#[derive(Clone, Copy)]
pub struct Helper {
    /// The first of these that the module has is taken.
    pub paths: &'static [&'static str],
    pub signature: &'static str,
}

/// The functions that have a body, by what [`names::path`] makes of their names. All copies of a generic one share a path.
#[derive(Default)]
pub struct FunctionsByPath(HashMap<String, Vec<u32>>);

impl FunctionsByPath {
    pub fn named(&self, path: &str) -> &[u32] {
        self.0.get(path).map_or(&[], Vec::as_slice)
    }

    pub fn all(&self) -> impl Iterator<Item = (&String, &Vec<u32>)> {
        self.0.iter()
    }

    pub fn helper(&self, parsed: &ParsedModule, helper: Helper) -> Option<u32> {
        let mut candidates = helper.paths.iter().flat_map(|path| self.named(path)).copied();
        candidates.find(|function| parsed.has_signature(*function, helper.signature))
    }
}

/// A module as hooks and runtimes look at it, to decide whether they apply.
pub struct FunctionIndex<'a> {
    pub parsed: &'a ParsedModule<'a>,
    by_path: FunctionsByPath,
    symbols: Option<&'a Symbols>,
    memos: RefCell<TypeMap>,
}

impl<'a> FunctionIndex<'a> {
    pub fn new(parsed: &'a ParsedModule<'a>, symbols: Option<&'a Symbols>) -> FunctionIndex<'a> {
        let mut by_path = FunctionsByPath::default();
        for (function, symbol) in parsed.names.iter().filter(|(function, _)| parsed.body(*function).is_some())
        {
            by_path.0.entry(names::path(&names::readable(symbol))).or_default().push(*function);
        }
        FunctionIndex { parsed, by_path, symbols, memos: RefCell::default() }
    }

    /// What `find` gives. It is called only the first time that a value of its type is asked for. The guest keeps
    /// the value, so a host function can have it too.
    pub fn memo<T: Clone + Send + Sync + 'static>(&self, find: impl FnOnce() -> T) -> T {
        let known = self.memos.borrow().get::<T>().cloned();
        known.unwrap_or_else(|| {
            let found = find();
            self.memos.borrow_mut().insert(found.clone());
            found
        })
    }

    /// What outlasts the parsed module: the index, and all that [`FunctionIndex::memo`] has found.
    pub fn finish(self) -> (FunctionsByPath, TypeMap) {
        (self.by_path, self.memos.into_inner())
    }

    pub fn named(&self, path: &str) -> &[u32] {
        self.by_path.named(path)
    }

    pub fn has(&self, helper: Helper) -> bool {
        self.by_path.helper(self.parsed, helper).is_some()
    }

    pub fn matching(&self, keep: impl Fn(&str) -> bool) -> BTreeSet<u32> {
        self.by_path.0.iter().filter(|(path, _)| keep(path)).flat_map(|(_, all)| all).copied().collect()
    }

    pub fn symbol(&self, function: u32) -> Option<&str> {
        self.parsed.names.iter().find(|(index, _)| *index == function).map(|(_, symbol)| *symbol)
    }

    /// Whether `caller` calls a function with this path directly.
    pub fn calls(&self, caller: u32, path: &str) -> bool {
        self.parsed.operators(caller).any(|operator| {
            matches!(operator, Operator::Call { function_index } if self.named(path).contains(&function_index))
        })
    }

    /// Whether code of the published crate `library` is inlined into a function, and none of the user's.
    pub fn has_inlined(&self, function: u32, library: &str) -> bool {
        let start = self.parsed.code_start;
        self.symbols.zip(self.parsed.body(function)).is_some_and(|(symbols, body)| {
            symbols.has_code_of(body.range().start - start..body.range().end - start, library)
        })
    }

    pub fn has_rust(&self) -> bool {
        self.parsed.names.iter().any(|(_, symbol)| names::is_rust(symbol))
    }

    pub fn is_handwritten(&self) -> bool {
        self.parsed.bodies.len() <= MOST_HANDWRITTEN
    }
}
