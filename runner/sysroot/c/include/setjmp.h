// Leads the other forms of `setjmp` and `longjmp` to the two names that LLVM turns into exceptions.
#include_next <setjmp.h>

#define _setjmp setjmp
#define _longjmp longjmp
// Only `siglongjmp` would read the saved mask, and that is refused.
#define sigsetjmp(buffer, saves_mask) ((void)(saves_mask), setjmp(buffer))
