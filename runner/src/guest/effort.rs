//! Finds where a guest has to count its effort, so that it cannot run for long without the host looking at
//! the timer.
//!
//! The engine's epochs would check in every function, which costs unoptimised code a quarter of its speed. Here
//! a function or a loop counts only if its **weight** is large: its bytes of code, with those of all that it calls
//! and that does not count for itself. A light loop is covered by the count of its turns. No count changes a run.

use super::hooks::Hooks;
use super::outline::Outline;
use wasmparser::Operator;

/// The most weight that goes uncounted.
const LIGHT: u32 = 1 << 13;
/// What a call weighs whose callee is not known, or not yet weighed. That makes all recursion count.
const UNKNOWN: u32 = LIGHT + 1;
/// Copying or filling two to the power of this many bytes weighs one.
pub const BYTES_SHIFT: u32 = 3;
const HEAVIEST: u32 = super::abi::EFFORT as u32;

/// What is counted at one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Charge {
    /// Each turn of this loop.
    Turn(u32),
    /// The length that is its last operand.
    Length,
    /// It has no bound that is easily read, and is rare, so the host looks each time.
    All,
}

/// What one function counts.
#[derive(Clone, Debug, Default)]
pub struct Charges {
    pub entry: Option<u32>,
    /// By offset in the module.
    within: Vec<(usize, Charge)>,
}

impl Charges {
    pub fn at(&self, offset: usize) -> Option<Charge> {
        Some(self.within[self.within.binary_search_by_key(&offset, |(at, _)| *at).ok()?].1)
    }
}

/// What matters of an instruction to the weight.
enum Mark {
    /// Of the body with this index.
    Call(usize),
    Weight(u32),
    Loop,
    EndOfLoop,
    Charge(Charge),
}

type Marks = Vec<(usize, Mark)>;

fn marks(outline: &Outline, hooks: &Hooks, function: u32) -> Marks {
    use Operator::*;
    let (mut marks, mut is_loop, mut constant) = (Vec::new(), Vec::new(), None);
    for (operator, offset) in outline.located_operators(function) {
        let mark = match operator {
            // A wrapper calls more than the function that it stands for.
            Call { function_index: callee } | ReturnCall { function_index: callee } => {
                match callee.checked_sub(outline.imported_functions).map(|body| body as usize) {
                    _ if hooks.by_function.contains_key(&callee) => Some(Mark::Weight(UNKNOWN)),
                    body => body.filter(|body| *body < outline.bodies.len()).map(Mark::Call),
                }
            }
            CallIndirect { .. } | ReturnCallIndirect { .. } | CallRef { .. } | ReturnCallRef { .. } => {
                Some(Mark::Weight(UNKNOWN))
            }
            Block { .. } | If { .. } | TryTable { .. } | Loop { .. } => {
                is_loop.push(matches!(operator, Loop { .. }));
                matches!(operator, Loop { .. }).then_some(Mark::Loop)
            }
            End => (is_loop.pop() == Some(true)).then_some(Mark::EndOfLoop),
            MemoryFill { mem: 0 } | MemoryCopy { dst_mem: 0, src_mem: 0 } | MemoryInit { mem: 0, .. } => {
                Some(
                    constant
                        .map_or(Mark::Charge(Charge::Length), |len: u32| Mark::Weight(len >> BYTES_SHIFT)),
                )
            }
            MemoryFill { .. } | MemoryCopy { .. } | MemoryInit { .. } | MemoryGrow { .. } => {
                Some(Mark::Charge(Charge::All))
            }
            TableFill { .. } | TableCopy { .. } | TableInit { .. } | TableGrow { .. } => {
                Some(Mark::Charge(Charge::All))
            }
            ArrayNew { .. } | ArrayNewDefault { .. } | ArrayNewData { .. } | ArrayNewElem { .. } => {
                Some(Mark::Charge(Charge::All))
            }
            ArrayFill { .. } | ArrayCopy { .. } | ArrayInitData { .. } | ArrayInitElem { .. } => {
                Some(Mark::Charge(Charge::All))
            }
            _ => None,
        };
        marks.extend(mark.map(|mark| (offset, mark)));
        constant = if let I32Const { value } = operator { Some(value as u32) } else { None };
    }
    marks
}

