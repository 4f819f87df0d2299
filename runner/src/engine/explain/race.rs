//! Picks, from all that the threads or tests of a run did, the few acts that show a race.

use crate::engine::finding::ThreadEvent;
use crate::engine::sample::subject::{Subject, own_frame};
use crate::wasm::{Access, AccessKind};
use ndwasm_model::SharedAddresses;
use std::collections::BTreeSet;

/// How far a switched-out thread is followed, to see what it goes on to touch.
const LOOKAHEAD: usize = 64;
/// How many of the other side's lines are shown for one switch.
const MOST_OTHERS: usize = 3;

struct Accesses<'a> {
    subject: &'a dyn Subject,
    all: &'a [Access],
}

/// The acts that matter, in order. The first of each switch's other side is marked.
pub fn turns(subject: &dyn Subject, access_log: &[Access]) -> Vec<ThreadEvent> {
    let acts = Accesses { subject, all: access_log };
    let (mut shown, mut other_sides) = (BTreeSet::new(), BTreeSet::new());
    for switch in (0..access_log.len()).filter(|index| access_log[*index].deviates).take(LOOKAHEAD) {
        let (own, others) = acts.around(switch);
        let is_telling =
            |index: &&usize| access_log[**index].kind == AccessKind::Write && !acts.is_drop(**index);
        other_sides.extend(others.iter().find(is_telling).or(others.first()).copied());
        other_sides.extend(
            own.iter().filter(|index| access_log[**index].kind == AccessKind::Sleep && **index != switch),
        );
        shown.extend(own.into_iter().chain(others));
    }
    if shown.is_empty() {
        shown.extend(acts.left_behind().into_iter().flatten());
        other_sides.clone_from(&shown);
    }
    let turn = |index: usize| {
        let Access { actor, kind, deviates, ref stack, .. } = access_log[index];
        ThreadEvent {
            actor,
            kind,
            deviates,
            is_side: other_sides.contains(&index),
            stack: subject.frames(stack),
        }
    };
    shown.into_iter().map(turn).collect()
}

impl Accesses<'_> {
    /// The user's line, by its file and number, or else its function.
    fn line(&self, index: usize) -> Option<(String, u32)> {
        let frames = self.subject.frames(&self.all[index].stack);
        let frame = own_frame(&frames)?;
        frame
            .place
            .as_ref()
            .map(|it| (it.file.clone(), it.line))
            .or_else(|| Some((frame.function.clone()?, 0)))
    }

    /// Letting go of a lock says less than taking it.
    fn is_drop(&self, index: usize) -> bool {
        let frames = self.subject.frames(&self.all[index].stack);
        let callee = frames.iter().take_while(|frame| !frame.own).last();
        callee.and_then(|frame| frame.function.as_ref()).is_some_and(|name| name.contains("drop_in_place"))
    }

    fn touches_data(&self, index: usize) -> bool {
        self.all[index].key > SharedAddresses::FILES && self.line(index).is_some()
    }

    /// The acts of the thread that was switched out, and those of the others that met them meanwhile.
    fn around(&self, switch: usize) -> (Vec<usize>, Vec<usize>) {
        let (all, actor) = (self.all, self.all[switch].actor);
        let is_own = |index: &usize| all[*index].actor == actor;
        let resumed = (switch + 1..all.len()).find(is_own).unwrap_or(all.len());
        let meanwhile: Vec<_> = (switch + 1..resumed).filter(|index| self.touches_data(*index)).collect();
        let is_met = |index: &usize| {
            self.touches_data(*index) && meanwhile.iter().any(|other| all[*other].key == all[*index].key)
        };
        let earlier = (0..switch).rev().filter(is_own).take(LOOKAHEAD).find(is_met);
        let later = (switch..all.len()).filter(is_own).take(LOOKAHEAD).find(is_met);

        let key = later.filter(|it| *it == switch).or(earlier).or(later).map(|index| all[index].key);
        let mut lines = BTreeSet::new();
        let mut others: Vec<_> = match key {
            Some(key) => meanwhile.iter().copied().filter(|index| all[*index].key == key).collect(),
            None => Vec::from_iter(meanwhile.last().copied()),
        };
        // Where the thread that ends the run met it, the others are bystanders.
        let is_last = |index: &usize| all.last().is_some_and(|last| last.actor == all[*index].actor);
        if others.iter().any(is_last) {
            others.retain(is_last);
        }
        others.retain(|index| lines.insert((all[*index].actor.thread, self.line(*index))));
        others.truncate(MOST_OTHERS);
        let mut own = Vec::from_iter([earlier, Some(switch), later].into_iter().flatten());
        // A sleep that the switched-out thread outlasted.
        if let Some(&first) = others.first() {
            let before =
                (0..first).rev().filter(|index| all[*index].actor == all[first].actor).take(LOOKAHEAD);
            own.extend(
                before
                    .filter(|index| all[*index].kind == AccessKind::Sleep)
                    .find(|index| self.line(*index).is_some()),
            );
        }
        (own, others)
    }

    /// The test's last use of something that the test before it wrote, and that write.
    fn left_behind(&self) -> Option<[usize; 2]> {
        let all = self.all;
        let (theirs, ours): (Vec<_>, Vec<_>) = (0..all.len())
            .filter(|index| !self.is_drop(*index))
            .partition(|index| all[*index].actor.is_other_test);
        let writes: Vec<_> = theirs
            .into_iter()
            .filter(|it| all[*it].kind == AccessKind::Write && self.touches_data(*it))
            .collect();
        let write_of = |used: usize| {
            writes.iter().rfind(|write| all[**write].key == all[used].key).map(|write| [*write, used])
        };
        let uses = || ours.iter().rev().copied().filter(|used| self.touches_data(*used));
        uses()
            .filter(|used| all[*used].kind == AccessKind::Read)
            .find_map(write_of)
            .or_else(|| uses().find_map(write_of))
    }
}
