//! Unix sockets: their names, passed descriptors and credentials, and buffers that fill.

use super::{get, ready, receive, send};
use crate::common::{c, done, scratch};
use std::ffi::c_int;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::mem::zeroed;
use std::net::Shutdown;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener, UnixStream};
use std::{process, thread};

#[test]
fn a_path_is_a_node_that_outlasts_its_socket() {
    let _scratch = scratch();
    show!(done(UnixStream::connect("socket")));
    let listener = UnixListener::bind("socket").unwrap();
    let status = fs::metadata("socket").unwrap();
    show!(status.file_type().is_socket(), status.permissions().mode(), done(File::open("socket")));
    show!(done(UnixListener::bind("socket")), done(UnixDatagram::unbound().unwrap().connect("socket")));
    fs::rename("socket", "moved").unwrap();
    let client = UnixStream::connect("moved").unwrap();
    show!(client.peer_addr(), client.local_addr(), listener.accept().unwrap().0.local_addr());
    drop(listener);
    show!(done(UnixStream::connect("moved")));
    fs::set_permissions("moved", PermissionsExt::from_mode(0o500)).unwrap();
    show!(done(UnixStream::connect("moved")));
}

#[test]
fn an_abstract_name_goes_with_its_socket() {
    let name = SocketAddr::from_abstract_name(format!("same-as-linux-{}", process::id())).unwrap();
    let (server, client) = (UnixDatagram::bind_addr(&name).unwrap(), UnixDatagram::unbound().unwrap());
    // An address of only the family asks for any name.
    let family = libc::AF_UNIX as libc::sa_family_t;
    show!(c(unsafe { libc::bind(client.as_raw_fd(), (&raw const family).cast(), 2) }));
    client.connect_addr(&name).unwrap();
    client.send(b"a").unwrap();
    show!(
        server.recv_from(&mut [0]).unwrap().1.as_abstract_name().map(<[u8]>::len),
        done(UnixDatagram::bind_addr(&name))
    );
    drop(server);
    show!(done(client.send(b"a")), done(client.send(b"a")), done(UnixDatagram::bind_addr(&name)));
}

/// Makes a call with a message of these bytes and control messages, and gives its result and the message's flags.
fn with_message(
    bytes: &mut [u8],
    control: &mut [c_int],
    call: impl FnOnce(&mut libc::msghdr) -> isize,
) -> (isize, c_int) {
    let mut piece = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
    let mut message: libc::msghdr = unsafe { zeroed() };
    (message.msg_iov, message.msg_iovlen) = (&mut piece, 1);
    (message.msg_control, message.msg_controllen) = (control.as_mut_ptr().cast(), (4 * control.len()) as _);
    (call(&mut message), message.msg_flags)
}

fn pass(over: &UnixStream, passed: &impl AsRawFd) {
    let mut control = [20, 0, libc::SOL_SOCKET, libc::SCM_RIGHTS, passed.as_raw_fd(), 0];
    assert_eq!(
        with_message(&mut [b'x'], &mut control, |it| unsafe { libc::sendmsg(over.as_raw_fd(), it, 0) }).0,
        1
    );
}

#[test]
fn a_passed_descriptor_stays_open_on_its_way() {
    let ((near, far), (mut kept, passed)) = (UnixStream::pair().unwrap(), UnixStream::pair().unwrap());
    send(&near, "a", 0).unwrap();
    pass(&near, &passed);
    send(&near, "b", 0).unwrap();
    drop(passed);
    kept.write_all(b"hello").unwrap();
    let mut control = [0; 6];
    show!(
        with_message(&mut [0; 8], &mut control, |it| unsafe { libc::recvmsg(far.as_raw_fd(), it, 0) }),
        &control[..4]
    );
    show!(receive(&unsafe { OwnedFd::from_raw_fd(control[4]) }, 8, 0), receive(&far, 2, 0));
}

#[test]
fn a_passed_descriptor_that_nobody_takes_is_closed() {
    let (near, far) = UnixStream::pair().unwrap();
    let [first, second] = [(); 2].map(|()| {
        let (kept, passed) = UnixStream::pair().unwrap();
        pass(&near, &passed);
        kept
    });
    show!(with_message(&mut [0], &mut [], |it| unsafe { libc::recvmsg(far.as_raw_fd(), it, 0) }));
    show!(receive(&first, 1, 0), receive(&second, 1, libc::MSG_DONTWAIT));
    drop(far);
    show!(receive(&second, 1, 0), ready(&near, 0), receive(&near, 1, 0));
}

#[test]
fn only_a_broken_stream_raises_a_signal() {
    let ((stream, _), (datagrams, _peer)) = (UnixStream::pair().unwrap(), UnixDatagram::pair().unwrap());
    datagrams.shutdown(Shutdown::Write).unwrap();
    // While the signal is blocked it stays pending, though it is ignored. It ends with the thread.
    let raises = |write: &(dyn Fn() -> isize + Sync)| {
        let run = || unsafe {
            let mut set = zeroed();
            libc::sigaddset(&mut set, libc::SIGPIPE);
            libc::pthread_sigmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
            (c(write()), libc::sigpending(&mut set), libc::sigismember(&set, libc::SIGPIPE))
        };
        thread::scope(|scope| scope.spawn(run).join().unwrap())
    };
    for fd in [stream.as_raw_fd(), datagrams.as_raw_fd()] {
        show!(raises(&|| unsafe { libc::write(fd, c"a".as_ptr().cast(), 1) }));
        show!([0, libc::MSG_NOSIGNAL]
            .map(|flags| raises(&|| unsafe { libc::send(fd, c"a".as_ptr().cast(), 1, flags) })));
    }
}

#[test]
fn a_peer_has_credentials() {
    let peer: libc::ucred = get(&UnixStream::pair().unwrap().0, libc::SOL_SOCKET, libc::SO_PEERCRED).unwrap();
    assert_eq!((peer.pid as u32, peer.uid), (process::id(), unsafe { libc::geteuid() }));
}

#[test]
fn packets_keep_their_bounds() {
    let mut ends = [0; 2];
    assert_eq!(unsafe { libc::socketpair(libc::AF_UNIX, libc::SOCK_SEQPACKET, 0, ends.as_mut_ptr()) }, 0);
    let [near, far] = ends.map(|fd| unsafe { OwnedFd::from_raw_fd(fd) });
    show!(send(&near, "abc", 0), send(&near, "d", 0));
    drop(near);
    show!([(); 3].map(|()| receive(&far, 2, 0)), send(&far, "a", 0));
}

#[test]
fn small_writes_fill_a_buffer_long_before_their_bytes_do() {
    let (mut near, mut far) = UnixStream::pair().unwrap();
    near.set_nonblocking(true).unwrap();
    let count = std::iter::from_fn(|| near.write(b"a").ok()).count();
    assert!((100..1_000).contains(&count), "{count}");
    near.set_nonblocking(false).unwrap();
    let writer = thread::spawn(move || near.write(&vec![0; 500_000]).unwrap());
    far.read_exact(&mut vec![0; count]).unwrap();
    show!(io::copy(&mut far, &mut io::sink()).unwrap(), writer.join().unwrap());
}
