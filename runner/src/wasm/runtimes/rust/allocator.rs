//! Hooks that give a block no more alignment than Rust asked for, for the `layout` factor.
//!
//! libc aligns every block to 16 bytes, so code that wrongly relies on that would always pass. Such a block starts its own
//! alignment into a larger one. Its address then shows that, and rounding it down gives libc's block again.

use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::abi::Heap;
use crate::wasm::instrument::hook::{Hooks, function};
use crate::wasm::instrument::indices::HostFn;
use crate::wasm::instrument::writer::Writer;
use crate::wasm::module::functions::{FunctionIndex, Helper};
use crate::wasm::runtimes::libc::helpers::{aligns_blocks, has_heap};
use ndwasm_model::factors::layout::{self, MALLOC_ALIGNMENT};
use wasm_encoder::BlockType::Empty;

const ALIGNMENT: i32 = MALLOC_ALIGNMENT as i32;

/// std's default allocator.
const ALLOC: Helper =
    Helper { paths: &["__rustc::__rdl_alloc", "__rustc::__rdl_alloc_zeroed"], signature: "pp>p" };
const DEALLOC: Helper = Helper { paths: &["__rustc::__rdl_dealloc"], signature: "ppp>" };
const REALLOC: Helper = Helper { paths: &["__rustc::__rdl_realloc"], signature: "pppp>p" };

pub fn hooks(hooks: &mut Hooks) {
    let is_unaligned = hooks.host("is_unaligned", |call: &mut HostCall| {
        Ok(u32::from(layout::unaligned(&mut call.os.kernel.oracle)))
    });
    let mut add = |name, helper: Helper, write: fn(&mut Writer, HostFn)| {
        let hook = hooks.add(name, move |w| write(w, is_unaligned)).only_if(can_move_blocks);
        helper.paths.iter().for_each(|path| _ = hook.on(function(path, helper.signature)));
    };
    add("Rust's alloc", ALLOC, alloc);
    add("Rust's dealloc", DEALLOC, |w, _| dealloc(w));
    add("Rust's realloc", REALLOC, |w, _| realloc(w));
}

/// All three functions must see a moved block, and the allocator below them must align every block.
fn can_move_blocks(module: &FunctionIndex) -> bool {
    has_heap(module)
        && [ALLOC, DEALLOC, REALLOC].into_iter().all(|it| module.has(it))
        && aligns_blocks(module)
}

fn alloc(w: &mut Writer, is_unaligned: HostFn) {
    let (size, alignment, [block]) = (0, 1, w.pointers());
    w.heap_is(Heap::Varied);
    w.get(alignment).size(ALIGNMENT).is_less().code.i32_and().if_(Empty);
    w.host(is_unaligned).code.if_(Empty);
    w.get(size).size(ALIGNMENT).add().set(size);
    w.size(0).forward().tee(block).get(alignment).add().get(block).is_zero();
    w.code.select().return_().end().end();
    w.forward();
}

fn dealloc(w: &mut Writer) {
    w.get(0).size(-ALIGNMENT).and().set(0).forward();
}

/// libc cannot resize a moved block, so that is copied to a new one.
fn realloc(w: &mut Writer) {
    let (old, size, alignment, new_size, [block]) = (0, 1, 2, 3, w.pointers());
    w.get(old).size(ALIGNMENT - 1).and().if_not_zero();
    w.get(new_size).get(alignment).wrapped_helper(ALLOC).local_tee(block);
    w.if_not_zero().get(block).get(old);
    w.get(size).get(new_size).get(size).get(new_size).is_less().code.select().memory_copy(0, 0);
    w.args(3).wrapped_helper(DEALLOC).end().local_get(block).return_().end();
    w.forward();
}
