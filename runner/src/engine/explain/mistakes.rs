//! Finds two common mistakes by what came of a run's accesses. Each is a pair of places in that list.

use crate::wasm::{Access, AccessKind, AccessResult};
use ndwasm_model::SharedAddresses;

/// Another test's bind of a port, and the test's own last bind, which found that port in use.
pub fn port_clash(all: &[Access]) -> Option<[usize; 2]> {
    let is_own_bind = |it: &Access| {
        !it.actor.is_other_test && matches!(it.result, Some(AccessResult::Bound | AccessResult::PortInUse))
    };
    let refused =
        all.iter().rposition(is_own_bind).filter(|it| all[*it].result == Some(AccessResult::PortInUse))?;
    let holds = |it: &Access| it.key == all[refused].key && it.result == Some(AccessResult::Bound);
    let holder = all[..refused].iter().rposition(holds).filter(|it| all[*it].actor.is_other_test)?;
    Some([holder, refused])
}

/// The truncation of a file, and a call on a file by a thread that has opened this one to read it, before it is written again.
pub fn read_of_emptied_file(all: &[Access]) -> Option<[usize; 2]> {
    let mut truncations = (0..all.len()).rev().filter(|it| all[*it].result == Some(AccessResult::Truncated));
    truncations.find_map(|emptied| Some([emptied, read_while_empty(all, emptied)?]))
}

/// A call on a descriptor does not name its file. So the next one after the truncation is taken for the write.
fn read_while_empty(all: &[Access], emptied: usize) -> Option<usize> {
    let Access { actor: writer, key: file, .. } = all[emptied];
    let is_call = |it: &usize| all[*it].key == SharedAddresses::FILES && !all[*it].is_after_failure;
    let mut later = (emptied + 1..all.len()).filter(|it| all[*it].actor == writer);
    let write = later.find(is_call)?;
    let written = if all[write].deviates { later.next().unwrap_or(all.len()) } else { write };
    let is_by_reader = |call: &usize| {
        let opened = all[..written].iter().rfind(|it| it.actor == all[*call].actor && it.key == file);
        opened.is_some_and(|it| it.kind == AccessKind::Read)
    };
    (emptied + 1..written).filter(is_call).rfind(is_by_reader)
}
