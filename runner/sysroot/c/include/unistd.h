// Adds to musl's header a `syscall` that widens each argument where it is called, as a register does. WebAssembly packs
// variadic arguments, so a function could not tell two `int`s from one `long`.
#include_next <unistd.h>

#if (defined(_GNU_SOURCE) || defined(_BSD_SOURCE)) && !defined(syscall)
#ifdef __cplusplus
extern "C"
#endif
long __ndwasm_syscall(long, long, long, long, long, long, long);

#define __ndwasm_widen(number, a, b, c, d, e, f, ...) \
    __ndwasm_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define syscall(...) __ndwasm_widen(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#endif
