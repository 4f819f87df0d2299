//! What all calls with a path share, and the working directory that a path may start from.

use crate::context::Context;
use crate::error::Capability;
use crate::error::{Errno, Error, Result};
use crate::fd::description::Descriptions;
use crate::fd::directory::Directory;
use crate::fd::table::{DescriptorTable, Fd};
use crate::fs::name;
use crate::fs::node::{Access, FileType, NodeId, ROOT, Stamp};
use crate::fs::path::{At, Base, Confinement, Opened, ProcessLinks};
use crate::fs::tree::FileSystem;
use crate::kernel::Kernel;
use crate::trace::event::{AccessKind, Resource};
use std::borrow::Cow;

/// A longer path is refused unread, so an adapter need not look at more than one byte past this. The file system's own
/// limit is a quarter of it.
pub const MOST_PATH_BYTES: usize = 1 << 14;

/// A path as the guest gave it, and the open directory that it starts from.
#[derive(Clone, Copy)]
pub struct GuestPath<'a> {
    /// `None` is the working directory.
    pub directory: Option<Fd>,
    pub bytes: &'a [u8],
    pub confinement: Confinement,
}

/// What a call is about that has one form for paths and one for descriptors.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// `follow` says whether to follow a link at the path's end.
    Path {
        path: GuestPath<'a>,
        follow: bool,
    },
    Descriptor(Fd),
    WorkingDirectory,
}

/// Reads the clock for a file that changes now. That moves time on, so a call does it once at most.
pub(super) type Now<'a> = &'a mut dyn FnMut() -> Stamp;

struct Links<'a> {
    table: &'a DescriptorTable,
    descriptions: &'a Descriptions,
    working_directory: Option<NodeId>,
    initial_directory: &'a str,
    executable: Option<NodeId>,
}

impl ProcessLinks for Links<'_> {
    fn descriptor(&self, fd: Fd) -> Option<Opened> {
        let id = self.table.get(fd).ok()?;
        let object = self.descriptions.object(id)?;
        Some(object.known_node().map_or(Opened::Other(object.unnamed(id)), Opened::Node))
    }

    fn working_directory(&self) -> Option<NodeId> {
        self.working_directory
    }

    fn executable(&self) -> Option<NodeId> {
        self.executable
    }

    fn initial_directory(&self) -> &str {
        self.initial_directory
    }
}

/// What a real Linux may have at this path, and ours lacks.
fn lack_at(path: &str) -> Option<&'static str> {
    let is_in = |directories: &[&str]| directories.iter().any(|directory| path.starts_with(directory));
    if is_in(&["/proc/", "/sys/"]) && !is_in(&["/proc/self/fd/"]) {
        return Some("a file of `/proc` or `/sys`");
    }
    is_in(&["/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/"]).then_some("a program of the system")
}

