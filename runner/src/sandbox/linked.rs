//! One form of a guest with its imports resolved, and each worker's own copy of that.

use super::seat::Seat;
use super::{hooks, threads, wasi};
use crate::guest::{Engines, Variant};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Weak};
use wasmtime::{Linker, Module, Result};

/// A copy costs about as much as one small run for each this many bytes of code. It is made once a worker has
/// spent as much on runs, so it never more than doubles their time.
const BYTES_A_RUN: usize = 32 << 10;
const LARGEST_COPIED: usize = 64 << 20;

/// Also gives the imports that nothing provides.
pub fn linker(module: &Module, variant: Variant) -> Result<(Linker<Seat>, Vec<String>)> {
    let mut linker = Linker::new(module.engine());
    wasi::link(&mut linker)?;
    hooks::link(&mut linker)?;
    threads::link(&mut linker, variant)?;
    let unknown = wasi::link_unknown(&mut linker, module)?;
    Ok((linker, unknown))
}

pub trait Linked: Sized {
    fn link(module: &Module) -> Result<Self>;
    fn module(&self) -> &Module;
}

/// A worker keeps a copy only of what it ran last, so copies take no more memory as there are more modules.
pub struct Latest<T> {
    of: Weak<T>,
    runs: usize,
    copy: Option<Rc<T>>,
}

impl<T: Linked> Latest<T> {
    pub const fn none() -> RefCell<Latest<T>> {
        RefCell::new(Latest { of: Weak::new(), runs: 0, copy: None })
    }

    /// Counts a run of `original`, and gives the copy to run in its place, if there is one by now.
    pub fn copy_of(&mut self, original: &Arc<T>, engines: &Engines) -> Option<Rc<T>> {
        if !std::ptr::eq(self.of.as_ptr(), Arc::as_ptr(original)) {
            *self = Latest { of: Arc::downgrade(original), runs: 0, copy: None };
        }
        let image = original.module().image_range();
        let size = image.end.addr() - image.start.addr();
        self.runs += 1;
        if self.runs == 32 + size / BYTES_A_RUN && size <= LARGEST_COPIED {
            self.copy = engines
                .copy_for_worker(original.module())
                .and_then(|module| T::link(&module).ok())
                .map(Rc::new);
        }
        self.copy.clone()
    }
}
