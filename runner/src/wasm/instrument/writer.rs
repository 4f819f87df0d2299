//! The code of hooks. Each wrapper has the type of the function that it stands for.
//!
//! A wrapper calls the guest's own functions, and the host never does, so a host call is a leaf.

use super::abi::{self, Call, Directory, GoEvent, Heap, Touch};
use super::hook::Hook;
use super::indices::AddedIndices;
use crate::wasm::runtimes::rust::layouts::KEYS_STATE_BYTE;
use ndwasm_model::factors::layout::MALLOC_ALIGNMENT;
use wasm_encoder::BlockType::Empty;
use wasm_encoder::{Function, InstructionSink, MemArg, ValType};

/// The block that `malloc` gives inside a sealed function. No linker puts anything this low.
const SEALED_BLOCK: i32 = 16;
/// Only the start of a large fresh block is filled, so that the rest stays untouched and cheap.
const MOST_FILLED: i32 = 1 << 16;
/// More than any placement asks for.
const MOST_DECOYS: i32 = 16;
/// Room on the stack for the results of calls that a wrapper makes.
const FRAME: i32 = 64;
/// The stack of a test that runs beside another, as large as libtest makes it.
const BESIDE_STACK: i32 = 2 << 20;
/// On Linux a thread's stack has 16 KiB or more. Unoptimised frames can be larger here.
const SMALLEST_STACK: i32 = 64 << 10;
const SPARE_LOCALS: u32 = 6;
const ALIGNMENT: i32 = MALLOC_ALIGNMENT as i32;

/// The function that a wrapper stands for.
pub struct Original {
    pub index: u32,
    pub params: u32,
    pub results: Vec<ValType>,
}

struct Writer<'a> {
    code: InstructionSink<'a>,
    indices: &'a AddedIndices,
    original: &'a Original,
}

fn word(offset: u64) -> MemArg {
    MemArg { offset, align: 2, memory_index: 0 }
}

/// The body of the wrapper that applies `hook` to `original`.
pub fn wrapper(hook: Hook, original: &Original, indices: &AddedIndices) -> Function {
    let mut function = Function::new([(SPARE_LOCALS, ValType::I32)]);
    let mut writer = Writer { code: function.instructions(), indices, original };
    writer.write(hook);
    writer.code.end();
    function
}

/// Takes an address and a [`Touch`], and lets the scheduler decide.
pub fn point(indices: &AddedIndices) -> Function {
    let mut function = Function::new([(1, ValType::I32)]);
    let host = |call| indices.host(call);
    let mut code = function.instructions();
    code.global_get(indices.points).if_(Empty);
    code.global_get(indices.points).i32_const(1).i32_sub().local_tee(2).global_set(indices.points);
    code.local_get(2).br_if(0).local_get(0).local_get(1).call(host(Call::Point)).global_set(indices.points);
    code.if_(Empty).call(host(Call::Switch)).end().end().end();
    function
}

/// A start function for `pthread_create`, which runs the test in the table slot that it is given.
pub fn beside(indices: &AddedIndices) -> Function {
    let mut function = Function::new([(SPARE_LOCALS, ValType::I32)]);
    let original = &Original { index: 0, params: 1, results: Vec::new() };
    let mut writer = Writer { code: function.instructions(), indices, original };
    let [frame] = writer.locals();
    writer.push_frame(frame);
    writer.code.local_get(frame).local_get(0).call_indirect(0, indices.one_pointer);
    writer.pop_frame(frame);
    writer.code.i32_const(0).end();
    function
}

