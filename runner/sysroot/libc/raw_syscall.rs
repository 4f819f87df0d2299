//! What `libc::syscall` calls. ndwasm builds the `libc` crate so that it widens each argument to 64 bits first, since a
//! variadic function could not tell two `int`s from one `long`.

use crate::memory::mmap;
use crate::signal::handlers;
use crate::{errno, syscall, thread};

/// The calls whose state is partly in the libc go to its functions, and the rest straight to the host.
#[unsafe(no_mangle)]
unsafe extern "C" fn __ndwasm_syscall(number: i64, a: i64, b: i64, c: i64, d: i64, e: i64, f: i64) -> i64 {
    match number {
        libc::SYS_mmap => mmap::mmap(a as _, b as _, c as _, d as _, e as _, f) as i64,
        libc::SYS_munmap => mmap::munmap(a as _, b as _).into(),
        libc::SYS_mremap => mmap::mremap(a as _, b as _, c as _, d as _, core::ptr::null()) as i64,
        libc::SYS_mprotect => mmap::mprotect(a as _, b as _, c as _).into(),
        libc::SYS_msync => mmap::msync(a as _, b as _, c as _).into(),
        libc::SYS_madvise => mmap::madvise(a as _, b as _, c as _).into(),
        libc::SYS_gettid => thread::identity::gettid().into(),
        libc::SYS_prctl => thread::identity::control(a as _, b).into(),
        libc::SYS_rt_sigaction => {
            handlers::expect_some();
            checked!(number, a, b, c, d)
        }
        _ => errno::check(syscall::call(number, a, b, c, d, e, f)),
    }
}
