//! What every instrumented module and the host agree on: the imports and exports that the rewriter itself adds.
//!
//! The hooks of the runtimes add imports of their own, after these.

/// The module of all added imports.
pub const MODULE: &str = "ndwasm";

/// An `i64` global: how many allocations the guest has made.
pub const ALLOCATIONS: &str = "ndwasm.allocations";
/// An `i32` global that holds a [`Heap`].
pub const HEAP: &str = "ndwasm.heap";
/// An `i32` global that counts down at each scheduling point. The point that takes it to zero reaches the host, which
/// sets it again. If it starts at zero, no point does.
pub const POINTS: &str = "ndwasm.points";
/// An `i32` global. A watched access to plain memory reaches the host if its [`watch_bit`] is set here.
pub const WATCHED: &str = "ndwasm.watched";
/// With this value in [`WATCHED`], new blocks of the heap reach the host too.
pub const WATCH_ALL: i32 = i32::MAX;
/// With this one, all accesses to statics reach the host, and no others.
pub const WATCH_STATICS: i32 = -1;
/// An `i64` global: the instructions that the guest has counted, and the host has not yet taken over.
pub const WORK: &str = "ndwasm.work";
/// The module's own stack pointer, where it has one.
pub const STACK_POINTER: &str = "ndwasm.stack_pointer";
/// A global as wide as a pointer. Where the plan checks stacks, a frame that reaches below this address traps.
pub const STACK_BOTTOM: &str = "ndwasm.stack_bottom";

/// No memory has more pages, which make 4 GiB, however wide its addresses are.
pub const MOST_PAGES: u64 = 1 << 16;
/// On Linux, addresses below this count as unmapped, so a null pointer traps with any field of a structure up to this
/// size. The target's description adds as much to the size of the main stack, which comes first in memory.
pub const UNMAPPED: u64 = 1 << 20;
/// The address that [`Call::Point`] gets for the start or the end of a thread. No atomic lies there.
pub const THREAD_LIFE: u64 = ndwasm_model::SharedAddresses::LIFE;

/// How many turns of loops lie between two calls of [`Call::Looped`]. A call of the host is then lost in the loops' own
/// time, and a loop that waits for another thread still gives way within a fraction of a millisecond.
pub const LOOP_TURNS: i32 = 1 << 15;

/// How many counted instructions lie between two calls of [`Call::Worked`]. They take under a millisecond, so a timeout
/// is kept closely.
pub const WORK_BETWEEN_CALLS: i64 = 1 << 22;

/// Many ids share a bit, so the host has to look at the id too.
pub fn watch_bit(id: u32) -> i32 {
    1 << (id % WATCH_ALL.count_ones())
}

/// The two forms of a module that was built for threads. Any other module has only the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// It has a memory of its own, which a pool can hold. It stops if it spawns, or calls code that is left out of it.
    SingleThreaded,
    /// It imports the memory that all its threads share.
    MultiThreaded,
}

/// The bits of the last argument of [`Call::Point`] and [`Call::Plain`].
pub mod point {
    pub const WRITES: i32 = 1;
    /// The instruction is in code that works on the runtime's own statics.
    pub const IN_RUNTIME: i32 = 1 << 1;
    /// The bits from this one on hold the size of a plain access.
    pub const SIZE_SHIFT: u32 = 8;
}

/// What the allocator's hooks do.
#[derive(Clone, Copy)]
pub enum Heap {
    /// Count, and nothing else.
    Counted = 0,
    /// Ask the host where to place each allocation.
    Varied = 1,
    /// Give one fixed address, for a function that makes a seed out of it.
    Fixed = 2,
}

macro_rules! calls {
    ($($(#[$doc:meta])* $call:ident $signature:literal,)*) => {
        /// An import that the rewriter adds for its own patches.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Call {
            $($(#[$doc])* $call,)*
        }

        impl Call {
            pub const ALL: &[Call] = &[$(Call::$call),*];

            pub fn name(self) -> &'static str {
                match self { $(Call::$call => stringify!($call),)* }
            }

            /// Its type, as `ParsedModule::has_signature` takes one.
            pub fn signature(self) -> &'static str {
                match self { $(Call::$call => $signature,)* }
            }
        }
    };
}

calls! {
    /// The guest has been round its loops another [`LOOP_TURNS`] times.
    Looped ">",
    /// Takes over a count of instructions.
    Worked "l>",
    /// These stand for the instructions that wait and notify. Each takes the operands, and then the offset.
    Wait32 "pilp>i",
    Wait64 "pllp>i",
    Notify "pip>i",
    /// Takes an address and the bits of [`point`]. Gives whether to call [`Call::Switch`], and the new [`POINTS`].
    Point "pi>ii",
    /// Returns when this thread is the current one. It is apart from the calls that decide that, because a call which
    /// can suspend costs more, and most points switch nothing.
    Switch ">",
    /// Stands for `memory.grow` on a shared or a narrowed memory, where the engine would not ask the limiter.
    Grow "p>p",
    /// Takes the number of a `Capability` that the guest is being refused.
    Refuse "i>",
    /// Takes the address of a block of the user's code that begins.
    Probe "i>",
    /// Takes the address of a watched access, its id and the bits of [`point`]. Gives whether to call [`Call::Switch`], and
    /// which bits of [`WATCHED`] to keep.
    Plain "pii>ii",
    /// Takes the address and the size of a new block of the heap.
    Allocated "pp>",
    /// Stands for a function that the single-threaded form does without. It does not return.
    LeftOut ">",
}