impl Context<'_> {
    /// WASI's names are UTF-8, as on macOS.
    pub(super) fn text<'p>(&self, bytes: &'p [u8]) -> Result<Cow<'p, str>> {
        match bytes.len() {
            len if len > MOST_PATH_BYTES => Err(Errno::Nametoolong.into()),
            _ if self.kernel.fs.is_linux() => Ok(name::from_bytes(bytes)),
            _ => Ok(str::from_utf8(bytes).map_err(|_| Errno::Ilseq)?.into()),
        }
    }

    /// Each call that takes a path begins with this, since another thread could see what it does.
    pub(super) fn begin_path_call(&mut self) -> Result<()> {
        self.point_before_call(Resource::AnyFile)?;
        self.kernel.work.file_calls += 1;
        Ok(())
    }

    fn note_path(&mut self, path: &str, kind: AccessKind) {
        let name = path.trim_end_matches('/');
        self.note_access(Resource::Path(name), kind);
        // A change to a name also changes what its directory lists.
        if let (Some((parent, _)), AccessKind::Write) = (name.rsplit_once('/'), kind) {
            self.note_access(Resource::Path(parent), kind);
        }
    }

    /// Notes a path in its absolute form, so that two tests which spell it differently are seen to share it.
    fn note_path_from(&mut self, base: NodeId, path: &str, kind: AccessKind) {
        if self.kernel.events.has_readers() {
            let base = self.kernel.fs.path_of(base).unwrap_or_default();
            self.note_path(&format!("/{}", name::split(&format!("{base}/{path}")).join("/")), kind);
        }
    }

    pub(super) fn note_node(&mut self, node: NodeId, kind: AccessKind) {
        self.note_path_from(node, "", kind);
    }

    /// Finds the directory that a path starts from, and notes that the path is used.
    fn start_of(&mut self, path: GuestPath, text: &str, kind: AccessKind) -> Result<Base> {
        let base = match path.directory {
            Some(fd) if !self.kernel.fs.is_linux() => {
                self.note_path(text, kind);
                let (mut services, directory) = self.object::<Directory>(fd)?;
                return directory.look_up(&mut services).map(Ok);
            }
            _ if text.starts_with('/') => Ok(ROOT),
            Some(fd) if self.process.descriptors.get(fd).is_err() => Err(Errno::Badf),
            Some(fd) => self.node(fd)?.ok_or(Errno::Notdir),
            None => Ok(self.working_node()?),
        };
        if let Ok(base) = base {
            self.note_path_from(base, text, kind);
        }
        Ok(base)
    }

    /// Does something with paths, in a call that has begun. `kind` is what it does to them.
    pub(super) fn on_paths<const N: usize, T>(
        &mut self,
        paths: [GuestPath; N],
        kind: AccessKind,
        act: impl FnOnce(&mut FileSystem, [At; N], Now) -> Result<T>,
    ) -> Result<T> {
        let mut starts: [(Base, Cow<str>); N] = std::array::from_fn(|_| (Ok(ROOT), Cow::default()));
        for (path, (base, text)) in paths.into_iter().zip(&mut starts) {
            *text = self.text(path.bytes)?;
            *base = self.start_of(path, text, kind)?;
        }
        let Kernel { fs, descriptions, clock, oracle, .. } = &mut *self.kernel;
        let links = Links {
            table: &self.process.descriptors,
            descriptions,
            executable: self.process.executable,
            working_directory: self.process.path_state.working_directory,
            initial_directory: initial_directory(self.process.working_directory.as_deref()),
        };
        let process = fs.is_linux().then_some(&links as &dyn ProcessLinks);
        let at = |index: usize| {
            let (base, path) = &starts[index];
            At { base: *base, path, confinement: paths[index].confinement, process }
        };
        let result = act(fs, std::array::from_fn(at), &mut || Stamp::Elapsed(clock.tick(oracle)));
        if process.is_some()
            && matches!(result, Err(Error::Errno(Errno::Noent)))
            && let Some(lack) = starts.iter().find_map(|(_, path)| lack_at(path))
        {
            self.kernel.refuse(Capability::Feature(lack));
        }
        result
    }

    /// Begins a call on a subject, and gives its node. `None` for what is not in the file system.
    pub(crate) fn find(&mut self, subject: Subject, kind: AccessKind) -> Result<Option<NodeId>> {
        match subject {
            Subject::Path { path, follow } => {
                self.begin_path_call()?;
                self.on_paths([path], kind, |fs, [at], _| fs.find(at, follow)).map(Some)
            }
            Subject::Descriptor(fd) => self.node(fd),
            Subject::WorkingDirectory => self.working_node().map(Some),
        }
    }

    pub(crate) fn working_node(&mut self) -> Result<NodeId> {
        self.note_access(Resource::WorkingDirectory, AccessKind::Read);
        if let Some(node) = self.process.path_state.working_directory {
            return Ok(node);
        }
        let path = initial_directory(self.process.working_directory.as_deref());
        let node = self.kernel.fs.find(At::configured(path), true)?;
        self.kernel.fs.hold(node);
        Ok(*self.process.path_state.working_directory.insert(node))
    }

    /// The absolute path of the working directory.
    pub fn working_directory(&mut self) -> Result<Vec<u8>> {
        self.begin_path_call()?;
        let node = self.working_node()?;
        if self.kernel.fs.is_gone(node) {
            return Err(Errno::Noent.into());
        }
        Ok(name::to_bytes(&self.kernel.fs.path_of(node)?).into_owned())
    }

    pub fn change_directory(&mut self, subject: Subject) -> Result<()> {
        // Other threads see this change even if it is made through a descriptor.
        if !matches!(subject, Subject::Path { .. }) {
            self.begin_path_call()?;
        }
        let node = self.find(subject, AccessKind::Read)?;
        let fs = &mut self.kernel.fs;
        let node = node.filter(|node| fs.file_type(*node) == FileType::Directory).ok_or(Errno::Notdir)?;
        fs.check_access(node, Access::EXECUTE)?;
        fs.hold(node);
        if let Some(old) = self.process.path_state.working_directory.replace(node) {
            fs.release(old);
        }
        self.note_access(Resource::WorkingDirectory, AccessKind::Write);
        Ok(())
    }

    /// Gives the old mask.
    pub fn set_umask(&mut self, mask: u16) -> Result<u16> {
        self.point_before_call(Resource::AnyFile)?;
        self.note_access(Resource::Umask, AccessKind::Write);
        Ok(std::mem::replace(&mut self.process.path_state.umask, mask & 0o777))
    }

    /// The permission bits that a new file gets if it asks for these.
    pub(super) fn masked(&mut self, bits: u16) -> u16 {
        if self.kernel.fs.is_linux() {
            self.note_access(Resource::Umask, AccessKind::Read);
        }
        bits & !self.process.path_state.umask
    }
}

