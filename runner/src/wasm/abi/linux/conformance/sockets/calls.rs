//! Draws calls on sockets, pipes, eventfds and epolls. All are non-blocking, so none waits.
//!
//! They leave out what depends on a kernel's version or settings, such as how much fits into a socket's buffer, and which of
//! several sockets that share a port gets a packet.

use crate::wasm::abi::linux::conformance::call::Arg::{self, Bytes, Number, Words};
use crate::wasm::abi::linux::conformance::call::{Call, call, longs, room, text};
use fastrand::Rng;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::ops::Range;
use syscalls::x86_64::Sysno;

/// Those that calls are made on. The first is an epoll.
pub const DESCRIPTORS: Range<i64> = 3..14;
/// The size of each buffer for an address, and of no other.
pub const ADDRESS_ROOM: usize = 112;
pub const EVENT_SIZE: usize = 12;
/// Room for all events that there can be.
pub const MANY_EVENTS: usize = 64;

const AF_UNIX: i64 = 1;
const AF_INET: i64 = 2;
const AF_INET6: i64 = 10;
const STREAM: i64 = 1;
const DGRAM: i64 = 2;
const SEQPACKET: i64 = 5;
const NONBLOCK: i64 = 0o4_000;
const SOL_SOCKET: i64 = 1;
const PORT: u16 = 5_001;

/// Whether the real side has a network namespace to itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Network {
    Own,
    Shared,
}

/// What a sequence is about. It keeps to that, so that its calls meet.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Theme {
    Pipes,
    Unix(i64),
    Tcp,
    Udp,
    /// Sockets of this type that bind and listen, and send nothing.
    Ports(i64),
}

const THEMES: [Theme; 11] = [
    Theme::Pipes,
    Theme::Unix(STREAM),
    Theme::Unix(DGRAM),
    Theme::Unix(SEQPACKET),
    Theme::Tcp,
    Theme::Tcp,
    Theme::Tcp,
    Theme::Udp,
    Theme::Udp,
    Theme::Ports(STREAM),
    Theme::Ports(DGRAM),
];

struct Drawer {
    rng: Rng,
    theme: Theme,
    /// That of most sockets and addresses.
    domain: i64,
    /// Whether both versions of IP take part.
    is_mixed: bool,
    calls: Vec<Call>,
    /// One more than the highest descriptor that is likely to be open.
    end: i64,
}

pub fn sequence(seed: u64, network: Network) -> Vec<Call> {
    let mut rng = Rng::with_seed(seed);
    let is_possible =
        |theme: &&Theme| network == Network::Own || matches!(theme, Theme::Pipes | Theme::Unix(_));
    let theme = **rng.choice(&Vec::from_iter(THEMES.iter().filter(is_possible))).unwrap();
    let domain = if matches!(theme, Theme::Unix(_)) { AF_UNIX } else { [AF_INET, AF_INET6][rng.usize(..2)] };
    let is_mixed = domain != AF_UNIX && rng.u8(..3) == 0;
    let mut drawer = Drawer { rng, theme, domain, is_mixed, calls: Vec::new(), end: DESCRIPTORS.start };
    drawer.begin();
    for _ in 0..drawer.rng.usize(1..50) {
        let steps: &[fn(&mut Drawer)] = match theme {
            Theme::Pipes => &[
                Drawer::channel,
                Drawer::bytes,
                Drawer::bytes,
                Drawer::epoll,
                Drawer::epoll,
                Drawer::descriptor,
            ],
            Theme::Ports(_) => &[
                Drawer::socket,
                Drawer::bind,
                Drawer::bind,
                Drawer::listen,
                Drawer::inquire,
                Drawer::descriptor,
            ],
            _ => &[
                Drawer::establish,
                Drawer::message,
                Drawer::message,
                Drawer::bytes,
                Drawer::epoll,
                Drawer::epoll,
                Drawer::inquire,
                Drawer::end,
            ],
        };
        drawer.pick(steps)(&mut drawer);
    }
    drawer.calls
}

fn inet(ip: IpAddr, port: u16) -> Vec<u8> {
    match ip {
        IpAddr::V4(ip) => [&[AF_INET as u8, 0], &port.to_be_bytes()[..], &ip.octets(), &[0; 8]].concat(),
        IpAddr::V6(ip) => {
            [&[AF_INET6 as u8, 0], &port.to_be_bytes()[..], &[0; 4], &ip.octets(), &[0; 4]].concat()
        }
    }
}

fn with_len(bytes: Vec<u8>) -> [Arg; 2] {
    let len = Number(bytes.len() as i64);
    [Bytes(bytes), len]
}

