//! Looks through a package's source for unsafe Rust and for C.

use proc_macro2::{TokenStream, TokenTree};
use std::fs;
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

const C_ENDINGS: [&str; 4] = ["c", "cc", "cpp", "cxx"];

pub fn package_has_any(package: &Path) -> bool {
    // Cargo marks its target directories so.
    let is_cache =
        |entry: &DirEntry| entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
    let is_source = |entry: &DirEntry| {
        let is_hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        !(is_hidden || is_cache(entry))
    };
    let mut files = WalkDir::new(package).into_iter().filter_entry(is_source).flatten();
    files.any(|file| match file.path().extension().and_then(|ending| ending.to_str()) {
        Some("rs") => fs::read_to_string(file.path()).is_ok_and(|text| rust_has_any(&text)),
        ending => ending.is_some_and(|ending| C_ENDINGS.contains(&ending)),
    })
}

fn rust_has_any(text: &str) -> bool {
    text.contains("unsafe") && text.parse().ok().is_none_or(has_keyword)
}

fn has_keyword(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => word == "unsafe",
        TokenTree::Group(group) => has_keyword(group.stream()),
        TokenTree::Punct(_) | TokenTree::Literal(_) => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_keyword_counts() {
        assert!(rust_has_any("fn f() { g(|| unsafe { h() }) }"));
        assert!(!rust_has_any(
            "#![forbid(unsafe_code)]\n/// Not unsafe.\nfn f() { g(\"unsafe\") } // unsafe"
        ));
    }
}
