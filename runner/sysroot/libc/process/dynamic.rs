//! What a static program has of the dynamic linker.

use crate::protocol::Lack;
use crate::syscall::refuse;
use crate::text::strings::bytes;
use core::cell::Cell;
use core::ffi::CStr;
use core::ptr::null_mut;
use libc::{c_char, c_int, c_void};

#[thread_local]
static ERROR: Cell<Option<&CStr>> = Cell::new(None);

unsafe extern "C" {
    /// All functions of the libc, sorted by name. ndwasm makes this when it builds the sysroot.
    #[allow(improper_ctypes)]
    static __ndwasm_functions: &'static [(&'static str, unsafe extern "C" fn())];
}

/// All offsets have 64 bits, so a name that ends in `64` is the same function as the one without.
#[unsafe(no_mangle)]
unsafe extern "C" fn dlsym(_library: *mut c_void, name: *const c_char) -> *mut c_void {
    let find = |name| __ndwasm_functions.binary_search_by_key(&name, |(known, _)| known.as_bytes()).ok();
    match find(bytes(name)).or_else(|| find(bytes(name).strip_suffix(b"64")?)) {
        Some(index) => __ndwasm_functions[index].1 as _,
        None => {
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