impl Drawer {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    /// Each with a chance of one in `rarity`.
    fn some_of(&mut self, flags: &[i64], rarity: u8) -> i64 {
        flags.iter().filter(|_| self.one_in(rarity)).fold(0, |all, flag| all | flag)
    }

    fn add<const N: usize>(&mut self, number: Sysno, args: [Arg; N]) {
        self.calls.push(call(number, args));
    }

    /// Any but the first epoll.
    fn fd(&mut self) -> i64 {
        self.rng.i64(DESCRIPTORS.start + 1..self.end.clamp(DESCRIPTORS.start + 2, DESCRIPTORS.end))
    }

    fn on<const N: usize>(&mut self, number: Sysno, fd: i64, args: [Arg; N]) {
        self.calls.push(Call { number, args: [&[Number(fd)][..], &args].concat() });
    }

    fn on_any<const N: usize>(&mut self, number: Sysno, args: [Arg; N]) {
        let fd = self.fd();
        self.on(number, fd, args);
    }

    fn some_domain(&mut self) -> i64 {
        if self.is_mixed && self.rng.bool() { AF_INET + AF_INET6 - self.domain } else { self.domain }
    }

    fn kind(&self) -> i64 {
        match self.theme {
            Theme::Unix(kind) | Theme::Ports(kind) => kind,
            Theme::Udp => DGRAM,
            Theme::Tcp | Theme::Pipes => STREAM,
        }
    }

    /// The first of a few, in `domain`. It is the one that the first socket is bound to.
    fn address_in(&mut self, domain: i64, is_first: bool) -> [Arg; 2] {
        let port = if is_first { PORT } else { self.pick(&[PORT, PORT, PORT, PORT + 1, PORT + 1, 80]) };
        let v4 = self.pick(&[
            Ipv4Addr::LOCALHOST,
            Ipv4Addr::LOCALHOST,
            Ipv4Addr::UNSPECIFIED,
            Ipv4Addr::new(127, 0, 0, 2),
        ]);
        // Abstract names are shared with other programs, unless the test has a namespace.
        let own = format!("\0ndwasm-{}", std::process::id());
        with_len(match domain {
            AF_UNIX if is_first => b"\x01\0a".into(),
            AF_UNIX => {
                [b"\x01\0", self.pick(&["a", "a", "a", "b", "b/", "no/a", ".", "", &own, &own]).as_bytes()]
                    .concat()
            }
            AF_INET => inet(if is_first { Ipv4Addr::LOCALHOST } else { v4 }.into(), port),
            _ if is_first => inet(Ipv6Addr::UNSPECIFIED.into(), port),
            _ if self.is_mixed && self.rng.bool() => inet(v4.to_ipv6_mapped().into(), port),
            _ => inet(self.pick(&[Ipv6Addr::LOCALHOST, Ipv6Addr::UNSPECIFIED]).into(), port),
        })
    }

    fn address(&mut self) -> [Arg; 2] {
        let (domain, is_first) = (self.some_domain(), self.one_in(3));
        self.address_in(domain, is_first)
    }

    /// Most sequences start with descriptors that can reach each other, and that the epoll watches.
    fn begin(&mut self) {
        self.add(Sysno::epoll_create1, []);
        self.end += 1;
        let (first, address) = (self.end, self.address_in(self.domain, true));
        match self.theme {
            Theme::Pipes => (0..2).for_each(|_| self.channel()),
            Theme::Ports(_) => (0..3).for_each(|_| self.socket()),
            Theme::Unix(_) if self.rng.bool() => self.pair(),
            _ => {
                (0..2).for_each(|_| self.socket_in(self.domain));
                self.on(Sysno::bind, first, address.clone());
                let backlog = self.pick(&[0, 1, 8]);
                self.on(Sysno::listen, first, [Number(backlog)]);
                self.on(Sysno::connect, first + 1, address);
                if self.kind() != DGRAM && !self.one_in(4) {
                    self.accept(first);
                }
            }
        }
        (first..self.end).for_each(|fd| self.watch(1, fd));
    }

