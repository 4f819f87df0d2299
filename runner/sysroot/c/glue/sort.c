// `qsort_r` as a merge sort. glibc's is one too, so a test may expect equal items to keep their order. musl's moves them.
#include <stdlib.h>
#include <string.h>

typedef int (*comparison)(const void *, const void *, void *);

struct order {
    size_t size;
    comparison compare;
    void *argument;
    // Has room for all the items.
    char *scratch;
};

static void sort(char *items, size_t count, const struct order *order) {
    if (count < 2) return;
    size_t size = order->size;
    char *middle = items + count / 2 * size, *end = items + count * size;
    sort(items, count / 2, order);
    sort(middle, count - count / 2, order);
    char *left = items, *right = middle, *merged = order->scratch;
    for (; left < middle; merged += size) {
        char **first = right < end && order->compare(left, right, order->argument) > 0 ? &right : &left;
        memcpy(merged, *first, size);
        *first += size;
    }
    // What is left of the right half is in its place.
    memcpy(items, order->scratch, merged - order->scratch);
}

void qsort_r(void *items, size_t count, size_t size, comparison compare, void *argument) {
    if (count < 2 || !size) return;
    struct order order = {size, compare, argument, calloc(count, size)};
    // It has no way to report that. ndwasm then says that the run hit its limit on memory.
    if (!order.scratch) abort();
    sort(items, count, &order);
    free(order.scratch);
}
