//! The kinds of socket, and their addresses as a guest gives and gets them.

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Ipv4,
    Ipv6,
    Unix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SocketType {
    Stream,
    Datagram,
    /// Messages over a connection, as with `SOCK_SEQPACKET`. Only Unix sockets have it.
    Packets,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum UnixName {
    #[default]
    Unnamed,
    Path(Arc<[u8]>),
    /// Without the zero that it begins with.
    Abstract(Arc<[u8]>),
}

/// Which error a wrong address gives depends on the socket and the call, so an adapter passes that on too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    Inet(SocketAddr),
    Unix(UnixName),
    /// Of the family `AF_UNSPEC`. To connect to it is to disconnect.
    Unspecified,
    /// Of any other family.
    Foreign,
    /// Too short or too long for its family.
    Malformed,
}

impl fmt::Display for UnixName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            UnixName::Unnamed => f.write_str("no name"),
            UnixName::Path(path) => write!(f, "{}", path.escape_ascii()),
            UnixName::Abstract(name) => write!(f, "@{}", name.escape_ascii()),
        }
    }
}
