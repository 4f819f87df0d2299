// Prints what the C library gives, for comparison with a native run.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <linux/limits.h>
#include <linux/random.h>
#include <locale.h>
#include <math.h>
#include <regex.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

// A program may bring its own copy of a function that the library has.
char *strndup(const char *text, size_t most) { return strncpy(calloc(most + 1, 1), text, most); }

static int by_tens(const void *one, const void *other) { return *(const int *)one / 10 - *(const int *)other / 10; }

static void numbers(void) {
    int whole, items[] = {31, 12, 33, 11, 32, 13, 20};
    char word[8], *end;
    double fraction;
    printf("%5d|%-6s|%#x|%.3f|%g|%a|%lld|%.2Lf\n", 42, "left", 255, 2.0 / 3, 1e21, 0.75, -(1LL << 40), 1.25L * 3);
    int count = sscanf("17 pears 2.5e-1", "%d %7s %lf", &whole, word, &fraction);
    printf("%d: %d %s %g\n", count, whole, word, fraction);
    fraction = strtod("0.1rest", &end);
    printf("%.17g %s %jd %d\n", fraction, end, strtoimax("-77", NULL, 8), LDBL_EPSILON + 1 > 1);
    printf("%.6f %.6f %.1Lf\n", pow(fraction, 0.5), fmod(7.5, fraction * 20), floorl(fraction * 25));
    qsort(items, 7, sizeof *items, by_tens);
    for (int index = 0; index < 7; index++) printf("%d ", items[index]);
    unsigned seed = 5;
    printf("\n%d %d\n", rand(), rand_r(&seed));
    srand(4000000000);
    printf("%d\n", rand());
}

static void text(void) {
    char buffer[64], *start = strndup("abcdef", 3);
    wchar_t wide[8];
    regex_t pattern;
    struct tm date = {0};
    setlocale(LC_CTYPE, "C.UTF-8");
    printf("%s %zu %s\n", start, mbstowcs(wide, "añ€", 8), __FILE__);
    free(start);
    regcomp(&pattern, "^a(b|c)+$", REG_EXTENDED);
    printf("%d %d\n", regexec(&pattern, "abcb", 0, NULL, 0), fnmatch("*.c", "tour.c", 0));
    regfree(&pattern);
    strptime("2001-09-09 01:46:40", "%F %T", &date);
    time_t moment = timegm(&date);
    strftime(buffer, sizeof buffer, "%a %e %b %Y %H:%M %j %Z", gmtime(&moment));
    printf("%ld %s\n", (long)moment, buffer);
    setenv("TZ", "AEST-10AEDT,M10.1.0,M4.1.0/3", 1);
    tzset();
    printf("%s %s %ld %d\n", tzname[0], tzname[1], timezone, daylight);
}

static void files(void) {
    FILE *file = tmpfile();
    struct stat status;
    char *line = NULL;
    size_t room = 0;
    fputs("first\nsecond\n", file);
    fseek(file, 6, SEEK_SET);
    fstat(fileno(file), &status);
    long length = getline(&line, &room, file);
    printf("%ld of %ld: %s", length, (long)status.st_size, line);
    free(line);
    fclose(file);
    if (!fopen("/no/such/file", "r")) printf("%s\n", strerror(errno));
    printf("%zu %d %lx\n", sizeof(struct epoll_event), PATH_MAX, (long)RNDGETENTCNT);
}

static void descend(jmp_buf target, int depth, int value) {
    if (!depth) longjmp(target, value);
    jmp_buf unused;
    if (!setjmp(unused)) descend(target, depth - 1, value);
    puts("not reached");
}

static void jumps(void) {
    jmp_buf target;
    volatile int turns = 0;
    int value = setjmp(target);
    printf("turn %d has %d\n", turns, value);
    if (turns++ < 2) descend(target, 3, (turns - 1) * 7);
}

static thread_local int own = 1;

static int change_own(void *argument) { return own += *(int *)argument; }

static void threads(void) {
    thrd_t thread;
    int step = 4, result;
    thrd_create(&thread, change_own, &step);
    thrd_join(thread, &result);
    printf("%d there and %d here\n", result, own);
}

static void farewell(void) { printf("flushed at exit, with no newline"); }

__attribute__((constructor)) static void greet(void) {
    puts("before main");
    atexit(farewell);
}

void tour(void) {
    numbers();
    text();
    files();
    jumps();
    threads();
}
