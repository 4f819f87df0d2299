//! Finds where a guest has to count its work, in WebAssembly instructions.
//!
//! The count is what `--budget` is spent in, and it has the host check the timer now and then. Counting
//! in every block, as the engine's fuel does, would cost unoptimised code a third of its speed. So only a loop
//! and the entry of a large function count, each with an estimate of the instructions up to the next
//! place that does. A small function is part of its callers' estimates.

use super::plan::Plan;
use crate::wasm::module::parsed::ParsedModule;
use std::collections::HashSet;
use wasmparser::Operator;

/// The longest path that does not count for itself. A lower figure slows calls down, and a higher one
/// lets more estimates of small functions pile up.
const LONGEST_UNCOUNTED: u64 = 2_048;
/// The same for a function in the table, since no caller's estimate can include it.
const LONGEST_INDIRECT: u64 = 64;
/// A call takes about as long as this many other instructions.
const CALL: u64 = 8;
/// Copying or filling two to the power of this many bytes counts as one instruction.
pub const BYTES_SHIFT: u32 = 2;

/// What is counted at one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Charge {
    /// Each turn of a loop whose turns are short. The count of turns brings it to the host soon enough, so it need not
    /// check the count of work too.
    ShortTurn(u64),
    /// Each turn of any other loop.
    Turn(u64),
    /// A copy or a fill, which costs by the length that is its last operand.
    Length,
    /// Its cost is not easily read, and it is rare, so the host checks the timer each time.
    Unknown,
}

/// What one function counts.
#[derive(Clone, Debug, Default)]
pub struct Charges {
    pub entry: Option<u64>,
    /// By offset in the module.
    within: Vec<(usize, Charge)>,
}

impl Charges {
    pub fn at(&self, offset: usize) -> Option<Charge> {
        Some(self.within[self.within.binary_search_by_key(&offset, |(at, _)| *at).ok()?].1)
    }
}

/// How many instructions the shortest and the longest way to some point have.
#[derive(Clone, Copy, Debug, Default)]
struct Paths {
    shortest: u64,
    longest: u64,
}

impl Paths {
    fn of(length: u64) -> Paths {
        Paths { shortest: length, longest: length }
    }

    fn then(self, next: Paths) -> Paths {
        Paths { shortest: self.shortest + next.shortest, longest: self.longest + next.longest }
    }

    fn since(self, start: Paths) -> Paths {
        Paths {
            shortest: self.shortest.saturating_sub(start.shortest),
            longest: self.longest.saturating_sub(start.longest),
        }
    }

    /// `None` is a point that cannot be reached.
    fn either(one: Option<Paths>, other: Option<Paths>) -> Option<Paths> {
        one.into_iter().chain(other).reduce(|one, other| Paths {
            shortest: one.shortest.min(other.shortest),
            longest: one.longest.max(other.longest),
        })
    }

    /// The geometric mean, which is off by the same factor whichever of the two is taken.
    fn typical(self) -> u64 {
        self.shortest.saturating_mul(self.longest).isqrt().max(1)
    }
}

/// A block, loop or `if` that is open.
#[derive(Default)]
struct Label {
    /// Where a loop is in the module, and the ways into it.
    loop_start: Option<(usize, Paths)>,
    /// The ways to an `if` whose `else` has not come yet.
    skipping: Option<Paths>,
    /// The ways that branch to it.
    branches: Option<Paths>,
}

/// Follows all ways through one function at once.
struct Walk {
    here: Option<Paths>,
    /// The first is the function's own.
    labels: Vec<Label>,
    charges: Vec<(usize, Charge)>,
    counts_turns: bool,
}

impl Walk {
    fn add(&mut self, paths: Paths) {
        self.here = self.here.map(|here| here.then(paths));
    }

    fn branch(&mut self, depth: u32) {
        if let Some(label) = self.labels.iter_mut().rev().nth(depth as usize) {
            label.branches = Paths::either(label.branches, self.here);
        }
    }

    fn end_block(&mut self) {
        let Some(Label { loop_start, skipping, branches }) = self.labels.pop() else { return };
        match (loop_start, branches) {
            (Some((offset, start)), back) => {
                // A branch from a handler of exceptions is not followed, so any loop may go round.
                let turn = back.map_or(Paths::of(1), |back| back.since(start));
                let is_short = self.counts_turns && turn.longest <= LONGEST_UNCOUNTED;
                let charge = if is_short { Charge::ShortTurn } else { Charge::Turn };
                self.charges.push((offset, charge(turn.typical())));
            }
            (None, _) => self.here = Paths::either(self.here, Paths::either(skipping, branches)),
        }
    }

