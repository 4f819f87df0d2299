//! What an instrumented module and the sandbox agree on: added imports and exports.

use ndwasm_model::SharedAddresses;

/// The module of the added imports.
pub const MODULE: &str = "ndwasm";

/// An `i64` global: how many allocations the guest has made.
pub const ALLOCATIONS: &str = "ndwasm.allocations";
/// An `i32` global that holds a [`Heap`].
pub const HEAP: &str = "ndwasm.heap";
/// An `i32` global: the point after this many reaches the host. At zero, none does.
pub const POINTS: &str = "ndwasm.points";
/// An `i64` global: the instructions that the guest has counted, and the host has not yet taken over.
pub const WORK: &str = "ndwasm.work";
/// The module's own stack pointer, where it has one.
pub const STACK_POINTER: &str = "ndwasm.stack_pointer";

/// The addresses that [`Call::Point`] gets for the points that have none.
pub const LIFE: i32 = SharedAddresses::LIFE as i32;
pub const FILES: i32 = SharedAddresses::FILES as i32;

/// What a thread is about to do at a point. The last two are std's own, at a static of its own.
#[derive(Clone, Copy)]
pub enum Touch {
    Read = 0,
    Write = 1,
    RuntimeRead = 2,
    RuntimeWrite = 3,
}

/// How many turns of loops lie between two calls of [`Call::Worked`].
pub const TURNS: i32 = 1 << 15;
/// How many counted instructions lie between two calls of [`Call::Look`]: about a millisecond's worth.
pub const WORK_BETWEEN_LOOKS: i64 = 1 << 22;
/// Only a table with more elements counts towards a run's memory.
pub const FREE_ELEMENTS: usize = 1 << 20;

/// What the allocator's hooks do.
#[derive(Clone, Copy)]
pub enum Heap {
    /// Count, and nothing else.
    Counted = 0,
    /// Ask the host about each allocation.
    Watched = 1,
    /// Give one fixed address, inside a sealed function.
    Sealed = 2,
}

/// The first argument of [`Call::Go`]: which of Go's functions is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GoEvent {
    /// One that calls an import.
    Import,
    /// The runtime's random source, which has just returned.
    Drew,
    Getenv,
    Environ,
    /// A test is marked as failed.
    Fail,
    Panic,
    /// It starts a process.
    Process,
    /// One that always fails on WASI.
    Lacking,
    /// An error number, its first argument, is put into words.
    Errno,
}

impl GoEvent {
    pub const ALL: [GoEvent; 9] = [
        GoEvent::Import,
        GoEvent::Drew,
        GoEvent::Getenv,
        GoEvent::Environ,
        GoEvent::Fail,
        GoEvent::Panic,
        GoEvent::Process,
        GoEvent::Lacking,
        GoEvent::Errno,
    ];
}

/// The argument of [`Call::PathLength`].
#[derive(Clone, Copy)]
pub enum Directory {
    Temp = 0,
    Home = 1,
}

/// The arguments of [`Call::Enter`] for a function whose answers are fixed, and for one that makes the seed
/// which a library's maps share. Any other is a factor's number.
pub const FIXED: i32 = -1;
pub const SHARED_SEED: i32 = -2;

macro_rules! calls {
    ($($(#[$doc:meta])* $call:ident $signature:literal,)*) => {
        /// An added import.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Call {
            $($(#[$doc])* $call,)*
        }

        impl Call {
            pub const ALL: &[Call] = &[$(Call::$call),*];

            pub fn name(self) -> &'static str {
                match self { $(Call::$call => stringify!($call),)* }
            }

            /// Its type, where `i` is an `i32` and `l` an `i64`, and results follow `>`.
            pub fn signature(self) -> &'static str {
                match self { $(Call::$call => $signature,)* }
            }
        }
    };
}

calls! {
    /// Gives the table slot of a test to run on a thread of its own, or zero.
    Beside ">i",
    /// Gives the table slot of the next test to run. Zero ends them or, at first, runs libtest.
    NextTest ">i",
    /// Takes the address of the test's `Result<(), String>`.
    EndTest "i>",
    /// Gives how many bytes the host wants for values that it hands to the guest, or zero.
    ScratchWanted ">i",
    ScratchGiven "i>",
    /// Takes a name and what libc answered, and gives the value's address.
    Getenv "ii>i",
    /// Takes libc's list of variables, and gives this world's.
    Environ "i>i",
    /// Takes a name, a value or zero to unset, and whether to overwrite.
    Setenv "iii>",
    Putenv "i>",
    Clearenv ">",
    /// Takes the argument and the result of `sysconf`, and gives the result to use.
    Sysconf "ii>i",
    /// Takes a [`Directory`], and gives the length of its path.
    PathLength "i>i",
    /// Writes that path into a block, and a `PathBuf` that owns the block at the first argument.
    PathWrite "ii>",
    /// Takes a path, and gives the length of its absolute form with a zero, or zero if it needs none.
    AbsoluteLength "i>i",
    /// Writes that form into a block, and gives an earlier block that may now be freed, or zero.
    AbsoluteWrite "i>i",
    /// Takes the buffer, its size and the result of `getcwd`, and gives the result to use.
    Getcwd "iii>i",
    /// Takes the result of `chdir`, and gives it back.
    Chdir "i>i",
    /// Writes an `io::Result<NonZeroUsize>`.
    Cpus "i>",
    ProcessId ">i",
    /// Takes std's number of a thread, and gives the one to use.
    ThreadId "l>l",
    /// Takes the address of the `Option<&str>` that std gave as a thread's name.
    ThreadName "i>",
    HashKeys "i>",
    HashSeed ">l",
    /// Takes the address of ahash's shared seeds, writes this world's there, and gives the address back.
    SharedSeeds "i>i",
    /// Gives how far down the stack foldhash makes its shared seed, which is a hash of addresses.
    SeedDepth ">i",
    /// Takes how many bytes of the result are wanted from the random source.
    Draw "i>l",
    DrawBytes "ii>",
    /// The guest has been round loops another [`TURNS`] times.
    Worked ">",
    /// These take the operands of their instruction, and then its offset.
    Wait32 "iili>",
    Wait64 "illi>",
    Notify "iii>i",
    /// Gives the result of the last wait.
    Woken ">i",
    /// Takes an address and a [`Touch`], and gives whether to call [`Call::Switch`] and the new [`POINTS`].
    Point "ii>ii",
    /// Returns when it is this thread's turn.
    Switch ">",
    /// Takes whether the thread is now to pass no points, and gives whether it was.
    Quiet "i>i",
    /// Stands for `memory.grow` on a shared memory, for which the engine asks no limiter.
    Grow "i>i",
    /// Takes over a count of instructions, and looks at the timer.
    Look "l>",
    /// Takes a factor's number, [`FIXED`] or [`SHARED_SEED`].
    Enter "i>",
    Leave ">",
    /// Takes the address of the panic's location.
    Panic "i>",
    /// Takes a payload's vtable, and gives the table slot of its `get`, or zero.
    PayloadGetter "i>i",
    /// Takes the payload's text, or zeros if that is not known.
    Throw "ii>",
    /// Takes a size, and gives the twins, gap and fill (or -1) of its placement.
    Allocating "i>iii",
    Unaligned ">i",
    /// Takes a capability's number.
    Needs "i>",
    /// Takes a request of the guest SDK, and the address and length of two stretches.
    Sdk "iiiii>i",
    /// Takes the address of a block that begins.
    Probe "i>",
    /// Takes a [`GoEvent`], and where on Go's stack the call's return address is.
    Go "ii>",
}
