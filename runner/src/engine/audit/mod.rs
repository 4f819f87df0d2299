//! `audit`: which factors each of the user's functions can reach, and by what path.

use super::sample::subject::own_frame;
use crate::wasm::graph::{Edge, Graph, Indirect, Node, Role};
use crate::wasm::{CodeAddress, Frame};
use ndwasm_model::Factor;
use std::collections::{BTreeMap, VecDeque};

/// A chain of calls from a function to a source of nondeterminism.
#[derive(Clone, Debug)]
pub struct CallPath {
    /// One in each of the user's functions on the way.
    pub lines: Vec<CallLine>,
    /// The function of std or of a dependency at which the chain ends.
    pub source: String,
}

#[derive(Clone, Debug)]
pub struct CallLine {
    pub frame: Frame,
    /// Whether the call that it makes is an indirect one, and the callee only one that would fit.
    pub is_guess: bool,
}

/// What one of the user's functions can reach.
pub struct Audited<'a> {
    pub node: &'a Node,
    pub frame: &'a Frame,
    pub reaches: BTreeMap<Factor, CallPath>,
    /// The factors among those that give it a value which is neither wrapped in a qualifier nor a
    /// declared input.
    pub leaks: BTreeMap<Factor, CallPath>,
}

/// For each node, its route to the nearest goal, if it reaches one.
type Routes = Vec<Option<RouteToGoal>>;

/// How a node that reaches a goal gets there.
#[derive(Clone, Copy)]
struct RouteToGoal {
    /// `None` if the node is a goal itself.
    next: Option<Hop>,
}

/// The next node on a route, and the instruction that refers to it.
#[derive(Clone, Copy)]
struct Hop {
    to: usize,
    at: Option<CodeAddress>,
}

struct Auditor<'a> {
    graph: &'a Graph,
    /// For each node, those that refer to it.
    referrers: Vec<Vec<(usize, &'a Edge)>>,
    /// For each node, whether a test or `main` can reach it.
    is_used: Vec<bool>,
}

/// Audits each of the user's functions. `declared` are the environment variables that never vary.
pub fn audit<'a>(graph: &'a Graph, declared: &[String]) -> Vec<Audited<'a>> {
    let nodes = &graph.nodes;
    let mut referrers = vec![Vec::new(); nodes.len()];
    for (index, node) in
        nodes.iter().enumerate().filter(|(_, it)| !matches!(it.role, Role::Cut | Role::Source(_)))
    {
        let is_declared = |edge: &Edge| {
            nodes[edge.to].name.starts_with("std::env::var")
                && edge.variable.as_ref().is_some_and(|it| declared.contains(it))
        };
        node.edges
            .iter()
            .filter(|edge| !is_declared(edge))
            .for_each(|edge| referrers[edge.to].push((index, edge)));
    }
    let mut auditor = Auditor { graph, referrers, is_used: Vec::new() };
    auditor.is_used = auditor.reachable_from(graph.roots.iter().copied());

    let listed =
        nodes.iter().enumerate().filter(|(_, node)| !node.name.contains("{closure}") || node.mark.is_some());
    let blank = |(index, node): (usize, &'a Node)| {
        Some((
            index,
            Audited { node, frame: node.own.as_ref()?, reaches: BTreeMap::new(), leaks: BTreeMap::new() },
        ))
    };
    let mut all: BTreeMap<_, _> = listed.filter_map(blank).collect();
    for (&factor, must_leak) in Factor::ALL.iter().flat_map(|factor| [(factor, false), (factor, true)]) {
        let routes = auditor.routes_to_sources(factor, must_leak);
        let guessed_paths = auditor.guessed_paths(&routes, must_leak);
        for (index, audited) in &mut all {
            let path = routes[*index]
                .map(|_| auditor.path(&routes, *index))
                .or_else(|| guessed_paths.get(index).cloned());
            if must_leak { &mut audited.leaks } else { &mut audited.reaches }
                .extend(path.map(|path| (factor, path)));
        }
    }
    all.into_values().collect()
}

fn is_core_or_alloc(name: &str) -> bool {
    name.starts_with("core::") || name.starts_with("alloc::")
}

