//! The functions of `ctype.h`, for the C locale.

use libc::c_int;

macro_rules! classes {
    ($($name:ident: $members:pat,)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $name(character: c_int) -> c_int {
            matches!(u8::try_from(character), Ok($members)).into()
        }
    )*};
}

classes! {
    isalnum: b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z',
    isalpha: b'A'..=b'Z' | b'a'..=b'z',
    isblank: b'\t' | b' ',
    iscntrl: 0..b' ' | 0x7f,
    isdigit: b'0'..=b'9',
    isgraph: b'!'..=b'~',
    islower: b'a'..=b'z',
    isprint: b' '..=b'~',
    ispunct: b'!'..=b'/' | b':'..=b'@' | b'['..=b'`' | b'{'..=b'~',
    isspace: b'\t'..=b'\r' | b' ',
    isupper: b'A'..=b'Z',
    isxdigit: b'0'..=b'9' | b'A'..=b'F' | b'a'..=b'f',
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tolower(character: c_int) -> c_int {
    u8::try_from(character).map_or(character, |byte| byte.to_ascii_lowercase().into())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn toupper(character: c_int) -> c_int {
    u8::try_from(character).map_or(character, |byte| byte.to_ascii_uppercase().into())
}
