//! How a tool's complaint names a file.

use crate::host::lacks;

/// What is not ASCII stays as it is, as in a locale for UTF-8.
pub fn quoted(name: &str) -> String {
    if name.chars().any(|it| it == '\'' || it.is_ascii_control()) {
        lacks(format!("a complaint about a file with the name `{name}`"));
    }
    format!("'{name}'")
}

/// With quotes only if a shell would need them.
pub fn mentioned(name: &str) -> String {
    let is_plain = !name.is_empty()
        && name.chars().all(|it| it.is_ascii_alphanumeric() || !it.is_ascii() || "%+,-./@_".contains(it));
    if is_plain { name.to_owned() } else { quoted(name) }
}
