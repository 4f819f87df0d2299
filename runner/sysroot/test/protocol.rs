//! What the test runner and the host agree on, besides the imports in `host.rs`. Both include this file.

/// With this as its first argument, a test binary prints this word, a field with the number of its tests, and these
/// fields for each: its name, whether it is ignored, the reason for that, whether it should panic, whether with a certain
/// text, that text, its file, its line and its column. A field is its length in bytes, a colon and its text.
pub const DESCRIBE: &str = "--ndwasm-describe";

/// How the other test of a world is to run.
pub mod other {
    pub const BEFORE: u32 = 0;
    pub const BESIDE: u32 = 1;
}

/// How a test has ended.
pub mod end {
    pub const RETURNED_OK: u32 = 0;
    pub const RETURNED_ERROR: u32 = 1;
    pub const PANICKED_WITH_TEXT: u32 = 2;
    pub const PANICKED_WITH_VALUE: u32 = 3;
}
