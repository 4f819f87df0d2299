// What LLVM calls in place of `setjmp` and `longjmp`. A jump is an exception, which each function that has called `setjmp`
// catches, to ask whether it is meant.
#include <setjmp.h>
#include <stdint.h>

// What a `jmp_buf` holds.
struct target {
    // Tells one call of a function from another.
    void *invocation;
    // Which `setjmp` of that function it was, from 1.
    uint32_t label;
    // LLVM's handler reads these two.
    struct {
        struct target *target;
        int value;
    } thrown;
};

_Static_assert(sizeof(struct target) <= sizeof(jmp_buf), "it must fit");

// LLVM's number for the tag `__c_longjmp`, which libc defines.
enum { LONGJMP_TAG = 1 };

void __wasm_setjmp(struct target *target, uint32_t label, void *invocation) {
    target->invocation = invocation;
    target->label = label;
}

uint32_t __wasm_setjmp_test(struct target *target, void *invocation) {
    return target->invocation == invocation ? target->label : 0;
}

void __wasm_longjmp(struct target *target, int value) {
    target->thrown.target = target;
    target->thrown.value = value ? value : 1;
    __builtin_wasm_throw(LONGJMP_TAG, &target->thrown);
}
