//! Function names: readable ones for people, and plain paths to match against.

/// The name without its hash or crate ids.
pub fn readable(symbol: &str) -> String {
    let of_cpp = || cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok();
    let is_cpp = symbol.starts_with("_Z") && !is_rust(symbol);
    is_cpp.then(of_cpp).flatten().unwrap_or_else(|| format!("{:#}", rustc_demangle::demangle(symbol)))
}

pub fn is_rust(symbol: &str) -> bool {
    rustc_demangle::try_demangle(symbol).is_ok()
}

/// A readable name as a path that is the same under both of Rust's manglings: without generic
/// arguments, with `<Type as Trait>::f` as `Type::f`, and with every closure as `{closure}`.
pub fn path(readable: &str) -> String {
    let mut path = String::with_capacity(readable.len());
    let (mut hidden, mut in_trait) = (0_usize, false);
    let mut rest = readable.strip_prefix('<').unwrap_or(readable);
    while let Some(letter) = rest.chars().next() {
        let mut used = letter.len_utf8();
        match letter {
            '-' if rest.starts_with("->") => used = 2,
            '<' => hidden += 1,
            '>' if hidden > 0 => hidden -= 1,
            '>' => in_trait = false,
            _ if hidden > 0 || in_trait => {}
            ' ' if rest.starts_with(" as ") => in_trait = true,
            '{' if rest.trim_start_matches('{').starts_with("closure") => {
                path.push_str("{closure}");
                used = rest.find("::").unwrap_or(rest.len());
            }
            ':' if path.ends_with("::") => {}
            _ => path.push(letter),
        }
        rest = &rest[used..];
    }
    path.truncate(path.trim_end_matches(':').len());
    path
}

#[cfg(test)]
mod tests {
    use super::path;

    #[test]
    fn both_manglings_give_one_path() {
        let closure = "std::hash::random::RandomState::new::{closure}";
        assert_eq!(path("std::hash::random::RandomState::new::{{closure}}"), closure);
        assert_eq!(path("<std::hash::random::RandomState>::new::{closure#0}"), closure);
        assert_eq!(path("a::Lazy<T>::initialize"), "a::Lazy::initialize");
        assert_eq!(path("<a::Lazy<b::Cell<u8>>>::initialize::<fn() -> u8>"), "a::Lazy::initialize");
        assert_eq!(path("<a::Source as a::Seeds<u8>>::next"), "a::Source::next");
    }
}
