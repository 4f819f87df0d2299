//! The calls from the test runner to the host.

#[link(wasm_import_module = "ndwasm")]
unsafe extern "C" {
    /// The place of the test in the list, counted from 1. Zero leaves the run to libtest.
    safe fn runner_own_test() -> usize;
    /// Gives the length of the name of the world's next other test. If the name fits, it writes that and moves on.
    fn runner_other_name(buffer: *mut u8, room: usize) -> usize;
    /// Says that the other test exists. Gives one of [`crate::protocol::other`].
    pub safe fn runner_take_other() -> u32;
    pub safe fn runner_other_begins();
    pub safe fn runner_other_failed();
    /// Takes one of [`crate::protocol::end`], and the text of a panic.
    fn runner_end_test(end: u32, text: *const u8, len: usize);
}

pub fn own_test() -> Option<usize> {
    runner_own_test().checked_sub(1)
}

/// The name of the next test that this world runs before the own one, or beside it.
pub fn other_name() -> Option<Vec<u8>> {
    // SAFETY: the host writes no more bytes than it is given room for.
    let mut name = vec![0; unsafe { runner_other_name(std::ptr::null_mut(), 0) }];
    (!name.is_empty()).then(|| {
        // SAFETY: as above.
        unsafe { runner_other_name(name.as_mut_ptr(), name.len()) };
        name
    })
}

pub fn end_test(end: u32, text: &str) {
    // SAFETY: the host only reads the text.
    unsafe { runner_end_test(end, text.as_ptr(), text.len()) }
}

/// Says that the body of the own test comes next. The host puts a wrapper in this function's place, because it also has
/// to reset a global of the instance and may switch threads, and an import can do neither.
#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn __ndwasm_begin_test() {
    std::hint::black_box(());
}