    /// Does what an instruction does to the flow of control.
    fn follow(&mut self, operator: &Operator, offset: usize) {
        use Operator::*;
        match operator {
            Block { .. } => self.labels.push(Label::default()),
            TryTable { try_table } => {
                for catch in &try_table.catches {
                    use wasmparser::Catch::{All, AllRef, One, OneRef};
                    let (One { label, .. } | OneRef { label, .. } | All { label } | AllRef { label }) = catch;
                    self.branch(*label);
                }
                self.labels.push(Label::default());
            }
            If { .. } => self.labels.push(Label { skipping: self.here, ..Label::default() }),
            Loop { .. } => {
                let start = *self.here.get_or_insert_default();
                self.labels.push(Label { loop_start: Some((offset, start)), ..Label::default() });
            }
            Else => {
                self.branch(0);
                self.here = self.labels.last_mut().and_then(|label| label.skipping.take());
            }
            End => self.end_block(),
            BrIf { relative_depth }
            | BrOnNull { relative_depth }
            | BrOnNonNull { relative_depth }
            | BrOnCast { relative_depth, .. }
            | BrOnCastFail { relative_depth, .. } => self.branch(*relative_depth),
            Br { relative_depth } => self.leave([*relative_depth]),
            BrTable { targets } => self.leave(targets.targets().flatten().chain([targets.default()])),
            Return | ReturnCall { .. } | ReturnCallIndirect { .. } | ReturnCallRef { .. } => {
                self.leave([self.labels.len().saturating_sub(1) as u32])
            }
            Unreachable | Throw { .. } | ThrowRef => self.leave([]),
            _ => self.add(Paths::of(1)),
        }
    }

    fn leave(&mut self, depths: impl IntoIterator<Item = u32>) {
        self.add(Paths::of(1));
        depths.into_iter().for_each(|depth| self.branch(depth));
        self.here = None;
    }
}

/// Weighs the functions of one module.
struct Weigher<'a> {
    parsed: &'a ParsedModule<'a>,
    plan: &'a Plan,
    in_table: HashSet<u32>,
    /// For each body that has been weighed, what a call of it adds to its caller.
    calls: Vec<Option<Paths>>,
}

impl Weigher<'_> {
    fn body_of(&self, function: u32) -> Option<usize> {
        let body = function.checked_sub(self.parsed.imported_functions)? as usize;
        (body < self.calls.len()).then_some(body)
    }

    fn callees(&self, function: u32) -> Vec<usize> {
        let callee = |operator| match operator {
            Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                self.body_of(function_index)
            }
            _ => None,
        };
        self.parsed.operators(function).filter_map(callee).collect()
    }

    /// What a function counts, and what a call of it adds to its caller.
    fn weigh(&self, function: u32) -> (Charges, Paths) {
        use Operator::*;
        let mut walk = Walk {
            here: Some(Paths::default()),
            labels: vec![Label::default()],
            charges: Vec::new(),
            counts_turns: self.plan.counts_loop_turns(function),
        };
        // It has to count if it could call itself, or else recursion would never reach the host.
        let (mut may_recurse, mut longest, mut constant) = (false, 0, None);
        for (operator, offset) in self.parsed.located_operators(function) {
            match operator {
                Call { function_index: callee } | ReturnCall { function_index: callee } => {
                    let inside = self.body_of(callee).map_or(Some(Paths::default()), |body| self.calls[body]);
                    // A wrapper calls more than the function that it stands for.
                    may_recurse |= inside.is_none() || self.plan.hooks.contains_key(&callee);
                    walk.add(Paths::of(CALL).then(inside.unwrap_or_default()));
                }
                CallIndirect { .. } | ReturnCallIndirect { .. } | CallRef { .. } | ReturnCallRef { .. } => {
                    may_recurse = true;
                    walk.add(Paths::of(CALL + LONGEST_INDIRECT / 2));
                }
                MemoryFill { mem: 0 } | MemoryCopy { dst_mem: 0, src_mem: 0 } | MemoryInit { mem: 0, .. } => {
                    match constant {
                        Some(len) => walk.add(Paths::of(u64::from(len) >> BYTES_SHIFT)),
                        None => walk.charges.push((offset, Charge::Length)),
                    }
                }
                MemoryFill { .. } | MemoryCopy { .. } | MemoryInit { .. } | MemoryGrow { .. } => {
                    walk.charges.push((offset, Charge::Unknown))
                }
                TableFill { .. } | TableCopy { .. } | TableInit { .. } | TableGrow { .. } => {
                    walk.charges.push((offset, Charge::Unknown))
                }
                ArrayNew { .. } | ArrayNewDefault { .. } | ArrayNewData { .. } | ArrayNewElem { .. } => {
                    walk.charges.push((offset, Charge::Unknown))
                }
                ArrayFill { .. } | ArrayCopy { .. } | ArrayInitData { .. } | ArrayInitElem { .. } => {
                    walk.charges.push((offset, Charge::Unknown))
                }
                _ => {}
            }
            longest = longest.max(walk.here.map_or(0, |here| here.longest));
            walk.follow(&operator, offset);
            constant = self.parsed.width().address(&operator);
        }
        walk.charges.sort_unstable_by_key(|(offset, _)| *offset);
        let whole = walk.here.unwrap_or(Paths { shortest: 1, longest });
        let most = if self.in_table.contains(&function) { LONGEST_INDIRECT } else { LONGEST_UNCOUNTED };
        let entry = (may_recurse || longest > most).then(|| whole.typical());
        (Charges { entry, within: walk.charges }, if entry.is_some() { Paths::default() } else { whole })
    }
}

