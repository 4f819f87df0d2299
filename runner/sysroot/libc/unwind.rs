//! What std needs of libunwind. WebAssembly's own exceptions do the unwinding.

use libc::{c_int, c_void};

// The tag that LLVM's landing pads catch.
core::arch::global_asm!(".globl __cpp_exception", ".tagtype __cpp_exception i64", "__cpp_exception:");
// The tag of C's `longjmp`. C is compiled through bitcode, in which the linker would take it for a function.
core::arch::global_asm!(".globl __c_longjmp", ".tagtype __c_longjmp i64", "__c_longjmp:");

unsafe extern "C-unwind" {
    #[link_name = "llvm.wasm.throw"]
    fn throw(tag: c_int, exception: *mut c_void) -> !;
}

/// LLVM's number for that tag.
const CPP_EXCEPTION: c_int = 0;
/// Two values of `_Unwind_Reason_Code`.
const FOREIGN_EXCEPTION_CAUGHT: c_int = 1;
const END_OF_STACK: c_int = 5;

/// The start of an `_Unwind_Exception`.
#[repr(C)]
struct Exception {
    class: u64,
    cleanup: Option<unsafe extern "C" fn(c_int, *mut Exception)>,
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn _Unwind_RaiseException(exception: *mut Exception) -> c_int {
    throw(CPP_EXCEPTION, exception.cast())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _Unwind_DeleteException(exception: *mut Exception) {
    if let Some(cleanup) = (*exception).cleanup {
        cleanup(FOREIGN_EXCEPTION_CAUGHT, exception);
    }
}

/// A guest cannot see its own call stack, so a backtrace has no frames, and std calls it unsupported.
#[unsafe(no_mangle)]
unsafe extern "C" fn _Unwind_Backtrace(_visit: *const c_void, _argument: *mut c_void) -> c_int {
    END_OF_STACK
}

/// Defines functions that ask about a frame of a backtrace. Every program links them, though there is no frame to ask about.
macro_rules! of_no_frame {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(_frame: *mut c_void) -> usize {
            0
        }
    )*};
}

of_no_frame! { _Unwind_GetIP _Unwind_GetCFA _Unwind_FindEnclosingFunction }