impl<'a> Writer<'a> {
    fn write(&mut self, hook: Hook) {
        match hook {
            Hook::TestMain => self.test_main(),
            Hook::Sdk => _ = self.args(5).host(Call::Sdk),
            Hook::Getenv => _ = self.top_up_scratch().args(1).forward().host(Call::Getenv),
            Hook::Environ => _ = self.top_up_scratch().forward().host(Call::Environ),
            Hook::Setenv => _ = self.args(3).host(Call::Setenv).forward(),
            Hook::Unsetenv => _ = self.args(1).int(0).int(1).host(Call::Setenv).forward(),
            Hook::Putenv => _ = self.args(1).host(Call::Putenv).forward(),
            Hook::Clearenv => _ = self.host(Call::Clearenv).forward(),
            Hook::Sysconf => _ = self.args(1).forward().host(Call::Sysconf),
            Hook::FindPath => self.find_path(),
            Hook::Getcwd => _ = self.args(2).forward().host(Call::Getcwd),
            Hook::Chdir => _ = self.forward().host(Call::Chdir),
            Hook::Draw if self.original.results == [ValType::I32] => {
                _ = self.int(4).host(Call::Draw).code.i32_wrap_i64()
            }
            Hook::Draw => _ = self.int(8).host(Call::Draw),
            Hook::DrawBytes => _ = self.get(1).get(2).host(Call::DrawBytes),
            Hook::TempDir => self.path(Directory::Temp),
            Hook::HomeDir => self.path(Directory::Home),
            Hook::Cpus => _ = self.args(1).host(Call::Cpus),
            Hook::ProcessId => _ = self.host(Call::ProcessId),
            Hook::ThreadId => _ = self.forward().host(Call::ThreadId),
            Hook::ThreadName => _ = self.forward().args(1).host(Call::ThreadName),
            Hook::HashKeys => _ = self.args(1).host(Call::HashKeys),
            Hook::MapKeys => {
                let state = MemArg { align: 0, ..word(KEYS_STATE_BYTE) };
                self.args(1).host(Call::HashKeys).get(1).code.i32_load8_u(state).i32_const(1).i32_eq();
                self.code.if_(Empty).local_get(1).i32_const(0).i32_store8(state).end();
            }
            Hook::HashSeed => {
                self.host(Call::HashSeed);
                if self.original.results == [ValType::I32] {
                    self.code.i32_wrap_i64();
                }
            }
            Hook::Within(factor) => {
                self.int(factor as i32).host(Call::Enter).forward().host(Call::Leave);
            }
            Hook::Fixed => _ = self.int(abi::FIXED).host(Call::Enter).forward().host(Call::Leave),
            Hook::MakesSharedSeed => {
                _ = self.int(abi::SHARED_SEED).host(Call::Enter).forward().host(Call::Leave)
            }
            Hook::SharedSeeds => _ = self.forward().host(Call::SharedSeeds),
            Hook::Sealed => self.sealed(),
            Hook::Panic => _ = self.get(2).host(Call::Panic).forward(),
            Hook::Throw => self.throw(),
            Hook::Malloc | Hook::Calloc | Hook::Realloc | Hook::PosixMemalign | Hook::AlignedAlloc => {
                self.allocate(hook);
            }
            Hook::Free => {
                self.code.local_get(0).i32_const(SEALED_BLOCK).i32_ne().if_(Empty);
                self.forward().code.end();
            }
            Hook::RustAlloc => self.rust_alloc(),
            Hook::RustDealloc => {
                self.code.local_get(0).i32_const(-ALIGNMENT).i32_and().local_set(0);
                self.forward();
            }
            Hook::RustRealloc => self.rust_realloc(),
            Hook::Spawn | Hook::Join | Hook::ThreadBody => self.quiet(hook),
            Hook::StackSize => {
                self.get(1)
                    .int(SMALLEST_STACK)
                    .get(1)
                    .int(SMALLEST_STACK)
                    .code
                    .i32_gt_u()
                    .select()
                    .local_set(1);
                self.forward();
            }
            Hook::Go(event) => self.go(event),
            Hook::Needs(capability) => _ = self.int(capability as i32).host(Call::Needs).forward(),
        }
    }

    fn int(&mut self, value: i32) -> &mut Self {
        self.code.i32_const(value);
        self
    }

    fn get(&mut self, local: u32) -> &mut Self {
        self.code.local_get(local);
        self
    }

    fn args(&mut self, count: u32) -> &mut Self {
        (0..count).fold(self, Self::get)
    }

    fn host(&mut self, call: Call) -> &mut Self {
        self.code.call(self.indices.host(call));
        self
    }

