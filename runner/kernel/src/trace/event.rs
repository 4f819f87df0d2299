//! What can happen in a run that a reader may want to know.

use crate::process::program::ProgramId;
use crate::sched::wait::ThreadId;
use ndwasm_model::token::fingerprint;
use ndwasm_model::{Asked, Requester, SharedAddresses};
use std::sync::Arc;

/// A place in the code of a program, as the user built it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CodeAddress {
    pub program: ProgramId,
    pub offset: u32,
}

impl CodeAddress {
    /// In the stack of a child process, this comes between its own calls and those that have spawned it.
    pub const SPAWN: CodeAddress = CodeAddress { program: ProgramId::OWN, offset: u32::MAX };

    /// What comes after this is where the async task that is being polled was spawned.
    pub const TASK: CodeAddress = CodeAddress { program: ProgramId::OWN, offset: u32::MAX - 1 };

    /// An offset in the guest's own program, or in the one module that the caller works on.
    pub fn new(offset: u32) -> CodeAddress {
        CodeAddress { program: ProgramId::OWN, offset }
    }
}

/// The calls that are under way, innermost first.
pub type Stack = Arc<[CodeAddress]>;

pub enum Event<'a> {
    /// The thread is about to use something, or to wait for it. `deviates` if a deviation had another run first.
    Access {
        resource: Resource<'a>,
        kind: AccessKind,
        deviates: bool,
    },
    /// The thread is about to use something through which threads are ordered. Unlike [`Event::Access`], it also comes where
    /// no thread can be switched out.
    Synchronises {
        resource: Resource<'a>,
        kind: AccessKind,
    },
    /// What came of the path or the port that the current call has named.
    AccessResult(AccessResult),
    Plain(PlainAccess),
    /// These addresses have been handed out afresh, so their earlier uses no longer matter.
    Allocated(std::ops::Range<u64>),
    Spawned(ThreadId),
    /// A choice that the oracle was told to trace.
    Choice {
        asked: &'a Asked,
        stack: &'a Stack,
    },
    /// Where the events since the last of these happened. It comes only if a reader wants it.
    Stack(&'a Stack),
    /// The thread has ended, so no stack will come for its last events.
    ThreadEnded,
    /// The thread begins to panic.
    Panic,
    /// The thread enters a block of the user's code. Only a guest with probes says so.
    Block(CodeAddress),
    /// The body of the test begins, or has returned. Each comes with the bytes of the guest's statics.
    TestBegan {
        statics: &'a [u8],
    },
    TestEnded {
        statics: &'a [u8],
    },
    /// A system call has given its answer or begun to wait. It comes only if a reader wants it.
    Call(&'a Call),
    /// A harness begins its next step.
    StepBegan,
    /// The guest hands over a value, in the SDK's encoding.
    Value {
        name: &'a [u8],
        bytes: &'a [u8],
        kind: ValueKind,
    },
}

/// The few results of a call that help to explain a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessResult {
    Bound,
    PortInUse,
    /// Opening the file has emptied it.
    Truncated,
}

/// A load or a store that is not atomic.
#[derive(Clone, Copy, Debug)]
pub struct PlainAccess {
    /// Names the instruction.
    pub id: u32,
    pub address: u64,
    /// At most 8.
    pub bytes: u8,
    pub kind: AccessKind,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub thread: ThreadId,
    /// In nanoseconds from the start of the run.
    pub time: u64,
    /// Its name and its arguments.
    pub text: Vec<Piece>,
    pub stage: CallStage,
}

#[derive(Clone, Debug)]
pub enum CallStage {
    /// With this result, and without a wait.
    Returned(Vec<Piece>),
    Blocked,
    Resumed(Vec<Piece>),
    /// It is no call: the thread begins the handler of the signal that the text names.
    Handler,
}

/// A part of the words for a call. The guest's own bytes are kept apart, so that secrets in them can be masked.
#[derive(Clone, Debug)]
pub enum Piece {
    Plain(String),
    /// Only the first `shown` bytes are for the reader. A few more tell whether a secret begins in those.
    Quoted {
        bytes: Vec<u8>,
        shown: usize,
    },
}

impl Piece {
    pub const BYTES_PAST_CUT: usize = 8;

    pub fn quoted(bytes: &[u8], shown: usize) -> Piece {
        Piece::Quoted { bytes: bytes[..bytes.len().min(shown + Piece::BYTES_PAST_CUT)].to_vec(), shown }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// It must be the same in every world.
    Ordered,
    /// The same, but for the order of its elements.
    Unordered,
    /// It must differ between worlds.
    Varying,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    Wait,
    /// A wait that has a deadline.
    Sleep,
}

/// Something that two threads or two tests can both use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource<'a> {
    /// What a plain sleep waits for.
    Nothing,
    /// The start or the end of a thread or a process.
    ThreadLife,
    /// The scheduling point of a call that takes a path. The path follows as an event of its own.
    AnyFile,
    Memory {
        address: u64,
        region: Region,
    },
    Variable(&'a str),
    /// The list of all environment variables.
    Environment,
    Path(&'a str),
    WorkingDirectory,
    Umask,
    /// What signals do to a process: one is sent, or its action is set.
    Signals,
    /// A pipe, a socket or the like, by a number that its ends share.
    Channel(u64),
    /// The scheduling point of a call on a socket that any other can reach: a listener, a datagram socket, or one that binds or
    /// connects.
    Network,
    /// A TCP or UDP port that a test names by its number.
    Port(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// A static, which outlasts the test.
    Static,
    /// A static that the runtime's own code uses, such as the lock on standard output.
    RuntimeStatic,
    /// The heap or a stack, or not known.
    Other,
}

impl Resource<'_> {
    /// A number that no other resource has: an address, a channel's number far above those, or a hash of a name with its top bit set.
    pub fn key(self) -> u64 {
        let named = |kind: char, name: &str| {
            1 << 63 | u64::from_le_bytes(fingerprint(format!("{kind}{name}").as_bytes()))
        };
        match self {
            Resource::Nothing => 0,
            Resource::ThreadLife => SharedAddresses::LIFE,
            // A Unix socket is reached through a path, so the two are one.
            Resource::AnyFile | Resource::Network => SharedAddresses::FILES,
            Resource::Port(port) => named('n', &port.to_string()),
            Resource::Memory { address, .. } => address,
            Resource::Variable(name) => named('v', name),
            Resource::Environment => named('v', ""),
            Resource::Path(path) => named('p', path),
            Resource::WorkingDirectory => named('w', ""),
            Resource::Umask => named('u', ""),
            Resource::Signals => named('s', ""),
            Resource::Channel(id) => 1 << 62 | id,
        }
    }

    /// Whether `key` is that of something with a name, such as a path or a port.
    pub fn is_named(key: u64) -> bool {
        key >> 63 == 1
    }

    /// Whether a scheduling point at it is one of those that are counted to interleave two tests.
    pub fn is_shared_by_tests(self) -> bool {
        matches!(
            self,
            Resource::AnyFile
                | Resource::Network
                | Resource::Memory { region: Region::Static | Region::RuntimeStatic, .. }
        )
    }
}

/// A thread of the test, or of the other test that the world has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Actor {
    pub thread: ThreadId,
    pub is_other_test: bool,
}

/// Whose event it is.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub actor: Actor,
    /// This names the thread in the same way in every schedule, which its id does not.
    pub requester: Requester,
}
