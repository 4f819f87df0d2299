//! The ways in which a system call can give no result.

use crate::limits::Limit;
use crate::sched::wait::Wait;
use crate::signal::number::Signal;
use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

/// Why a call has no result.
#[derive(Debug)]
pub enum Error {
    /// It failed, and that is for the guest to handle.
    Errno(Errno),
    /// It has to wait, and has changed nothing. The caller passes this to `Context::block`, and makes the same call
    /// again when the thread next runs.
    Blocked(Wait),
    /// It has passed a scheduling point, and has changed nothing else. The caller makes the same call again when the
    /// thread next runs, which may be at once.
    Restart,
    /// The whole run ends.
    Stop(Stop),
}

/// POSIX's error codes. They have no numbers here, since each ABI has its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Errno {
    Acces,
    Addrinuse,
    Addrnotavail,
    Afnosupport,
    Again,
    Already,
    Badf,
    Busy,
    Child,
    Connaborted,
    Connrefused,
    Connreset,
    Destaddrreq,
    Dom,
    Exist,
    Fault,
    Fbig,
    Ilseq,
    Inprogress,
    Intr,
    Inval,
    Isconn,
    Isdir,
    Loop,
    Mfile,
    Msgsize,
    Nametoolong,
    Netunreach,
    Nobufs,
    Nodev,
    Noent,
    Noexec,
    Nolck,
    Nomem,
    Noprotoopt,
    Nospc,
    Nosys,
    Notconn,
    Notdir,
    Notempty,
    Notsock,
    Notsup,
    Notty,
    Nxio,
    Overflow,
    Perm,
    Pipe,
    Proto,
    Protonosupport,
    Prototype,
    Range,
    Socktnosupport,
    Spipe,
    Srch,
    Timedout,
    TooBig,
    Txtbsy,
    Xdev,
}

/// Why the kernel stops a guest's code. The first three are about the calling process, and the others end the run.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Stop {
    #[error("exit code {0}")]
    Exit(i32),
    /// By the signal with this number.
    #[error("it was killed by {}", Signal::name(*.0))]
    Killed(u8),
    /// The process goes on with another program, in the calling thread.
    #[error("it goes on as another program")]
    Replaced,
    #[error("deadlock")]
    Deadlock,
    /// Threads still run, and the test is taken never to end.
    #[error("hang")]
    Hang,
    #[error(transparent)]
    Limit(#[from] Limit),
    #[error(transparent)]
    Host(#[from] HostError),
    /// A replay needs the file at this path, and neither the recording nor a mount has it.
    #[error("it reads {0}, which the recorded run did not; mount its directory with `--dir HOST::GUEST`")]
    Unrecorded(String),
    /// No answer would be a true one, not even an error.
    #[error("{0}")]
    Lacking(Capability),
}

/// A fault of the host during a run. It says nothing about the test.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "ndwasm could not finish a run, through no fault of the test: {0}\nhelp: free some memory or lower `--jobs`, and try again"
)]
pub struct HostError(pub String);

impl HostError {
    pub fn interrupted() -> HostError {
        HostError("it was interrupted".to_owned())
    }

    pub fn two_results() -> HostError {
        HostError("a world gave two results; did a mounted file change?".to_owned())
    }
}

/// Something that a real machine has and the sandbox lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Capability {
    Process,
    Socket,
    Thread,
    CpuCount,
    /// Anything else that std or libc does not have on WASI.
    Other,
    /// A system call of Linux, by its name.
    SystemCall(&'static str),
    /// A number that Linux has no system call for, or had none when ndwasm was built.
    UnknownCall(i64),
    /// Anything else that Linux has. The text follows "it needs".
    Feature(&'static str),
    Fork,
    /// A file that may lie beside a mount on the host.
    Unmounted,
    /// A program that is not there or is none of the guest's, as the guest has named it. The name is cut only when it is
    /// shown, so that a secret in it can be masked whole.
    Program(String),
    /// An option or a piece of syntax that the shell or a small tool lacks. The feature follows "it needs", and is cut
    /// like a program's name.
    OfTool {
        tool: String,
        feature: String,
    },
}

impl Capability {
    /// Those that code which is added to a WASI module can name, by their place here.
    pub const ALL: [Capability; 5] = [
        Capability::Process,
        Capability::Socket,
        Capability::Thread,
        Capability::CpuCount,
        Capability::Other,
    ];

    /// Its place in [`Capability::ALL`], or else that of [`Capability::Other`].
    pub fn number(&self) -> i32 {
        Capability::ALL.iter().position(|listed| listed == self).unwrap_or(Capability::ALL.len() - 1) as i32
    }
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Capability::Process => "it starts a process",
            Capability::Socket => "it opens a socket",
            Capability::Thread => "it needs a thread, and was not built for `wasm32-wasip1-threads`",
            Capability::CpuCount => "it asks for the CPU count, which this build cannot be given",
            Capability::Other => "it asks for something that WASI lacks",
            Capability::SystemCall(name) => {
                return write!(f, "it makes the system call `{name}`, which the sandbox lacks");
            }
            Capability::UnknownCall(number) => {
                return write!(f, "it makes system call number {number}, which the sandbox lacks");
            }
            Capability::Unmounted => "it looks for a file outside the mounted directories; `--dir` mounts another",
            Capability::Fork => "it calls `fork`, which the sandbox lacks; `Command` does so for `pre_exec`, `uid` or `gid`",
            Capability::Program(name) => {
                return write!(f, "it starts `{name:.200}`, which the sandbox lacks; `[programs]` in ndwasm.toml can add a module by that name");
            }
            Capability::OfTool { tool, feature } => {
                return write!(f, "it needs {feature:.200}, which the sandbox's `{tool}` lacks");
            }
            Capability::Feature(feature) => return write!(f, "it needs {feature}, which the sandbox lacks"),
        })
    }
}

impl From<Errno> for Error {
    fn from(errno: Errno) -> Error {
        Error::Errno(errno)
    }
}

impl From<Limit> for Error {
    fn from(limit: Limit) -> Error {
        Error::Stop(limit.into())
    }
}

impl From<HostError> for Error {
    fn from(fault: HostError) -> Error {
        Error::Stop(fault.into())
    }
}
