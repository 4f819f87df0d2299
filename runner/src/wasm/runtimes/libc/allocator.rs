//! Hooks that move heap blocks and fill fresh ones, for the `layout` factor.
//!
//! The guest's own allocator still does the work. To move a block, the wrapper first allocates decoys, then the block, and
//! then frees the decoys. So every layout is one that this allocator could really give. A test's own global allocator
//! sits above these functions, and sees every call as it would natively.

use super::helpers::{FREE, MALLOC, has_heap};
use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::abi::Heap;
use crate::wasm::instrument::hook::{Hooks, function};
use crate::wasm::instrument::indices::HostFn;
use crate::wasm::instrument::writer::{Writer, word};
use ndwasm_model::factors::layout::{self, MALLOC_ALIGNMENT};
use wasm_encoder::BlockType::Empty;

pub const MALLOC_HOOK: &str = "malloc";

/// The functions that make up the allocator.
pub const FUNCTIONS: &[&str] = &[
    "dlmalloc",
    "dlfree",
    "malloc",
    "free",
    "calloc",
    "realloc",
    "prepend_alloc",
    "internal_memalign",
    "dispose_chunk",
    "try_realloc_chunk",
    "sbrk",
];

/// The block that `malloc` gives under [`Heap::Fixed`]. No linker puts anything this low.
const FIXED_BLOCK: i32 = 16;
/// Only the start of a large fresh block is filled, so that the rest stays untouched and cheap.
const MOST_FILLED: i32 = 1 << 16;
/// More than any placement asks for. An allocator that gave one block twice would make the list of decoys endless.
const MOST_DECOYS: i32 = 16;

#[derive(Clone, Copy, PartialEq)]
enum Allocation {
    /// Its block is not initialised, so a world may fill it.
    Malloc,
    /// Its size is the product of its two arguments.
    Calloc,
    /// Its size is its last argument.
    Other,
}

pub fn hooks(hooks: &mut Hooks) {
    // Gives how many decoys of the block's own size to make, the size of one more, and the fill or -1.
    let place = hooks.host("place_block", |call: &mut HostCall, size: u32| {
        let placement = layout::place(&mut call.os.kernel.oracle, size);
        Ok((placement.twins, placement.gap, placement.fill.map_or(-1, i32::from)))
    });
    hooks
        .add(MALLOC_HOOK, move |w| allocate(w, place, Allocation::Malloc))
        .on(function("malloc", "i>i"))
        .only_if(has_heap);
    hooks
        .add("calloc", move |w| allocate(w, place, Allocation::Calloc))
        .on(function("calloc", "ii>i"))
        .only_if(has_heap);
    hooks
        .add("other allocations", move |w| allocate(w, place, Allocation::Other))
        .on(function("realloc", "ii>i"))
        .on(function("posix_memalign", "iii>i"))
        .on(function("aligned_alloc", "ii>i"))
        .only_if(has_heap);
    hooks.add("free", free).on(function("free", "i>")).only_if(has_heap);
}

fn free(w: &mut Writer) {
    w.code.local_get(0).i32_const(FIXED_BLOCK).i32_ne().if_(Empty);
    w.forward().code.end();
}

fn allocate(w: &mut Writer, place: HostFn, allocation: Allocation) {
    let [size, twins, gap, fill, decoys, block] = w.locals();
    let allocations = w.indices.allocations;
    w.code.global_get(allocations).i64_const(1).i64_add().global_set(allocations);

    // Most worlds leave the heap alone, and their allocations never reach the host.
    w.heap_is(Heap::Varied).i32_eqz().if_(Empty);
    if allocation == Allocation::Malloc {
        w.heap_is(Heap::Fixed).local_get(0).i32_const(MALLOC_ALIGNMENT as i32).i32_le_u().i32_and();
        w.code.if_(Empty).i32_const(FIXED_BLOCK).return_().end();
    }
    w.forward().code.return_().end();

    match allocation {
        Allocation::Calloc => w.args(2).code.i32_mul(),
        _ => w.code.local_get(w.original.params - 1),
    };
    w.code.local_tee(size);
    w.host(place).code.local_set(fill).local_set(gap).local_set(twins);
    w.code.block(Empty).loop_(Empty).local_get(twins).i32_eqz().br_if(1);
    add_decoy(w, size, decoys, block);
    w.code.local_get(twins).i32_const(1).i32_sub().local_set(twins).br(0).end().end();
    w.code.local_get(gap).if_(Empty);
    add_decoy(w, gap, decoys, block);
    w.code.end();

    w.forward().code.local_set(block);
    // The count of twins is down to zero, so its local can count what is freed.
    free_decoys(w, decoys, twins);
    if allocation == Allocation::Malloc {
        w.code.local_get(fill).i32_const(0).i32_ge_s().local_get(block).i32_const(0).i32_ne();
        w.code.i32_and().if_(Empty).local_get(block).local_get(fill);
        w.code.local_get(size).i32_const(MOST_FILLED);
        w.code.local_get(size).i32_const(MOST_FILLED).i32_lt_u().select().memory_fill(0).end();
    }
    w.get(block);
}

/// Allocates a decoy, and links it into the list `decoys` through its first word.
fn add_decoy(w: &mut Writer, size: u32, decoys: u32, block: u32) {
    w.code.local_get(size).i32_const(4).local_get(size).i32_const(4).i32_gt_u().select();
    w.helper(MALLOC).local_tee(block).if_(Empty);
    w.code.local_get(block).local_get(decoys).i32_store(word(0));
    w.code.local_get(block).local_set(decoys).end();
}

fn free_decoys(w: &mut Writer, decoys: u32, freed: u32) {
    w.code.block(Empty).loop_(Empty).local_get(decoys).i32_eqz().br_if(1);
    w.code.local_get(freed).i32_const(MOST_DECOYS).i32_eq().br_if(1);
    w.code.local_get(freed).i32_const(1).i32_add().local_set(freed);
    w.code.local_get(decoys).local_get(decoys).i32_load(word(0)).local_set(decoys);
    w.helper(FREE).br(0).end().end();
}
