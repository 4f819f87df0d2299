//! C's allocator.

use crate::common::last_error;
use std::hint::black_box;
use std::{ptr, slice, thread};

#[test]
fn blocks_are_aligned_and_keep_their_bytes() {
    unsafe {
        for size in [1, 24, 1_000, 200_000] {
            let block = libc::calloc(size, 1).cast::<u8>();
            assert!(
                (block as usize).is_multiple_of(16)
                    && slice::from_raw_parts(block, size).iter().all(|byte| *byte == 0)
            );
            block.write_bytes(7, size);
            let grown = libc::realloc(block.cast(), 3 * size).cast::<u8>();
            assert!((grown as usize).is_multiple_of(16) && *grown.add(size - 1) == 7);
            libc::free(grown.cast());
        }
        let mut block = ptr::null_mut();
        show!(
            libc::posix_memalign(&mut block, 24, 1),
            libc::posix_memalign(&mut block, 1 << 16, 1),
            block as usize % (1 << 16)
        );
        libc::free(block);
        libc::free(ptr::null_mut());
        show!(black_box(libc::calloc(usize::MAX, 2)), last_error(), black_box(libc::malloc(usize::MAX - 8)));
    }
}

#[test]
fn threads_allocate_side_by_side() {
    let fill = |byte: u8| Vec::from_iter((0..500).map(|len| vec![byte; len]));
    let threads = [1, 2, 3].map(|byte| (byte, thread::spawn(move || fill(byte))));
    for (byte, thread) in threads {
        assert!(thread.join().unwrap() == fill(byte));
    }
}
