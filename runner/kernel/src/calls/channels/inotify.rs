//! The calls of inotify.

use crate::calls::files::paths::Subject;
use crate::context::Context;
use crate::error::{Errno, Result};
use crate::fd::channels::inotify::Inotify;
use crate::fd::description::{Mode, StatusFlags};
use crate::fd::table::Fd;
use crate::fs::node::{Access, FileType};
use crate::fs::watches::{Events, IfWatched};
use crate::trace::event::AccessKind;

impl Context<'_> {
    pub fn create_inotify(&mut self, flags: StatusFlags) -> Result<Fd> {
        self.kernel.fs.watches.check_room_for_instance()?;
        let inotify = Inotify::new(&mut self.services());
        self.install(Box::new(inotify), Mode::READ, flags)
    }

    pub fn is_inotify(&mut self, fd: Fd) -> bool {
        self.object::<Inotify>(fd).is_ok()
    }

    /// Gives the number of the watch.
    pub fn add_watch(
        &mut self,
        fd: Fd,
        subject: Subject,
        wanted: Events,
        how: IfWatched,
        only_directory: bool,
    ) -> Result<i32> {
        let instance = self.process.descriptors.get(fd)?;
        self.object_at::<Inotify>(instance)?;
        let node = self.find(subject, AccessKind::Read)?.ok_or(Errno::Noent)?;
        let fs = &mut self.kernel.fs;
        if only_directory && fs.file_type(node) != FileType::Directory {
            return Err(Errno::Notdir.into());
        }
        fs.check_access(node, Access::READ)?;
        fs.watches.add(instance, node, wanted, how)
    }

    pub fn remove_watch(&mut self, fd: Fd, number: i32) -> Result<()> {
        let instance = self.channel_of_kind::<Inotify>(fd)?;
        self.kernel.fs.watches.remove(instance, number)
    }
}
