//! The 46 calls of preview 1. Each hands its arguments to the part of the machine that it is about.

use super::Result;
use super::files::{copy_out, follows, text};
use super::io::Buffers;
use super::process::{sizes, write_strings};
use crate::wasm::exec::state::{Machine, Stop};
use crate::wasm::instrument::hook::Capability;
use crate::wasm::kernel::fd::table::Descriptor;
use wasmtime_wasi::p1::types::{self, Errno, Error, Fd, Fstflags, Lookupflags, Rights};
use wasmtime_wasi::p1::wasi_snapshot_preview1::WasiSnapshotPreview1;
use wiggle::{GuestMemory, GuestPtr};

type Mem<'a, 'b> = &'a mut GuestMemory<'b>;
type Bytes = GuestPtr<u8>;
type Path = GuestPtr<str>;

impl Machine {
    /// For the calls that have nothing to do in memory.
    fn check(&mut self, fd: Fd) -> Result<()> {
        Ok(self.descriptors.get(fd).map(drop)?)
    }

    /// No descriptor is a socket.
    fn socket<T>(&mut self, fd: Fd) -> Result<T> {
        self.needs.get_or_insert(Capability::Socket);
        self.check(fd)?;
        Err(Errno::Notsock.into())
    }
}

impl WasiSnapshotPreview1 for Machine {
    // No call copies more than the guest's memory holds, so there is nothing to meter.
    fn set_hostcall_fuel(&mut self, _: usize) {}

    fn args_get(&mut self, memory: Mem, list: GuestPtr<Bytes>, text: Bytes) -> Result<()> {
        write_strings(memory, &self.args, list, text)
    }

    fn args_sizes_get(&mut self, _: Mem) -> Result<(u32, u32)> {
        sizes(&self.args)
    }

    fn environ_get(&mut self, memory: Mem, list: GuestPtr<Bytes>, text: Bytes) -> Result<()> {
        write_strings(memory, self.variables(), list, text)
    }

    fn environ_sizes_get(&mut self, _: Mem) -> Result<(u32, u32)> {
        sizes(self.variables())
    }

    fn clock_res_get(&mut self, _: Mem, id: types::Clockid) -> Result<u64> {
        Ok(self.clock.resolution(&mut self.oracle, super::time::kind(id)))
    }

    fn clock_time_get(&mut self, memory: Mem, id: types::Clockid, _precision: u64) -> Result<u64> {
        Ok(self.time(memory, id))
    }

    async fn fd_advise(&mut self, _: Mem<'_, '_>, fd: Fd, _: u64, _: u64, _: types::Advice) -> Result<()> {
        Ok(self.descriptors.file(fd).map(drop)?)
    }

    fn fd_allocate(&mut self, _: Mem, fd: Fd, offset: u64, len: u64) -> Result<()> {
        self.resize(fd, offset.saturating_add(len), true)
    }

    async fn fd_close(&mut self, _: Mem<'_, '_>, fd: Fd) -> Result<()> {
        let closed = self.descriptors.remove(fd)?;
        self.close(Some(closed));
        Ok(())
    }

    async fn fd_datasync(&mut self, _: Mem<'_, '_>, fd: Fd) -> Result<()> {
        self.check(fd)
    }

    async fn fd_fdstat_get(&mut self, _: Mem<'_, '_>, fd: Fd) -> Result<types::Fdstat> {
        self.describe(fd)
    }

    fn fd_fdstat_set_flags(&mut self, _: Mem, fd: Fd, flags: types::Fdflags) -> Result<()> {
        match self.descriptors.get(fd)? {
            Descriptor::File(file) => file.flags = flags,
            Descriptor::Stdin | Descriptor::Output(_) => {}
            Descriptor::Preopen { .. } | Descriptor::Directory(_) => return Err(Errno::Badf.into()),
        }
        Ok(())
    }

    fn fd_fdstat_set_rights(&mut self, _: Mem, fd: Fd, _: Rights, _: Rights) -> Result<()> {
        self.check(fd)?;
        self.needs.get_or_insert(Capability::Other);
        Err(Errno::Notsup.into())
    }

    async fn fd_filestat_get(&mut self, _: Mem<'_, '_>, fd: Fd) -> Result<types::Filestat> {
        let node = self.node(fd)?;
        Ok(self.status(node))
    }

    async fn fd_filestat_set_size(&mut self, _: Mem<'_, '_>, fd: Fd, size: u64) -> Result<()> {
        self.resize(fd, size, false)
    }

