//! Starts the programs that commands name.

use crate::shell::state::{Flow, Jump, Shell};
use crate::system::{self, Program};
use crate::text;
use libc::{c_int, pid_t};
use std::convert::Infallible;
use std::io;

const NOT_FOUND: i32 = 127;
const NOT_EXECUTABLE: i32 = 126;

impl Shell {
    pub fn search_path(&self) -> &str {
        self.variables.get("PATH").unwrap_or_default()
    }

    fn start<T>(&self, args: &[String], start: impl Fn(&Program) -> io::Result<T>) -> io::Result<T> {
        let program = Program {
            file: &args[0],
            args,
            variables: &self.variables.exported(),
            search_path: self.search_path(),
        };
        program.or_as_script(if self.dialect.is_dash() { "/bin/sh" } else { "/bin/bash" }, start)
    }

    pub fn spawn_program(&self, args: &[String], duplicates: &[(c_int, c_int)]) -> io::Result<pid_t> {
        self.start(args, |program| program.spawn(duplicates))
    }

    pub fn run_program(&mut self, args: &[String]) -> Flow {
        match self.spawn_program(args, &[]) {
            Ok(child) => self.status = self.wait_in_foreground(&[child]),
            Err(error) => self.report_unstarted(&args[0], &error),
        }
        Ok(())
    }

    /// If that fails, the shell ends.
    pub fn become_program<T>(&mut self, args: &[String]) -> Flow<T> {
        let Err(error) = self.start::<Infallible>(args, |program| Err(program.exec()));
        self.report_unstarted(&args[0], &error);
        Err(Jump::Exit)
    }

    fn report_unstarted(&mut self, name: &str, error: &io::Error) {
        let is_missing = matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ENOTDIR));
        let reason = match (is_missing, self.dialect.is_dash()) {
            (true, true) => "not found".to_owned(),
            (true, false) if !name.contains('/') => "command not found".to_owned(),
            (false, false) if text::path(name).is_dir() => "Is a directory".to_owned(),
            _ => system::reason(error),
        };
        system::write_error(&format!("{}: {name}: {reason}", self.prefix()));
        self.status = if is_missing { NOT_FOUND } else { NOT_EXECUTABLE };
    }
}
