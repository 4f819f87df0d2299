// The kernel has x86-64's layouts, and musl packs `struct epoll_event` only under this macro.
#define __x86_64__ 1
#include_next <sys/epoll.h>
#undef __x86_64__
