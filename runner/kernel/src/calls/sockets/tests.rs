//! What a real kernel cannot be asked: other worlds, long times, limits, and addresses beyond loopback.

use super::messages::Envelope;
use crate::error::{Capability, Errno, Error, Result, Stop};
use crate::fd::description::StatusFlags;
use crate::fd::object::WriteBuffer;
use crate::fd::readiness::Readiness;
use crate::fd::table::Fd;
use crate::net::address::{Address, Domain, SocketType};
use crate::net::options::{Membership, Setting};
use crate::net::socket::Shutdown;
use crate::testing::{boot_in, read};
use crate::{Context, Limit, Personality, System};
use ndwasm_model::factors::net::{Answer, Traffic};
use ndwasm_model::units::SECOND;
use ndwasm_model::{Deviation, World};

const DELAY: u64 = SECOND / 1_000;

/// A machine with one thread, on which calls wait as they would for a guest.
struct Machine(System);

fn at(text: &str) -> Address {
    Address::Inet(text.parse().unwrap())
}

fn errno<T>(result: Result<T>) -> Option<Errno> {
    if let Err(Error::Errno(errno)) = result { Some(errno) } else { None }
}

impl Machine {
    fn new(answers: &[Answer]) -> Machine {
        Machine(boot_in(
            Personality::Linux,
            World::from_iter(answers.iter().cloned().map(Deviation::throughout)),
        ))
    }

    fn call<T>(&mut self, mut call: impl FnMut(&mut Context) -> Result<T>) -> Result<T> {
        let os = &mut self.0.context(System::MAIN_THREAD);
        loop {
            match call(os) {
                Err(Error::Blocked(wait)) => os.block(wait).map_err(Error::Stop)?,
                result => {
                    os.end_call();
                    return result;
                }
            }
        }
    }

    fn now(&self) -> u64 {
        self.0.kernel.clock.elapsed()
    }

    fn socket(&mut self, kind: SocketType) -> Fd {
        self.call(|os| os.socket(Domain::Ipv4, kind, StatusFlags::empty())).unwrap()
    }

    fn bound(&mut self, kind: SocketType, address: &Address) -> Result<(Fd, Address)> {
        let fd = self.socket(kind);
        self.call(|os| os.bind(fd, address).and_then(|()| Ok((fd, os.local_address(fd)?))))
    }

    fn listener(&mut self, backlog: usize) -> (Fd, Address) {
        let (fd, address) = self.bound(SocketType::Stream, &at("127.0.0.1:0")).unwrap();
        self.call(|os| os.listen(fd, backlog)).unwrap();
        (fd, address)
    }

    fn connected(&mut self, address: &Address) -> Result<Fd> {
        let fd = self.socket(SocketType::Stream);
        self.call(|os| os.connect(fd, address)).map(|()| fd)
    }

    fn accept(&mut self, listener: Fd) -> Fd {
        self.call(|os| os.accept(listener, StatusFlags::empty())).unwrap().0
    }

    fn send(&mut self, fd: Fd, bytes: &[u8], envelope: Envelope) -> Result<usize> {
        self.call(|os| os.send(fd, WriteBuffer(&[bytes]), &envelope))
    }

    fn send_to(&mut self, fd: Fd, bytes: &[u8], to: &Address) -> Result<usize> {
        self.send(fd, bytes, Envelope { to: Some(to.clone()), ..Envelope::default() })
    }

    fn read(&mut self, fd: Fd) -> Result<Vec<u8>> {
        self.call(|os| read(os, fd))
    }

    fn is_readable(&mut self, fd: Fd) -> bool {
        self.call(|os| os.readiness(fd)).unwrap().readiness.contains(Readiness::READABLE)
    }

    fn close(&mut self, fd: Fd) {
        self.call(|os| os.close(fd)).unwrap();
    }
}

fn all_late() -> Machine {
    Machine::new(
        &[Traffic::Data, Traffic::Connection, Traffic::Close].map(|traffic| Answer::Late(traffic, DELAY)),
    )
}

