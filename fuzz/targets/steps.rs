//! The values and events that the guest SDK sends.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ndwasm::fuzzing::steps(bytes));
