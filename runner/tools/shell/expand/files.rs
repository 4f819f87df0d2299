//! Finds the paths that a pattern matches.

use crate::pattern::{Letter, Pattern};
use crate::shell::dialect::Dialect;
use crate::{system, text};

/// Sorted. It is empty if nothing matches, or if the field is no pattern.
pub fn matching(field: &[Letter], dialect: Dialect) -> Vec<String> {
    let parts =
        Vec::from_iter(field.split(|it| it.value() == '/').map(|it| Pattern::new(it, dialect.negators())));
    if parts.iter().all(|part| part.literal().is_some()) {
        return Vec::new();
    }
    let mut paths = vec![String::new()];
    for (index, part) in parts.iter().enumerate() {
        let slash = if index + 1 < parts.len() { "/" } else { "" };
        let longer = |path: String| {
            names(&path, part, dialect).into_iter().map(move |name| format!("{path}{name}{slash}"))
        };
        paths = paths.into_iter().flat_map(longer).collect();
    }
    if parts.last().is_some_and(|last| last.literal().is_some()) {
        paths.retain(|path| text::path(path).symlink_metadata().is_ok());
    }
    paths.sort();
    paths
}

fn names(directory: &str, pattern: &Pattern, dialect: Dialect) -> Vec<String> {
    if let Some(name) = pattern.literal() {
        return vec![name];
    }
    let Ok(mut names) = system::names_in(if directory.is_empty() { "." } else { directory }) else {
        return Vec::new();
    };
    names.extend([".", ".."].map(str::to_owned).into_iter().filter(|_| dialect.is_dash()));
    names.retain(|name| {
        (!name.starts_with('.') || pattern.starts_with_dot())
            && pattern.matches(&Vec::from_iter(name.chars()))
    });
    names
}
