//! The 46 calls of preview 1. Each decodes its arguments, calls the kernel, and encodes the answer.

use super::adapter::{Result, Wasi};
use super::buffers::{self, Scatter, copy_out, ours, path, sizes, write_strings};
use super::convert::{self, follows};
use crate::wasm::exec::host::abort::Abort;
use ndwasm_kernel::calls::files::contents::Allocation;
use ndwasm_kernel::calls::files::paths::Subject;
use ndwasm_kernel::calls::poll::Sleeper;
use ndwasm_kernel::fd::object::{Whence, WriteBuffer};
use ndwasm_kernel::fs::RenameMode;
use ndwasm_kernel::fs::node::FileType;
use ndwasm_kernel::{Capability, Stop};
use wasmtime_wasi::p1::types::{
    self, CiovecArray, Errno, Error, Fd, Fstflags, IovecArray, Lookupflags, Rights,
};
use wasmtime_wasi::p1::wasi_snapshot_preview1::WasiSnapshotPreview1;
use wiggle::GuestPtr;

/// More than any program waits on at once. It bounds what the host allocates for one call.
const MOST_SUBSCRIPTIONS: u32 = 1 << 16;

type Mem<'a, 'b> = &'a mut wiggle::GuestMemory<'b>;
type Bytes = GuestPtr<u8>;
type Path = GuestPtr<str>;

impl Wasi<'_> {
    /// For the calls that have nothing to do, since files are in memory.
    fn check(&mut self, fd: Fd) -> Result<()> {
        self.call(|os| os.describe(fd.into())).map(drop)
    }

    /// For the calls that the sandbox lacks. The refusal is noted, so that a test which fails for it is not blamed.
    fn refuse<T>(&mut self, fd: Fd, capability: Capability, errno: Errno) -> Result<T> {
        self.os.kernel.refuse(capability);
        self.check(fd)?;
        Err(errno.into())
    }

    fn read(&mut self, memory: Mem, fd: Fd, list: IovecArray, offset: Option<u64>) -> Result<u32> {
        let memory = ours(memory);
        let buffer = &mut Scatter { buffers: buffers::list(&memory, list)?, memory };
        Ok(self.call(|os| os.read(fd.into(), buffer, offset))? as u32)
    }

    fn write(&mut self, memory: Mem, fd: Fd, list: CiovecArray, offset: Option<u64>) -> Result<u32> {
        let memory = ours(memory);
        let pieces = buffers::contents(&memory, &buffers::list(&memory, list)?)?;
        Ok(self.call(|os| os.write(fd.into(), WriteBuffer(&pieces), offset))? as u32)
    }
}

