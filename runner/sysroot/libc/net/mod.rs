//! Sockets, and the names and addresses of hosts.

mod addresses;
mod lookup;
mod sockets;
