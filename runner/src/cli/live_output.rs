//! Shows a guest's output while it runs.

use crate::report::text;
use crate::wasm::{LiveOutput, Secrets, Stream};
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc;
use std::thread;

/// A line that grows past this is shown before it ends.
const LONGEST_LINE: usize = 1 << 16;

/// How the bytes reach a stream that is no terminal. A terminal always gets text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Piped {
    AsTheyAre,
    AsText,
}

struct Sink<'a, W> {
    out: W,
    secrets: &'a Secrets,
    /// What may be the start of a secret.
    held: Vec<u8>,
    as_text: bool,
    line: Vec<u8>,
}

impl<'a, W: Write + IsTerminal> Sink<'a, W> {
    fn new(out: W, piped: Piped, secrets: &'a Secrets) -> Self {
        Sink {
            as_text: piped == Piped::AsText || out.is_terminal(),
            out,
            secrets,
            held: Vec::new(),
            line: Vec::new(),
        }
    }

    fn take(&mut self, bytes: &[u8]) {
        self.held.extend_from_slice(bytes);
        let rest = self.held.split_off(self.secrets.settled(&self.held));
        let settled = std::mem::replace(&mut self.held, rest);
        self.write(&self.secrets.mask(&settled));
    }

    fn finish(mut self) {
        self.write(&self.secrets.mask(&self.held));
        self.end_line();
    }

    // A reader that has gone away must not change the run, so errors are dropped.
    fn write(&mut self, bytes: &[u8]) {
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

    fn end_line(&mut self) {
        if !self.line.is_empty() {
            let line = text::decode(&std::mem::take(&mut self.line));
            let line = line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(&line);
            _ = writeln!(self.out, "{}", text::shown(line));
        }
    }
}

/// Calls `run` with somewhere to send output, and returns once all of it has been shown.
pub fn showing<T>(piped: Piped, secrets: &Secrets, run: impl FnOnce(LiveOutput) -> T) -> T {
    let (echo, written) = mpsc::sync_channel::<(Stream, Vec<u8>)>(1_024);
    thread::scope(|scope| {
        scope.spawn(move || {
            let (mut stdout, mut stderr) =
                (Sink::new(io::stdout(), piped, secrets), Sink::new(io::stderr(), piped, secrets));
            for (stream, bytes) in written {
                match stream {
                    Stream::Stdout => stdout.take(&bytes),
                    Stream::Stderr => stderr.take(&bytes),
                }
            }
            stdout.finish();
            stderr.finish();
        });
        run(echo)
    })
}
