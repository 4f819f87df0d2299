//! Saved worlds and recordings.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ndwasm::fuzzing::saved(bytes));
