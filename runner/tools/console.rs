//! The output, the complaints and the exit code of one tool or built-in command.

use crate::host::lacks;
use crate::{system, text};
use std::io;

/// C's standard output is written when it has this much. A reader of a pipe can see where the writes end.
const BUFFER: usize = 4096;

/// Whose version of a command it is. `echo`, `printf`, `test` and `kill` have all three.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavor {
    Gnu,
    Dash,
    Bash,
}

pub struct Console {
    pub flavor: Flavor,
    /// What each complaint begins with.
    prefix: String,
    buffer: Vec<u8>,
    /// The first write that has failed.
    failure: Option<io::Error>,
    pub status: i32,
}

impl Console {
    pub fn new(flavor: Flavor, prefix: String) -> Console {
        Console { flavor, prefix, buffer: Vec::new(), failure: None, status: 0 }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.buffer.extend(bytes);
        if self.buffer.len() >= BUFFER {
            self.flush();
        }
    }

    pub fn print(&mut self, text: &str) {
        self.write(&text::encode(text));
    }

    pub fn print_line(&mut self, line: &str) {
        self.print(&format!("{line}\n"));
    }

    pub fn flush(&mut self) {
        if self.failure.is_none() {
            self.failure = system::write_all(libc::STDOUT_FILENO, &self.buffer).err();
        }
        self.buffer.clear();
    }

    /// Whether more output is of any use.
    pub fn is_open(&self) -> bool {
        self.failure.is_none()
    }

    /// Says what is wrong, in words that the caller knows to be this flavor's.
    pub fn report(&mut self, status: i32, message: &str) {
        // The tools keep their output and their complaints in order, and the shells do not.
        if self.flavor == Flavor::Gnu {
            self.flush();
        }
        system::write_error(&format!("{}: {message}", self.prefix));
        self.status = status;
    }

    /// The same in dash's words. The other flavors have their own words and exit codes, which are not implemented.
    pub fn report_as_dash(&mut self, status: i32, message: &str) {
        if self.flavor != Flavor::Dash {
            lacks(format!("its own form of the error `{}: {message}`", self.name()));
        }
        self.report(status, message);
    }

    /// Says what could not be done, and why.
    pub fn fail(&mut self, what: &str, error: &io::Error) {
        self.report(1, &format!("{what}: {}", system::reason(error)));
    }

    fn name(&self) -> &str {
        self.prefix.rsplit(' ').next().unwrap_or_default()
    }

    /// Gives the exit code.
    pub fn finish(mut self) -> i32 {
        self.flush();
        match self.failure.take() {
            Some(_) if self.flavor == Flavor::Dash => self.report(1, &format!("{}: I/O error", self.name())),
            Some(error) => self.fail("write error", &error),
            None => {}
        }
        self.status
    }
}
