//! The calls that make sockets, give them addresses, and connect them.

use crate::context::Context;
use crate::error::{Errno, Error, Result};
use crate::fd::description::{Mode, StatusFlags};
use crate::fd::readiness::{DescriptionId, Readiness};
use crate::fd::table::Fd;
use crate::net::address::{Address, Domain, SocketType, UnixName};
use crate::net::message::MessageFlags;
use crate::net::object::OpenSocket;
use crate::net::options::LONGEST_BACKLOG;
use crate::net::protocol::{Connecting, Protocol, Target};
use crate::net::socket::{Shutdown, SocketId};
use crate::net::tcp::protocol::Tcp;
use crate::net::udp::protocol::Udp;
use crate::net::unix::{self, protocol::Unix};
use crate::trace::event::{AccessKind, AccessResult, Event, Resource};
use std::any::Any;
use std::sync::Arc;

/// The socket that a call is for.
#[derive(Clone, Copy)]
pub(super) struct Called {
    pub description: DescriptionId,
    pub id: SocketId,
    pub protocol: &'static dyn Protocol,
    /// `DONT_WAIT` if the description is non-blocking.
    pub flags: MessageFlags,
}

impl Context<'_> {
    fn open_socket(&mut self, description: DescriptionId) -> Result<&mut OpenSocket> {
        let object = &mut *self.kernel.descriptions.get(description).object as &mut dyn Any;
        Ok(object.downcast_mut().ok_or(Errno::Notsock)?)
    }

    fn called(&mut self, description: DescriptionId) -> Result<Called> {
        let status = self.kernel.descriptions.get(description).flags;
        if status.contains(StatusFlags::PATH) {
            return Err(Errno::Badf.into());
        }
        let OpenSocket { id, protocol, .. } = *self.open_socket(description)?;
        let mut flags = MessageFlags::empty();
        flags.set(MessageFlags::DONT_WAIT, status.contains(StatusFlags::NONBLOCK));
        Ok(Called { description, id, protocol, flags })
    }

    /// For a call that no other thread could see.
    pub(super) fn socket_of(&mut self, fd: Fd) -> Result<Called> {
        self.called(self.process.descriptors.get(fd)?)
    }

    /// Begins any other call on a socket.
    pub(super) fn begin_socket_call(&mut self, fd: Fd) -> Result<Called> {
        let description = self.begin_call_on(fd)?;
        self.called(description)
    }

    /// Two tests that name one port are worth running together.
    fn note_port(&mut self, address: &Address, kind: AccessKind) {
        if let Address::Inet(address) = address
            && address.port() != 0
            && !self.kernel.net.was_picked(address.port())
        {
            self.note_access(Resource::Port(address.port()), kind);
        }
    }

    /// Looks up the path of an address, if it has one.
    pub(super) fn target<'a>(&mut self, socket: Called, address: &'a Address) -> Result<Target<'a>> {
        self.note_port(address, AccessKind::Read);
        let found = match (address, self.kernel.net.sockets[socket.id].domain) {
            (Address::Unix(UnixName::Path(path)), Domain::Unix) => self.find_socket_node(path),
            _ => Err(Errno::Inval.into()),
        };
        match found {
            Ok(node) => Ok(Target { address, node: Ok(node) }),
            Err(Error::Errno(errno)) => Ok(Target { address, node: Err(errno) }),
            Err(other) => Err(other),
        }
    }

    fn install_socket(&mut self, socket: OpenSocket, flags: StatusFlags) -> Result<Fd> {
        self.install(Box::new(socket), Mode::all(), flags)
    }

    /// Only the two ends of a connection can reach each other, so they have their points on a channel of their own.
    fn channel_of(&self, id: SocketId) -> Option<u64> {
        let socket = &self.kernel.net.sockets[id];
        (socket.kind != SocketType::Datagram).then_some(socket.channel)
    }

    pub fn socket(&mut self, domain: Domain, kind: SocketType, flags: StatusFlags) -> Result<Fd> {
        let protocol: &dyn Protocol = match (domain, kind) {
            (Domain::Unix, _) => &Unix,
            (_, SocketType::Stream) => &Tcp,
            (_, SocketType::Datagram) => &Udp,
            (_, SocketType::Packets) => return Err(Errno::Socktnosupport.into()),
        };
        let id = protocol.open(&mut self.services(), domain, kind)?;
        self.install_socket(OpenSocket { id, protocol, channel: None }, flags)
    }

    /// Two Unix sockets that are connected to each other.
    pub fn socket_pair(&mut self, kind: SocketType, flags: StatusFlags) -> Result<[Fd; 2]> {
        let [first, second] = unix::connection::open_pair(&mut self.services(), kind)?.map(|id| OpenSocket {
            id,
            protocol: &Unix,
            channel: self.channel_of(id),
        });
        Ok([self.install_socket(first, flags)?, self.install_socket(second, flags)?])
    }

    pub fn bind(&mut self, fd: Fd, address: &Address) -> Result<()> {
        self.point_before_call(Resource::Network)?;
        let Called { id, protocol, .. } = self.socket_of(fd)?;
        let (Address::Unix(UnixName::Path(path)), Domain::Unix) =
            (address, self.kernel.net.sockets[id].domain)
        else {
            self.note_port(address, AccessKind::Write);
            let result = protocol.bind(&mut self.services(), id, address);
            match result {
                Ok(()) => self.emit(Event::AccessResult(AccessResult::Bound)),
                Err(Error::Errno(Errno::Addrinuse)) => {
                    self.emit(Event::AccessResult(AccessResult::PortInUse))
                }
                Err(_) => {}
            }
            return result;
        };
        let permissions = self.unnamed_permissions(fd)?;
        let node = self.make_socket_node(path, permissions, self.kernel.net.is_named(id))?;
        unix::names::bind_to_node(&mut self.services(), id, node, Arc::clone(path));
        Ok(())
    }

    pub fn listen(&mut self, fd: Fd, backlog: usize) -> Result<()> {
        self.point_before_call(Resource::Network)?;
        let Called { description, id, protocol, .. } = self.socket_of(fd)?;
        protocol.listen(&mut self.services(), id, backlog.min(LONGEST_BACKLOG))?;
        self.open_socket(description)?.channel = None;
        Ok(())
    }

    /// Gives the new descriptor and its peer's address.
    pub fn accept(&mut self, fd: Fd, status: StatusFlags) -> Result<(Fd, Address)> {
        let Called { description, id, protocol, flags } = self.begin_socket_call(fd)?;
        let (id, peer) = match protocol.accept(&mut self.services(), id, flags) {
            Err(Error::Errno(Errno::Again)) => Err(self.not_ready(description, Readiness::READABLE, false)),
            result => result,
        }?;
        Ok((self.install_socket(OpenSocket { id, protocol, channel: self.channel_of(id) }, status)?, peer))
    }

    pub fn connect(&mut self, fd: Fd, address: &Address) -> Result<()> {
        let socket @ Called { description, id, protocol, flags } = self.begin_socket_call(fd)?;
        let target = self.target(socket, address)?;
        let result = protocol.connect(&mut self.services(), id, target, flags);
        if protocol.peer_address(&self.services(), id).is_some() || matches!(result, Ok(Connecting::Waits(_)))
        {
            self.open_socket(description)?.channel = self.channel_of(id);
        }
        let Connecting::Waits(unfinished) = result? else { return Ok(()) };
        let has_waited = self.wakeup().is_some();
        Err(match self.not_ready(description, Readiness::WRITABLE, false) {
            // To the protocol, a call that is made again after its wait looks like a second call.
            Error::Errno(_) if has_waited && unfinished == Errno::Already => Errno::Inprogress.into(),
            Error::Errno(_) => unfinished.into(),
            wait => wait,
        })
    }

    pub fn shut_down(&mut self, fd: Fd, how: Shutdown) -> Result<()> {
        let Called { id, protocol, .. } = self.begin_socket_call(fd)?;
        protocol.shut_down(&mut self.services(), id, how)
    }

    pub fn local_address(&mut self, fd: Fd) -> Result<Address> {
        let Called { id, protocol, .. } = self.socket_of(fd)?;
        Ok(protocol.local_address(&self.services(), id))
    }

    /// Another thread's close can end the connection, so this has a scheduling point.
    pub fn peer_address(&mut self, fd: Fd) -> Result<Address> {
        let Called { id, protocol, .. } = self.begin_socket_call(fd)?;
        Ok(protocol.peer_address(&self.services(), id).ok_or(Errno::Notconn)?)
    }
}
