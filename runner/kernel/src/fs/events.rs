//! Turns what happens to a node into the events of inotify, for its own watches and for those of its directory.

use super::node::{FileType, NodeId};
use super::tree::{FileSystem, Place};
use super::watches::Events;

impl FileSystem {
    fn marked(&self, id: NodeId, mut event: Events) -> Events {
        event.set(Events::IS_DIRECTORY, self.file_type(id) == FileType::Directory);
        event
    }

    /// A node has been opened, read, changed or closed.
    #[inline]
    pub(crate) fn report(&mut self, id: NodeId, event: Events) {
        if self.watches.is_empty() {
            return;
        }
        let event = self.marked(id, event);
        if let Place::In(directory, name) = &self.nodes[id.0].place {
            self.watches.report(*directory, event, name, 0);
        }
        self.watches.report(id, event, "", 0);
    }

    /// The same for an event that the node's directory is not told of.
    pub(super) fn report_own(&mut self, id: NodeId, event: Events) {
        self.watches.report(id, self.marked(id, event), "", 0);
    }

    /// A name has come to a directory, or has left it.
    pub(super) fn report_name(
        &mut self,
        directory: NodeId,
        name: &str,
        is_directory: bool,
        mut event: Events,
        cookie: u32,
    ) {
        event.set(Events::IS_DIRECTORY, is_directory);
        self.watches.report(directory, event, name, cookie);
    }

    /// `id` is about to go from one directory and name to another, where it takes the place of `replaced`.
    pub(super) fn report_move(
        &mut self,
        from: (NodeId, &str),
        to: (NodeId, &str),
        id: NodeId,
        replaced: Option<NodeId>,
    ) {
        let (cookie, is_directory) = (self.watches.new_cookie(), self.file_type(id) == FileType::Directory);
        self.report_name(from.0, from.1, is_directory, Events::MOVED_FROM, cookie);
        self.report_name(to.0, to.1, is_directory, Events::MOVED_TO, cookie);
        replaced.into_iter().for_each(|replaced| self.report_own(replaced, Events::ATTRIB));
        self.watches.report(id, Events::MOVE_SELF, "", 0);
    }
}
