// The kernel has x86-64's system call numbers, and not the generic ones.
#include <bits/syscall.h>
