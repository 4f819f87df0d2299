//! What each family of system calls is given, and what it gives back.

use crate::wasm::exec::host::memory::BadPointer;
use crate::wasm::exec::state::HostCall;
use ndwasm_kernel::{self as kernel, Capability, Errno};
use syscalls::x86_64::Sysno;

/// One call as the guest has made it. An argument that is an `int` has any value in its upper half.
#[derive(Clone, Copy, Debug)]
pub struct Syscall {
    pub number: i64,
    pub args: [u64; 6],
}

impl Syscall {
    /// `None` if Linux has no call of this number.
    pub fn known(self) -> Option<Sysno> {
        Sysno::new(usize::try_from(self.number).ok()?)
    }
}

/// The call's result for the guest.
pub type Answer = kernel::Result<u64>;

/// Serves a call, or gives `None` and changes nothing if that is of another family.
pub type Family = fn(&mut HostCall, Syscall) -> Option<Answer>;

/// The answer to a call that needs something that the sandbox lacks.
pub fn lacking(call: &mut HostCall, capability: Capability) -> Answer {
    call.os.kernel.refuse(capability);
    Err(Errno::Nosys.into())
}

/// Reads a structure whose fields all have 64 bits.
pub fn read_longs<const N: usize>(call: &HostCall, address: u64) -> kernel::Result<[u64; N]> {
    let (longs, _) = call.memory.bytes(address, 8 * N as u64)?.as_chunks();
    Ok(std::array::from_fn(|index| u64::from_le_bytes(longs[index])))
}

/// Writes such a structure, and gives the answer of a call that has nothing more to do.
pub fn write_longs(call: &mut HostCall, address: u64, longs: &[u64]) -> Answer {
    let (places, _) = call.memory.bytes_mut(address, size_of_val(longs) as u64)?.as_chunks_mut();
    places.iter_mut().zip(longs).for_each(|(place, long)| *place = long.to_le_bytes());
    Ok(0)
}

impl From<BadPointer> for kernel::Error {
    fn from(_: BadPointer) -> kernel::Error {
        Errno::Fault.into()
    }
}
