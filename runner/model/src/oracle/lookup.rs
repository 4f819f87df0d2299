//! Finds the deviation that answers a choice. A recorded world has thousands, and a drawn one a few.

use crate::{Deviation, Question};
use std::collections::HashMap;
use std::hash::BuildHasher;

/// This many deviations are searched one by one. That covers drawn worlds, which then need no hash table.
const FEW: usize = 64;

#[derive(Default)]
pub struct Lookup {
    /// The index of each deviation's question.
    questions: Vec<u8>,
    /// The indices of the deviations after the first [`FEW`], by a hash of the choice that they answer.
    by_choice: Option<HashMap<u64, Vec<usize>>>,
}

impl Lookup {
    pub fn of(deviations: &[Deviation]) -> Lookup {
        let mut lookup = Lookup { questions: Vec::with_capacity(deviations.len()), by_choice: None };
        deviations.iter().for_each(|deviation| lookup.add(deviation));
        lookup
    }

    pub fn questions(&self) -> impl Iterator<Item = u8> {
        self.questions.iter().copied()
    }

    pub fn add(&mut self, deviation: &Deviation) {
        let index = self.questions.len();
        self.questions.push(deviation.question().index() as u8);
        if index >= FEW {
            let by_choice = self.by_choice.get_or_insert_default();
            let only = deviation.span.is_single().then_some(deviation.span.start);
            let key = by_choice.hasher().hash_one((
                deviation.question().index(),
                deviation.answer.resource(),
                only,
            ));
            by_choice.entry(key).or_default().push(index);
        }
    }

    /// The first of `deviations` that answers this choice.
    pub fn find(
        &self,
        deviations: &[Deviation],
        question: Question,
        resource: &str,
        occurrence: u64,
    ) -> Option<usize> {
        let answers = |index: &usize| {
            deviations[*index].span.contains(occurrence) && deviations[*index].answer.resource() == resource
        };
        let asked = question.index() as u8;
        let mut few = self
            .questions
            .iter()
            .take(FEW)
            .enumerate()
            .filter(|(_, it)| **it == asked)
            .map(|(index, _)| index);
        few.find(answers).or_else(|| {
            let by_choice = self.by_choice.as_ref()?;
            let listed = |only: Option<u64>| {
                by_choice.get(&by_choice.hasher().hash_one((question.index(), resource, only)))
            };
            let candidates = [Some(occurrence), None].into_iter().filter_map(listed).flatten();
            candidates.copied().filter(|index| self.questions[*index] == asked).filter(answers).min()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Span;
    use crate::factors::clock::{Answer, PAUSE};
    use crate::testing::seeded;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn it_finds_what_a_search_does(spans in prop::collection::vec((0..900_u64, 1..4_u64), 0..300)) {
            let pause = |(start, len): &(u64, u64)| Deviation::new(Answer::Pause(1), Span::of(*start..start + len));
            let deviations = Vec::from_iter(spans.iter().map(pause));
            let lookup = Lookup::of(&deviations);
            for occurrence in 0..900 {
                let first = deviations.iter().position(|it| it.span.contains(occurrence));
                prop_assert_eq!(lookup.find(&deviations, PAUSE, "", occurrence), first);
            }
        }
    }
}
