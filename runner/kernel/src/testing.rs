//! What the unit tests share: a machine on which calls are made by hand.

use crate::calls::files::paths::GuestPath;
use crate::config::{Config, Preopen};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::fd::object::ReadBuffer;
use crate::fd::table::Fd;
use crate::fs::base::Contents;
use crate::fs::path::Confinement;
use crate::limits::Limits;
use crate::personality::Personality;
use crate::sched::wait::ThreadId;
use crate::system::{Boot, System};
use ndwasm_model::{Oracle, Trace, World};
use std::fmt::Debug;
use std::sync::Arc;

const ROOT_FD: Fd = 3;

/// A machine in the baseline world, with the root open.
pub fn boot() -> System {
    boot_as(Personality::Wasi)
}

pub fn boot_as(personality: Personality) -> System {
    boot_in(personality, World::BASELINE)
}

pub fn boot_in(personality: Personality, world: World) -> System {
    let root = Preopen { name: "/".to_owned(), path: ".".to_owned() };
    let config = Config {
        personality,
        limits: Limits::default(),
        now: 0,
        is_hurried: false,
        root: Contents { personality, ..Contents::default() }.root().unwrap(),
        stdin: Arc::default(),
        environment: Arc::default(),
        working_directory: None,
        programs: 1,
        preopens: Vec::from_iter((personality == Personality::Wasi).then_some(root)),
    };
    let oracle = Oracle::new("test", world, Trace::Nothing);
    System::boot(Arc::new(config), Boot { oracle, args: Vec::new(), is_real: false, live_output: None })
}

/// A path from the root.
pub fn path(path: &str) -> GuestPath<'_> {
    GuestPath { directory: Some(ROOT_FD), bytes: path.as_bytes(), confinement: Confinement::None }
}

/// A path from the working directory.
pub fn relative(text: &str) -> GuestPath<'_> {
    GuestPath { directory: None, ..path(text) }
}

impl ReadBuffer for Vec<u8> {
    fn capacity(&self) -> usize {
        64
    }

    fn fill_after(&mut self, filled: usize, bytes: &[u8]) {
        self.truncate(filled);
        self.extend_from_slice(bytes);
    }
}

pub fn read(os: &mut Context, fd: Fd) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    os.read(fd, &mut bytes, None).map(|_| bytes)
}

/// Makes a call that must block, as the running `thread`, and blocks it as the executor would.
#[track_caller]
pub fn block_on<T: Debug>(
    system: &mut System,
    thread: ThreadId,
    call: impl FnOnce(&mut Context) -> Result<T>,
) {
    assert_eq!(system.kernel.scheduler.current(), Some(thread));
    let mut os = system.context(thread);
    match call(&mut os) {
        Err(Error::Blocked(wait)) => os.block(wait).unwrap(),
        other => panic!("it did not block: {other:?}"),
    }
}

/// Makes a call for the last time.
pub fn finish<T>(
    system: &mut System,
    thread: ThreadId,
    call: impl FnOnce(&mut Context) -> Result<T>,
) -> Result<T> {
    let mut os = system.context(thread);
    let result = call(&mut os);
    os.end_call();
    result
}
