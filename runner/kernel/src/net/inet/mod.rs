//! What TCP and UDP share: IP addresses, and ports.
//!
//! Inside the kernel an IPv4 address is always in its own form. Only a guest with an IPv6 socket sees it mapped.

pub mod binding;
pub mod route;
pub mod state;
