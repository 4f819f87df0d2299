//! What the tools ask of the host besides Linux's system calls. The host includes this file too.
//!
//! The numbers follow those of the libc's `protocol.rs`.

/// `(buffer, room)`: writes the name of the tool that the process was started as, and gives its length.
pub const TOOL_NAME: i64 = 10_500;
/// `(text, length)`: ends the run as unsupported. The text follows "it needs".
pub const TOOL_LACKS: i64 = TOOL_NAME + 1;
