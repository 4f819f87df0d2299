//! Guests and hosts that misbehave.

#[cfg(target_os = "linux")]
mod faults;
mod unruly;
