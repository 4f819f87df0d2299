//! The fixed part of the tree, while it is put together.

use super::host::MountSource;
use crate::fs::name;
use crate::fs::node::{Device, Permissions, Special};
use crate::process::program::ProgramId;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Layout {
    /// It takes the place of `fixed` and `permissions`.
    pub mount: Option<MountSource>,
    pub fixed: Fixed,
    /// `None` for what is the user's, with the usual bits.
    pub permissions: Option<Permissions>,
    pub special: Option<Special>,
    pub children: BTreeMap<String, Layout>,
}

#[derive(Default)]
pub enum Fixed {
    #[default]
    Directory,
    /// A directory with so many children that they are laid out only when a run first looks into it.
    Lazy(fn() -> Layout),
    Device(Device),
    File(&'static [u8]),
    /// It hides what a mount has at its place.
    Program(ProgramId),
    Link(String),
}

impl Layout {
    /// What is at a path. Missing directories are added on the way.
    pub fn at(&mut self, path: &str) -> &mut Layout {
        name::split(path)
            .into_iter()
            .fold(self, |tree, name| tree.children.entry(name.to_owned()).or_default())
    }
}
