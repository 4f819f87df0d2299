//! Turns a guest's output into events while it runs, with its secrets masked.

use super::context::Session;
use super::events::SessionEvent;
use crate::wasm::{HostError, Recorders, Run, Sandbox, Stream, Test};
use ndwasm_model::World;
use std::sync::mpsc;
use std::thread;

/// This many writes may wait for a slow reader. Then the guest waits, so that they cannot fill the memory.
const QUEUED_WRITES: usize = 1_024;

impl Session<'_> {
    /// Runs one world, and returns once all of its output has been emitted.
    pub fn run_live(
        &self,
        sandbox: &Sandbox,
        test: &Test,
        world: World,
        recorders: Recorders,
    ) -> Result<Run, HostError> {
        let (sender, written) = mpsc::sync_channel::<(Stream, Vec<u8>)>(QUEUED_WRITES);
        let secrets = sandbox.secrets();
        let emit = move |stream, bytes: &[u8]| {
            self.emit(SessionEvent::GuestOutput { stream, bytes: &secrets.mask(bytes) })
        };
        thread::scope(|scope| {
            scope.spawn(move || {
                // The end of a stream is held back for as long as it may be the start of a secret.
                let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
                for (stream, bytes) in written {
                    let held = match stream {
                        Stream::Stdout => &mut stdout,
                        Stream::Stderr => &mut stderr,
                    };
                    held.extend(bytes);
                    let rest = held.split_off(secrets.settled(held));
                    emit(stream, &std::mem::replace(held, rest));
                }
                emit(Stream::Stdout, &stdout);
                emit(Stream::Stderr, &stderr);
                self.emit(SessionEvent::GuestEnded);
            });
            sandbox.run(test, world, Recorders { live_output: Some(sender), ..recorders })
        })
    }
}
