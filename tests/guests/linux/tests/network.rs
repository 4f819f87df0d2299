//! A flaky test for each deviation of `net`, with a `blame:` comment on its line, and a steady twin. An `extreme_` test is
//! flaky only under `--extreme`.

use libc::{epoll_create1, epoll_ctl, epoll_event, epoll_wait, EPOLLET, EPOLLIN, EPOLL_CTL_ADD};
use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

const ANY_PORT: &str = "127.0.0.1:0";

fn connected() -> (TcpStream, TcpStream) {
    let listener = TcpListener::bind(ANY_PORT).unwrap();
    (TcpStream::connect(listener.local_addr().unwrap()).unwrap(), listener.accept().unwrap().0)
}

fn linked() -> (UdpSocket, UdpSocket) {
    let [near, far] = [ANY_PORT; 2].map(|address| UdpSocket::bind(address).unwrap());
    near.connect(far.local_addr().unwrap()).unwrap();
    far.set_read_timeout(Some(Duration::from_secs(10_000))).unwrap();
    (near, far)
}

#[test]
fn flaky_one_read_of_two_writes() {
    let (mut near, mut far) = connected();
    near.write_all(b"head").unwrap();
    near.write_all(b"body").unwrap(); // blame: net
    assert_eq!(far.read(&mut [0; 16]).unwrap(), 8);
}

#[test]
fn steady_reading_to_the_end() {
    let (mut near, far) = connected();
    near.write_all(b"head").unwrap();
    near.write_all(b"body").unwrap();
    drop(near);
    assert_eq!(io::read_to_string(far).unwrap(), "headbody");
}

#[test]
fn steady_one_read_of_a_pipe_or_a_unix_socket() {
    fn check(mut writer: impl Write + Send + 'static, mut reader: impl Read) {
        let write = move || [&[0; 4][..], &[0; 20_000]].map(|bytes| writer.write_all(bytes).unwrap());
        std::thread::spawn(write).join().unwrap();
        assert_eq!(reader.read(&mut [0; 30_000]).unwrap(), 20_004);
        assert_eq!(reader.read(&mut [0]).unwrap(), 0);
    }
    let ((reader, writer), (near, far)) = (io::pipe().unwrap(), UnixStream::pair().unwrap());
    far.set_nonblocking(true).unwrap();
    check(writer, reader);
    check(near, far);
}

#[test]
fn flaky_one_read_of_a_large_write() {
    let (mut near, mut far) = connected();
    near.write_all(&[0; 20_000]).unwrap(); // blame: net
    assert_eq!(far.read(&mut [0; 20_000]).unwrap(), 20_000);
}

#[test]
fn extreme_one_read_of_a_small_write() {
    let (mut near, mut far) = connected();
    near.write_all(&[0; 4_096]).unwrap(); // blame: net
    assert_eq!(far.read(&mut [0; 4_096]).unwrap(), 4_096);
}

#[test]
fn flaky_short_timeout() {
    let (mut near, mut far) = connected();
    far.set_read_timeout(Some(Duration::from_millis(20))).unwrap();
    near.write_all(b"x").unwrap(); // blame: net
    far.read_exact(&mut [0]).unwrap();
}

#[test]
fn steady_polling_in_a_loop() {
    let (mut near, mut far) = connected();
    far.set_nonblocking(true).unwrap();
    near.write_all(b"x").unwrap();
    while let Err(error) = far.read(&mut [0]) {
        assert_eq!(error.kind(), ErrorKind::WouldBlock);
    }
}

#[test]
fn flaky_accept_without_waiting() {
    let listener = TcpListener::bind(ANY_PORT).unwrap();
    listener.set_nonblocking(true).unwrap();
    let _client = TcpStream::connect(listener.local_addr().unwrap()).unwrap(); // blame: net
    listener.accept().unwrap();
}

#[test]
fn steady_order_of_one_threads_connections() {
    let listener = TcpListener::bind(ANY_PORT).unwrap();
    let clients = [(); 3].map(|()| TcpStream::connect(listener.local_addr().unwrap()).unwrap());
    for client in clients {
        assert_eq!(listener.accept().unwrap().1, client.local_addr().unwrap());
    }
}

#[test]
fn flaky_close_seen_without_waiting() {
    let (near, mut far) = connected();
    far.set_nonblocking(true).unwrap();
    drop(near); // blame: net
    assert_eq!(far.read(&mut [0]).unwrap(), 0);
}

#[test]
fn flaky_ports_that_count_up() {
    let first = TcpListener::bind(ANY_PORT).unwrap(); // blame: net
    assert!(first.local_addr().unwrap().port() < 40_000);
}

#[test]
fn flaky_two_released_ports() {
    let first = TcpListener::bind(ANY_PORT).unwrap().local_addr().unwrap();
    let second = TcpListener::bind(ANY_PORT).unwrap().local_addr().unwrap(); // blame: net
    assert_ne!(first, second);
}

#[test]
fn steady_refusal_by_a_released_port() {
    let address = TcpListener::bind(ANY_PORT).unwrap().local_addr().unwrap();
    assert_eq!(TcpStream::connect(address).unwrap_err().kind(), ErrorKind::ConnectionRefused);
}

#[test]
fn extreme_binding_a_released_port() {
    let address = TcpListener::bind(ANY_PORT).unwrap().local_addr().unwrap();
    TcpListener::bind(address).unwrap(); // blame: net
}

#[test]
fn extreme_datagram_that_must_arrive() {
    let (near, far) = linked();
    near.send(b"x").unwrap(); // blame: net
    far.recv(&mut [0]).unwrap();
}

#[test]
fn extreme_datagrams_in_order() {
    let (near, far) = linked();
    near.send(b"x").unwrap();
    near.send(b"yy").unwrap(); // blame: net
    if let [Ok(first), Ok(second)] = [(); 2].map(|()| far.recv(&mut [0; 2])) {
        assert!(first < second);
    }
}

const NO_EVENT: epoll_event = epoll_event { events: 0, u64: 0 };

/// An epoll that watches `fds`, each with its place as its token.
fn watching(fds: &[i32], kinds: i32) -> i32 {
    let epoll = unsafe { epoll_create1(0) };
    for (fd, token) in fds.iter().zip(0..) {
        let mut event = epoll_event { events: kinds as u32, u64: token };
        assert_eq!(unsafe { epoll_ctl(epoll, EPOLL_CTL_ADD, *fd, &mut event) }, 0);
    }
    epoll
}

#[test]
fn flaky_order_of_events() {
    let mut pairs = [connected(), connected()];
    let epoll = watching(&pairs.each_ref().map(|(_, far)| far.as_raw_fd()), EPOLLIN);
    for (near, far) in &mut pairs {
        near.write_all(b"x").unwrap();
        far.peek(&mut [0]).unwrap();
    }
    let mut events = [NO_EVENT; 2];
    assert_eq!(unsafe { epoll_wait(epoll, events.as_mut_ptr(), 2, -1) }, 2); // blame: net
    assert_eq!(events.map(|event| event.u64), [0, 1]);
}

#[test]
fn steady_one_read_for_each_edge() {
    let (mut near, mut far) = connected();
    let epoll = watching(&[far.as_raw_fd()], EPOLLIN | EPOLLET);
    [20_000, 1, 20_000].into_iter().for_each(|len| near.write_all(&vec![0; len]).unwrap());
    let mut left = 40_001;
    while left > 0 {
        assert_eq!(unsafe { epoll_wait(epoll, [NO_EVENT].as_mut_ptr(), 1, -1) }, 1);
        left -= far.read(&mut [0; 50_000]).unwrap();
    }
}