/// Gives what a body of `size` bytes counts, and what a call of it weighs. Loops whose turns are not counted
/// have to count their weight.
fn weigh(marks: &Marks, size: usize, counts_turns: bool, callees: &[Option<u32>]) -> (Charges, u32) {
    let capped = |weight: u64| weight.min(HEAVIEST.into()) as u32;
    let (mut added, mut loops, mut within) = (0, Vec::new(), Vec::new());
    for (offset, mark) in marks {
        match *mark {
            Mark::Call(body) => added += u64::from(callees[body].unwrap_or(UNKNOWN)),
            Mark::Weight(weight) => added += u64::from(weight),
            Mark::Charge(charge) => within.push((*offset, charge)),
            Mark::Loop => loops.push((*offset, added)),
            Mark::EndOfLoop => {
                let Some((start, before)) = loops.pop() else { continue };
                let weight = capped((offset - start) as u64 + added - before);
                within.extend((weight > LIGHT || !counts_turns).then_some((start, Charge::Turn(weight))));
            }
        }
    }
    within.sort_unstable_by_key(|(offset, _)| *offset);
    let weight = capped(size as u64 + added);
    let entry = (weight > LIGHT).then_some(weight);
    (Charges { entry, within }, if entry.is_some() { 0 } else { weight })
}

/// What each body counts. Callees are weighed first, without recursion, since a chain of calls can be long.
pub fn charges(outline: &Outline, hooks: &Hooks) -> Vec<Charges> {
    let count = outline.bodies.len();
    let function = |body: usize| outline.imported_functions + body as u32;
    let (mut all, mut weights, mut is_met) =
        (vec![Charges::default(); count], vec![None; count], vec![false; count]);
    // Each body under way, with how many of its marks have been followed.
    let mut path: Vec<(usize, Marks, usize)> = Vec::new();
    for root in 0..count {
        let mut next = Some(root);
        loop {
            if let Some(body) = next.take().filter(|body| !std::mem::replace(&mut is_met[*body], true)) {
                path.push((body, marks(outline, hooks, function(body)), 0));
            }
            let Some((body, marks, followed)) = path.last_mut() else { break };
            *followed += 1;
            match marks.get(*followed - 1) {
                Some((_, Mark::Call(callee))) => next = Some(*callee),
                Some(_) => {}
                None => {
                    let size = outline.bodies[*body].range().len();
                    let (charges, weight) = weigh(marks, size, hooks.counts_turns(function(*body)), &weights);
                    (all[*body], weights[*body]) = (charges, Some(weight));
                    path.pop();
                }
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
        let outline = Outline::parse(&wasm).unwrap();
        let all = charges(&outline, &Hooks::find(&outline, None)).into_iter();
        all.map(|it| (it.entry.is_some(), it.within.into_iter().map(|(_, charge)| charge).collect()))
            .collect()
    }

    #[test]
    fn small_functions_and_loops_count_nothing() {
        let functions =
            "(func (loop (call 1) (br 0))) (func (memory.fill (i32.const 0) (i32.const 0) (i32.const 64)))";
        assert_eq!(counted(functions), [(false, vec![]), (false, vec![])]);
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
            (loop (call_indirect (i32.const 0)) (br 0))
            (memory.fill (i32.const 0) (i32.const 0) (local.get 0))
            (drop (memory.grow (local.get 0))))";
        assert_eq!(counted(function), [(true, vec![Charge::Turn(UNKNOWN + 9), Charge::Length, Charge::All])]);
    }
}
