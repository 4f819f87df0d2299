//! The file in which rustc lists what a crate was made from.

use super::placeholder::COMPILERS_VARIABLE;
use std::path::{Path, PathBuf};
use std::{fs, io};

#[derive(Debug, Default, PartialEq)]
pub struct DepInfo {
    /// The crate's root comes first.
    pub files: Vec<PathBuf>,
    /// The environment variables that it read, each with its value as rustc escapes it.
    variables: Vec<(String, Option<String>)>,
}

impl DepInfo {
    /// A file that is missing lists nothing.
    pub fn read(path: &Path) -> DepInfo {
        DepInfo::parse(&fs::read_to_string(path).unwrap_or_default())
    }

    fn parse(text: &str) -> DepInfo {
        let mut info = DepInfo::default();
        for line in text.lines() {
            match line.strip_prefix("# env-dep:").map(|it| (it, it.split_once('='))) {
                Some((_, Some((name, value)))) => {
                    info.variables.push((name.to_owned(), Some(value.to_owned())))
                }
                Some((name, None)) => info.variables.push((name.to_owned(), None)),
                // Each source also has a rule of its own, with nothing after the colon.
                None => info.files.extend(line.strip_suffix(':').map(|file| file.replace("\\ ", " ").into())),
            }
        }
        info
    }

    /// Whether all of it is still as it was when `output` was written.
    pub fn is_older_than(&self, output: &Path) -> bool {
        let changed = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        let escaped = |value: String| value.replace('\\', r"\\").replace('\n', r"\n").replace('\r', r"\r");
        self.files.iter().all(|file| changed(file).is_some_and(|time| Some(time) < changed(output)))
            && self.variables.iter().all(|(name, value)| std::env::var(name).ok().map(escaped) == *value)
    }
}

/// Edits rustc's list of the crate's sources, by which Cargo decides when to build it again. Without the list, that is on
/// every call. A failure that lasts waits for other compilers, since each try rebuilds all that depends on the crate.
pub fn schedule_retry(sources: &Path, is_lasting: bool) -> io::Result<()> {
    match (fs::read_to_string(sources), std::env::var(COMPILERS_VARIABLE)) {
        (Ok(list), Ok(compilers)) if is_lasting => {
            fs::write(sources, format!("{list}\n# env-dep:{COMPILERS_VARIABLE}={compilers}\n"))
        }
        (Ok(_), _) => fs::remove_file(sources),
        (Err(_), _) => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_and_variables_are_read() {
        let info =
            DepInfo::parse("out.d: a\\ b.md c.rs\n\na\\ b.md:\nc.rs:\n\n# env-dep:A=1:\n# env-dep:B\n");
        assert_eq!(info.files, [Path::new("a b.md"), Path::new("c.rs")]);
        assert_eq!(info.variables, [("A".to_owned(), Some("1:".to_owned())), ("B".to_owned(), None)]);
    }
}
