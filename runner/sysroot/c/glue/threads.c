// C11's threads on top of libc's POSIX threads. musl's own would use its own layouts.
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <threads.h>

static int status(int error) {
    switch (error) {
    case 0: return thrd_success;
    case EBUSY: return thrd_busy;
    case ENOMEM: return thrd_nomem;
    case ETIMEDOUT: return thrd_timedout;
    default: return thrd_error;
    }
}

struct start {
    thrd_start_t routine;
    void *argument;
};

// WebAssembly cannot call a function that returns an `int` as one that returns a pointer.
static void *run(void *given) {
    struct start start = *(struct start *)given;
    free(given);
    return (void *)(intptr_t)start.routine(start.argument);
}

int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument) {
    struct start *start = malloc(sizeof *start);
    if (!start) return thrd_nomem;
    *start = (struct start){routine, argument};
    int error = pthread_create(thread, NULL, run, start);
    if (error) free(start);
    return status(error);
}

int thrd_join(thrd_t thread, int *result) {
    void *value;
    int error = pthread_join(thread, &value);
    if (!error && result) *result = (intptr_t)value;
    return status(error);
}

int thrd_sleep(const struct timespec *duration, struct timespec *left) {
    int error = clock_nanosleep(CLOCK_REALTIME, 0, duration, left);
    return !error ? 0 : error == EINTR ? -1 : -2;
}

void thrd_exit(int result) { pthread_exit((void *)(intptr_t)result); }
int thrd_detach(thrd_t thread) { return status(pthread_detach(thread)); }
thrd_t thrd_current(void) { return pthread_self(); }
void thrd_yield(void) { sched_yield(); }
void call_once(once_flag *flag, void (*routine)(void)) { pthread_once(flag, routine); }

int mtx_init(mtx_t *mutex, int kind) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, kind & mtx_recursive ? PTHREAD_MUTEX_RECURSIVE : PTHREAD_MUTEX_NORMAL);
    return status(pthread_mutex_init((void *)mutex, &attributes));
}

int mtx_timedlock(mtx_t *mutex, const struct timespec *until) {
    return status(pthread_mutex_timedlock((void *)mutex, until));
}

int mtx_lock(mtx_t *mutex) { return status(pthread_mutex_lock((void *)mutex)); }
int mtx_trylock(mtx_t *mutex) { return status(pthread_mutex_trylock((void *)mutex)); }
int mtx_unlock(mtx_t *mutex) { return status(pthread_mutex_unlock((void *)mutex)); }
void mtx_destroy(mtx_t *mutex) { pthread_mutex_destroy((void *)mutex); }

int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *until) {
    return status(pthread_cond_timedwait((void *)condition, (void *)mutex, until));
}

int cnd_init(cnd_t *condition) { return status(pthread_cond_init((void *)condition, NULL)); }
int cnd_wait(cnd_t *condition, mtx_t *mutex) { return status(pthread_cond_wait((void *)condition, (void *)mutex)); }
int cnd_signal(cnd_t *condition) { return status(pthread_cond_signal((void *)condition)); }
int cnd_broadcast(cnd_t *condition) { return status(pthread_cond_broadcast((void *)condition)); }
void cnd_destroy(cnd_t *condition) { pthread_cond_destroy((void *)condition); }

int tss_create(tss_t *key, tss_dtor_t destructor) { return status(pthread_key_create(key, destructor)); }
int tss_set(tss_t key, void *value) { return status(pthread_setspecific(key, value)); }
void *tss_get(tss_t key) { return pthread_getspecific(key); }
void tss_delete(tss_t key) { pthread_key_delete(key); }
