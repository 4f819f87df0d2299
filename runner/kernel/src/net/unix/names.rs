//! Gives Unix sockets their names, and finds them by those.

use super::state::Name;
use crate::error::{Errno, Result};
use crate::fd::object::Services;
use crate::fs::node::NodeId;
use crate::net::address::{Address, UnixName};
use crate::net::network::Network;
use crate::net::protocol::Target;
use crate::net::socket::SocketId;
use std::sync::Arc;

impl Network {
    pub(crate) fn is_named(&self, id: SocketId) -> bool {
        self.unix[id].address.get().is_some()
    }

    fn set_name(&mut self, id: SocketId, name: Name, address: UnixName) {
        self.unix_names.insert(name.clone(), id);
        self.unix[id].name = Some(name);
        self.unix[id].address.get_or_init(|| address);
    }
}

/// Binds a socket to the node that was just made for it. It keeps that even if the path is removed.
pub(crate) fn bind_to_node(os: &mut Services, id: SocketId, node: NodeId, path: Arc<[u8]>) {
    os.fs.hold(node);
    os.net.set_name(id, Name::Node(node), UnixName::Path(path));
}

pub(super) fn bind_abstract(net: &mut Network, id: SocketId, text: &Arc<[u8]>) -> Result<()> {
    let name = Name::Abstract(net.sockets[id].kind, Arc::clone(text));
    if net.is_named(id) {
        return Err(Errno::Inval.into());
    }
    if net.unix_names.contains_key(&name) {
        return Err(Errno::Addrinuse.into());
    }
    net.set_name(id, name, UnixName::Abstract(Arc::clone(text)));
    Ok(())
}

/// Gives a socket without a name an abstract one of five hexadecimal digits.
pub(super) fn bind_automatically(net: &mut Network, id: SocketId) -> Result<()> {
    const NAMES: u32 = 1 << 20;
    for _ in 0..NAMES {
        net.automatic_names = (net.automatic_names + 1) % NAMES;
        let text = format!("{:05x}", net.automatic_names).into_bytes().into();
        if net.is_named(id) || bind_abstract(net, id, &text).is_ok() {
            return Ok(());
        }
    }
    Err(Errno::Nospc.into())
}

pub(super) fn unbind(os: &mut Services, name: &Name) {
    os.net.unix_names.remove(name);
    if let Name::Node(node) = name {
        os.fs.release(*node);
    }
}

/// Fails for an address that could name no socket.
pub(super) fn check_form(address: &Address) -> Result<()> {
    let is_name = matches!(address, Address::Unix(UnixName::Path(_) | UnixName::Abstract(_)));
    if is_name { Ok(()) } else { Err(Errno::Inval.into()) }
}

/// The socket at `target`, which must be of the same type as `id`.
pub(super) fn find(net: &Network, id: SocketId, target: Target) -> Result<SocketId> {
    let kind = net.sockets[id].kind;
    let name = match target.address {
        Address::Unix(UnixName::Path(_)) => Name::Node(target.node?),
        Address::Unix(UnixName::Abstract(text)) => Name::Abstract(kind, Arc::clone(text)),
        _ => return Err(Errno::Inval.into()),
    };
    let found = *net.unix_names.get(&name).ok_or(Errno::Connrefused)?;
    if net.sockets[found].kind == kind { Ok(found) } else { Err(Errno::Prototype.into()) }
}