    async fn fd_filestat_set_times(
        &mut self,
        _: Mem<'_, '_>,
        fd: Fd,
        atim: u64,
        mtim: u64,
        flags: Fstflags,
    ) -> Result<()> {
        let node = self.node(fd)?.ok_or(Errno::Badf)?;
        self.set_times(node, atim, mtim, flags)
    }

    async fn fd_read(&mut self, memory: Mem<'_, '_>, fd: Fd, buffers: types::IovecArray) -> Result<u32> {
        let buffers = Buffers::to_fill(memory, buffers)?;
        self.read(memory, fd, &buffers, None)
    }

    async fn fd_pread(
        &mut self,
        memory: Mem<'_, '_>,
        fd: Fd,
        buffers: types::IovecArray,
        offset: u64,
    ) -> Result<u32> {
        let buffers = Buffers::to_fill(memory, buffers)?;
        self.read(memory, fd, &buffers, Some(offset))
    }

    async fn fd_write(&mut self, memory: Mem<'_, '_>, fd: Fd, buffers: types::CiovecArray) -> Result<u32> {
        self.write(memory, fd, &Buffers::to_send(memory, buffers)?, None)
    }

    async fn fd_pwrite(
        &mut self,
        memory: Mem<'_, '_>,
        fd: Fd,
        buffers: types::CiovecArray,
        offset: u64,
    ) -> Result<u32> {
        self.write(memory, fd, &Buffers::to_send(memory, buffers)?, Some(offset))
    }

    fn fd_prestat_get(&mut self, _: Mem, fd: Fd) -> Result<types::Prestat> {
        let pr_name_len = self.preopen_name(fd)?.len().try_into()?;
        Ok(types::Prestat::Dir(types::PrestatDir { pr_name_len }))
    }

    fn fd_prestat_dir_name(&mut self, memory: Mem, fd: Fd, buffer: Bytes, len: u32) -> Result<()> {
        match self.preopen_name(fd)? {
            name if name.len() > len as usize => Err(Errno::Nametoolong.into()),
            name => copy_out(memory, name.as_bytes(), buffer.as_array(len)).map(drop),
        }
    }

    async fn fd_renumber(&mut self, _: Mem<'_, '_>, from: Fd, to: Fd) -> Result<()> {
        let replaced = self.descriptors.renumber(from, to)?;
        self.close(replaced);
        Ok(())
    }

    async fn fd_seek(&mut self, _: Mem<'_, '_>, fd: Fd, delta: i64, whence: types::Whence) -> Result<u64> {
        self.seek(fd, delta, whence)
    }

    async fn fd_sync(&mut self, _: Mem<'_, '_>, fd: Fd) -> Result<()> {
        self.check(fd)
    }

    fn fd_tell(&mut self, _: Mem, fd: Fd) -> Result<u64> {
        Ok(self.descriptors.file(fd)?.position)
    }

    async fn fd_readdir(
        &mut self,
        memory: Mem<'_, '_>,
        fd: Fd,
        buffer: Bytes,
        len: u32,
        cookie: u64,
    ) -> Result<u32> {
        self.list(memory, fd, buffer.as_array(len), cookie)
    }

    async fn path_create_directory(&mut self, memory: Mem<'_, '_>, fd: Fd, path: Path) -> Result<()> {
        let (path, now) = (self.path_to_change(memory, fd, path)?, self.now());
        Ok(self.fs.make_directory(path.at(), now)?)
    }

    async fn path_filestat_get(
        &mut self,
        memory: Mem<'_, '_>,
        fd: Fd,
        flags: Lookupflags,
        path: Path,
    ) -> Result<types::Filestat> {
        let path = self.path(memory, fd, path)?;
        let node = self.fs.find(path.at(), follows(flags))?;
        Ok(self.status(Some(node)))
    }

    async fn path_filestat_set_times(
        &mut self,
        memory: Mem<'_, '_>,
        fd: Fd,
        lookup: Lookupflags,
        path: Path,
        atim: u64,
        mtim: u64,
        flags: Fstflags,
    ) -> Result<()> {
        let path = self.path(memory, fd, path)?;
        let node = self.fs.find(path.at(), follows(lookup))?;
        self.set_times(node, atim, mtim, flags)
    }

