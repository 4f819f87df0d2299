// What C++ needs even if it uses no library, by the names of the Itanium ABI.
#include <pthread.h>
#include <stdlib.h>

int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);

// `new` and `new[]`. Without exceptions they cannot fail in another way.
void *_Znwm(size_t size) {
    void *object = malloc(size ? size : 1);
    if (!object) abort();
    return object;
}
void *_Znam(size_t size) { return _Znwm(size); }

// `delete` and `delete[]`, without a size and with one.
void _ZdlPv(void *object) { free(object); }
void _ZdaPv(void *object) { _ZdlPv(object); }
void _ZdlPvm(void *object, size_t size __attribute__((unused))) { _ZdlPv(object); }
void _ZdaPvm(void *object, size_t size __attribute__((unused))) { _ZdaPv(object); }

void __cxa_pure_virtual(void) { abort(); }

int __cxa_thread_atexit(void (*destructor)(void *), void *object, void *library) {
    return __cxa_thread_atexit_impl(destructor, object, library);
}

// Guards the first use of a function's static. The compiler's code only reads whether it is done.
struct guard {
    _Atomic char is_done;
    char is_running;
};

static pthread_mutex_t guards = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t one_is_done = PTHREAD_COND_INITIALIZER;

// Gives whether the caller is to initialise the static.
int __cxa_guard_acquire(struct guard *guard) {
    pthread_mutex_lock(&guards);
    while (guard->is_running) pthread_cond_wait(&one_is_done, &guards);
    int is_first = guard->is_running = !guard->is_done;
    pthread_mutex_unlock(&guards);
    return is_first;
}

void __cxa_guard_release(struct guard *guard) {
    pthread_mutex_lock(&guards);
    guard->is_done = 1;
    guard->is_running = 0;
    pthread_cond_broadcast(&one_is_done);
    pthread_mutex_unlock(&guards);
}
