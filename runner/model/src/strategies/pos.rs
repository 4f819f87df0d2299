//! Partial order sampling (Yuan, Yang and Gu, CAV 2018).
//!
//! It needs no guess at the depth of a bug, so it reaches those that take many switches. The kernel's `sched/pos.rs` has
//! the policy, and only its seed is drawn here.

use super::strategy::{Strategy, has_many_threads};
use crate::answers::schedule::Answer;
use crate::stream::Rng;
use crate::{Deviation, SamplerInput};

pub struct Pos;

impl Strategy for Pos {
    fn weight(&self, input: SamplerInput) -> u64 {
        if has_many_threads(input) { 2 } else { 0 }
    }

    fn aimed(&self, rng: &mut Rng, _: SamplerInput) -> Vec<Vec<Deviation>> {
        vec![vec![Deviation::throughout(Answer::PartialOrder(rng.seed()))]]
    }

    fn draw(&self, rng: &mut Rng, _: SamplerInput, world: &mut Vec<Deviation>) {
        world.push(Deviation::throughout(Answer::PartialOrder(rng.seed())));
    }
}
