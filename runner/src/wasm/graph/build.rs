//! Builds the graph of one module.

use super::data::Objects;
use super::node::{Edge, Node};
use super::{code, linux, roles};
use crate::wasm::module::error::{LoadError, Problem};
use crate::wasm::module::features::Features;
use crate::wasm::module::format;
use crate::wasm::module::parsed::ParsedModule;
use crate::wasm::module::role::Role;
use crate::wasm::module::source::names;
use crate::wasm::module::source::ownership::Ownership;
use crate::wasm::module::source::symbols::{Frame, Symbols};
use crate::wasm::runtimes::rust::libtest::entries as libtest;
use crate::wasm::runtimes::sdk::markers::{self as sdk, Remark};
use crate::wasm::runtimes::{self, Analysis};
use ndwasm_kernel::trace::event::CodeAddress;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

pub struct Graph {
    pub nodes: Vec<Node>,
    /// The tests, or else the command's start.
    pub roots: Vec<usize>,
    /// Each `#[deterministic]` and each use of `assume_deterministic!`, whether or not its code is there.
    pub marks: Vec<Remark>,
    pub ways_out: Vec<Remark>,
    /// What could not be read exactly.
    pub gaps: Vec<&'static str>,
    symbols: Symbols,
}

impl Graph {
    pub fn load(path: &Path, ownership: Ownership) -> Result<Graph, LoadError> {
        let graph = format::read(path).and_then(|bytes| Graph::of_bytes(&bytes.into(), ownership));
        graph.map_err(|problem| LoadError { path: path.to_owned(), problem })
    }

    fn of_bytes(bytes: &Arc<[u8]>, ownership: Ownership) -> Result<Graph, Problem> {
        let parsed = ParsedModule::parse(bytes)?;
        let tests = libtest::find(&parsed);
        let mut symbols = Symbols::new(bytes, &parsed, ownership);
        let Analysis { plan, features, .. } = runtimes::analyze(&parsed, Some(&mut symbols));
        let by_index: HashMap<_, _> = parsed.names.iter().copied().collect();
        let has_rust = parsed.names.iter().any(|(_, symbol)| names::is_rust(symbol));
        let mut roots =
            Vec::from_iter(tests.iter().flat_map(|it| &it.tests).map(|function| *function as usize));

        let functions = 0..parsed.functions.len() as u32;
        let thread_local_offsets = code::thread_local_offsets(&parsed);
        let code = Vec::from_iter(
            functions.clone().map(|function| code::read(&parsed, function, &thread_local_offsets)),
        );
        let mut objects = Objects::read(&parsed, &code, &roots);
        let mut nodes = Vec::new();
        for (function, code) in functions.zip(code) {
            let symbol = by_index.get(&function).copied().unwrap_or_default();
            let readable = names::readable(symbol);
            let name =
                parsed.imports.get(function as usize).map_or(names::path(&readable), |it| it.name.to_owned());
            let is_main = tests.as_ref().is_some_and(|it| it.mains.contains(&function));
            let known =
                if is_main { Some(Role::Cut) } else { plan.hooks.get(&function).map(|hook| hook.role) };
            let known = known
                .filter(|role| *role != Role::Plain)
                .or_else(|| linux::role(&parsed, &by_index, function, &name));
            let role = roles::of(&name, (function as usize) < parsed.imports.len(), known);
            // Beside Rust's, C's `main` only starts the runtime.
            let may_be_own = role != Role::Cut && (names::is_rust(symbol) || !has_rust);
            let own = code
                .start
                .filter(|_| may_be_own)
                .and_then(|at| symbols.frames(&[at]).pop())
                .filter(|it| it.own);
            let forwards = name.starts_with("alloc::boxed::Box::")
                && (readable.contains("ops::function") || name.ends_with("::next"));
            let mut node = Node { signature: parsed.signature(function), name, role, ..Node::default() };
            node.indirect = if own.is_some() || forwards { code.indirect } else { Vec::new() };
            node.own = own;
            for code::Reference { target, at, literal } in code.references {
                if let code::Target::Address(address) = target {
                    node.mark = node.mark.take().or_else(|| sdk::mark_at(&parsed, address));
                }
                let variable = literal.filter(|_| matches!(target, code::Target::Call(_)));
                node.edges.extend(objects.node_of(target).map(|to| Edge { to, at: Some(at), variable }));
            }
            nodes.push(node);
        }
        // Names alone take some of std's dependencies for the user's.
        let has_lines = nodes.iter().any(|node| node.own.as_ref().is_some_and(|it| it.place.is_some()));
        nodes.iter_mut().for_each(|node| _ = node.own.take_if(|it| has_lines && it.place.is_none()));
        let gaps = gaps(&parsed, &features, &objects, has_lines);
        let handles: BTreeMap<_, _> = objects.finish(&mut nodes);
        handles.into_iter().for_each(|(function, all)| nodes[function].handles = all);
        if tests.is_none() {
            roots.extend(parsed.export("_start", wasmparser::ExternalKind::Func).map(|it| it as usize));
        }
        roots.retain(|root| *root < nodes.len());
        let [marks, ways_out] = sdk::remarks(&parsed);
        Ok(Graph { nodes, roots, marks, ways_out, gaps, symbols })
    }

    /// Innermost first.
    pub fn frames(&self, at: CodeAddress) -> Vec<Frame> {
        self.symbols.frames(&[at])
    }
}

fn gaps(parsed: &ParsedModule, features: &Features, objects: &Objects, has_lines: bool) -> Vec<&'static str> {
    let gaps = [
        (
            parsed.is_stripped(),
            "its function names are stripped, so the user's functions cannot be told; build it without `strip`",
        ),
        (!has_lines, "it has no debug information, so paths have no lines; build it with `-g`"),
        (
            !objects.is_exact,
            "it was linked without `--emit-relocs`, so function pointers in its data were guessed, and some may be missed; let ndwasm build it, or add `-C link-arg=--emit-relocs`",
        ),
    ];
    features
        .audit_gap
        .into_iter()
        .chain(gaps.into_iter().filter(|(applies, _)| *applies).map(|(_, gap)| gap))
        .collect()
}