    /// Calls a function that the plan promised. It traps if there is none.
    fn helper(&mut self, function: Option<u32>) -> &mut InstructionSink<'a> {
        match function {
            Some(function) => self.code.call(function),
            None => self.code.unreachable(),
        }
    }

    /// Calls the original with the wrapper's arguments.
    fn forward(&mut self) -> &mut Self {
        let original = self.original;
        self.args(original.params).code.call(original.index);
        self
    }

    fn locals<const N: usize>(&self) -> [u32; N] {
        const { assert!(N <= SPARE_LOCALS as usize) };
        std::array::from_fn(|index| self.original.params + index as u32)
    }

    fn push_frame(&mut self, frame: u32) {
        let pointer = self.indices.stack_pointer;
        self.code.global_get(pointer).i32_const(FRAME).i32_sub().local_tee(frame).global_set(pointer);
    }

    fn pop_frame(&mut self, frame: u32) {
        self.code.local_get(frame).i32_const(FRAME).i32_add().global_set(self.indices.stack_pointer);
    }

    fn heap_is(&mut self, heap: Heap) -> &mut InstructionSink<'a> {
        self.code.global_get(self.indices.heap).i32_const(heap as i32).i32_eq()
    }

    fn test_main(&mut self) {
        let [slot, frame] = self.locals();
        let indices = self.indices;
        self.push_frame(frame);
        if let (Some(start), Some(create)) = (indices.beside, indices.helpers.pthread_create) {
            // The frame holds the thread's attributes, whose first is the stack's size, and then its handle.
            self.host(Call::Beside).code.local_tee(slot).if_(Empty);
            self.get(frame).int(0).int(FRAME).code.memory_fill(0);
            self.get(frame).int(BESIDE_STACK).code.i32_store(word(0));
            self.get(frame).int(FRAME - 4).code.i32_add();
            self.get(frame).int(start as i32).get(slot).code.call(create).drop().end();
        }
        self.host(Call::NextTest).code.local_tee(slot).i32_eqz().if_(Empty);
        self.pop_frame(frame);
        self.forward().code.return_().end().loop_(Empty);
        self.host(Call::Switch).code.i64_const(0).global_set(indices.allocations);
        self.code.local_get(frame).local_get(slot).call_indirect(0, indices.one_pointer);
        self.get(frame).host(Call::EndTest).host(Call::NextTest).code.local_tee(slot).br_if(0).end();
        self.pop_frame(frame);
        if !self.original.results.is_empty() {
            self.int(0);
        }
    }

    /// The host's values live in blocks whose sizes owe nothing to the values, so that an `env`
    /// deviation does not move later allocations.
    fn top_up_scratch(&mut self) -> &mut Self {
        let [size] = self.locals();
        self.host(Call::ScratchWanted).code.local_tee(size).if_(Empty).local_get(size);
        self.helper(self.indices.helpers.malloc);
        self.host(Call::ScratchGiven).code.end();
        self
    }

    fn path(&mut self, directory: Directory) {
        let [len, block] = self.locals();
        self.int(directory as i32).host(Call::PathLength).code.local_tee(len).if_(Empty).local_get(len);
        match self.indices.helpers.rust_alloc {
            Some(alloc) => self.code.i32_const(1).call(alloc),
            None => self.helper(self.indices.helpers.malloc),
        };
        self.code.local_set(block).end();
        self.args(1).get(block).host(Call::PathWrite);
    }

    fn life_point(&mut self, is_wanted: bool) -> &mut Self {
        if is_wanted {
            self.code.i32_const(abi::LIFE).i32_const(Touch::Write as i32).call(self.indices.point);
        }
        self
    }

    fn quiet(&mut self, hook: Hook) {
        let [was_quiet] = self.locals();
        let is_body = hook == Hook::ThreadBody;
        self.int((!is_body).into()).host(Call::Quiet).code.local_set(was_quiet);
        self.life_point(is_body).forward().life_point(is_body);
        self.get(was_quiet).host(Call::Quiet).code.drop();
        self.life_point(hook == Hook::Spawn);
    }

    /// A Go function takes the place at which to resume, which is zero for a call. It gives zero once it has
    /// returned, and has then taken its return address off the stack. Go's stack pointer is the first global.
    fn go(&mut self, event: GoEvent) {
        let [unwinds] = self.locals();
        if event == GoEvent::Drew {
            self.forward().code.local_tee(unwinds).i32_eqz().if_(Empty);
            self.int(event as i32).code.global_get(0).i32_const(8).i32_sub();
            self.host(Call::Go).code.end().local_get(unwinds);
        } else {
            self.get(0).code.i32_eqz().if_(Empty).i32_const(event as i32).global_get(0);
            self.host(Call::Go).code.end();
            self.forward();
        }
    }

    fn find_path(&mut self) {
        let [len] = self.locals();
        self.args(1).host(Call::AbsoluteLength).code.local_tee(len).if_(Empty).local_get(len);
        self.helper(self.indices.helpers.malloc).local_tee(0);
        self.host(Call::AbsoluteWrite);
        self.helper(self.indices.helpers.free).end();
        self.forward();
    }

    fn sealed(&mut self) {
        let [stack, heap] = self.locals();
        let indices = self.indices;
        self.code.global_get(indices.stack_pointer).local_set(stack);
        self.code.global_get(indices.heap).local_set(heap);
        match indices.spare_stack {
            Some(spare) => self.int(spare as i32),
            None => self.get(stack),
        };
        self.host(Call::SeedDepth).code.i32_sub().global_set(indices.stack_pointer);
        self.code.i32_const(Heap::Sealed as i32).global_set(indices.heap);
        self.int(abi::SHARED_SEED).host(Call::Enter).forward().host(Call::Leave);
        self.code.local_get(stack).global_set(indices.stack_pointer);
        self.code.local_get(heap).global_set(indices.heap);
    }

    /// Reads the message from the payload, since a test's own panic hook may not print it.
    fn throw(&mut self) {
        let [getter, frame, text, len] = self.locals();
        if let Some(as_str) = self.indices.helpers.payload_as_str {
            self.get(1).host(Call::PayloadGetter).code.local_tee(getter).if_(Empty);
            self.push_frame(frame);
            self.get(frame).get(0).get(getter);
            self.code.call_indirect(0, self.indices.two_pointers);
            self.code.local_get(frame).local_get(frame).i32_load(word(0));
            self.code.local_get(frame).i32_load(word(4)).call(as_str);
            self.code.local_get(frame).i32_load(word(0)).local_set(text);
            self.code.local_get(frame).i32_load(word(4)).local_set(len);
            self.pop_frame(frame);
            self.code.end();
        }
        self.get(text).get(len).host(Call::Throw).forward();
    }

    fn allocate(&mut self, hook: Hook) {
        let [size, twins, gap, fill, decoys, block] = self.locals();
        let allocations = self.indices.allocations;
        self.code.global_get(allocations).i64_const(1).i64_add().global_set(allocations);
        self.heap_is(Heap::Watched).i32_eqz().if_(Empty);
        if hook == Hook::Malloc {
            self.heap_is(Heap::Sealed).local_get(0).i32_const(ALIGNMENT).i32_le_u().i32_and();
            self.code.if_(Empty).i32_const(SEALED_BLOCK).return_().end();
        }
        self.forward().code.return_().end();

        match hook {
            Hook::Calloc => self.args(2).code.i32_mul(),
            _ => self.code.local_get(self.original.params - 1),
        };
        self.code.local_tee(size);
        self.host(Call::Allocating).code.local_set(fill).local_set(gap).local_set(twins);
        self.code.block(Empty).loop_(Empty).local_get(twins).i32_eqz().br_if(1);
        self.hold_decoy(size, decoys, block);
        self.code.local_get(twins).i32_const(1).i32_sub().local_set(twins).br(0).end().end();
        self.code.local_get(gap).if_(Empty);
        self.hold_decoy(gap, decoys, block);
        self.code.end();

        self.forward().code.local_set(block);

        // An allocator that gave one block twice would make this list endless.
        let freed = twins;
        self.code.i32_const(0).local_set(freed);
        self.code.block(Empty).loop_(Empty).local_get(decoys).i32_eqz().br_if(1);
        self.code.local_get(freed).i32_const(MOST_DECOYS).i32_eq().br_if(1);
        self.code.local_get(freed).i32_const(1).i32_add().local_set(freed);
        self.code.local_get(decoys).local_get(decoys).i32_load(word(0)).local_set(decoys);
        self.helper(self.indices.helpers.free).br(0).end().end();
        if hook == Hook::Malloc {
            self.code.local_get(fill).i32_const(0).i32_ge_s().local_get(block).i32_const(0).i32_ne();
            self.code.i32_and().if_(Empty).local_get(block).local_get(fill);
            self.code.local_get(size).i32_const(MOST_FILLED);
            self.code.local_get(size).i32_const(MOST_FILLED).i32_lt_u().select().memory_fill(0).end();
        }
        self.get(block);
    }

    /// Allocates a decoy, and indices it into the list `decoys` through its first word.
    fn hold_decoy(&mut self, size: u32, decoys: u32, block: u32) {
        self.code.local_get(size).i32_const(4).local_get(size).i32_const(4).i32_gt_u().select();
        self.helper(self.indices.helpers.malloc).local_tee(block).if_(Empty);
        self.code.local_get(block).local_get(decoys).i32_store(word(0));
        self.code.local_get(block).local_set(decoys).end();
    }

    /// Takes a size and an alignment. An unaligned block starts that alignment into a larger one.
    fn rust_alloc(&mut self) {
        let [block] = self.locals();
        self.heap_is(Heap::Watched).local_get(1).i32_const(ALIGNMENT).i32_lt_u().i32_and().if_(Empty);
        self.host(Call::Unaligned).code.if_(Empty);
        self.code.local_get(0).i32_const(ALIGNMENT).i32_add().local_set(0);
        self.forward().code.local_tee(block).local_get(1).i32_add();
        self.code.i32_const(0).local_get(block).select().return_().end().end();
        self.forward();
    }

    /// Takes a block, its size, its alignment and a new size. libc cannot resize an unaligned block.
    fn rust_realloc(&mut self) {
        let [block] = self.locals();
        self.code.local_get(0).i32_const(ALIGNMENT - 1).i32_and().if_(Empty).local_get(3).local_get(2);
        self.helper(self.indices.rust_alloc).local_tee(block).if_(Empty).local_get(block).local_get(0);
        self.get(1).get(3).get(1).get(3).code.i32_lt_u().select().memory_copy(0, 0);
        self.args(3);
        self.helper(self.indices.rust_dealloc).end().local_get(block).return_().end();
        self.forward();
    }
}
