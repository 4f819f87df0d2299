//! File calls with any paths.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ndwasm::fuzzing::paths(bytes));
