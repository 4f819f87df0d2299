//! `[programs]`: the user's own modules that a guest finds on its `PATH`.

use crate::engine::session::error::Error;
use crate::wasm::{Companion, Guest};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

/// Linux's bound for the name of a file.
const LONGEST_NAME: usize = 255;

#[derive(Debug)]
pub struct DeclaredProgram {
    name: String,
    /// The file and line that declare it.
    place: String,
    companion: Arc<Companion>,
    /// What is wrong with its file. That is found out when a guest is loaded, since other subcommands do not need it.
    problem: OnceLock<Option<String>>,
}

impl DeclaredProgram {
    /// `None` if no file can have this name.
    pub(super) fn new(name: String, path: PathBuf, place: String) -> Option<DeclaredProgram> {
        let is_name =
            !matches!(&*name, "" | "." | "..") && !name.contains(['/', '\0']) && name.len() <= LONGEST_NAME;
        let companion = Arc::new(Companion::new(path, |_| Ok(())));
        is_name.then(|| DeclaredProgram { name, place, companion, problem: OnceLock::new() })
    }

    fn checked(&self) -> Result<(String, Arc<Companion>), Error> {
        let DeclaredProgram { name, place, companion, problem } = self;
        // The help that comes with a problem is for a module on the command line.
        let first_line = |error: String| error.lines().next().unwrap_or_default().to_owned();
        let check =
            || Guest::require_command(&companion.path).err().map(|error| first_line(error.to_string()));
        match problem.get_or_init(check) {
            None => Ok((name.clone(), Arc::clone(companion))),
            Some(problem) => Err(Error::usage(
                format!("{place}: the program `{name}` cannot be started: {problem}"),
                "give the path of a command that is built for WASI or for the Linux target",
            )),
        }
    }
}

/// Each program by its name, if all can be started.
pub fn checked(programs: &[DeclaredProgram]) -> Result<BTreeMap<String, Arc<Companion>>, Error> {
    programs.iter().map(DeclaredProgram::checked).collect()
}