impl Auditor<'_> {
    fn node(&self, index: usize) -> &Node {
        &self.graph.nodes[index]
    }

    /// For each node, whether it can be reached from `starts`.
    fn reachable_from(&self, starts: impl Iterator<Item = usize>) -> Vec<bool> {
        let (mut seen, mut pending) = (vec![false; self.graph.nodes.len()], Vec::from_iter(starts));
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut seen[index], true) && self.node(index).role != Role::Cut {
                pending.extend(self.node(index).edges.iter().map(|edge| edge.to));
            }
        }
        seen
    }

    /// The routes to `goals` that pass through the fewest of the user's functions, and through no node
    /// that `is_closed`. It is a breadth-first search in which only the user's functions have a cost.
    fn routes(&self, goals: impl Iterator<Item = usize>, is_closed: impl Fn(&Node) -> bool) -> Routes {
        let mut routes: Routes = vec![None; self.graph.nodes.len()];
        let mut pending = VecDeque::from_iter(goals.map(|goal| (goal, None)));
        while let Some((index, next)) = pending.pop_front() {
            if routes[index].is_some() {
                continue;
            }
            routes[index] = Some(RouteToGoal { next });
            for (referrer, edge) in
                self.referrers[index].iter().filter(|(referrer, _)| !is_closed(self.node(*referrer)))
            {
                let visit = (*referrer, Some(Hop { to: index, at: edge.at }));
                if self.node(*referrer).own.is_some() {
                    pending.push_back(visit)
                } else {
                    pending.push_front(visit)
                }
            }
        }
        routes
    }

    fn routes_to_sources(&self, factor: Factor, must_leak: bool) -> Routes {
        let sources = |is_walk: bool| {
            (0..self.graph.nodes.len()).filter(move |index| match self.node(*index).role {
                Role::Source(it) => {
                    it.is_walk == is_walk && it.factors.contains(&factor) && (it.leaks || !must_leak)
                }
                Role::Spawn => !is_walk && factor == Factor::Schedule,
                _ => false,
            })
        };
        // Iterating over a hash table is harmless inside a function that hides the order, such as `len`
        // or `eq`. Once the iteration is in the user's code the order has leaked, even in a closure that
        // such a function calls.
        let walks = self.routes(sources(true), |node| node.role == Role::Unordered);
        let walkers =
            (0..walks.len()).filter(|index| walks[*index].is_some() && self.node(*index).own.is_some());
        let walkers = Vec::from_iter(walkers.filter(|index| self.path(&walks, *index).lines.len() == 1));
        let mut routes = self.routes(sources(false).chain(walkers.iter().copied()), |node| {
            must_leak && node.role == Role::Guard
        });
        for walker in walkers {
            let mut index = Some(walker);
            while let Some(at) = index {
                routes[at] = walks[at];
                index = walks[at].and_then(|route| route.next).map(|hop| hop.to);
            }
        }
        routes
    }

    fn line(&self, index: usize, at: Option<CodeAddress>) -> Option<Frame> {
        let own = self.node(index).own.as_ref()?;
        Some(at.and_then(|at| own_frame(&self.graph.frames(at)).cloned()).unwrap_or_else(|| own.clone()))
    }

    fn path(&self, routes: &Routes, mut index: usize) -> CallPath {
        let mut path = CallPath { lines: Vec::new(), source: String::new() };
        loop {
            let (node, next) = (self.node(index), routes[index].and_then(|route| route.next));
            match self.line(index, next.and_then(|hop| hop.at)) {
                Some(line) => {
                    path.lines.push(CallLine { frame: line, is_guess: false });
                    path.source.clear();
                }
                // A generic function such as `collect` tells the reader less than the function of std
                // that it calls.
                None if path.source.is_empty()
                    || (is_core_or_alloc(&path.source) && node.name.starts_with("std::")) =>
                {
                    path.source.clone_from(&node.name)
                }
                None => {}
            }
            match next {
                Some(hop) => index = hop.to,
                None => return path,
            }
        }
    }

    /// Paths for the functions that reach a source only through an indirect call.
    ///
    /// Such a call may go to any function whose type fits and whose address can have reached the caller:
    /// from its own callers, through a static, or from anywhere if nothing in the module calls it. The
    /// last case is too uncertain to count as a leak.
    fn guessed_paths(&self, routes: &Routes, must_leak: bool) -> BTreeMap<usize, CallPath> {
        let nodes = &self.graph.nodes;
        let own = || (0..nodes.len()).filter(|index| nodes[*index].own.is_some());
        let mut guessed_paths = BTreeMap::new();
        for (callee, node) in nodes.iter().enumerate().filter(|(index, _)| routes[*index].is_some()) {
            let fits = |call: &&Indirect| {
                let is_handle =
                    |it: &Option<u32>| it.map_or(!node.name.ends_with("::fmt"), |it| call.offset == Some(it));
                call.signature == node.signature && node.handles.iter().any(is_handle)
            };
            let calls =
                (0..nodes.len()).filter(|_| !node.handles.is_empty() && !self.graph.roots.contains(&callee));
            let calls: BTreeMap<_, _> =
                calls.filter_map(|it| Some((it, nodes[it].indirect.iter().find(fits)?.at))).collect();
            if calls.is_empty() {
                continue;
            }
            let onward = self.path(routes, callee);
            let takes_address = self.routes([callee].into_iter(), |_| false);
            // A function whose address only std takes is never passed to the user's code.
            if onward.lines.is_empty()
                && self.referrers[callee].iter().all(|(referrer, _)| nodes[*referrer].own.is_none())
            {
                continue;
            }
            let can_receive = self.reachable_from(own().filter(|index| takes_address[*index].is_some()));
            let edges = own().filter(|index| can_receive[*index]).flat_map(|index| &nodes[index].edges);
            let shares_static =
                self.routes(edges.map(|edge| edge.to).filter(|to| nodes[*to].is_mutable), |_| false);
            let callers = self.routes(calls.keys().copied(), |_| false);
            for index in own().filter(|index| routes[*index].is_none() && callers[*index].is_some()) {
                if can_receive[index] || shares_static[index].is_some() || !(must_leak || self.is_used[index])
                {
                    guessed_paths
                        .entry(index)
                        .or_insert_with(|| self.guessed_path(&callers, index, &calls, &onward));
                }
            }
        }
        guessed_paths
    }

    fn guessed_path(
        &self,
        callers: &Routes,
        start: usize,
        calls: &BTreeMap<usize, CodeAddress>,
        onward: &CallPath,
    ) -> CallPath {
        let mut lines = self.path(callers, start).lines;
        let last = std::iter::successors(Some(start), |index| Some(callers[*index]?.next?.to))
            .last()
            .unwrap_or(start);
        if let Some(CallLine { frame, is_guess }) = lines.last_mut() {
            *frame = self.line(last, calls.get(&last).copied()).unwrap_or(frame.clone());
            *is_guess = true;
        }
        CallPath { lines: [lines, onward.lines.clone()].concat(), source: onward.source.clone() }
    }
}
