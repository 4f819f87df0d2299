//! Defines the WASI imports. wasmtime-wasi's own linker would make 26 of them async, which costs a
//! fiber a run. Ours never wait, so each future is polled once.

use crate::wasm::exec::state::Stop;
use crate::wasm::exec::store::{StoreData, host_call};
use crate::wasm::instrument::abi;
use wasmtime::{Caller, Linker, Module};
use wasmtime_wasi::p1::wasi_snapshot_preview1 as generated;
use wiggle::GuestError;

const MODULE: &str = "wasi_snapshot_preview1";

/// A bad pointer is the guest's failure, and is told with the call that got it.
fn blame(call: &str, error: wasmtime::Error) -> wasmtime::Error {
    match error.downcast_ref::<GuestError>() {
        Some(cause) => Stop::Trap(format!("it passed a bad pointer or length to `{call}`: {cause}")).into(),
        None => error,
    }
}

macro_rules! calls {
    ($define:ident: $($kind:ident $name:ident($($arg:ident: $ty:ty),*);)*) => {
        const NAMES: &[&str] = &[$(stringify!($name)),*];

        pub fn $define(linker: &mut Linker<StoreData>) -> wasmtime::Result<()> {
            $(linker.func_wrap(MODULE, stringify!($name), |mut caller: Caller<'_, StoreData> $(, $arg: $ty)*| {
                host_call(&mut caller, |machine, memory| {
                    machine.work.file_calls += u64::from(stringify!($name).starts_with("path_"));
                    calls!(@$kind generated::$name(machine, memory $(, $arg)*))
                        .map_err(|error| blame(stringify!($name), error))
                })
            })?;)*
            Ok(())
        }
    };
    (@plain $call:expr) => { $call };
    (@polled $call:expr) => { wiggle::run_in_dummy_executor($call).flatten() };
}

calls! { link:
    plain args_get(a: i32, b: i32);
    plain args_sizes_get(a: i32, b: i32);
    plain environ_get(a: i32, b: i32);
    plain environ_sizes_get(a: i32, b: i32);
    plain clock_res_get(a: i32, b: i32);
    plain clock_time_get(a: i32, b: i64, c: i32);
    polled fd_advise(a: i32, b: i64, c: i64, d: i32);
    plain fd_allocate(a: i32, b: i64, c: i64);
    polled fd_close(a: i32);
    polled fd_datasync(a: i32);
    polled fd_fdstat_get(a: i32, b: i32);
    plain fd_fdstat_set_flags(a: i32, b: i32);
    plain fd_fdstat_set_rights(a: i32, b: i64, c: i64);
    polled fd_filestat_get(a: i32, b: i32);
    polled fd_filestat_set_size(a: i32, b: i64);
    polled fd_filestat_set_times(a: i32, b: i64, c: i64, d: i32);
    polled fd_pread(a: i32, b: i32, c: i32, d: i64, e: i32);
    plain fd_prestat_get(a: i32, b: i32);
    plain fd_prestat_dir_name(a: i32, b: i32, c: i32);
    polled fd_pwrite(a: i32, b: i32, c: i32, d: i64, e: i32);
    polled fd_read(a: i32, b: i32, c: i32, d: i32);
    polled fd_readdir(a: i32, b: i32, c: i32, d: i64, e: i32);
    polled fd_renumber(a: i32, b: i32);
    polled fd_seek(a: i32, b: i64, c: i32, d: i32);
    polled fd_sync(a: i32);
    plain fd_tell(a: i32, b: i32);
    polled fd_write(a: i32, b: i32, c: i32, d: i32);
    polled path_create_directory(a: i32, b: i32, c: i32);
    polled path_filestat_get(a: i32, b: i32, c: i32, d: i32, e: i32);
    polled path_filestat_set_times(a: i32, b: i32, c: i32, d: i32, e: i64, f: i64, g: i32);
    polled path_link(a: i32, b: i32, c: i32, d: i32, e: i32, f: i32, g: i32);
    polled path_open(a: i32, b: i32, c: i32, d: i32, e: i32, f: i64, g: i64, h: i32, i: i32);
    polled path_readlink(a: i32, b: i32, c: i32, d: i32, e: i32, f: i32);
    polled path_remove_directory(a: i32, b: i32, c: i32);
    polled path_rename(a: i32, b: i32, c: i32, d: i32, e: i32, f: i32);
    polled path_symlink(a: i32, b: i32, c: i32, d: i32, e: i32);
    polled path_unlink_file(a: i32, b: i32, c: i32);
    polled poll_oneoff(a: i32, b: i32, c: i32, d: i32);
    plain proc_exit(a: i32);
    plain proc_raise(a: i32);
    plain sched_yield();
    plain random_get(a: i32, b: i32);
    plain sock_accept(a: i32, b: i32, c: i32);
    plain sock_recv(a: i32, b: i32, c: i32, d: i32, e: i32, f: i32);
    plain sock_send(a: i32, b: i32, c: i32, d: i32, e: i32);
    plain sock_shutdown(a: i32, b: i32);
}

/// Defines every other import of `module` to end the run as unsupported, and gives their names.
pub fn link_unknown(linker: &mut Linker<StoreData>, module: &Module) -> wasmtime::Result<Vec<String>> {
    let mut unknown = Vec::new();
    for import in module.imports() {
        let name = format!("{}.{}", import.module(), import.name());
        let is_known = match import.module() {
            MODULE => NAMES.contains(&import.name()),
            abi::MODULE => abi::Call::ALL.iter().any(|call| call.name() == import.name()),
            "wasi" if import.name() == "thread-spawn" => true,
            _ => unknown.contains(&name),
        };
        if let (false, Some(ty)) = (is_known, import.ty().func()) {
            let lack = name.clone();
            let stop = move |_: Caller<'_, StoreData>, _: &[_], _: &mut [_]| {
                Err(Stop::UnknownImport(lack.clone()).into())
            };
            linker.allow_shadowing(true).func_new(import.module(), import.name(), ty.clone(), stop)?;
            unknown.push(name);
        }
    }
    Ok(unknown)
}