impl WasiSnapshotPreview1 for Wasi<'_> {
    // No call copies more than the guest's memory holds, so there is nothing to meter.
    fn set_hostcall_fuel(&mut self, _: usize) {}

    fn args_get(&mut self, memory: Mem, list: GuestPtr<Bytes>, text: Bytes) -> Result<()> {
        write_strings(ours(memory), &self.os.process.args, list.offset(), text.offset())
    }

    fn args_sizes_get(&mut self, _: Mem) -> Result<(u32, u32)> {
        sizes(&self.os.process.args)
    }

    fn environ_get(&mut self, memory: Mem, list: GuestPtr<Bytes>, text: Bytes) -> Result<()> {
        write_strings(ours(memory), self.environment(), list.offset(), text.offset())
    }

    fn environ_sizes_get(&mut self, _: Mem) -> Result<(u32, u32)> {
        sizes(self.environment())
    }

    fn clock_res_get(&mut self, _: Mem, id: types::Clockid) -> Result<u64> {
        Ok(self.os.clock_resolution(convert::clock(id)))
    }

    fn clock_time_get(&mut self, memory: Mem, id: types::Clockid, _precision: u64) -> Result<u64> {
        let (memory, clock) = (ours(memory), convert::clock(id));
        let is_runtime = self.guest.runtimes.iter().any(|it| it.reads_clock_for_itself(self.locals, &memory));
        Ok(if is_runtime { self.os.read_clock_for_runtime(clock) } else { self.os.read_clock(clock) })
    }

    async fn fd_advise(
        &mut self,
        memory: Mem<'_, '_>,
        fd: Fd,
        _: u64,
        _: u64,
        _: types::Advice,
    ) -> Result<()> {
        self.fd_tell(memory, fd).map(drop)
    }

    fn fd_allocate(&mut self, _: Mem, fd: Fd, offset: u64, len: u64) -> Result<()> {
        let how = Allocation { zeroes: false, extends: true };
        self.call(|os| os.allocate(fd.into(), offset..offset.saturating_add(len), how))
    }

    async fn fd_close(&mut self, _: Mem<'_, '_>, fd: Fd) -> Result<()> {
        self.call(|os| os.close(fd.into()))
    }

    async fn fd_datasync(&mut self, _: Mem<'_, '_>, fd: Fd) -> Result<()> {
        self.check(fd)
    }

    async fn fd_sync(&mut self, _: Mem<'_, '_>, fd: Fd) -> Result<()> {
        self.check(fd)
    }

    async fn fd_fdstat_get(&mut self, _: Mem<'_, '_>, fd: Fd) -> Result<types::Fdstat> {
        self.call(|os| os.describe(fd.into())).map(convert::fdstat)
    }

    fn fd_fdstat_set_flags(&mut self, _: Mem, fd: Fd, flags: types::Fdflags) -> Result<()> {
        // In WASI a directory has no flags.
        if self.call(|os| os.describe(fd.into()))?.file_type == Some(FileType::Directory) {
            return Err(Errno::Badf.into());
        }
        self.call(|os| os.set_flags(fd.into(), convert::status_flags(flags)))
    }

    fn fd_fdstat_set_rights(&mut self, _: Mem, fd: Fd, _: Rights, _: Rights) -> Result<()> {
        self.check(fd)?;
        self.refuse(fd, Capability::Other, Errno::Notsup)
    }

    async fn fd_filestat_get(&mut self, _: Mem<'_, '_>, fd: Fd) -> Result<types::Filestat> {
        self.call(|os| os.metadata(Subject::Descriptor(fd.into()))).map(convert::filestat)
    }

    async fn fd_filestat_set_size(&mut self, _: Mem<'_, '_>, fd: Fd, size: u64) -> Result<()> {
        self.call(|os| os.set_size(fd.into(), size))
    }

    async fn fd_filestat_set_times(
        &mut self,
        _: Mem<'_, '_>,
        fd: Fd,
        atim: u64,
        mtim: u64,
        flags: Fstflags,
    ) -> Result<()> {
        let times = convert::new_times(atim, mtim, flags)?;
        self.call(|os| os.set_times(Subject::Descriptor(fd.into()), times))
    }

    async fn fd_read(&mut self, memory: Mem<'_, '_>, fd: Fd, list: IovecArray) -> Result<u32> {
        self.read(memory, fd, list, None)
    }

    async fn fd_pread(&mut self, memory: Mem<'_, '_>, fd: Fd, list: IovecArray, offset: u64) -> Result<u32> {
        self.read(memory, fd, list, Some(offset))
    }

    async fn fd_write(&mut self, memory: Mem<'_, '_>, fd: Fd, list: CiovecArray) -> Result<u32> {
        self.write(memory, fd, list, None)
    }

    async fn fd_pwrite(
        &mut self,
        memory: Mem<'_, '_>,
        fd: Fd,
        list: CiovecArray,
        offset: u64,
    ) -> Result<u32> {
        self.write(memory, fd, list, Some(offset))
    }

    fn fd_prestat_get(&mut self, _: Mem, fd: Fd) -> Result<types::Prestat> {
        let pr_name_len = self.call(|os| os.preopen_name(fd.into()).map(str::len))?.try_into()?;
        Ok(types::Prestat::Dir(types::PrestatDir { pr_name_len }))
    }

    fn fd_prestat_dir_name(&mut self, memory: Mem, fd: Fd, buffer: Bytes, len: u32) -> Result<()> {
        match self.call(|os| os.preopen_name(fd.into()).map(str::to_owned))? {
            name if name.len() > len as usize => Err(Errno::Nametoolong.into()),
            name => copy_out(&mut ours(memory), name.as_bytes(), buffer, len).map(drop),
        }
    }

    async fn fd_renumber(&mut self, _: Mem<'_, '_>, from: Fd, to: Fd) -> Result<()> {
        self.call(|os| os.renumber(from.into(), to.into()))
    }

    async fn fd_seek(&mut self, _: Mem<'_, '_>, fd: Fd, delta: i64, whence: types::Whence) -> Result<u64> {
        let from = match whence {
            types::Whence::Set => Whence::Start,
            types::Whence::Cur => Whence::Current,
            types::Whence::End => Whence::End,
        };
        self.call(|os| os.seek(fd.into(), from, delta))
    }

    fn fd_tell(&mut self, _: Mem, fd: Fd) -> Result<u64> {
        self.call(|os| os.seek(fd.into(), Whence::Current, 0))
    }

    async fn fd_readdir(
        &mut self,
        memory: Mem<'_, '_>,
        fd: Fd,
        buffer: Bytes,
        len: u32,
        cookie: u64,
    ) -> Result<u32> {
        let mut memory = ours(memory);
        memory.bytes(buffer.offset(), len)?;
        let bytes = self
            .call(|os| Ok(convert::dirents(os.read_directory(fd.into(), cookie)?, cookie, len as usize)))?;
        copy_out(&mut memory, &bytes, buffer, len)
    }

    async fn path_create_directory(&mut self, memory: Mem<'_, '_>, fd: Fd, name: Path) -> Result<()> {
        let memory = ours(memory);
        let path = path(&memory, fd, name)?;
        self.call(|os| os.make_directory(path, 0o777))
    }

    async fn path_filestat_get(
        &mut self,
        memory: Mem<'_, '_>,
        fd: Fd,
        lookup: Lookupflags,
        name: Path,
    ) -> Result<types::Filestat> {
        let memory = ours(memory);
        let path = path(&memory, fd, name)?;
        self.call(|os| os.metadata(Subject::Path { path, follow: follows(lookup) })).map(convert::filestat)
    }

    async fn path_filestat_set_times(
        &mut self,
        memory: Mem<'_, '_>,
        fd: Fd,
        lookup: Lookupflags,
        name: Path,
        atim: u64,
        mtim: u64,
        flags: Fstflags,
    ) -> Result<()> {
        let memory = ours(memory);
        let (path, times) = (path(&memory, fd, name)?, convert::new_times(atim, mtim, flags)?);
        self.call(|os| os.set_times(Subject::Path { path, follow: follows(lookup) }, times))
    }

    async fn path_link(
        &mut self,
        memory: Mem<'_, '_>,
        from_fd: Fd,
        lookup: Lookupflags,
        from: Path,
        to_fd: Fd,
        to: Path,
    ) -> Result<()> {
        let memory = ours(memory);
        let (from, to) = (path(&memory, from_fd, from)?, path(&memory, to_fd, to)?);
        self.call(|os| os.hard_link(Subject::Path { path: from, follow: follows(lookup) }, to))
    }

    async fn path_open(
        &mut self,
        memory: Mem<'_, '_>,
        fd: Fd,
        lookup: Lookupflags,
        name: Path,
        how: types::Oflags,
        rights: Rights,
        _inherited: Rights,
        flags: types::Fdflags,
    ) -> Result<Fd> {
        let memory = ours(memory);
        let path = path(&memory, fd, name)?;
        self.call(|os| os.open(path, convert::open_options(lookup, how, rights, flags))).map(Fd::from)
    }

    async fn path_readlink(
        &mut self,
        memory: Mem<'_, '_>,
        fd: Fd,
        name: Path,
        buffer: Bytes,
        len: u32,
    ) -> Result<u32> {
        let mut memory = ours(memory);
        let path = path(&memory, fd, name)?;
        let target = self.call(|os| os.read_link(path))?;
        copy_out(&mut memory, &target, buffer, len)
    }

    async fn path_remove_directory(&mut self, memory: Mem<'_, '_>, fd: Fd, name: Path) -> Result<()> {
        let memory = ours(memory);
        let path = path(&memory, fd, name)?;
        self.call(|os| os.remove_directory(path))
    }

    async fn path_rename(
        &mut self,
        memory: Mem<'_, '_>,
        from_fd: Fd,
        from: Path,
        to_fd: Fd,
        to: Path,
    ) -> Result<()> {
        let memory = ours(memory);
        let (from, to) = (path(&memory, from_fd, from)?, path(&memory, to_fd, to)?);
        self.call(|os| os.rename(from, to, RenameMode::Replace))
    }

    async fn path_symlink(&mut self, memory: Mem<'_, '_>, target: Path, fd: Fd, name: Path) -> Result<()> {
        let memory = ours(memory);
        let (target, path) = (buffers::path_bytes(&memory, target)?, path(&memory, fd, name)?);
        self.call(|os| os.symlink(target, path))
    }

    async fn path_unlink_file(&mut self, memory: Mem<'_, '_>, fd: Fd, name: Path) -> Result<()> {
        let memory = ours(memory);
        let path = path(&memory, fd, name)?;
        self.call(|os| os.remove_file(path))
    }

    async fn poll_oneoff(
        &mut self,
        memory: Mem<'_, '_>,
        list: GuestPtr<types::Subscription>,
        events: GuestPtr<types::Event>,
        count: u32,
    ) -> Result<u32> {
        if !(1..=MOST_SUBSCRIPTIONS).contains(&count) {
            return Err(Errno::Inval.into());
        }
        let given =
            list.as_array(count).iter().map(|item| Ok(memory.read(item?)?)).collect::<Result<Vec<_>>>()?;
        let subscriptions = Vec::from_iter(given.iter().map(convert::subscription));
        let sleeper = self.guest.runtimes.iter().find_map(|runtime| runtime.sleeper(self.locals));
        let all_ready = self.call(|os| os.poll(&subscriptions, sleeper.unwrap_or(Sleeper::Thread)))?;
        for (ready, index) in all_ready.iter().zip(0..) {
            memory.write(events.add(index)?, convert::event(&given[ready.index], ready.polled))?;
        }
        Ok(all_ready.len() as u32)
    }

    fn proc_exit(&mut self, _: Mem, code: u32) -> wasmtime::Error {
        Stop::Exit(code as i32).into()
    }

    fn proc_raise(&mut self, _: Mem, signal: types::Signal) -> Result<()> {
        Err(Error::trap(Abort::Trap(format!("it raised the signal {signal:?}")).into()))
    }

    fn sched_yield(&mut self, _: Mem) -> Result<()> {
        self.os.yield_now();
        Ok(())
    }

    fn random_get(&mut self, memory: Mem, buffer: Bytes, len: u32) -> Result<()> {
        self.os.random(ours(memory).bytes_mut(buffer.offset(), len)?);
        Ok(())
    }

    fn sock_accept(&mut self, _: Mem, fd: Fd, _: types::Fdflags) -> Result<Fd> {
        self.refuse(fd, Capability::Socket, Errno::Notsock)
    }

    fn sock_recv(
        &mut self,
        _: Mem,
        fd: Fd,
        _: IovecArray,
        _: types::Riflags,
    ) -> Result<(u32, types::Roflags)> {
        self.refuse(fd, Capability::Socket, Errno::Notsock)
    }

    fn sock_send(&mut self, _: Mem, fd: Fd, _: CiovecArray, _: types::Siflags) -> Result<u32> {
        self.refuse(fd, Capability::Socket, Errno::Notsock)
    }

    fn sock_shutdown(&mut self, _: Mem, fd: Fd, _: types::Sdflags) -> Result<()> {
        self.refuse(fd, Capability::Socket, Errno::Notsock)
    }
}
