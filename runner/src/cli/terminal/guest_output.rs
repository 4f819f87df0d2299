//! Shows a guest's output while it runs.

use crate::report::text;
use std::io::{IsTerminal, Write};

/// A line that grows past this is shown before it ends, so that a guest cannot fill the memory with one.
const LONGEST_LINE: usize = 1 << 16;

/// How the bytes reach a stream that is no terminal. A terminal always gets text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Piped {
    AsTheyAre,
    AsText,
}

/// One of our own streams, which shows the guest's stream of the same name.
pub struct GuestStream<W> {
    out: W,
    as_text: bool,
    /// The line that has not ended yet.
    line: Vec<u8>,
}

impl<W: Write + IsTerminal> GuestStream<W> {
    pub fn new(out: W, piped: Piped) -> Self {
        GuestStream { as_text: piped == Piped::AsText || out.is_terminal(), out, line: Vec::new() }
    }

    /// A reader that has gone away must not change the run, so errors are dropped.
    pub fn write(&mut self, bytes: &[u8]) {
        if !self.as_text {
            _ = self.out.write_all(bytes).and_then(|()| self.out.flush());
            return;
        }
        for part in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(part);
            if part.ends_with(b"\n") || self.line.len() > LONGEST_LINE {
                self.end_line();
            }
        }
    }

    pub fn end_line(&mut self) {
        if !self.line.is_empty() {
            let line = text::decode(&std::mem::take(&mut self.line));
            let line = line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(&line);
            _ = writeln!(self.out, "{}", text::shown(line));
        }
    }
}
