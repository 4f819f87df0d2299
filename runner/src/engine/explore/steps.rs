//! A sequence of steps as the reducer sees it.
//!
//! Lower is simpler: an earlier action, an earlier slot, the first of a range. So reducing a sequence
//! also normalises it, and most sequences with one bug end as the same few steps.

use crate::reduce::{Reducer, Source};
use ndwasm_guest::wire::script::{self, Description, Param, Script, Step, Task};
use std::iter::repeat;

/// The span labels for the slots of each pool, which tell the reducer what can be swapped. Labels must be
/// static, so a harness with more pools reuses them, which only costs some useless candidates.
const POOLS: [&str; 8] = ["pool 0", "pool 1", "pool 2", "pool 3", "pool 4", "pool 5", "pool 6", "pool 7"];

/// Steps, and the script that plays them.
#[derive(Clone, Debug)]
pub struct Scripted {
    pub steps: Vec<Step>,
    bytes: Vec<u8>,
}

impl AsRef<[u8]> for Scripted {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// All sequences of a harness that take only the given actions.
pub struct SequenceSpace<'a> {
    pub description: &'a Description,
    pub actions: Vec<usize>,
    /// The settings for each script. Its task is replaced with the steps.
    pub script: Script,
}

/// Whether every index in a description is in range, since a guest can send anything.
pub fn is_valid(description: &Description) -> bool {
    let used = description.actions.iter().flat_map(|action| {
        action.params.iter().filter_map(Param::pool).chain(action.makes.as_ref().map(|(pool, _)| *pool))
    });
    let checked = description.properties.iter().flat_map(|property| property.pools.iter().copied());
    !description.actions.is_empty() && used.chain(checked).all(|pool| pool < description.pools.len())
}

impl SequenceSpace<'_> {
    pub fn scripted(&self, steps: Vec<Step>) -> Scripted {
        Scripted {
            bytes: script::encode(&Script { task: Task::Play(steps.clone()), ..self.script.clone() }),
            steps,
        }
    }

    /// How many integers the widest action takes. Every step is padded to this, so that no action counts
    /// as simpler only because it has fewer parameters.
    fn width(&self) -> usize {
        self.description
            .actions
            .iter()
            .map(|it| it.params.len() + usize::from(it.makes.is_some()))
            .max()
            .unwrap_or(0)
    }

    /// `start` must be steps that the harness took.
    pub fn reducer(&self, start: &Scripted) -> Option<Reducer<'_, Scripted>> {
        let (mut integers, width) = (Vec::new(), self.width());
        for step in &start.steps {
            integers.extend([1, self.actions.iter().position(|it| *it == step.action)? as u64]);
            integers.extend(step.args.iter().copied().chain([step.slot as u64]).chain(repeat(0)).take(width));
        }
        integers.push(0);
        Reducer::generated(integers, move |source| {
            let mut filled = vec![0; self.description.pools.len()];
            Some(self.scripted(source.list("step", |source| self.step(source, &mut filled, width))?))
        })
    }

    /// `filled` says how many slots of each pool the steps so far can have filled. `None` is for a step
    /// that takes from an empty pool.
    fn step(&self, source: &mut Source, filled: &mut [u64], width: usize) -> Option<Step> {
        let index = *self.actions.get(source.draw(self.actions.len().saturating_sub(1) as u64)? as usize)?;
        let action = &self.description.actions[index];
        let mut draw = |label, last| source.span(label, |source| source.draw(last));
        let args = action.params.iter().map(|param| match param.pool() {
            Some(pool) => draw(POOLS[pool % POOLS.len()], filled[pool].checked_sub(1)?),
            None => draw("value", param.last()?),
        });
        let mut step = Step { action: index, args: args.collect::<Option<_>>()?, slot: 0 };
        if let Some((pool, _)) = action.makes {
            let last = self.description.pools[pool].size.saturating_sub(1) as u64;
            let slot = draw(POOLS[pool % POOLS.len()], filled[pool].min(last))?;
            (step.slot, filled[pool]) = (slot as usize, filled[pool].max(slot + 1));
        }
        let used = step.args.len() + usize::from(action.makes.is_some());
        (used..width).try_for_each(|_| draw("nothing", 0).map(drop))?;
        Some(step)
    }
}