#[test]
fn what_is_late_arrives_in_order_even_before_it_is_accepted() {
    let machine = &mut all_late();
    let (listener, address) = machine.listener(1);
    let client = machine.connected(&address).unwrap();
    [b"a", b"b"].into_iter().for_each(|bytes| _ = machine.send(client, bytes, Envelope::default()).unwrap());
    machine.close(client);
    assert!(!machine.is_readable(listener));
    let (start, server) = (machine.now(), machine.accept(listener));
    assert_eq!([(); 3].map(|()| machine.read(server).unwrap()), [&b"a"[..], b"b", b""]);
    assert_eq!(machine.now() - start, 3 * DELAY);
}

#[test]
fn what_is_late_arrives_for_a_loop_that_never_waits() {
    let machine = &mut Machine::new(&[Answer::Late(Traffic::Data, SECOND)]);
    let (fd, address) = machine.bound(SocketType::Datagram, &at("127.0.0.1:0")).unwrap();
    machine.send_to(fd, b"a", &address).unwrap();
    let tries = (0..10_000).position(|_| machine.is_readable(fd));
    assert!(tries.is_some_and(|tries| tries > 100) && machine.now() < SECOND, "{tries:?}");
}

#[test]
fn a_reset_does_not_overtake_late_bytes() {
    let machine = &mut Machine::new(&[Answer::Late(Traffic::Data, DELAY)]);
    let (listener, address) = machine.listener(1);
    let (client, server) = (machine.connected(&address).unwrap(), machine.accept(listener));
    [client, server].into_iter().for_each(|fd| _ = machine.send(fd, b"a", Envelope::default()).unwrap());
    machine.close(server);
    assert!(!machine.is_readable(client));
    assert_eq!(machine.read(client).unwrap(), b"a");
    assert_eq!(errno(machine.read(client)), Some(Errno::Connreset));
}

#[test]
fn a_datagram_can_be_late_lost_or_out_of_turn() {
    let worlds = [
        (Answer::Late(Traffic::Data, DELAY), false, Some(b"a")),
        (Answer::Overtakes, true, Some(b"b")),
        (Answer::Lost, false, None),
    ];
    for (answer, is_there_at_once, first) in worlds {
        let machine = &mut Machine::new(&[answer]);
        let (fd, address) = machine.bound(SocketType::Datagram, &at("127.0.0.1:0")).unwrap();
        [b"a", b"b"].into_iter().for_each(|bytes| _ = machine.send_to(fd, bytes, &address).unwrap());
        assert_eq!(machine.is_readable(fd), is_there_at_once);
        assert_eq!(machine.read(fd).ok(), first.map(Vec::from));
    }
}

#[test]
fn ports_count_up_unless_the_world_reuses_or_takes_a_released_one() {
    let after_release = |answers: &[Answer], address| {
        let machine = &mut Machine::new(answers);
        let (first, _) = machine.listener(1);
        machine.close(first);
        machine.bound(SocketType::Stream, &at(address)).ok().map(|(_, address)| address)
    };
    assert_eq!(after_release(&[], "127.0.0.1:0"), Some(at("127.0.0.1:32769")));
    assert_eq!(after_release(&[Answer::ReusedPort], "127.0.0.1:0"), Some(at("127.0.0.1:32768")));
    assert_eq!(after_release(&[], "127.0.0.1:32768"), Some(at("127.0.0.1:32768")));
    assert_eq!(after_release(&[Answer::PortTaken], "127.0.0.1:32768"), None);
}

#[test]
fn a_client_never_reaches_itself_through_the_port_that_it_is_given() {
    assert_eq!(errno(Machine::new(&[]).connected(&at("127.0.0.1:32768"))), Some(Errno::Connrefused));
}

#[test]
fn a_closed_connection_keeps_its_port_for_a_minute() {
    let machine = &mut Machine::new(&[]);
    let (listener, address) = machine.listener(1);
    let (client, server) = (machine.connected(&address).unwrap(), machine.accept(listener));
    [server, client, listener].into_iter().for_each(|fd| machine.close(fd));
    for (seconds, expected) in [(59, Some(Errno::Addrinuse)), (61, None)] {
        machine.0.kernel.clock.pass_until(seconds * SECOND);
        assert_eq!(errno(machine.bound(SocketType::Stream, &address)), expected);
    }
}

