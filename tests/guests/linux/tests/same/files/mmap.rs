//! Mappings of plain memory and of files.

use crate::common::{c, last_error, scratch};
use libc::{c_int, c_void, MAP_ANONYMOUS, MAP_FIXED, MAP_PRIVATE, MAP_SHARED, PROT_READ, PROT_WRITE};
use std::ffi::{CStr, CString};
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::{ptr, slice};

const PAGE: usize = 4_096;
const ANONYMOUS: c_int = MAP_PRIVATE | MAP_ANONYMOUS;

unsafe fn map(at: *mut u8, len: usize, flags: c_int, fd: c_int, offset: i64) -> Result<*mut u8, String> {
    let start = libc::mmap(at.cast(), len, PROT_READ | PROT_WRITE, flags, fd, offset);
    if start == libc::MAP_FAILED {
        Err(last_error())
    } else {
        Ok(start.cast())
    }
}

unsafe fn page(start: *mut u8, index: usize) -> *mut c_void {
    start.add(index * PAGE).cast()
}

#[test]
fn plain_memory_is_zeros_and_is_unmapped_in_parts() {
    unsafe {
        let start = map(ptr::null_mut(), 4 * PAGE - 1, ANONYMOUS, -1, 0).unwrap();
        assert!(
            (start as usize).is_multiple_of(PAGE)
                && slice::from_raw_parts(start, 4 * PAGE).iter().all(|byte| *byte == 0)
        );
        start.write_bytes(7, 4 * PAGE);
        show!(c(libc::madvise(page(start, 1), PAGE, libc::MADV_DONTNEED)));
        show!(map(page(start, 2).cast(), PAGE, ANONYMOUS | MAP_FIXED, -1, 0) == Ok(page(start, 2).cast()));
        show!([0, 1, 2, 3].map(|index| *page(start, index).cast::<u8>()));
        show!(
            c(libc::munmap(page(start, 0), PAGE)),
            *start.add(3 * PAGE),
            c(libc::mprotect(page(start, 1), PAGE, PROT_READ))
        );
        show!(c(libc::munmap(start.add(1).cast(), PAGE)), c(libc::munmap(page(start, 1), 3 * PAGE)));
        show!(map(ptr::null_mut(), 0, ANONYMOUS, -1, 0), map(ptr::null_mut(), PAGE, MAP_ANONYMOUS, -1, 0));
    }
}

#[test]
fn slow_unmapped_memory_is_used_again() {
    // Together they are more than a guest may have.
    for _ in 0..80 {
        unsafe {
            let start = map(ptr::null_mut(), 16 << 20, ANONYMOUS, -1, 0).unwrap();
            assert_eq!([0, 8 << 20].map(|offset| libc::munmap(start.add(offset).cast(), 8 << 20)), [0, 0]);
        }
    }
}

#[test]
fn a_mapping_grows_and_shrinks() {
    unsafe {
        let start = map(ptr::null_mut(), PAGE, ANONYMOUS, -1, 0).unwrap();
        *start = 9;
        let grown = libc::mremap(start.cast(), PAGE, 64 * PAGE, libc::MREMAP_MAYMOVE);
        assert_eq!((*grown.cast::<u8>(), *page(grown.cast(), 63).cast::<u8>()), (9, 0));
        show!(libc::mremap(grown, 64 * PAGE, PAGE, 0) == grown, c(libc::munmap(grown, PAGE)));
    }
}

#[test]
fn a_shared_mapping_and_its_file_see_each_other() {
    let _scratch = scratch();
    fs::write("file", "abcdef").unwrap();
    let file = File::options().read(true).write(true).open("file").unwrap();
    unsafe {
        let [shared, private] = [MAP_SHARED, MAP_PRIVATE]
            .map(|flags| map(ptr::null_mut(), 6, flags, file.as_raw_fd(), 0).unwrap());
        (*private.add(1), *shared) = (b'P', b'S');
        assert_eq!(fs::read("file").unwrap(), b"Sbcdef");
        file.write_all_at(b"W", 2).unwrap();
        show!(
            slice::from_raw_parts(shared, 8),
            slice::from_raw_parts(private, 8),
            c(libc::msync(shared.cast(), 6, libc::MS_SYNC))
        );
        drop(file);
        *shared.add(5) = b'L';
        show!(
            c(libc::munmap(shared.cast(), 6)),
            c(libc::munmap(private.cast(), 6)),
            fs::read_to_string("file").unwrap()
        );
        let reader = File::open("file").unwrap();
        for (fd, offset) in [(reader.as_raw_fd(), 0), (reader.as_raw_fd(), 1), (999, 0)] {
            show!(map(ptr::null_mut(), 6, MAP_SHARED, fd, offset));
        }
    }
}

#[test]
fn shared_memory_has_a_name() {
    let name = CString::new(format!("/same-as-linux-{}", std::process::id())).unwrap();
    unsafe {
        let open = |name: &CStr| {
            c(libc::shm_open(name.as_ptr(), libc::O_RDWR | libc::O_CREAT | libc::O_EXCL, 0o600))
        };
        assert_eq!(libc::close(open(&name).unwrap() as c_int), 0);
        show!(open(&name), open(c"/a/b"), [(); 2].map(|()| c(libc::shm_unlink(name.as_ptr()))));
    }
}
