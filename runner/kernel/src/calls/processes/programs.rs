//! Finds the program that a path or a name stands for, as `execve` and `execvp` do.

use crate::calls::files::paths::{GuestPath, Subject};
use crate::context::Context;
use crate::error::{Capability, Errno, Error, Result, Stop};
use crate::fs::name;
use crate::fs::node::{Access, FileType, NodeId};
use crate::fs::path::Confinement;
use crate::process::program::ProgramId;
use crate::process::tools;
use crate::trace::event::AccessKind;

/// Linux reads this much of a file to see what it is, and follows this many `#!` lines.
const HEADER: usize = 256;
const MOST_INTERPRETERS: usize = 4;

/// A program that is to be started.
pub struct Command {
    pub path: Vec<u8>,
    /// The directories to look for it in, as `PATH` lists them.
    pub search_path: Option<Vec<u8>>,
    pub args: Vec<Vec<u8>>,
    /// Each is `NAME=value`.
    pub variables: Vec<Vec<u8>>,
}

pub(super) struct Found {
    pub program: ProgramId,
    pub file: NodeId,
    /// The last part of the path that it was found at, or a tool's own name.
    pub name: String,
    pub args: Vec<String>,
}

impl Context<'_> {
    /// The call has had its scheduling point.
    pub(super) fn find_program(&mut self, command: &Command) -> Result<Found> {
        // Each directory that is searched in vain would be noted as lacking a program, and none by its name.
        let refused = self.kernel.refused.take();
        let found = match &command.search_path {
            Some(directories) => self.search(command, directories),
            None => self.load(&command.path, command.args.clone(), MOST_INTERPRETERS),
        };
        let named = self.kernel.refused.take().filter(|it| matches!(it, Capability::Program(_)));
        let is_missing = matches!(found, Err(Error::Errno(Errno::Noent)));
        self.kernel.refused = refused.or_else(|| is_missing.then(|| named.unwrap_or(lack_of(&command.path))));
        found
    }

    fn search(&mut self, command: &Command, directories: &[u8]) -> Result<Found> {
        let mut failure = Errno::Noent;
        for directory in directories.split(|byte| *byte == b':') {
            let path = [if directory.is_empty() { b"." } else { directory }, b"/", &command.path].concat();
            match self.load(&path, command.args.clone(), MOST_INTERPRETERS) {
                Err(Error::Errno(Errno::Acces)) => failure = Errno::Acces,
                Err(Error::Errno(Errno::Noent | Errno::Notdir)) => {}
                found => return found,
            }
        }
        Err(failure.into())
    }

    fn load(&mut self, path: &[u8], args: Vec<Vec<u8>>, interpreters: usize) -> Result<Found> {
        let at = GuestPath { directory: None, bytes: path, confinement: Confinement::None };
        let file = self.find(Subject::Path { path: at, follow: true }, AccessKind::Read)?;
        let fs = &self.kernel.fs;
        let file = file.filter(|file| fs.file_type(*file) == FileType::File).ok_or(Errno::Acces)?;
        fs.check_access(file, Access::EXECUTE)?;
        if self.kernel.descriptions.is_open_for_writing(file) {
            return Err(Errno::Txtbsy.into());
        }
        let header = fs.read(file, 0, HEADER)?.into_owned();
        let exists = |it: &ProgramId| it.0 < self.kernel.config.programs || it.tool().is_some();
        if let Some(program) = ProgramId::of_file(&header).filter(exists) {
            if let Some(name) = program.tool().filter(|name| tools::is_lacking(name)) {
                return Err(Error::Stop(Stop::Lacking(Capability::Program(name.to_owned()))));
            }
            let args = args.iter().map(|arg| name::from_bytes(arg).into_owned()).collect();
            let name = program.tool().unwrap_or(name::last(&name::from_bytes(path))).to_owned();
            return Ok(Found { program, file, name, args });
        }
        let Some(words) = interpreter_of(&header) else {
            // A program for a real machine, or a module that is not declared.
            let is_program = header.starts_with(b"\x7fELF") || header.starts_with(b"\0asm");
            return Err(if is_program { Errno::Noent } else { Errno::Noexec }.into());
        };
        let left = interpreters.checked_sub(1).ok_or(Errno::Loop)?;
        let own = words.iter().copied().chain([path]).map(<[u8]>::to_vec);
        let found = self.load(words[0], own.chain(args.into_iter().skip(1)).collect(), left);
        if matches!(found, Err(Error::Errno(Errno::Noent))) {
            self.kernel.refused = Some(lack_of(words[0]));
        }
        found
    }
}

fn lack_of(path: &[u8]) -> Capability {
    Capability::Program(String::from_utf8_lossy(path).into_owned())
}

/// The interpreter that a `#!` line names, and the rest of the line as one argument if there is any.
fn interpreter_of(header: &[u8]) -> Option<Vec<&[u8]>> {
    let line = header.strip_prefix(b"#!")?.split(|byte| matches!(byte, b'\n' | 0)).next()?;
    let words = line.trim_ascii().splitn(2, |byte| matches!(byte, b' ' | b'\t')).map(<[u8]>::trim_ascii);
    Some(Vec::from_iter(words)).filter(|words| !words[0].is_empty())
}
