//! A system call as plain data, which can be made on any Linux.

use std::fmt;
use syscalls::x86_64::Sysno;

#[derive(Clone)]
pub enum Arg {
    Number(i64),
    /// The caller's own user id or group id.
    User,
    Group,
    /// The address of these bytes.
    Bytes(Vec<u8>),
    /// The address of a list of `struct iovec` for these.
    Vectors(Vec<Vec<u8>>),
    /// The address of a structure with these fields, of 64 bits each.
    Words(Vec<Arg>),
}

#[derive(Clone)]
pub struct Call {
    pub number: Sysno,
    pub args: Vec<Arg>,
}

impl fmt::Debug for Arg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Arg::Number(number) => write!(f, "{number}"),
            Arg::User | Arg::Group => f.write_str("own"),
            Arg::Bytes(bytes) if bytes.len() > 32 => write!(f, "{} bytes", bytes.len()),
            Arg::Bytes(bytes) => write!(f, "\"{}\"", bytes.escape_ascii()),
            Arg::Vectors(pieces) => write!(f, "{pieces:?}"),
            Arg::Words(words) => write!(f, "{words:?}"),
        }
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{:?}", self.number, self.args)
    }
}

pub fn call<const N: usize>(number: Sysno, args: [Arg; N]) -> Call {
    Call { number, args: args.into() }
}

pub fn room(len: usize) -> Arg {
    Arg::Bytes(vec![0; len])
}

pub fn longs(longs: &[i64]) -> Arg {
    Arg::Bytes(longs.iter().flat_map(|long| long.to_le_bytes()).collect())
}

/// With a zero after it.
pub fn text(text: &str) -> Arg {
    Arg::Bytes(format!("{text}\0").into())
}
