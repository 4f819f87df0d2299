//! Linux's names are any bytes but zero, and reports and recordings need text. So the file system keeps names as text,
//! in which a byte that is not UTF-8 is a zero and then the character with that byte's number.

use std::borrow::Cow;

const ESCAPE: char = '\0';

/// `bytes` must have no zero.
pub fn from_bytes(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().flat_map(|byte| [ESCAPE, char::from(*byte)]));
    }
    text.into()
}

fn unescape<'a>(text: &'a str, put: impl Fn(&mut Vec<u8>, u8)) -> Cow<'a, [u8]> {
    let mut pieces = text.split(ESCAPE);
    let mut bytes = Cow::from(pieces.next().unwrap_or_default().as_bytes());
    for piece in pieces {
        let mut rest = piece.chars();
        rest.next().into_iter().for_each(|escaped| put(bytes.to_mut(), escaped as u8));
        bytes.to_mut().extend(rest.as_str().as_bytes());
    }
    bytes
}

pub fn to_bytes(text: &str) -> Cow<'_, [u8]> {
    unescape(text, Vec::push)
}

/// For people to read, with `\xff` for such a byte.
pub fn shown(text: &str) -> Cow<'_, str> {
    match unescape(text, |bytes, byte| bytes.extend(byte.escape_ascii())) {
        Cow::Borrowed(_) => text.into(),
        Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
    }
}

/// What follows the last slash.
pub fn last(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// The names of a path from the root, with `.` and `..` worked out.
pub fn split(path: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => _ = names.pop(),
            _ => names.push(name),
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back() {
        for bytes in [&b"plain"[..], "caf\u{e9}".as_bytes(), b"caf\xe9", b"\xff\xfe/\xc3\xa9\xc3"] {
            assert_eq!(to_bytes(&from_bytes(bytes)), bytes);
        }
        assert_eq!(shown(&from_bytes(b"caf\xe9 \xc3\xa9")), "caf\\xe9 \u{e9}");
    }
}
