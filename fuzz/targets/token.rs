//! Tokens, and the worlds in them.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ndwasm::fuzzing::token(bytes));