/// What each body counts. Callees are weighed first, without recursion, since a chain of calls can be long.
pub fn charges(parsed: &ParsedModule, plan: &Plan) -> Vec<Charges> {
    let count = parsed.bodies.len();
    let function = |body: usize| parsed.imported_functions + body as u32;
    let in_table = parsed.table.values().copied().collect();
    let mut weigher = Weigher { parsed, plan, in_table, calls: vec![None; count] };
    let (mut all, mut is_met) = (vec![Charges::default(); count], vec![false; count]);
    // Each body under way, with the callees that are left to follow.
    let mut path: Vec<(usize, Vec<usize>)> = Vec::new();
    for root in 0..count {
        let mut next = Some(root);
        loop {
            if let Some(body) = next.filter(|body| !std::mem::replace(&mut is_met[*body], true)) {
                path.push((body, weigher.callees(function(body))));
            }
            let Some((body, callees)) = path.last_mut() else { break };
            next = callees.pop();
            if next.is_none() {
                let (charges, call) = weigher.weigh(function(*body));
                (all[*body], weigher.calls[*body]) = (charges, Some(call));
                path.pop();
            }
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For each function, whether it counts at its entry, and what it counts within.
    fn counted(functions: &str) -> Vec<(bool, Vec<Charge>)> {
        let wasm = wat::parse_str(format!("(module (memory 1) (table 1 funcref) {functions})")).unwrap();
        let parsed = ParsedModule::parse(&wasm).unwrap();
        let all = charges(&parsed, &Plan::default()).into_iter();
        all.map(|it| (it.entry.is_some(), it.within.into_iter().map(|(_, charge)| charge).collect()))
            .collect()
    }

    #[test]
    fn a_small_function_counts_in_the_loop_that_calls_it() {
        let functions = format!("(func (loop (call 1) (br 0))) (func {})", "(nop)".repeat(100));
        assert_eq!(counted(&functions), [(false, vec![Charge::ShortTurn(100 + CALL + 2)]), (false, vec![])]);
    }

    #[test]
    fn a_way_that_ends_in_a_trap_is_no_part_of_the_estimate() {
        let check = format!("(if (i32.const 0) (then {} (unreachable)))", "(nop)".repeat(500));
        assert_eq!(counted(&format!("(func (loop {check} (br 0)))")), [(false, vec![Charge::ShortTurn(2)])]);
    }

    #[test]
    fn two_ways_count_as_their_geometric_mean() {
        let (short, long) = ("(nop)".repeat(8), "(nop)".repeat(998));
        let function = format!("(func (loop (if (i32.const 0) (then {short}) (else {long})) (br 0)))");
        assert_eq!(counted(&function), [(false, vec![Charge::ShortTurn(100)])]);
    }

    #[test]
    fn one_function_of_a_cycle_counts() {
        assert_eq!(counted("(func (call 1)) (func (return_call 0))"), [(false, vec![]), (true, vec![])]);
    }

    #[test]
    fn a_wide_tree_of_calls_counts_every_few_levels() {
        let levels = String::from_iter((1..40).map(|next| format!("(func (call {next}) (call {next}))")));
        let counts =
            Vec::from_iter(counted(&format!("{levels} (func)")).into_iter().map(|(counts, _)| counts));
        assert!(counts.windows(12).all(|levels| levels.contains(&true)));
        assert!(counts.windows(2).all(|levels| levels.contains(&false)));
    }

    #[test]
    fn what_has_no_bound_counts_where_it_is() {
        let function = "(func (param i32)
            (call_indirect (i32.const 0))
            (memory.fill (i32.const 0) (i32.const 0) (local.get 0))
            (drop (memory.grow (local.get 0))))";
        assert_eq!(counted(function), [(true, vec![Charge::Length, Charge::Unknown])]);
    }
}
