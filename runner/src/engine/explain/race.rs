//! Picks the few accesses that show a race, from everything that the threads or tests of a run did.

use super::mistakes::{port_clash, read_of_emptied_file};
use crate::engine::finding::ThreadEvent;
use crate::engine::sample::subject::{Subject, telling_frame};
use crate::wasm::{Access, AccessKind, Run};
use ndwasm_model::SharedAddresses;
use std::collections::BTreeSet;

/// How many of a thread's accesses are searched on each side of a switch. Anything further away is
/// unlikely to belong to the same operation. It also bounds the number of switches that are shown.
const LOOKAHEAD: usize = 64;
/// How many lines of the other threads are shown for one switch. More would bury the one that matters.
const MOST_OTHERS: usize = 3;

struct Accesses<'a> {
    subject: &'a dyn Subject,
    all: &'a [Access],
}

/// The accesses that explain the run, in order. For each switch, the one that it raced with is marked.
pub fn key_events(subject: &dyn Subject, run: &Run) -> Vec<ThreadEvent> {
    let access_log = &run.access_log;
    let accesses = Accesses { subject, all: access_log };
    let (mut shown, mut counterparts) = (BTreeSet::new(), BTreeSet::new());
    for switch in (0..access_log.len()).filter(|index| access_log[*index].deviates).take(LOOKAHEAD) {
        let (own, others) = accesses.around(switch);
        let is_real_write =
            |index: &&usize| access_log[**index].kind == AccessKind::Write && !accesses.is_drop(**index);
        counterparts.extend(others.iter().find(is_real_write).or(others.first()).copied());
        counterparts.extend(
            own.iter().filter(|index| access_log[**index].kind == AccessKind::Sleep && **index != switch),
        );
        let hand_over = accesses.hand_over(switch);
        counterparts.extend(hand_over);
        shown.extend(own.into_iter().chain(others).chain(hand_over));
    }
    if shown.is_empty() {
        shown.extend(accesses.state_left_by_other_test().into_iter().flatten());
        counterparts.clone_from(&shown);
    }
    let has_lines = |pair: &[usize; 2]| pair.iter().all(|index| accesses.can_be_shown(*index));
    let mut mistake = None;
    if let Some(binds @ [_, refused]) = port_clash(access_log).filter(has_lines) {
        (shown, counterparts, mistake) = (binds.into(), binds.into(), Some(refused));
    } else if let Some(pair @ [emptied, _]) = read_of_emptied_file(access_log).filter(has_lines) {
        shown.extend(pair);
        counterparts.insert(emptied);
        mistake = Some(emptied);
    }
    let event = |index: usize| {
        let Access { actor, kind, deviates, result, ref stack, .. } = access_log[index];
        ThreadEvent {
            thread: run.threads[actor.thread].clone(),
            is_other_test: actor.is_other_test,
            kind,
            deviates,
            is_counterpart: counterparts.contains(&index),
            mistake: result.filter(|_| mistake == Some(index)),
            awaiter: None,
            stack: subject.frames(stack),
        }
    };
    shown.into_iter().map(event).collect()
}

impl Accesses<'_> {
    /// The user's file and line for an access. Without debug information it is the function, and line
    /// zero.
    fn line(&self, index: usize) -> Option<(String, u32)> {
        let frames = self.subject.frames(&self.all[index].stack);
        let frame = telling_frame(&frames)?;
        frame
            .place
            .as_ref()
            .map(|it| (it.file.clone(), it.line))
            .or_else(|| Some((frame.function.clone()?, 0)))
    }

    /// Whether an access is part of a `drop`. Releasing a lock tells the reader less than taking it.
    fn is_drop(&self, index: usize) -> bool {
        let frames = self.subject.frames(&self.all[index].stack);
        let callee = frames.iter().take_while(|frame| !frame.own).last();
        callee.and_then(|frame| frame.function.as_ref()).is_some_and(|name| name.contains("drop_in_place"))
    }

    /// Whether the user's code makes this access, to real data and not to one of the pseudo-addresses.
    fn touches_data(&self, index: usize) -> bool {
        self.all[index].key > SharedAddresses::FILES && self.can_be_shown(index)
    }

    fn can_be_shown(&self, index: usize) -> bool {
        !self.all[index].is_after_failure && self.line(index).is_some()
    }

    /// A switch inside a pool or an executor has no line. This is the latest access before it that has one, and so is in the
    /// work that was under way, or in the call that handed that over. The same thread's comes first, and then the test's.
    fn hand_over(&self, switch: usize) -> Option<usize> {
        let latest_of = |thread| {
            let earlier = (0..=switch).rev().filter(|index| self.all[*index].actor.thread == thread);
            earlier.take(LOOKAHEAD * LOOKAHEAD).find(|index| self.can_be_shown(*index))
        };
        let Access { actor, stack, .. } = &self.all[switch];
        // The start or the end of a thread has no stack, and its other side says enough.
        let is_in_library = !stack.is_empty() && self.all[switch].key != SharedAddresses::LIFE;
        is_in_library
            .then(|| latest_of(actor.thread).or_else(|| latest_of(0)))?
            .filter(|index| *index != switch)
    }

    /// For one switch: the nearby accesses of the thread that was switched out, and those that other
    /// threads made to the same data before it resumed.
    fn around(&self, switch: usize) -> (Vec<usize>, Vec<usize>) {
        let (all, actor) = (self.all, self.all[switch].actor);
        let is_own = |index: &usize| all[*index].actor == actor;
        let resumed = (switch + 1..all.len()).find(is_own).unwrap_or(all.len());
        let meanwhile: Vec<_> = (switch + 1..resumed).filter(|index| self.touches_data(*index)).collect();
        let is_contested = |index: &usize| {
            self.touches_data(*index) && meanwhile.iter().any(|other| all[*other].key == all[*index].key)
        };
        let earlier = (0..switch).rev().filter(is_own).take(LOOKAHEAD).find(is_contested);
        let later = (switch..all.len()).filter(is_own).take(LOOKAHEAD).find(is_contested);

        let key = later.filter(|it| *it == switch).or(earlier).or(later).map(|index| all[index].key);
        let mut lines = BTreeSet::new();
        let mut others: Vec<_> = match key {
            Some(key) => meanwhile.iter().copied().filter(|index| all[*index].key == key).collect(),
            None => {
                // A connection that is refused touches nothing but the pseudo-address.
                let is_call =
                    |index: &usize| all[*index].key == SharedAddresses::FILES && self.can_be_shown(*index);
                let last = |index: usize| (index + 1..resumed).rfind(is_call);
                Vec::from_iter(
                    last(meanwhile.last().copied().unwrap_or(switch)).or(meanwhile.last().copied()),
                )
            }
        };
        // The thread that ends the run is the one that failed. If it touched the data, the others do not
        // matter.
        let is_last = |index: &usize| all.last().is_some_and(|last| last.actor == all[*index].actor);
        if others.iter().any(is_last) {
            others.retain(is_last);
        }
        others.retain(|index| {
            lines.insert((all[*index].actor.thread, self.line(*index), all[*index].kind == AccessKind::Write))
        });
        others.truncate(MOST_OTHERS);
        let mut own = Vec::from_iter([earlier, Some(switch), later].into_iter().flatten());
        // If the other thread slept before its access, it probably meant to wait for this one, so show
        // the sleep.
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

    /// The other test's last write to something that this test then used, and that use.
    fn state_left_by_other_test(&self) -> Option<[usize; 2]> {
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
