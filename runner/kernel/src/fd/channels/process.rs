//! A pidfd: a descriptor that stands for a process, and is readable once that has ended.

use crate::error::Result;
use crate::fd::object::{Object, Services};
use crate::fd::readiness::{DescriptionId, Polled, Readiness};
use crate::fs::node::Unnamed;
use crate::process::table::ProcessIndex;
use crate::trace::event::Resource;

pub(crate) struct ProcessHandle {
    pub process: ProcessIndex,
    /// That of the process's program.
    pub name: String,
    pub has_ended: bool,
}

impl Object for ProcessHandle {
    fn resource(&self) -> Option<Resource<'static>> {
        Some(Resource::ThreadLife)
    }

    fn describe(&self, _: &Services) -> String {
        format!("the pidfd of `{}`", self.name)
    }

    fn unnamed(&self, _: DescriptionId) -> Unnamed {
        Unnamed::Anonymous("[pidfd]")
    }

    fn poll(&self, _: &Services) -> Result<Polled> {
        Ok(Polled {
            readiness: if self.has_ended { Readiness::READABLE } else { Readiness::empty() },
            bytes: 0,
        })
    }
}
