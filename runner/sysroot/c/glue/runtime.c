// Gives musl's portable functions what its own start-up, threads and system calls would, on top of ndwasm's libc.
#include "pthread_impl.h"
#include "stdio_impl.h"

long __ndwasm_syscall(long number, long a, long b, long c, long d, long e, long f);

struct __libc __libc;

// The names that `strptime` takes for `%Z`.
char *tzname[2] = {"UTC", "GMT"};

// This runs before the program's constructors, so the streams are flushed after all its exit handlers. The linker drops
// it from a program that uses nothing of musl.
__attribute__((constructor(1))) static void start(void) {
    // musl would turn its locks on in its own `pthread_create`.
    libc.threaded = libc.need_locks = 1;
    stdin->lock = stdout->lock = stderr->lock = 0;
    // Standard output is never a terminal. musl would still write the first line at once, and glibc does not.
    stdout->lbf = EOF;
    atexit(__stdio_exit);
}

// The portable functions use it for the owner of a stream's lock, and for the thread's locale.
uintptr_t __get_tp(void) {
    static _Thread_local struct pthread thread;
    if (!thread.self) {
        thread.self = &thread;
        thread.tid = __syscall(SYS_gettid);
        thread.locale = &libc.global_locale;
    }
    return (uintptr_t)&thread;
}

// It goes through libc, which runs signal handlers and keeps the mappings.
long(__syscall6)(long number, long a, long b, long c, long d, long e, long f) {
    int before = errno;
    long result = __ndwasm_syscall(number, a, b, c, d, e, f);
    if (result == -1) result = -errno;
    errno = before;
    return result;
}

const char *__tm_to_tzname(const struct tm *date) { return date->__tm_zone ? date->__tm_zone : ""; }
