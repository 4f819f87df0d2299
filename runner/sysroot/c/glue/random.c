// `rand` and `random` with glibc's sequences, since a test with a fixed seed may expect its numbers. musl has others.
#include <stdint.h>
#include <stdlib.h>

#include "lock.h"

// Each number is the sum of those that came so many steps before it.
enum { LONG_LAG = 31, SHORT_LAG = 3 };
enum { DISCARDED = 10 * LONG_LAG, UNSEEDED = -1 };

// It does not start as zeros, and so lies among the statics by which ndwasm sees what two tests share.
static struct {
    volatile int lock[1];
    int newest;
    uint32_t numbers[LONG_LAG];
} state = {.newest = UNSEEDED};

static uint32_t step(void) {
    state.newest = (state.newest + 1) % LONG_LAG;
    return state.numbers[state.newest] += state.numbers[(state.newest + LONG_LAG - SHORT_LAG) % LONG_LAG];
}

// The first numbers are those of Park and Miller's generator.
static void seed_with(unsigned seed) {
    int64_t number = seed ? (int32_t)seed : 1;
    for (int index = 0; index < LONG_LAG; index++) {
        state.numbers[index] = number;
        number = (number * 16807 % INT32_MAX + INT32_MAX) % INT32_MAX;
    }
    state.newest = SHORT_LAG - 1;
    for (int count = 0; count < DISCARDED; count++) step();
}

void srandom(unsigned seed) {
    LOCK(state.lock);
    seed_with(seed);
    UNLOCK(state.lock);
}

long random(void) {
    LOCK(state.lock);
    if (state.newest == UNSEEDED) seed_with(1);
    long number = step() >> 1;
    UNLOCK(state.lock);
    return number;
}

void srand(unsigned seed) { srandom(seed); }

int rand(void) { return random(); }

// It joins 11, 10 and 10 bits from three steps of the generator that the C standard gives as an example.
int rand_r(unsigned *seed) {
    int number = 0;
    for (int part = 0; part < 3; part++) {
        *seed = *seed * 1103515245 + 12345;
        number = number << 10 ^ (*seed >> 16) % (part ? 1024 : 2048);
    }
    return number;
}
