//! The calls that take a path: opening, and making, moving and removing names.

use crate::context::Context;
use crate::error::{Errno, Result};
use crate::fd::description::{Mode, StatusFlags};
use crate::fd::directory::Directory;
use crate::fd::file::File;
use crate::fd::object::Object;
use crate::fd::table::Fd;
use crate::fs::edit::OpenFlags;
use crate::fs::node::{FileType, NodeId, Stamp};
use crate::fs::path::{At, Confinement};
use crate::trace::event::{AccessKind, Resource};
use std::sync::Arc;

/// A longer path is refused unread, so an adapter need not look at more than one byte past this. The file system's own
/// limit is a quarter of it.
pub const MOST_PATH_BYTES: usize = 1 << 14;

/// A path as the guest gave it, and the open directory that it starts from.
#[derive(Clone, Copy)]
pub struct GuestPath<'a> {
    pub directory: Fd,
    pub bytes: &'a [u8],
    pub confinement: Confinement,
}

#[derive(Clone, Copy)]
pub struct OpenOptions {
    pub how: OpenFlags,
    pub mode: Mode,
    pub flags: StatusFlags,
}

/// Names are UTF-8, as on macOS, so that every report can show them.
fn text(bytes: &[u8]) -> Result<&str> {
    if bytes.len() > MOST_PATH_BYTES {
        return Err(Errno::Nametoolong.into());
    }
    Ok(str::from_utf8(bytes).map_err(|_| Errno::Ilseq)?)
}

impl Context<'_> {
    /// Each call that takes a path begins with this, since another thread could see what it does.
    fn begin_path_call(&mut self) -> Result<()> {
        self.point_before_call(Resource::AnyFile)?;
        self.kernel.work.file_calls += 1;
        Ok(())
    }

    /// Finds the directory that a path starts from, and notes that the path is used.
    fn start_of<'p>(&mut self, path: GuestPath<'p>, kind: AccessKind) -> Result<At<'p>> {
        let text = text(path.bytes)?;
        let name = text.trim_end_matches('/');
        self.note_access(Resource::Path(name), kind);
        // A change to a name also changes what its directory lists.
        if let (Some((parent, _)), AccessKind::Write) = (name.rsplit_once('/'), kind) {
            self.note_access(Resource::Path(parent), kind);
        }
        let (mut services, directory) = self.object::<Directory>(path.directory)?;
        Ok(At { base: directory.look_up(&mut services)?, path: text, confinement: path.confinement })
    }

    /// Begins a call that changes these paths, and gives the time of the change.
    fn begin_change<'p, const N: usize>(
        &mut self,
        paths: [GuestPath<'p>; N],
    ) -> Result<(Vec<At<'p>>, Stamp)> {
        self.begin_path_call()?;
        let starts =
            paths.into_iter().map(|path| self.start_of(path, AccessKind::Write)).collect::<Result<_>>()?;
        Ok((starts, self.services().stamp()))
    }

    /// Begins a call on what is at a path. `follow` says whether to follow a link at its end.
    pub(crate) fn find(&mut self, path: GuestPath, follow: bool) -> Result<NodeId> {
        self.begin_path_call()?;
        let at = self.start_of(path, AccessKind::Read)?;
        self.kernel.fs.find(at, follow)
    }

    pub fn open(&mut self, path: GuestPath, OpenOptions { how, mode, flags }: OpenOptions) -> Result<Fd> {
        self.begin_path_call()?;
        if self.describe(path.directory)?.file_type == Some(FileType::File) {
            return Err(Errno::Notdir.into());
        }
        let writes = mode.contains(Mode::WRITE);
        let changes = writes || how.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE);
        let at = self.start_of(path, if changes { AccessKind::Write } else { AccessKind::Read })?;
        let mut services = self.services();
        let node =
            services.fs.open(at, how, writes, || Stamp::Elapsed(services.clock.tick(services.oracle)))?;
        let object: Box<dyn Object> = match services.fs.file_type(node) {
            FileType::Directory => Box::new(Directory::open(&mut services, node)),
            _ => Box::new(File::open(&mut services, node)),
        };
        self.install(object, mode, flags)
    }

    pub fn read_link(&mut self, path: GuestPath) -> Result<Arc<str>> {
        let node = self.find(path, false)?;
        Ok(self.kernel.fs.link_target(node).ok_or(Errno::Inval)?)
    }

    pub fn make_directory(&mut self, path: GuestPath) -> Result<()> {
        let (at, now) = self.begin_change([path])?;
        self.kernel.fs.make_directory(at[0], now)
    }

    pub fn remove_directory(&mut self, path: GuestPath) -> Result<()> {
        let (at, now) = self.begin_change([path])?;
        self.kernel.fs.remove_directory(at[0], now)
    }

    pub fn remove_file(&mut self, path: GuestPath) -> Result<()> {
        let (at, now) = self.begin_change([path])?;
        self.kernel.fs.remove_file(at[0], now)
    }

    pub fn rename(&mut self, from: GuestPath, to: GuestPath) -> Result<()> {
        let (at, now) = self.begin_change([from, to])?;
        self.kernel.fs.rename(at[0], at[1], now)
    }

    pub fn hard_link(&mut self, from: GuestPath, follow: bool, to: GuestPath) -> Result<()> {
        let (at, now) = self.begin_change([from, to])?;
        self.kernel.fs.hard_link(at[0], follow, at[1], now)
    }

    pub fn symlink(&mut self, target: &[u8], path: GuestPath) -> Result<()> {
        let (at, now) = self.begin_change([path])?;
        self.kernel.fs.symlink(text(target)?, at[0], now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;
    use crate::testing::{boot, path};

    #[test]
    fn only_a_confined_path_has_to_stay_beneath_its_directory() {
        let mut system = boot();
        let mut os = system.context(0);
        ["a", "b"].into_iter().for_each(|name| os.make_directory(path(name)).unwrap());
        os.symlink(b"/b", path("a/link")).unwrap();
        let options =
            OpenOptions { how: OpenFlags::DIRECTORY, mode: Mode::READ, flags: StatusFlags::empty() };
        let directory = os.open(path("a"), options).unwrap();
        for way_out in ["../b", "/b", "link"] {
            let [free, confined] = [Confinement::None, Confinement::Beneath].map(|confinement| {
                os.find(GuestPath { directory, bytes: way_out.as_bytes(), confinement }, true)
            });
            assert_eq!(free.unwrap(), os.find(path("b"), true).unwrap());
            assert!(matches!(confined, Err(Error::Errno(Errno::Perm))), "{way_out}");
        }
    }

    #[test]
    fn a_call_passes_its_scheduling_point_once_and_changes_nothing_before() {
        let mut system = boot();
        let mut os = system.context(0);
        os.thread.point_countdown = 1;
        assert!(matches!(os.make_directory(path("a")), Err(Error::Restart)));
        os.make_directory(path("a")).unwrap();
        os.end_call();
        assert!(matches!(os.remove_directory(path("a")), Err(Error::Restart)));
    }
}