    /// Options that bear on addresses are set only before the socket has one.
    fn socket_in(&mut self, domain: i64) {
        const SO_REUSEADDR: [i64; 2] = [SOL_SOCKET, 2];
        const SO_OOBINLINE: [i64; 2] = [SOL_SOCKET, 10];
        const SO_REUSEPORT: [i64; 2] = [SOL_SOCKET, 15];
        const IPV6_V6ONLY: [i64; 2] = [41, 26];
        let kind =
            if domain == AF_UNIX && self.one_in(8) { self.pick(&[STREAM, DGRAM]) } else { self.kind() };
        self.add(Sysno::socket, [Number(domain), Number(kind | NONBLOCK)]);
        let options = match self.theme {
            Theme::Ports(_) => &[(SO_REUSEADDR, 2), (SO_REUSEPORT, 2), (IPV6_V6ONLY, 3)][..],
            Theme::Tcp => &[(SO_REUSEADDR, 2), (SO_OOBINLINE, 8), (IPV6_V6ONLY, 6)],
            Theme::Udp => &[(IPV6_V6ONLY, 6)],
            _ => &[],
        };
        for ([level, name], rarity) in options {
            if self.one_in(*rarity) {
                self.on(Sysno::setsockopt, self.end, [Number(*level), Number(*name), longs(&[1]), Number(4)]);
            }
        }
        self.end += 1;
    }

    fn socket(&mut self) {
        let domain = self.some_domain();
        self.socket_in(domain);
    }

    fn pair(&mut self) {
        self.add(Sysno::socketpair, [Number(AF_UNIX), Number(self.kind() | NONBLOCK), Number(0), room(8)]);
        self.end += 2;
    }

    fn channel(&mut self) {
        const EFD_SEMAPHORE: i64 = 1;
        let (count, flags) = (self.pick(&[0, 0, 2]), self.some_of(&[EFD_SEMAPHORE], 2));
        match self.rng.u8(..6) {
            0 => self.add(Sysno::epoll_create1, []),
            1 | 2 => self.add(Sysno::eventfd2, [Number(count), Number(flags | NONBLOCK)]),
            _ => {
                self.add(Sysno::pipe2, [room(8), Number(NONBLOCK)]);
                self.end += 1;
            }
        }
        self.end += 1;
    }

    fn bind(&mut self) {
        let mut address = self.address();
        if let (Bytes(bytes), true) = (&mut address[0], self.domain != AF_UNIX && self.one_in(6)) {
            bytes[2..4].fill(0);
        }
        self.on_any(Sysno::bind, address);
    }

    fn listen(&mut self) {
        let backlog = self.pick(&[0, 1, 8, -1]);
        self.on_any(Sysno::listen, [Number(backlog)]);
    }

    fn accept(&mut self, fd: i64) {
        self.on(Sysno::accept4, fd, [room(ADDRESS_ROOM), longs(&[ADDRESS_ROOM as i64]), Number(NONBLOCK)]);
        self.end += 1;
    }

    fn establish(&mut self) {
        let (fd, address) = (self.fd(), self.address());
        match self.rng.u8(..12) {
            0 => self.socket(),
            1 | 2 => {
                self.socket();
                self.on(Sysno::connect, self.end - 1, address);
            }
            3 | 4 => self.bind(),
            5 => self.listen(),
            6 => self.accept(fd),
            7 => self.accept(DESCRIPTORS.start + 1),
            8 if self.domain == AF_UNIX => self.channel(),
            8 => self.on(Sysno::connect, fd, with_len(vec![0; 16])),
            // Linux leaves a UDP socket half in each version of IP if it connects in one after the other.
            _ if self.theme == Theme::Udp && self.is_mixed => {}
            _ => self.on(Sysno::connect, fd, address),
        }
    }

    fn payload(&mut self) -> Vec<u8> {
        let len = match self.theme {
            Theme::Pipes => self.pick(&[0, 1, 8, 8, 8, 100, 4_096, 5_000, 30_000]),
            // Kernels differ in whether an empty packet counts as unread at a close.
            Theme::Unix(SEQPACKET) => self.pick(&[1, 3, 8, 20]),
            _ => self.pick(&[0, 1, 3, 8, 20]),
        };
        let last = self.pick(&[0, 0, 0x7f, 0xff]);
        Vec::from_iter((0..len).map(|index| if index == 7 { last } else { self.rng.lowercase() as u8 }))
    }

    fn bytes(&mut self) {
        let payload = self.payload();
        if self.rng.bool() {
            self.on_any(Sysno::write, with_len(payload));
        } else {
            self.on_any(Sysno::read, with_len(vec![0; payload.len()]));
        }
    }

    /// A `struct msghdr` with two buffers.
    fn header(name: [Arg; 2], bytes: &[u8], control: [Arg; 2]) -> Vec<Arg> {
        let (first, second) = bytes.split_at(bytes.len() / 2);
        let buffers = Words([with_len(first.into()), with_len(second.into())].concat());
        [&name[..], &[buffers, Number(2)], &control, &[Number(0)]].concat()
    }

