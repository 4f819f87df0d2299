//! Writes the code of one wrapper. A wrapper has the type of the function that it stands for.
//!
//! A wrapper may call the guest's own functions and the host. The host never calls back, so a host call is a leaf.

use super::abi::{self, Call, Heap};
use super::indices::{AddedIndices, HostFn};
use crate::wasm::module::functions::Helper;
use crate::wasm::module::width::PointerWidth;
use wasm_encoder::BlockType::{self, Empty};
use wasm_encoder::{Catch, Function, InstructionSink, MemArg, ValType};

/// Room on the guest's stack for the results of calls that a wrapper makes. None has more than a few words.
pub const FRAME: i32 = 64;

/// A function that calls no other may use this many bytes below the stack pointer without moving it.
const RED_ZONE: i32 = 128;
/// How many `i32` locals every wrapper has, and how many as wide as a pointer. The allocator's needs the most.
const LOCALS: u32 = 4;

/// The function that a wrapper stands for.
#[derive(Default)]
pub struct Original {
    pub index: u32,
    /// Where its code starts, as the offset of a `CodeAddress`.
    pub start: u32,
    pub params: u32,
    pub results: Vec<wasmparser::ValType>,
}

/// The new indices of one of the guest's functions.
#[derive(Clone, Copy)]
pub struct Callee {
    pub itself: u32,
    /// Its wrapper, or itself if it has none.
    pub wrapped: u32,
}

/// What all wrappers of one module share.
pub struct Surroundings<'a> {
    pub indices: &'a AddedIndices,
    pub find: &'a dyn Fn(Helper) -> Option<Callee>,
    /// Whether an exception can pass through a wrapper.
    pub unwinds: bool,
}

pub struct Writer<'a> {
    pub code: InstructionSink<'a>,
    pub indices: &'a AddedIndices,
    pub original: &'a Original,
    surroundings: &'a Surroundings<'a>,
}

/// The operand of a load or store of the word at this offset.
pub fn word(offset: u64) -> MemArg {
    MemArg { offset, align: 2, memory_index: 0 }
}

/// A whole function, whose code `write` gives.
pub fn function(surroundings: &Surroundings, original: &Original, write: &dyn Fn(&mut Writer)) -> Function {
    let mut function =
        Function::new([(LOCALS, ValType::I32), (LOCALS, surroundings.indices.width.value_type())]);
    let mut writer =
        Writer { code: function.instructions(), indices: surroundings.indices, original, surroundings };
    write(&mut writer);
    writer.code.end();
    function
}

/// The code of [`AddedIndices::point`].
pub fn point(w: &mut Writer) {
    let (points, [left]) = (w.indices.points, w.locals());
    w.code.global_get(points).if_(Empty);
    w.code
        .global_get(points)
        .i32_const(1)
        .i32_sub()
        .local_tee(left)
        .global_set(points)
        .local_get(left)
        .br_if(0);
    w.args(2).call(Call::Point).code.global_set(points).if_(Empty);
    w.call(Call::Switch);
    if let Some(interrupt) = w.indices.interrupt {
        w.code.call(interrupt);
    }
    w.code.end().end();
}

/// The code of [`AddedIndices::plain`].
pub fn plain(w: &mut Writer, statics: &std::ops::Range<u32>) {
    let watched = w.indices.watched;
    w.code.global_get(watched).i32_const(abi::WATCH_STATICS).i32_eq();
    w.get(0)
        .size(statics.start as i32)
        .sub()
        .size(statics.len() as i32)
        .is_less()
        .code
        .i32_eqz()
        .i32_and()
        .br_if(0);
    w.args(3).call(Call::Plain).code.global_get(watched).i32_and().global_set(watched).if_(Empty);
    w.call(Call::Switch).code.end();
}

/// The code of [`AddedIndices::interrupt`]. Like a kernel, it keeps all that the interrupted code has set aside.
pub fn interrupt(w: &mut Writer, signal_entry: u32) {
    let AddedIndices { stack_pointer, spare_pointer, spare_words, spare_longs, .. } = *w.indices;
    let kept = [[stack_pointer, spare_pointer], spare_words, spare_longs].concat();
    kept.iter().for_each(|global| _ = w.code.global_get(*global));
    w.code.global_get(stack_pointer);
    w.size(RED_ZONE).sub().code.global_set(stack_pointer).call(signal_entry);
    kept.iter().rev().for_each(|global| _ = w.code.global_set(*global));
}

/// Methods that each write one instruction, for operands as wide as a pointer.
macro_rules! for_pointers {
    ($($method:ident: $narrow:ident $wide:ident,)*) => {$(
        pub fn $method(&mut self) -> &mut Self {
            match self.indices.width {
                PointerWidth::Bits32 => self.code.$narrow(),
                PointerWidth::Bits64 => self.code.$wide(),
            };
            self
        }
    )*};
}

impl<'a> Writer<'a> {
    for_pointers! {
        add: i32_add i64_add,
        sub: i32_sub i64_sub,
        mul: i32_mul i64_mul,
        and: i32_and i64_and,
        is_zero: i32_eqz i64_eqz,
        is_unequal: i32_ne i64_ne,
        is_less: i32_lt_u i64_lt_u,
    }

    /// Pushes a constant as wide as a pointer.
    pub fn size(&mut self, value: i32) -> &mut Self {
        match self.indices.width {
            PointerWidth::Bits32 => self.code.i32_const(value),
            PointerWidth::Bits64 => self.code.i64_const(value.into()),
        };
        self
    }

