//! Prepares a child process for a program that was built for WASI.

use crate::context::Context;
use crate::error::{Capability, Result};
use crate::fd::description::{Mode, StatusFlags};
use crate::fd::directory::Directory;
use crate::fd::table::Fd;
use crate::fs::name;
use crate::fs::node::ROOT;

/// WASI's libraries look for preopened directories from here on, up to the first descriptor that is none.
const FIRST_PREOPEN: Fd = 3;

/// How a program for WASI learns its working directory, which WASI itself lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DirectorySource {
    /// Hooks on its libc read it from the process, or it uses no paths.
    #[default]
    Hooks,
    /// It reads `PWD`.
    Variable,
    /// It takes itself to be in the root.
    Nothing,
}

impl Context<'_> {
    /// WASI has no absolute paths, so the program gets the root as a preopened directory.
    pub fn prepare_for_wasi(&mut self, source: DirectorySource) -> Result<()> {
        let root = Directory::preopened_root(&mut self.with_descriptions().0);
        let root = self.add_description(Box::new(root), Mode::READ, StatusFlags::empty());
        // What it has inherited there stays open, since the other end of a pipe would see it close.
        if let Some(inherited) = self.process.descriptors.replace(FIRST_PREOPEN, root) {
            self.process.descriptors.insert(inherited, FIRST_PREOPEN)?;
        }
        let directory = self.working_node()?;
        let path = self.kernel.fs.path_of(directory)?;
        match source {
            DirectorySource::Variable => {
                self.process.environment.add_inherited(b"PWD", &name::to_bytes(&path))
            }
            DirectorySource::Nothing if directory != ROOT => {
                self.kernel
                    .refuse(Capability::Feature("a working directory for a WASI module that has no names"));
            }
            DirectorySource::Nothing | DirectorySource::Hooks => {}
        }
        self.process.working_directory = Some(path.into());
        Ok(())
    }
}
