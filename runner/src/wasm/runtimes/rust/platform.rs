//! Hooks for the parts of std that lack an implementation on our targets. Some get one, and the rest are noted as refusals.

use super::layouts::{Layouts, time_result};
use crate::wasm::abi::linux::CREATION_TIME_IN_STAT;
use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::abi::Call;
use crate::wasm::instrument::hook::{ANY, Hooks, function};
use crate::wasm::instrument::writer::Writer;
use crate::wasm::module::features::SystemInterface;
use crate::wasm::module::functions::Helper;
use crate::wasm::module::role::Role;
use crate::wasm::runtimes::libc::helpers::MALLOC;
use ndwasm_kernel::Capability;
use ndwasm_kernel::trace::event::{AccessKind, Resource};
use ndwasm_model::Factor::Env;
use ndwasm_model::factors::env;
use wasm_encoder::BlockType::Empty;
use wasmtime::Result;

/// The global allocator, which will be given the block back when the path is dropped.
const RUST_ALLOC: Helper = Helper { paths: &["__rustc::__rust_alloc"], signature: "ii>i" };

/// Each function gives the directory that a variable names, and falls back as std does on Unix.
const DIRECTORIES: [(&str, &str, &str); 2] =
    [("std::env::temp_dir", "TMPDIR", "/tmp"), ("std::env::home_dir", "HOME", env::HOME)];

/// These give an error, which a test may well survive.
const LACKING: [(Capability, &[&str]); 3] = [
    (Capability::Other, &["std::env::join_paths"]),
    (
        Capability::Process,
        &["std::process::Command::spawn", "std::process::Command::output", "std::process::Command::status"],
    ),
    (
        Capability::Socket,
        &[
            "std::net::tcp::TcpListener::bind",
            "std::net::tcp::TcpStream::connect",
            "std::net::tcp::TcpStream::connect_timeout",
            "std::net::udp::UdpSocket::bind",
        ],
    ),
];

/// The path for which the guest is allocating a block.
#[derive(Default)]
struct PendingPath(Vec<u8>);

pub fn hooks(hooks: &mut Hooks) {
    hooks.only_on(SystemInterface::Wasi, for_wasi);
    hooks.only_on(SystemInterface::Linux, for_linux);
}

/// std has these with glibc, and with musl gives an answer that says "unsupported".
fn for_linux(hooks: &mut Hooks) {
    let refuse = hooks.host("refuse_backtrace", |call: &mut HostCall| {
        call.os.kernel.refuse(Capability::Feature("a backtrace"));
        Ok(())
    });
    hooks
        .add("forced backtrace", move |w| _ = w.host(refuse).forward())
        .on(function("std::backtrace::Backtrace::force_capture", ANY));

    let created = hooks.host("creation_time", creation_time);
    hooks
        .add("creation time", move |w| _ = w.forward().wide(0).wide(1).host(created))
        .on(function("std::fs::Metadata::created", "pp>"));
}

/// Replaces the error at `result` with the time that the kernel has left in the `stat` at `metadata`.
fn creation_time(HostCall { os, memory, .. }: &mut HostCall, result: u64, metadata: u64) -> Result<()> {
    let time: [u8; 12] = memory.array(metadata.saturating_add(CREATION_TIME_IN_STAT))?;
    if time_result::is_error(memory.word(result, time_result::NANOS)?) {
        memory.write(result, &time)?;
    } else {
        os.kernel.refuse(Capability::Feature("the time at which a file was created"));
    }
    Ok(())
}

fn for_wasi(hooks: &mut Hooks) {
    let (length, write) =
        (hooks.host("directory_length", directory_length), hooks.host("directory_write", directory_write));
    for (index, (path, ..)) in DIRECTORIES.into_iter().enumerate() {
        let wrapper = move |w: &mut Writer| {
            let [len, block] = w.locals();
            w.int(index as i32).host(length).code.local_tee(len).if_(Empty).local_get(len);
            if w.has(RUST_ALLOC) { w.int(1).helper(RUST_ALLOC) } else { w.helper(MALLOC) }
                .local_set(block)
                .end();
            w.args(1).get(block).host(write);
        };
        hooks
            .add(path, wrapper)
            .on(function(path, "i>"))
            .relies_on(|module| Layouts::of(module).vec.is_some())
            .only_if(|module| module.has(RUST_ALLOC) || module.has(MALLOC))
            .audit(Role::leaking(&[Env]));
    }

    // Writes an `io::Result<NonZeroUsize>`.
    let cpus = hooks.host("cpu_count", |call: &mut HostCall, result: u32| {
        let Some(ok) = call.guest.fact::<Layouts>()?.io_ok else { return Ok(()) };
        Ok(call.memory.write_words(result, &[ok.into(), env::cpus(&mut call.os.kernel.oracle)])?)
    });
    hooks
        .add("CPU count", move |w| _ = w.args(1).host(cpus))
        .on(function("std::thread::functions::available_parallelism", "i>"))
        .relies_on(|module| Layouts::of(module).io_ok.is_some())
        .audit(Role::leaking(&[Env]));

    for (capability, paths) in LACKING {
        let hook = hooks.add(paths[0], move |w| _ = w.int(capability.number()).call(Call::Refuse).forward());
        paths.iter().for_each(|path| _ = hook.on(function(path, ANY)));
    }
}

/// Reads the directory at this place of [`DIRECTORIES`], and gives the length of its path.
fn directory_length(HostCall { os, locals, .. }: &mut HostCall, index: u32) -> Result<u32> {
    let (_, variable, fallback) = DIRECTORIES[index as usize % DIRECTORIES.len()];
    os.note_access(Resource::Variable(variable), AccessKind::Read);
    let value = os.process.environment.get(&mut os.kernel.oracle, variable).filter(|path| !path.is_empty());
    let PendingPath(path) = locals.entry();
    *path = value.unwrap_or_else(|| fallback.to_owned()).into_bytes();
    Ok(path.len() as u32)
}

/// Writes that path into `block`, and a `PathBuf` that owns the block at `result`. A `Some` of one has the same words.
fn directory_write(call: &mut HostCall, result: u32, block: u32) -> Result<()> {
    let PendingPath(path) = call.locals.entry();
    call.memory.write(block, path)?;
    let Some(vec) = call.guest.fact::<Layouts>()?.vec else { return Ok(()) };
    Ok(call.memory.write_words(result, &vec.words(block, path.len() as u32))?)
}