fn initial_directory(configured: Option<&str>) -> &str {
    configured.filter(|path| !path.is_empty()).unwrap_or("/")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calls::files::open::OpenOptions;
    use crate::fs::RenameMode;
    use crate::fs::open::OpenFlags;
    use crate::personality::Personality;
    use crate::testing::{boot, boot_as, path, relative};
    use crate::trace::access_set::AccessSet;

    #[test]
    fn only_a_confined_path_has_to_stay_beneath_its_directory() {
        let mut system = boot();
        let mut os = system.context(0);
        ["a", "b"].into_iter().for_each(|name| os.make_directory(path(name), 0o777).unwrap());
        os.symlink(b"/b", path("a/link")).unwrap();
        let directory = Some(os.open(path("a"), OpenOptions::reading(OpenFlags::DIRECTORY)).unwrap());
        let mut find = |path| os.find(Subject::Path { path, follow: true }, AccessKind::Read);
        for way_out in ["../b", "/b", "link"] {
            let [free, confined] = [Confinement::None, Confinement::Beneath]
                .map(|confinement| find(GuestPath { directory, bytes: way_out.as_bytes(), confinement }));
            assert_eq!(free.unwrap(), find(path("b")).unwrap());
            assert!(matches!(confined, Err(Error::Errno(Errno::Perm))), "{way_out}");
        }
    }

    #[test]
    fn a_call_passes_its_scheduling_point_once_and_changes_nothing_before() {
        let mut system = boot();
        let mut os = system.context(0);
        os.thread.point_countdown = 1;
        assert!(matches!(os.make_directory(path("a"), 0o777), Err(Error::Restart)));
        os.make_directory(path("a"), 0o777).unwrap();
        os.end_call();
        assert!(matches!(os.remove_directory(path("a")), Err(Error::Restart)));
    }

    #[test]
    fn the_working_directory_follows_a_rename_and_outlasts_its_name() {
        let mut system = boot_as(Personality::Linux);
        let mut os = system.context(0);
        os.make_directory(relative("tmp/old"), 0o777).unwrap();
        os.change_directory(Subject::Path { path: relative("tmp/old"), follow: true }).unwrap();
        os.rename(relative("../old"), relative("/tmp/new"), RenameMode::Replace).unwrap();
        assert_eq!(os.working_directory().unwrap(), b"/tmp/new");
        os.remove_directory(relative("../new")).unwrap();
        assert!(matches!(os.working_directory(), Err(Error::Errno(Errno::Noent))));
        assert_eq!(os.read_link(relative("/proc/self/cwd")).unwrap(), b"/tmp/new (deleted)");
        os.change_directory(Subject::Path { path: relative(".."), follow: true }).unwrap();
        assert_eq!(os.working_directory().unwrap(), b"/tmp");
    }

    #[test]
    fn a_path_is_noted_in_one_form_however_it_is_spelled() {
        let mut system = boot_as(Personality::Linux);
        system.kernel.events.subscribe(AccessSet::default());
        let mut os = system.context(0);
        os.change_directory(Subject::Path { path: relative("/tmp"), follow: true }).unwrap();
        os.make_directory(relative("./a/"), 0o777).unwrap();
        let written = [Resource::WorkingDirectory, Resource::Path("/tmp/a"), Resource::Path("/tmp")];
        assert_eq!(system.kernel.events.take::<AccessSet>().writes, written.map(Resource::key).into());
    }
}
