//! Makes system calls without a guest. Tests and fuzzers use it.

use super::dispatch;
use super::syscall::Syscall;
use crate::wasm::exec::host::host_call::Attempt;
use crate::wasm::exec::host::memory::GuestMemory;
use crate::wasm::exec::state::RunState;
use crate::wasm::module::features::{Features, SystemInterface};
use ndwasm_kernel::System;

/// The main thread of a run in which no guest runs.
pub struct LinuxPlayer {
    pub run: Box<RunState>,
    pub memory: Vec<u8>,
}

impl LinuxPlayer {
    pub const MEMORY: usize = 64 << 10;

    pub fn new(run: Box<RunState>) -> LinuxPlayer {
        LinuxPlayer { run, memory: vec![0; LinuxPlayer::MEMORY] }
    }

    /// What the guest would get, or why its run would end. Arguments that are left out are zero.
    pub fn call(&mut self, number: i64, args: &[u64]) -> wasmtime::Result<i64> {
        let syscall =
            Syscall { number, args: std::array::from_fn(|index| args.get(index).copied().unwrap_or(0)) };
        let memory = GuestMemory::of(
            &Features { system: SystemInterface::Linux, unmapped: 4_096, ..Features::default() },
            &mut self.memory,
        );
        let mut call = self.run.host_call(System::MAIN_THREAD, memory);
        loop {
            let attempt = dispatch::attempt(&mut call, syscall)?;
            call.os.check_killed()?;
            call.os.block_if_stopped()?;
            if let Attempt::Done(value) = attempt {
                call.os.end_call();
                return Ok(value);
            }
        }
    }

    pub fn put(&mut self, address: u64, bytes: &[u8]) {
        self.memory[address as usize..][..bytes.len()].copy_from_slice(bytes);
    }
}
