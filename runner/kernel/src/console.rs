//! What lies behind the standard streams: the input that a run is given, and the output that it has written.

use crate::limits::Limit;
use std::borrow::Cow;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;

/// A failure's message is looked for no further back, so that a flood of output does not slow every failing run.
const LONGEST_MESSAGE: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Where output goes while the run is under way.
pub type LiveOutput = SyncSender<(Stream, Vec<u8>)>;

pub struct Console {
    stdin: Arc<[u8]>,
    stdin_position: usize,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    limit: u64,
    live_output: Option<LiveOutput>,
    /// How many bytes are not to be sent to `live_output`, because an earlier start of this run has sent them.
    pub already_shown: usize,
}

impl Console {
    pub(crate) fn new(stdin: Arc<[u8]>, limit: u64, live_output: Option<LiveOutput>) -> Console {
        Console {
            stdin,
            stdin_position: 0,
            stdout: Vec::new(),
            stderr: Vec::new(),
            limit,
            live_output,
            already_shown: 0,
        }
    }

    /// The bytes in both streams together.
    pub fn written(&self) -> usize {
        self.stdout.len() + self.stderr.len()
    }

    pub(crate) fn unread(&self) -> usize {
        self.stdin.len() - self.stdin_position
    }

    /// Takes up to `len` bytes of input.
    pub(crate) fn read(&mut self, len: usize) -> &[u8] {
        let start = self.stdin_position;
        self.stdin_position += len.min(self.unread());
        &self.stdin[start..self.stdin_position]
    }

    pub(crate) fn write(&mut self, stream: Stream, bytes: &[u8]) -> Result<(), Limit> {
        let room = self.limit.saturating_sub(self.written() as u64);
        let fitting = &bytes[..bytes.len().min(usize::try_from(room).unwrap_or(usize::MAX))];
        match stream {
            Stream::Stdout => self.stdout.extend_from_slice(fitting),
            Stream::Stderr => self.stderr.extend_from_slice(fitting),
        }
        if let Some(live_output) = &self.live_output {
            let shown = fitting.len().min(self.already_shown);
            self.already_shown -= shown;
            _ = live_output.send((stream, fitting[shown..].to_vec()));
        }
        if fitting.len() < bytes.len() { Err(Limit::Output(self.limit)) } else { Ok(()) }
    }

    /// The end of standard error, where a runtime says why it failed.
    pub fn stderr_end(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.stderr[self.stderr.len().saturating_sub(LONGEST_MESSAGE)..])
    }
}
