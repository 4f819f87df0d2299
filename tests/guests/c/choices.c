// The argument picks what it does. A comment that starts with `site:` marks the line that must take the blame.
#include <assert.h>
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void date(void) {
    printf("%lld\n", (long long)time(NULL)); // site: date
}

static void dice(void) {
    unsigned char byte = 0;
    getentropy(&byte, 1); // site: dice
    assert(byte != 0);    // site: the assertion
}

static void user(void) {
    const char *name = getenv("USER"); // site: user
    puts(name ? name : "nobody");
}

static void address(void) {
    void *block = malloc(8); // site: address
    printf("%p\n", block);
    free(block);
}

static void listing(void) {
    DIR *directory = opendir("/"); // site: listing
    for (struct dirent *entry; directory && (entry = readdir(directory));) {
        puts(entry->d_name);
    }
    if (directory) {
        closedir(directory);
    }
}

int main(int count, char **args) {
    const char *names[] = {"date", "dice", "user", "address", "listing"};
    void (*jobs[])(void) = {date, dice, user, address, listing};
    for (int index = 0; index < 5 && count > 1; index++) {
        if (strcmp(args[1], names[index]) == 0) {
            jobs[index]();
        }
    }
    return 0;
}
