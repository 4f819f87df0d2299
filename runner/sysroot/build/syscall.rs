// ndwasm appends this to the root of the `libc` crate, where it shadows the variadic `syscall`.
//
// WebAssembly passes variadic arguments in a buffer, in which an `int` takes four bytes. So the callee could not tell
// two of them from one `long`. This `syscall` widens each argument where it is called, as a register does.
// It must compile in every edition, since the user's lock file chooses the version of the crate, and without a prelude,
// which the crate lacks when it is part of std.

pub use self::widening::syscall;

mod widening {
    use core::mem::{ManuallyDrop, size_of, transmute_copy};
    use core::ops::FnOnce;

    unsafe extern "C" {
        fn __ndwasm_syscall(number: i64, a: i64, b: i64, c: i64, d: i64, e: i64, f: i64) -> i64;
    }

    /// Can be called with a system call's number and up to six arguments.
    pub struct Syscall;

    #[allow(non_upper_case_globals)]
    pub const syscall: Syscall = Syscall;

    /// The value as x86-64 leaves it in a register, whose upper half a 32-bit move clears.
    #[inline(always)]
    fn widen<T>(value: T) -> i64 {
        let value = ManuallyDrop::new(value);
        // SAFETY: a variadic argument is an integer or a pointer, and no arm reads more bytes than it has.
        unsafe {
            match size_of::<T>() {
                4 => transmute_copy::<_, u32>(&value) as i64,
                _ => transmute_copy::<_, i64>(&value),
            }
        }
    }

    macro_rules! callable_with {
        ($($name:ident: $type:ident),*; $($unused:expr),*) => {
            impl<$($type),*> FnOnce<(i64, $($type),*)> for Syscall {
                type Output = i64;

                #[inline(always)]
                extern "rust-call" fn call_once(self, (number, $($name),*): (i64, $($type),*)) -> i64 {
                    // SAFETY: this stands in for an unsafe function, so its caller answers for the arguments.
                    unsafe { __ndwasm_syscall(number, $(widen($name),)* $($unused),*) }
                }
            }
        };
    }

    callable_with!(; 0, 0, 0, 0, 0, 0);
    callable_with!(a: A; 0, 0, 0, 0, 0);
    callable_with!(a: A, b: B; 0, 0, 0, 0);
    callable_with!(a: A, b: B, c: C; 0, 0, 0);
    callable_with!(a: A, b: B, c: C, d: D; 0, 0);
    callable_with!(a: A, b: B, c: C, d: D, e: E; 0);
    callable_with!(a: A, b: B, c: C, d: D, e: E, f: F;);
}
