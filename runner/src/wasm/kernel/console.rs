//! The guest's standard streams.

use super::limits::Limit;
use crate::wasm::inputs::Setting;
use crate::wasm::run::result::LiveOutput;
use std::borrow::Cow;
use std::sync::Arc;

/// How much of each end of a stream is kept when a run hits a limit.
const KEPT_END: usize = 4 << 10;
/// How far back a failure's message is looked for.
const LONGEST_MESSAGE: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

pub struct Streams {
    stdin: Arc<[u8]>,
    read: usize,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Set by each write, for whoever wants to know of one.
    pub has_written: bool,
    /// How many bytes an earlier start of this run has already shown.
    pub echoed: usize,
    limit: u64,
    echo: Option<LiveOutput>,
}

impl Streams {
    pub fn new(setting: &Setting, echo: Option<LiveOutput>) -> Streams {
        Streams {
            stdin: Arc::clone(&setting.inputs.stdin),
            read: 0,
            stdout: Vec::new(),
            stderr: Vec::new(),
            has_written: false,
            echoed: 0,
            limit: setting.limits.output,
            echo,
        }
    }

    pub fn written(&self) -> usize {
        self.stdout.len() + self.stderr.len()
    }

    pub fn unread(&self) -> usize {
        self.stdin.len() - self.read
    }

    /// Takes up to `len` bytes of input.
    pub fn read(&mut self, len: usize) -> &[u8] {
        let start = self.read;
        self.read += len.min(self.unread());
        &self.stdin[start..self.read]
    }

    pub fn write(&mut self, stream: Stream, bytes: &[u8]) -> Result<(), Limit> {
        let room = self.limit.saturating_sub(self.written() as u64);
        let fitting = &bytes[..bytes.len().min(usize::try_from(room).unwrap_or(usize::MAX))];
        match stream {
            Stream::Stdout => self.stdout.extend_from_slice(fitting),
            Stream::Stderr => self.stderr.extend_from_slice(fitting),
        }
        self.has_written = true;
        if let Some(echo) = &self.echo {
            let shown = fitting.len().min(self.echoed);
            self.echoed -= shown;
            _ = echo.send((stream, fitting[shown..].to_vec()));
        }
        if fitting.len() < bytes.len() { Err(Limit::Output(self.limit)) } else { Ok(()) }
    }

    pub fn stderr_end(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.stderr[self.stderr.len().saturating_sub(LONGEST_MESSAGE)..])
    }
}

/// Drops the middle of a long stream.
pub fn keep_ends(bytes: &mut Vec<u8>) {
    if bytes.len() > 2 * KEPT_END {
        *bytes = [&bytes[..KEPT_END], b"\n...\n", &bytes[bytes.len() - KEPT_END..]].concat();
    }
}
