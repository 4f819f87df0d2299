//! Linux's system calls with any arguments.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(ndwasm::fuzzing::syscalls(bytes)));
