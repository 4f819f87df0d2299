//! The value on which the generated bindings make their calls.

use super::convert;
use crate::wasm::exec::host::guest_info::GuestInfo;
use crate::wasm::module::features::StartupEnvironment;
use crate::wasm::type_map::TypeMap;
use ndwasm_kernel::{self as kernel, Context};
use wasmtime_wasi::p1::types::{Errno, Error};

pub type Result<T> = std::result::Result<T, Error>;

pub struct Wasi<'a> {
    pub(super) os: Context<'a>,
    pub(super) locals: &'a mut TypeMap,
    pub(super) guest: &'a GuestInfo,
    /// Whether the call is to be made again. The bindings know only results and errors, so they are given an error,
    /// for which they write nothing to the guest's memory.
    pub(super) must_repeat: bool,
}

/// The guest asks twice, for the size and then for the text, and both answers must be of one list.
#[derive(Default)]
struct EnvironmentList(Option<Vec<String>>);

impl<'a> Wasi<'a> {
    pub fn new(os: Context<'a>, locals: &'a mut TypeMap, guest: &'a GuestInfo) -> Wasi<'a> {
        Wasi { os, locals, guest, must_repeat: false }
    }

    /// Makes a call on the kernel, and encodes its error.
    pub(super) fn call<T>(&mut self, call: impl FnOnce(&mut Context) -> kernel::Result<T>) -> Result<T> {
        let error = match call(&mut self.os) {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        match error {
            kernel::Error::Errno(errno) => return Err(convert::errno(errno).into()),
            kernel::Error::Stop(stop) => return Err(Error::trap(stop.into())),
            kernel::Error::Blocked(wait) => self.os.block(wait).map_err(|stop| Error::trap(stop.into()))?,
            kernel::Error::Restart => {}
        }
        self.must_repeat = true;
        Err(Errno::Again.into())
    }

    /// The environment variables that the guest starts with, each as `NAME=value`.
    pub(super) fn environment(&mut self) -> &[String] {
        if let Some(inherited) = self.os.process.environment.inherited() {
            return self.locals.entry::<EnvironmentList>().0.insert(inherited);
        }
        let list = |os: &mut Context| os.process.environment.list(&mut os.kernel.oracle);
        match self.guest.features.startup_environment {
            StartupEnvironment::Baseline => self.os.process.environment.baseline(),
            reader => self.locals.entry::<EnvironmentList>().0.get_or_insert_with(|| match reader {
                StartupEnvironment::ReadByRuntime => self.os.as_runtime(list),
                _ => list(&mut self.os),
            }),
        }
    }
}
