//! The C library of `wasm64-unknown-linux-musl`. It reaches the host through one import, which `syscall.rs` has.
//!
//! A function that is not here stays an import, and a test that calls it is `unsupported` by that name. So nothing here
//! stands in for what it cannot do. Types have musl's layouts for x86-64. Where musl and glibc behave differently, this
//! follows glibc, which is what the authors of most tests have seen.
//!
//! The host relies on these rules:
//!
//! - Every mutable static starts as zeros, so that it lies after `__ndwasm_libc_statics`.
//! - An atomic instruction is a scheduling point, but for those in `lock`. Only `thread` has others.
//! - Start-up is paid for in every world. It makes one system call, and no choice.

#![no_std]
// Otherwise LLVM may turn the body of a function such as `strchr` into a call of that same function.
#![no_builtins]
#![feature(asm_experimental_arch, link_llvm_intrinsics, linkage, simd_wasm64, thread_local)]
// Nearly every line handles a caller's pointer, on the terms that POSIX sets for that function.
#![allow(internal_features, unsafe_op_in_unsafe_fn)]

// The libc is linked last, and a module's own assembly comes before its other data. So the zero-initialised statics below
// this symbol are the program's, and the rest are ours.
core::arch::global_asm!(
    ".section .bss.__ndwasm_libc_statics,\"\",@",
    ".globl __ndwasm_libc_statics",
    "__ndwasm_libc_statics:",
    ".int8 0",
    ".size __ndwasm_libc_statics, 1",
    ".text",
);

#[macro_use]
mod syscall;

mod errno;
mod files;
mod heap;
mod list;
mod lock;
mod math;
mod memory;
mod net;
mod process;
// The host and the test runner use the rest of it.
#[allow(dead_code)]
#[path = "../protocol.rs"]
mod protocol;
mod raw_syscall;
mod rounded;
mod signal;
mod text;
mod thread;
mod time;
mod unwind;