    async fn path_link(
        &mut self,
        memory: Mem<'_, '_>,
        from_fd: Fd,
        flags: Lookupflags,
        from: Path,
        to_fd: Fd,
        to: Path,
    ) -> Result<()> {
        let (from, to) =
            (self.path_to_change(memory, from_fd, from)?, self.path_to_change(memory, to_fd, to)?);
        let now = self.now();
        Ok(self.fs.hard_link(from.at(), follows(flags), to.at(), now)?)
    }

    async fn path_open(
        &mut self,
        memory: Mem<'_, '_>,
        fd: Fd,
        lookup: Lookupflags,
        path: Path,
        how: types::Oflags,
        rights: Rights,
        _inherited: Rights,
        flags: types::Fdflags,
    ) -> Result<Fd> {
        if let Descriptor::File(_) = self.descriptors.get(fd)? {
            return Err(Errno::Notdir.into());
        }
        let changes =
            rights.contains(Rights::FD_WRITE) || how.intersects(types::Oflags::CREAT | types::Oflags::TRUNC);
        let path = if changes { self.path_to_change(memory, fd, path) } else { self.path(memory, fd, path) }?;
        self.open(path.at(), follows(lookup), how, rights, flags)
    }

    async fn path_readlink(
        &mut self,
        memory: Mem<'_, '_>,
        fd: Fd,
        path: Path,
        buffer: Bytes,
        len: u32,
    ) -> Result<u32> {
        let path = self.path(memory, fd, path)?;
        let node = self.fs.find(path.at(), false)?;
        let target = self.fs.link_target(node).ok_or(Errno::Inval)?;
        copy_out(memory, target.as_bytes(), buffer.as_array(len))
    }

    async fn path_remove_directory(&mut self, memory: Mem<'_, '_>, fd: Fd, path: Path) -> Result<()> {
        let (path, now) = (self.path_to_change(memory, fd, path)?, self.now());
        Ok(self.fs.remove_directory(path.at(), now)?)
    }

    async fn path_rename(
        &mut self,
        memory: Mem<'_, '_>,
        from_fd: Fd,
        from: Path,
        to_fd: Fd,
        to: Path,
    ) -> Result<()> {
        let (from, to) =
            (self.path_to_change(memory, from_fd, from)?, self.path_to_change(memory, to_fd, to)?);
        let now = self.now();
        Ok(self.fs.rename(from.at(), to.at(), now)?)
    }

    async fn path_symlink(&mut self, memory: Mem<'_, '_>, target: Path, fd: Fd, path: Path) -> Result<()> {
        let (path, now) = (self.path_to_change(memory, fd, path)?, self.now());
        Ok(self.fs.symlink(&text(memory, target)?, path.at(), now)?)
    }

    async fn path_unlink_file(&mut self, memory: Mem<'_, '_>, fd: Fd, path: Path) -> Result<()> {
        let (path, now) = (self.path_to_change(memory, fd, path)?, self.now());
        Ok(self.fs.remove_file(path.at(), now)?)
    }

    async fn poll_oneoff(
        &mut self,
        memory: Mem<'_, '_>,
        subscriptions: GuestPtr<types::Subscription>,
        events: GuestPtr<types::Event>,
        count: u32,
    ) -> Result<u32> {
        self.poll(memory, subscriptions.as_array(count), events)
    }

    fn proc_exit(&mut self, _: Mem, code: u32) -> wasmtime::Error {
        Stop::Exit(code as i32).into()
    }

    fn proc_raise(&mut self, _: Mem, signal: types::Signal) -> Result<()> {
        Err(Error::trap(Stop::Trap(format!("it raised the signal {signal:?}")).into()))
    }

    fn sched_yield(&mut self, _: Mem) -> Result<()> {
        self.yield_now();
        Ok(())
    }

    fn random_get(&mut self, memory: Mem, buffer: Bytes, len: u32) -> Result<()> {
        Ok(self.random(memory, buffer.as_array(len))?)
    }

    fn sock_accept(&mut self, _: Mem, fd: Fd, _: types::Fdflags) -> Result<Fd> {
        self.socket(fd)
    }

    fn sock_recv(
        &mut self,
        _: Mem,
        fd: Fd,
        _: types::IovecArray,
        _: types::Riflags,
    ) -> Result<(u32, types::Roflags)> {
        self.socket(fd)
    }

    fn sock_send(&mut self, _: Mem, fd: Fd, _: types::CiovecArray, _: types::Siflags) -> Result<u32> {
        self.socket(fd)
    }

    fn sock_shutdown(&mut self, _: Mem, fd: Fd, _: types::Sdflags) -> Result<()> {
        self.socket(fd)
    }
}