#[test]
fn a_client_gives_up_on_a_full_backlog_after_two_minutes() {
    let machine = &mut Machine::new(&[]);
    let (_, address) = machine.listener(0);
    machine.connected(&address).unwrap();
    assert_eq!(errno(machine.connected(&address)), Some(Errno::Timedout));
    assert_eq!(machine.now() / SECOND, 127);
}

#[test]
fn another_machine_is_unreachable_and_that_is_noted() {
    let (machine, other) = (&mut Machine::new(&[]), at("192.0.2.1:8080"));
    machine.listener(1);
    assert_eq!(machine.0.kernel.refused, None);
    assert_eq!(errno(machine.connected(&other)), Some(Errno::Netunreach));
    assert_eq!(machine.0.kernel.refused, Some(Capability::Feature("a network beyond loopback")));
    assert_eq!(errno(machine.bound(SocketType::Stream, &other)), Some(Errno::Addrnotavail));
    let fd = machine.socket(SocketType::Datagram);
    assert_eq!(errno(machine.send_to(fd, b"a", &other)), Some(Errno::Netunreach));
}

#[test]
fn a_broadcast_and_a_multicast_reach_each_socket_on_the_port() {
    let machine = &mut Machine::new(&[]);
    let members = [(); 2].map(|()| machine.socket(SocketType::Datagram));
    for fd in members {
        machine
            .call(|os| {
                os.set_socket_option(fd, Setting::ReuseAddress, 1).and(os.bind(fd, &at("0.0.0.0:5353")))
            })
            .unwrap();
    }
    let (sender, group, all) =
        (machine.socket(SocketType::Datagram), at("239.0.0.1:5353"), at("127.255.255.255:5353"));
    assert_eq!(errno(machine.send_to(sender, b"forbidden", &all)), Some(Errno::Acces));
    machine.send_to(sender, b"not joined", &group).unwrap();
    let membership = Membership { group: [239, 0, 0, 1].into(), source: None };
    machine.call(|os| os.socket_options(members[0])?.join(membership)).unwrap();
    machine.call(|os| os.set_socket_option(sender, Setting::Broadcast, 1)).unwrap();
    for to in [group, all] {
        machine.send_to(sender, b"a", &to).unwrap();
        assert_eq!(members.map(|fd| machine.read(fd).unwrap()), [b"a"; 2]);
    }
}

#[test]
fn closed_sockets_give_back_all_that_they_were_charged() {
    let machine = &mut all_late();
    let (listener, address) = machine.listener(4);
    let clients = [(); 3].map(|()| machine.connected(&address).unwrap());
    let server = machine.accept(listener);
    let (udp, own) = machine.bound(SocketType::Datagram, &at("127.0.0.1:0")).unwrap();
    machine.send_to(udp, b"late", &own).unwrap();
    let [near, far] = machine.call(|os| os.socket_pair(SocketType::Packets, StatusFlags::empty())).unwrap();
    for fd in [clients[0], clients[1], server, near] {
        machine
            .send(fd, b"unread", Envelope { descriptors: vec![udp, server], ..Envelope::default() })
            .unwrap();
    }
    machine.call(|os| os.shut_down(clients[2], Shutdown::SEND)).unwrap();
    [udp, server, near, listener, far].into_iter().chain(clients).for_each(|fd| machine.close(fd));
    let kernel = &mut machine.0.kernel;
    assert!(kernel.buffers.charge(kernel.config.limits.buffers as usize).is_ok());
    assert_eq!((kernel.net.sockets.0.len(), kernel.net.passed), (0, 0));
}

#[test]
fn sockets_that_hold_only_each_other_end_at_a_limit() {
    let machine = &mut Machine::new(&[]);
    let leak = |_| {
        let pair = machine.call(|os| os.socket_pair(SocketType::Stream, StatusFlags::empty()))?;
        machine.send(pair[0], b"a", Envelope { descriptors: pair.into(), ..Envelope::default() })?;
        pair.into_iter().for_each(|fd| machine.close(fd));
        Ok(())
    };
    assert!(matches!((0..10_000).try_for_each(leak), Err(Error::Stop(Stop::Limit(Limit::Descriptors(_))))));
}
