//! Sockets, and the names and addresses of hosts.

mod addresses;
mod hosts;
mod interfaces;
mod lookup;
mod reverse_lookup;
mod sockets;
