//! `audit`: which factors each of the user's functions can reach, and by what path.

use super::sample::subject::own_frame;
use crate::wasm::graph::{Edge, Graph, Indirect, Node, Role};
use crate::wasm::{CodeAddress, Frame};
use ndwasm_model::Factor;
use std::collections::{BTreeMap, VecDeque};

/// A way from a function to a source.
#[derive(Clone, Debug)]
pub struct Path {
    /// The user's line in each of their functions on the way, and whether what it calls is a guess.
    pub lines: Vec<(Frame, bool)>,
    /// The function of std or of a dependency that they come to.
    pub source: String,
}

pub struct Audited<'a> {
    pub node: &'a Node,
    pub frame: &'a Frame,
    pub reaches: BTreeMap<Factor, Path>,
    /// Of those, what gives it a value that has no qualifier and is no declared input.
    pub leaks: BTreeMap<Factor, Path>,
}

/// For each node that reaches a goal, the edge to take next. A goal has none.
type Ways = Vec<Option<Option<(usize, Option<CodeAddress>)>>>;

struct Auditor<'a> {
    graph: &'a Graph,
    /// For each node, those that refer to it.
    users: Vec<Vec<(usize, &'a Edge)>>,
    /// Whether a test or the command can come to each node.
    is_used: Vec<bool>,
}

/// `declared` are the variables that never vary.
pub fn audit<'a>(graph: &'a Graph, declared: &[String]) -> Vec<Audited<'a>> {
    let nodes = &graph.nodes;
    let mut users = vec![Vec::new(); nodes.len()];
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
            .for_each(|edge| users[edge.to].push((index, edge)));
    }
    let mut auditor = Auditor { graph, users, is_used: Vec::new() };
    auditor.is_used = auditor.below(graph.roots.iter().copied());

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
        let ways = auditor.ways_to_sources(factor, must_leak);
        let guessed = auditor.guessed(&ways, must_leak);
        for (index, audited) in &mut all {
            let path =
                ways[*index].map(|_| auditor.path(&ways, *index)).or_else(|| guessed.get(index).cloned());
            if must_leak { &mut audited.leaks } else { &mut audited.reaches }
                .extend(path.map(|path| (factor, path)));
        }
    }
    all.into_values().collect()
}

fn is_generic(name: &str) -> bool {
    name.starts_with("core::") || name.starts_with("alloc::")
}

