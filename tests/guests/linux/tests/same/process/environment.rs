//! Environment variables.

use crate::common::{alone, c, text};
use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

#[test]
fn any_bytes_and_any_length() {
    let _alone = alone();
    let (name, long) = (OsStr::from_bytes(b"SAME_\xff"), "x".repeat(100_000));
    for value in [OsStr::from_bytes(b"\xfe=1"), OsStr::new(""), OsStr::new(&long)] {
        env::set_var(name, value);
        assert!(env::var_os(name).unwrap() == value);
        assert!(
            Vec::from_iter(env::vars_os().filter(|(listed, _)| listed == name))
                == [(name.into(), value.into())]
        );
    }
    env::remove_var(name);
    show!(env::var_os(name), env::vars_os().any(|(listed, _)| listed == name), env::var(""), env::var("A=B"));
}

#[test]
fn from_c() {
    let _alone = alone();
    let name = c"SAME_FROM_C".as_ptr();
    unsafe {
        show!(c(libc::setenv(name, c"first".as_ptr(), 0)), c(libc::setenv(name, c"ignored".as_ptr(), 0)));
        let first = libc::getenv(name);
        show!(c(libc::putenv(c"SAME_FROM_C=second".as_ptr().cast_mut())), text(libc::getenv(name)));
        assert_eq!(text(first).unwrap(), "first");
        show!(
            c(libc::setenv(c"A=B".as_ptr(), name, 1)),
            c(libc::unsetenv(c"".as_ptr())),
            c(libc::unsetenv(name)),
            libc::getenv(name)
        );
    }
}
