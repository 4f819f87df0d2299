//! What a static program has of the dynamic linker.

use super::machine;
use crate::files::{descriptors, metadata, paths};
use crate::protocol::Lack;
use crate::syscall::refuse;
use crate::text::strings::bytes;
use crate::thread::identity;
use core::cell::Cell;
use core::ffi::CStr;
use core::ptr::null_mut;
use libc::{c_char, c_int, c_void};

#[thread_local]
static ERROR: Cell<Option<&CStr>> = Cell::new(None);

/// Finds the functions that crates look up because an older libc lacks them. A table of all functions would keep them all
/// in every program.
#[unsafe(no_mangle)]
unsafe extern "C" fn dlsym(_library: *mut c_void, name: *const c_char) -> *mut c_void {
    match bytes(name) {
        b"copy_file_range" => descriptors::copy_file_range as _,
        b"getauxval" => machine::getauxval as _,
        b"getrandom" => machine::getrandom as _,
        b"gettid" => identity::gettid as _,
        b"memfd_create" => descriptors::memfd_create as _,
        b"preadv" | b"preadv64" => descriptors::preadv as _,
        b"pthread_getname_np" => identity::pthread_getname_np as _,
        b"pthread_setname_np" => identity::pthread_setname_np as _,
        b"pwritev" | b"pwritev64" => descriptors::pwritev as _,
        b"renameat2" => paths::renameat2 as _,
        b"statx" => metadata::statx as _,
        _ => {
            ERROR.set(Some(c"undefined symbol"));
            null_mut()
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn dlopen(_path: *const c_char, _flags: c_int) -> *mut c_void {
    refuse(Lack::SharedLibrary);
    ERROR.set(Some(c"shared libraries cannot be loaded"));
    null_mut()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn dlerror() -> *mut c_char {
    ERROR.take().map_or(null_mut(), |text| text.as_ptr().cast_mut())
}

/// No ELF object is loaded, so there is none to visit.
#[unsafe(no_mangle)]
unsafe extern "C" fn dl_iterate_phdr(_visit: *const c_void, _argument: *mut c_void) -> c_int {
    0
}

/// Nor is any address in one.
#[unsafe(no_mangle)]
unsafe extern "C" fn dladdr(_address: *const c_void, _info: *mut libc::Dl_info) -> c_int {
    0
}
