// How musl's source finds what it keeps about the calling thread.
hidden uintptr_t __get_tp(void);
