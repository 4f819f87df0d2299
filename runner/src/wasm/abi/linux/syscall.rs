//! What each family of system calls is given, and what it gives back.

use crate::wasm::exec::host::memory::BadPointer;
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::{self as kernel, Errno};

/// One call as the guest has made it. An argument that is an `int` has any value in its upper half.
#[derive(Clone, Copy, Debug)]
pub struct Syscall {
    pub number: i64,
    pub args: [u64; 6],
}

/// The call's result for the guest.
pub type Answer = kernel::Result<u64>;

/// Serves a call, or gives `None` and changes nothing if that is of another family.
pub type Family = fn(&mut HostCall, Syscall) -> Option<Answer>;

impl From<BadPointer> for kernel::Error {
    fn from(_: BadPointer) -> kernel::Error {
        Errno::Fault.into()
    }
}