    fn message(&mut self) {
        const MSG_OOB: i64 = 1;
        /// `MSG_PEEK`, `MSG_TRUNC` and `MSG_WAITALL`.
        const OF_RECEIVING: [i64; 3] = [2, 0x20, 0x100];
        let none = || [Number(0), Number(0)];
        let (payload, urgent, flags) =
            (self.payload(), self.some_of(&[MSG_OOB], 10), self.some_of(&OF_RECEIVING, 5));
        let to = if self.one_in(if self.kind() == DGRAM { 2 } else { 20 }) { self.address() } else { none() };
        let (blank, from) = (vec![0; payload.len()], with_len(vec![0; ADDRESS_ROOM]));
        match self.rng.u8(..8) {
            0..3 => {
                let ([bytes, len], [to, to_len]) = (with_len(payload), to);
                self.on_any(Sysno::sendto, [bytes, len, Number(urgent), to, to_len]);
            }
            3 => {
                let rights = [longs(&[20, SOL_SOCKET | 1 << 32, self.fd()]), Number(24)];
                let control = if self.domain == AF_UNIX { rights } else { none() };
                self.on_any(Sysno::sendmsg, [Words(Drawer::header(to, &payload, control)), Number(0)]);
            }
            4 | 5 => {
                let ([buffer, len], from_len) =
                    (with_len(blank), longs(&[self.pick(&[ADDRESS_ROOM as i64, 2])]));
                self.on_any(
                    Sysno::recvfrom,
                    [buffer, len, Number(flags | urgent), room(ADDRESS_ROOM), from_len],
                );
            }
            _ => {
                let control = with_len(vec![0; self.pick(&[0, 16, 20, 64])]);
                self.on_any(Sysno::recvmsg, [Words(Drawer::header(from, &blank, control)), Number(flags)]);
            }
        }
    }

    /// `operation` is 1 to add, 2 to remove and 3 to change.
    fn watch(&mut self, operation: i64, fd: i64) {
        /// `EPOLLIN`, `EPOLLPRI`, `EPOLLOUT`, `EPOLLRDHUP` and `EPOLLET`.
        const USUAL: [i64; 5] = [1, 2, 4, 0x2000, 1 << 31];
        const EPOLLONESHOT: i64 = 1 << 30;
        let events =
            (USUAL.iter().sum::<i64>() & !self.some_of(&USUAL, 4)) | self.some_of(&[EPOLLONESHOT], 8);
        let epoll = self.some_epoll();
        self.on(Sysno::epoll_ctl, epoll, [Number(operation), Number(fd), longs(&[events | fd << 32, 0])]);
    }

    fn some_epoll(&mut self) -> i64 {
        if self.theme == Theme::Pipes && self.one_in(5) { self.fd() } else { DESCRIPTORS.start }
    }

    fn epoll(&mut self) {
        if self.one_in(3) {
            let (operation, fd) = (self.pick(&[1, 1, 2, 3, 3]), self.fd());
            return self.watch(operation, fd);
        }
        let count = if self.theme == Theme::Pipes { self.pick(&[1, 2, 16]) } else { MANY_EVENTS };
        let epoll = self.some_epoll();
        self.on(Sysno::epoll_wait, epoll, [room(count * EVENT_SIZE), Number(count as i64)]);
    }

    fn inquire(&mut self) {
        const SO_ERROR: i64 = 4;
        const FIONREAD: i64 = 0x541b;
        let address = [room(ADDRESS_ROOM), longs(&[ADDRESS_ROOM as i64])];
        match self.rng.u8(..4) {
            0 => self.on_any(Sysno::getsockname, address),
            1 => self.on_any(Sysno::getpeername, address),
            2 => self.on_any(Sysno::getsockopt, [Number(SOL_SOCKET), Number(SO_ERROR), room(4), longs(&[4])]),
            _ => self.on_any(Sysno::ioctl, [Number(FIONREAD), room(4)]),
        }
    }

    fn descriptor(&mut self) {
        match self.rng.u8(..4) {
            0 => {
                self.on_any(Sysno::dup, []);
                self.end += 1;
            }
            1 => self.inquire(),
            _ => self.on_any(Sysno::close, []),
        }
    }

    fn end(&mut self) {
        const SO_LINGER: i64 = 13;
        let how = self.pick(&[0, 1, 1, 2]);
        match self.rng.u8(..8) {
            0..3 => self.on_any(Sysno::shutdown, [Number(how)]),
            3 if self.domain == AF_UNIX => self.add(Sysno::unlink, [text("a")]),
            3 => self
                .on_any(Sysno::setsockopt, [Number(SOL_SOCKET), Number(SO_LINGER), longs(&[1]), Number(8)]),
            _ => self.descriptor(),
        }
    }
}
