//! Reads a whole file, for the libc's own lookups.

use crate::errno::{Result, decode};
use crate::list::List;
use core::ffi::CStr;

pub unsafe fn read_file(path: &CStr) -> Result<List<u8>> {
    let fd = decode(syscall!(libc::SYS_openat, libc::AT_FDCWD, path.as_ptr(), libc::O_CLOEXEC))?;
    let (mut content, mut buffer) = (List::new(), [0_u8; 1_024]);
    let result = loop {
        match decode(syscall!(libc::SYS_read, fd, buffer.as_mut_ptr(), buffer.len())) {
            Ok(0) => break Ok(content),
            Err(libc::EINTR) => {}
            read => {
                if let Err(error) = read.and_then(|len| content.extend(&buffer[..len])) {
                    break Err(error);
                }
            }
        }
    };
    syscall!(libc::SYS_close, fd);
    result
}