    /// Makes the pointer on the stack an `i64`. A function of the host that serves both widths takes those.
    pub fn widen(&mut self) -> &mut Self {
        if self.indices.width == PointerWidth::Bits32 {
            self.code.i64_extend_i32_u();
        }
        self
    }

    /// Makes the `i64` on the stack a pointer.
    pub fn narrow(&mut self) -> &mut Self {
        if self.indices.width == PointerWidth::Bits32 {
            self.code.i32_wrap_i64();
        }
        self
    }

    /// Pushes a local that holds a pointer, as an `i64`.
    pub fn wide(&mut self, local: u32) -> &mut Self {
        self.get(local).widen()
    }

    /// Replaces the address on the stack with the `index`th pointer from there.
    pub fn load(&mut self, index: u64) -> &mut Self {
        match self.indices.width {
            PointerWidth::Bits32 => self.code.i32_load(word(4 * index)),
            PointerWidth::Bits64 => self.code.i64_load(word(8 * index)),
        };
        self
    }

    /// Stores a pointer at the address below it on the stack.
    pub fn store(&mut self) -> &mut Self {
        match self.indices.width {
            PointerWidth::Bits32 => self.code.i32_store(word(0)),
            PointerWidth::Bits64 => self.code.i64_store(word(0)),
        };
        self
    }

    /// Opens a block that runs unless the pointer or size on the stack is zero.
    pub fn if_not_zero(&mut self) -> &mut Self {
        self.is_zero().code.i32_eqz().if_(Empty);
        self
    }

    pub fn set(&mut self, local: u32) -> &mut Self {
        self.code.local_set(local);
        self
    }

    pub fn tee(&mut self, local: u32) -> &mut Self {
        self.code.local_tee(local);
        self
    }

    pub fn int(&mut self, value: i32) -> &mut Self {
        self.code.i32_const(value);
        self
    }

    pub fn get(&mut self, local: u32) -> &mut Self {
        self.code.local_get(local);
        self
    }

    /// Pushes the wrapper's first `count` arguments.
    pub fn args(&mut self, count: u32) -> &mut Self {
        (0..count).fold(self, Self::get)
    }

    pub fn host(&mut self, function: HostFn) -> &mut Self {
        self.code.call(self.indices.host(function));
        self
    }

    pub fn call(&mut self, call: Call) -> &mut Self {
        self.code.call(self.indices.call(call));
        self
    }

    /// Calls the original with the wrapper's arguments.
    pub fn forward(&mut self) -> &mut Self {
        let original = self.original;
        self.args(original.params).code.call(original.index);
        self
    }

    pub fn has(&self, helper: Helper) -> bool {
        (self.surroundings.find)(helper).is_some()
    }

    /// Calls a function of the guest's, and not its wrapper. The hook's condition must have made sure that it is there.
    pub fn helper(&mut self, helper: Helper) -> &mut InstructionSink<'a> {
        self.call_or_trap((self.surroundings.find)(helper).map(|callee| callee.itself))
    }

    /// The same, through the function's wrapper.
    pub fn wrapped_helper(&mut self, helper: Helper) -> &mut InstructionSink<'a> {
        self.call_or_trap((self.surroundings.find)(helper).map(|callee| callee.wrapped))
    }

    fn call_or_trap(&mut self, function: Option<u32>) -> &mut InstructionSink<'a> {
        match function {
            Some(function) => self.code.call(function),
            None => self.code.unreachable(),
        }
    }

    /// The wrapper's first `N` locals of the type `i32`, which start as zero.
    pub fn locals<const N: usize>(&self) -> [u32; N] {
        const { assert!(N <= LOCALS as usize) };
        std::array::from_fn(|index| self.original.params + index as u32)
    }

    /// The same for its locals that are as wide as a pointer.
    pub fn pointers<const N: usize>(&self) -> [u32; N] {
        self.locals().map(|local| local + LOCALS)
    }

    /// Takes [`FRAME`] bytes of the guest's stack, and puts their address into the local `frame`.
    pub fn push_frame(&mut self, frame: u32) {
        let pointer = self.indices.stack_pointer;
        self.code.global_get(pointer);
        self.size(FRAME).sub().tee(frame).code.global_set(pointer);
    }

    pub fn pop_frame(&mut self, frame: u32) {
        let pointer = self.indices.stack_pointer;
        self.get(frame).size(FRAME).add().code.global_set(pointer);
    }

    /// Pushes whether the allocator's hooks are in this mode.
    pub fn heap_is(&mut self, heap: Heap) -> &mut InstructionSink<'a> {
        self.code.global_get(self.indices.heap).i32_const(heap as i32).i32_eq()
    }

    /// Ends a wrapper that has changed some state. `body` is the rest of it, and puts the state back before it returns.
    /// If a panic unwinds out of `body` instead, `restore` does that, and the panic goes on.
    pub fn with_cleanup(&mut self, body: impl FnOnce(&mut Self), restore: impl FnOnce(&mut Self)) {
        if !self.surroundings.unwinds {
            return body(self);
        }
        self.code.block(BlockType::Result(ValType::EXNREF)).try_table(Empty, [Catch::AllRef { label: 0 }]);
        body(self);
        self.code.return_().end().unreachable().end();
        restore(self);
        self.code.throw_ref();
    }

    /// Ends a wrapper with a call of the original, and then `restore` however that call ends.
    pub fn forward_then(&mut self, restore: impl Fn(&mut Self)) {
        self.with_cleanup(|w| restore(w.forward()), &restore);
    }
}