impl Auditor<'_> {
    fn node(&self, index: usize) -> &Node {
        &self.graph.nodes[index]
    }

    /// Which nodes can be come to from `starts`.
    fn below(&self, starts: impl Iterator<Item = usize>) -> Vec<bool> {
        let (mut seen, mut pending) = (vec![false; self.graph.nodes.len()], Vec::from_iter(starts));
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut seen[index], true) && self.node(index).role != Role::Cut {
                pending.extend(self.node(index).edges.iter().map(|edge| edge.to));
            }
        }
        seen
    }

    /// The ways to `goals` with the fewest of the user's functions on them, through no `is_closed` node.
    fn ways(&self, goals: impl Iterator<Item = usize>, is_closed: impl Fn(&Node) -> bool) -> Ways {
        let mut ways: Ways = vec![None; self.graph.nodes.len()];
        let mut pending = VecDeque::from_iter(goals.map(|goal| (goal, None)));
        while let Some((index, next)) = pending.pop_front() {
            if ways[index].is_some() {
                continue;
            }
            ways[index] = Some(next);
            for (user, edge) in self.users[index].iter().filter(|(user, _)| !is_closed(self.node(*user))) {
                let step = (*user, Some((index, edge.at)));
                if self.node(*user).own.is_some() {
                    pending.push_back(step)
                } else {
                    pending.push_front(step)
                }
            }
        }
        ways
    }

    fn ways_to_sources(&self, factor: Factor, must_leak: bool) -> Ways {
        let sources = |is_walk: bool| {
            (0..self.graph.nodes.len()).filter(move |index| match self.node(*index).role {
                Role::Source(it) => {
                    it.is_walk == is_walk && it.factors.contains(&factor) && (it.leaks || !must_leak)
                }
                Role::Spawn => !is_walk && factor == Factor::Schedule,
                _ => false,
            })
        };
        // A walk is harmless inside what hides its order. Once it is in the user's code it has leaked, even
        // if that is a closure which such a function calls.
        let walks = self.ways(sources(true), |node| node.role == Role::Unordered);
        let walkers =
            (0..walks.len()).filter(|index| walks[*index].is_some() && self.node(*index).own.is_some());
        let walkers = Vec::from_iter(walkers.filter(|index| self.path(&walks, *index).lines.len() == 1));
        let mut ways = self.ways(sources(false).chain(walkers.iter().copied()), |node| {
            must_leak && node.role == Role::Guard
        });
        for walker in walkers {
            let mut index = Some(walker);
            while let Some(at) = index {
                ways[at] = walks[at];
                index = walks[at].flatten().map(|(next, _)| next);
            }
        }
        ways
    }

    fn line(&self, index: usize, at: Option<CodeAddress>) -> Option<Frame> {
        let own = self.node(index).own.as_ref()?;
        Some(at.and_then(|at| own_frame(&self.graph.frames(at)).cloned()).unwrap_or_else(|| own.clone()))
    }

    fn path(&self, ways: &Ways, mut index: usize) -> Path {
        let mut path = Path { lines: Vec::new(), source: String::new() };
        loop {
            let (node, next) = (self.node(index), ways[index].flatten());
            match self.line(index, next.and_then(|(_, at)| at)) {
                Some(line) => {
                    path.lines.push((line, false));
                    path.source.clear();
                }
                // An iterator's `collect` says less than what it comes to call.
                None if path.source.is_empty()
                    || (is_generic(&path.source) && node.name.starts_with("std::")) =>
                {
                    path.source.clone_from(&node.name)
                }
                None => {}
            }
            match next {
                Some((next, _)) => index = next,
                None => return path,
            }
        }
    }

    /// The functions that reach a source only if a call of what they were handed is a call of one that
    /// does. It may be, if the types fit, and that function can have come to them: from a caller, through
    /// a static, or from anywhere if nothing in the module calls them. That last is too little to break a rule.
    fn guessed(&self, ways: &Ways, must_leak: bool) -> BTreeMap<usize, Path> {
        let nodes = &self.graph.nodes;
        let own = || (0..nodes.len()).filter(|index| nodes[*index].own.is_some());
        let mut guessed = BTreeMap::new();
        for (callee, node) in nodes.iter().enumerate().filter(|(index, _)| ways[*index].is_some()) {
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
            let onward = self.path(ways, callee);
            let makers = self.ways([callee].into_iter(), |_| false);
            // What only std makes and calls is never handed to the user.
            if onward.lines.is_empty()
                && self.users[callee].iter().all(|(user, _)| nodes[*user].own.is_none())
            {
                continue;
            }
            let is_handed = self.below(own().filter(|index| makers[*index].is_some()));
            let edges = own().filter(|index| is_handed[*index]).flat_map(|index| &nodes[index].edges);
            let sharers = self.ways(edges.map(|edge| edge.to).filter(|to| nodes[*to].is_mutable), |_| false);
            let callers = self.ways(calls.keys().copied(), |_| false);
            for index in own().filter(|index| ways[*index].is_none() && callers[*index].is_some()) {
                if is_handed[index] || sharers[index].is_some() || !(must_leak || self.is_used[index]) {
                    guessed.entry(index).or_insert_with(|| self.guess(&callers, index, &calls, &onward));
                }
            }
        }
        guessed
    }

    fn guess(
        &self,
        callers: &Ways,
        start: usize,
        calls: &BTreeMap<usize, CodeAddress>,
        onward: &Path,
    ) -> Path {
        let mut lines = self.path(callers, start).lines;
        let last =
            std::iter::successors(Some(start), |index| Some(callers[*index]??.0)).last().unwrap_or(start);
        if let Some((frame, is_guess)) = lines.last_mut() {
            *frame = self.line(last, calls.get(&last).copied()).unwrap_or(frame.clone());
            *is_guess = true;
        }
        Path { lines: [lines, onward.lines.clone()].concat(), source: onward.source.clone() }
    }
}
