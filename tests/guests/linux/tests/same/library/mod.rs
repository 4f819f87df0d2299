//! What the libc does without the kernel.

mod allocator;
mod math;
mod messages;
mod names;
mod strings;
mod unwinding;
