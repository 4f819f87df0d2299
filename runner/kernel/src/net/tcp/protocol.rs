//! The calls on a TCP socket, and its readiness.

use super::state::{Phase, Told};
use super::transfer::{self, Load};
use super::{connection, handshake};
use crate::error::{Errno, Result};
use crate::fd::object::{ReadBuffer, Services, WriteBuffer};
use crate::fd::readiness::{Polled, Readiness};
use crate::net::address::{Address, Domain, SocketType};
use crate::net::inet::binding;
use crate::net::message::{MessageFlags, Received};
use crate::net::options::Setting;
use crate::net::protocol::{Connecting, Outgoing, Protocol, Target};
use crate::net::socket::{Shutdown, Socket, SocketId};

pub(crate) struct Tcp;

impl Protocol for Tcp {
    fn open(&self, os: &mut Services, domain: Domain, kind: SocketType) -> Result<SocketId> {
        let socket = Socket::new(domain, kind, os.new_channel());
        handshake::open(os, socket)
    }

    fn bind(&self, os: &mut Services, id: SocketId, address: &Address) -> Result<()> {
        binding::bind(os, id, address)
    }

    fn listen(&self, os: &mut Services, id: SocketId, backlog: usize) -> Result<()> {
        handshake::listen(os, id, backlog)
    }

    fn accept(&self, os: &mut Services, id: SocketId, _: MessageFlags) -> Result<(SocketId, Address)> {
        handshake::accept(os, id)
    }

    fn connect(
        &self,
        os: &mut Services,
        id: SocketId,
        to: Target,
        flags: MessageFlags,
    ) -> Result<Connecting> {
        handshake::connect(os, id, to.address, !flags.contains(MessageFlags::DONT_WAIT))
    }

    fn shut_down(&self, os: &mut Services, id: SocketId, how: Shutdown) -> Result<()> {
        let (state, is_listening) = (&mut os.net.tcp[id], os.net.sockets[id].is_listening);
        if state.told == Told::InProgress {
            state.told = if state.is_connected() { Told::Connected } else { Told::Abandoned };
        }
        let has_no_use = state.phase == Phase::Closed && !is_listening;
        if is_listening && how.contains(Shutdown::RECEIVE) || matches!(state.phase, Phase::SynSent { .. }) {
            state.told = Told::Nothing;
            connection::disconnect(os, id);
        } else if !is_listening {
            os.net.sockets[id].shutdown |= how;
            if how.contains(Shutdown::SEND) {
                connection::send_fin(os, id);
            }
        }
        os.wake_all(id);
        if has_no_use { Err(Errno::Notconn.into()) } else { Ok(()) }
    }

    fn local_address(&self, os: &Services, id: SocketId) -> Address {
        binding::local_address(os, id)
    }

    fn peer_address(&self, os: &Services, id: SocketId) -> Option<Address> {
        binding::peer_address(os, id).filter(|_| os.net.tcp[id].is_connected())
    }

    fn send(&self, os: &mut Services, id: SocketId, bytes: WriteBuffer, how: &mut Outgoing) -> Result<usize> {
        transfer::send(os, id, bytes, how.flags)
    }

    fn receive(
        &self,
        os: &mut Services,
        id: SocketId,
        buffer: &mut dyn ReadBuffer,
        flags: MessageFlags,
    ) -> Result<Received> {
        transfer::receive(os, id, buffer, flags)
    }

    fn poll(&self, os: &Services, id: SocketId) -> Polled {
        let (state, socket) = (&os.net.tcp[id], &os.net.sockets[id]);
        if socket.is_listening {
            let readiness =
                if state.queue.arrived.is_empty() { Readiness::empty() } else { Readiness::READABLE };
            return Polled { readiness, bytes: 0 };
        }
        let mut readiness = socket.readiness();
        let mut add = |bit, is_so| readiness |= if is_so { bit } else { Readiness::empty() };
        add(Readiness::HANGUP, state.phase == Phase::Closed);
        if !matches!(state.phase, Phase::SynSent { .. }) {
            add(Readiness::READABLE, os.net.has_enough_to_read(id));
            add(
                Readiness::WRITABLE,
                socket.shutdown.contains(Shutdown::SEND) || Load::of(os.net, id).is_writable(),
            );
            add(Readiness::PRIORITY, state.mark().and(state.urgent).is_some_and(|urgent| !urgent.is_taken));
        }
        let mark = state.mark().filter(|_| !socket.options.is_on(Setting::UrgentInline));
        Polled { readiness, bytes: mark.unwrap_or(state.incoming.readable().len()) as u64 }
    }

    fn unsent(&self, os: &Services, id: SocketId) -> usize {
        Load::of(os.net, id).unsent()
    }

    fn is_at_mark(&self, os: &Services, id: SocketId) -> bool {
        os.net.tcp[id].mark() == Some(0)
    }

    fn describe(&self, os: &Services, id: SocketId) -> String {
        binding::describe(os, id, "TCP")
    }

    fn catch_up(&self, os: &mut Services, id: SocketId, until: u64) {
        if os.net.tcp[id].queue.arrive(until) {
            os.wake(id, Readiness::READABLE | Readiness::PRIORITY);
        }
        // A timer cannot stop the run, so at the limit on buffers this connection fails instead.
        if let Phase::SynSent { tries, next } = os.net.tcp[id].phase
            && next <= os.clock.elapsed()
            && handshake::send_syn(os, id, tries).is_err()
        {
            connection::fail(os, id, Errno::Nobufs);
        }
        connection::take_in(os, id, until);
    }

    fn close(&self, os: &mut Services, id: SocketId) {
        connection::close(os, id);
    }
}
