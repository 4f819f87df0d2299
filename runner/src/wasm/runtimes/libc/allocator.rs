//! Hooks that move heap blocks and fill fresh ones, for the `layout` factor.
//!
//! The guest's own allocator still does the work. To move a block, the wrapper first allocates decoys, then the block, and
//! then frees the decoys. So every layout is one that this allocator could really give. A test's own global allocator
//! sits above these functions, and sees every call as it would natively.

use super::helpers::{FREE, MALLOC, has_heap};
use crate::wasm::exec::state::HostCall;
use crate::wasm::instrument::abi::{self, Call, Heap};
use crate::wasm::instrument::hook::{Hooks, function};
use crate::wasm::instrument::indices::HostFn;
use crate::wasm::instrument::writer::Writer;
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
    /// The same, and it stores the block's address through its first argument.
    ThroughPointer,
}

pub fn hooks(hooks: &mut Hooks) {
    // Gives how many decoys of the block's own size to make, the fill or -1, and the size of one more decoy.
    let place = hooks.host("place_block", |call: &mut HostCall, size: u64| {
        let placement = layout::place(&mut call.os.kernel.oracle, size.try_into().unwrap_or(u32::MAX));
        Ok((placement.twins, placement.fill.map_or(-1, i32::from), u64::from(placement.gap)))
    });
    hooks
        .add(MALLOC_HOOK, move |w| allocate(w, place, Allocation::Malloc))
        .on(function("malloc", "p>p"))
        .only_if(has_heap);
    hooks
        .add("calloc", move |w| allocate(w, place, Allocation::Calloc))
        .on(function("calloc", "pp>p"))
        .only_if(has_heap);
    hooks
        .add("other allocations", move |w| allocate(w, place, Allocation::Other))
        .on(function("realloc", "pp>p"))
        .on(function("aligned_alloc", "pp>p"))
        .only_if(has_heap);
    hooks
        .add("posix_memalign", move |w| allocate(w, place, Allocation::ThroughPointer))
        .on(function("posix_memalign", "ppp>i"))
        .only_if(has_heap);
    hooks.add("free", free).on(function("free", "p>")).only_if(has_heap);
}

/// The block that `malloc` gives under [`Heap::Fixed`]. No linker puts anything this low. On the Linux target it lies
/// between the page for null pointers and the bottom of the main stack.
fn fixed_block(w: &Writer) -> i32 {
    w.indices.width.pick(16, 32 << 10)
}

fn free(w: &mut Writer) {
    let fixed_block = fixed_block(w);
    w.get(0).size(fixed_block).is_unequal().code.if_(Empty);
    w.forward().code.end();
}

fn allocate(w: &mut Writer, place: HostFn, allocation: Allocation) {
    let ([twins, fill], [size, gap, decoys, block]) = (w.locals(), w.pointers());
    let (allocations, fixed_block) = (w.indices.allocations, fixed_block(w));
    w.code.global_get(allocations).i64_const(1).i64_add().global_set(allocations);

    // Most worlds leave the heap alone, and their allocations never reach the host.
    w.heap_is(Heap::Varied).i32_eqz().if_(Empty);
    if allocation == Allocation::Malloc {
        w.heap_is(Heap::Fixed);
        w.get(0).size(MALLOC_ALIGNMENT as i32 + 1).is_less().code.i32_and().if_(Empty);
        w.size(fixed_block).code.return_().end();
    }
    report_block(w.forward(), allocation, block);
    w.code.return_().end();

    push_size(w, allocation).tee(size).widen().host(place).narrow().set(gap).set(fill).set(twins);
    w.code.block(Empty).loop_(Empty).local_get(twins).i32_eqz().br_if(1);
    add_decoy(w, size, decoys, block);
    w.code.local_get(twins).i32_const(1).i32_sub().local_set(twins).br(0).end().end();
    w.get(gap).if_not_zero();
    add_decoy(w, gap, decoys, block);
    w.code.end();

    // The result stays on the stack, since `posix_memalign`'s is no pointer. The count of twins is down to zero, so its
    // local can count what is freed.
    w.forward();
    free_decoys(w, decoys, twins);
    if allocation == Allocation::Malloc {
        w.tee(block).get(block).if_not_zero().code.local_get(fill).i32_const(0).i32_ge_s().if_(Empty);
        w.get(block).get(fill).get(size).size(MOST_FILLED).get(size).size(MOST_FILLED).is_less();
        w.code.select().memory_fill(0).end().end();
    }
}

fn push_size<'a, 'b>(w: &'a mut Writer<'b>, allocation: Allocation) -> &'a mut Writer<'b> {
    match allocation {
        Allocation::Calloc => w.args(2).mul(),
        _ => w.get(w.original.params - 1),
    }
}

/// Tells the host of the new block in a run that looks for races. Such a run leaves the heap alone. The allocator's result
/// is on the stack, and stays there.
fn report_block(w: &mut Writer, allocation: Allocation, block: u32) {
    if allocation != Allocation::ThroughPointer {
        w.tee(block);
    }
    w.code.global_get(w.indices.watched).i32_const(abi::WATCH_ALL).i32_eq().if_(Empty);
    if allocation == Allocation::ThroughPointer {
        w.get(0).load(0).set(block);
    }
    push_size(w.get(block), allocation).call(Call::Allocated).code.end();
}

/// Allocates a decoy, and links it into the list `decoys` through its first word.
fn add_decoy(w: &mut Writer, size: u32, decoys: u32, block: u32) {
    let link = w.indices.width.bytes() as i32;
    w.get(size).size(link).size(link).get(size).is_less().code.select();
    w.helper(MALLOC).local_tee(block);
    w.if_not_zero().get(block).get(decoys).store().get(block).set(decoys).code.end();
}

fn free_decoys(w: &mut Writer, decoys: u32, freed: u32) {
    w.code.block(Empty).loop_(Empty);
    w.get(decoys).is_zero().code.br_if(1);
    w.code.local_get(freed).i32_const(MOST_DECOYS).i32_eq().br_if(1);
    w.code.local_get(freed).i32_const(1).i32_add().local_set(freed);
    w.get(decoys).get(decoys).load(0).set(decoys);
    w.helper(FREE).br(0).end().end();
}
