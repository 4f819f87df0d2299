//! C's strings, characters and numbers.

use crate::common::text;
use std::hint::black_box;
use std::{io, ptr};

#[test]
fn searching_and_comparing() {
    let [whole, part, set] = black_box([c"one, two,,three", c"two", c", "].map(|string| string.as_ptr()));
    unsafe {
        assert_eq!(text(libc::strstr(whole, part)).unwrap(), "two,,three");
        show!([b',', b'x', 0]
            .map(|byte| [libc::strchr, libc::strrchr].map(|find| text(find(whole, byte.into())))));
        show!(
            text(libc::strpbrk(whole, set)),
            libc::strcspn(whole, set),
            libc::strspn(whole, part),
            libc::strnlen(whole, 4)
        );
        show!(
            text(libc::memchr(whole.cast(), b't'.into(), 9).cast()),
            text(libc::memrchr(whole.cast(), b'o'.into(), 9).cast())
        );
        show!(
            libc::strcmp(whole, part).signum(),
            libc::strncmp(whole.add(5), part, 3),
            libc::strcasecmp(part, c"TWO".as_ptr())
        );
    }
}

#[test]
fn copying_and_splitting() {
    let (mut buffer, mut rest) = ([1; 16], ptr::null_mut());
    let start = black_box(buffer.as_mut_ptr());
    unsafe {
        libc::strncpy(start, c",a,,b".as_ptr(), 7);
        libc::strncat(start, c"c,def".as_ptr(), 3);
        let copy = libc::strdup(start);
        assert_eq!(text(copy).unwrap(), ",a,,bc,d");
        libc::free(copy.cast());
        show!(
            [start, rest, rest, rest].map(|from| text(libc::strtok_r(from, c",".as_ptr(), &mut rest))),
            buffer
        );
    }
}

#[test]
fn classes_of_characters() {
    use libc::*;
    for class in [
        isalnum, isalpha, isblank, iscntrl, isdigit, isgraph, islower, isprint, ispunct, isspace, isupper,
        isxdigit,
    ] {
        show!(String::from_iter(
            (0..=255).filter(|byte| unsafe { class((*byte).into()) } != 0).map(|byte: u8| byte as char)
        ));
    }
    assert_eq!(
        unsafe { [toupper(b'a'.into()), tolower(b'Z'.into()), tolower(-1)] },
        [b'A'.into(), b'z'.into(), -1]
    );
}

#[test]
fn integers() {
    let cases = [
        (c" -42x", 10),
        (c"0x1F", 0),
        (c"0x", 16),
        (c"0178", 0),
        (c"zz", 36),
        (c"+", 10),
        (c"9223372036854775808", 10),
        (c"-99999999999999999999999", 0),
    ];
    for (number, base) in black_box(cases) {
        let mut end = ptr::null_mut();
        unsafe {
            *libc::__errno_location() = 0;
            let values = (
                libc::strtol(number.as_ptr(), &mut end, base),
                libc::strtoul(number.as_ptr(), ptr::null_mut(), base),
            );
            show!((values, io::Error::last_os_error().raw_os_error(), text(end)));
        }
    }
    assert_eq!(unsafe { libc::atoi(black_box(c"12 monkeys".as_ptr())) }, 12);
}
