//! Keeps the system calls of a run, for `--strace`. The ABI that has served a call puts it into words.

use super::event::{Call, CallStage, Event, Origin, Piece};
use super::stream::Reader;
use std::collections::VecDeque;

/// This many calls are kept from the start of a run, and as many from its end, where it has failed or hung.
const KEPT_AT_EACH_END: usize = 10_000;

#[derive(Clone, Debug, Default)]
pub struct CallLog {
    pub first: Vec<Call>,
    /// How many calls lie between the two lists.
    pub left_out: u64,
    pub last: VecDeque<Call>,
}

impl CallLog {
    pub fn pieces_mut(&mut self) -> impl Iterator<Item = &mut Piece> {
        self.first.iter_mut().chain(&mut self.last).flat_map(|Call { text, stage, .. }| {
            let result = match stage {
                CallStage::Returned(result) | CallStage::Resumed(result) => &mut result[..],
                CallStage::Blocked | CallStage::Handler => &mut [],
            };
            text.iter_mut().chain(result)
        })
    }
}

impl Reader for CallLog {
    fn read(&mut self, _: Origin, event: &Event) {
        let Event::Call(call) = *event else { return };
        if self.first.len() < KEPT_AT_EACH_END {
            return self.first.push(call.clone());
        }
        if self.last.len() == KEPT_AT_EACH_END {
            self.last.pop_front();
            self.left_out += 1;
        }
        self.last.push_back(call.clone());
    }

    fn wants_calls(&self) -> bool {
        true
    }
}
