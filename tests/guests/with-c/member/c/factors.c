// C that depends on the clock, on randomness and on the schedule, each with a sound twin.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int weekday_of(time_t moment) {
    struct tm date;
    return gmtime_r(&moment, &date)->tm_wday;
}

int weekday(void) {
    time_t now = time(NULL); // site: clock
    return weekday_of(now);
}

int byte_from_device(void) {
    FILE *device = fopen("/dev/urandom", "rb");
    int byte = fgetc(device); // site: device
    fclose(device);
    return byte;
}

int byte_from_kernel(void) {
    unsigned char byte;
    int length = 1, flags = 0;
    return syscall(SYS_getrandom, &byte, length, flags) == 1 ? byte : -1; // site: kernel
}

int roll_with_seed(unsigned seed) {
    srand(seed);
    return rand() % 6;
}

static void in_two_threads(void *(*routine)(void *), void *argument) {
    pthread_t other;
    pthread_create(&other, NULL, routine, argument);
    routine(argument);
    pthread_join(other, NULL);
}

static void *add_in_two_steps(void *given) {
    atomic_int *count = given;
    atomic_store(count, atomic_load(count) + 1); // site: race
    return NULL;
}

static void *add_under_lock(void *count) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    add_in_two_steps(count);
    pthread_mutex_unlock(&lock);
    return NULL;
}

int count_twice(int locks) {
    atomic_int count = 0;
    in_two_threads(locks ? add_under_lock : add_in_two_steps, &count);
    return count;
}

static void *write_whole_line(void *stream) {
    flockfile(stream);
    fputs("one ", stream);
    fprintf(stream, "%s\n", "line");
    funlockfile(stream);
    return NULL;
}

int lines_stay_whole(void) {
    FILE *stream = tmpfile();
    char text[32] = {0};
    setvbuf(stream, NULL, _IONBF, 0);
    in_two_threads(write_whole_line, stream);
    rewind(stream);
    size_t length = fread(text, 1, sizeof text - 1, stream);
    fclose(stream);
    return length && !strcmp(text, "one line\none line\n");
}

int call_through_cast(void) {
    long (*volatile wider)(long) = (long (*)(long))(void (*)(void))abs;
    return (int)wider(-3);
}
