// The atomic operations from which musl derives its others. Each is one instruction, and so one scheduling point.
#define a_cas(place, expected, value) __sync_val_compare_and_swap(place, expected, value)
#define a_cas_p(place, expected, value) __sync_val_compare_and_swap((void *volatile *)(place), expected, value)
#define a_swap(place, value) __atomic_exchange_n(place, value, __ATOMIC_SEQ_CST)
#define a_fetch_add(place, value) __sync_fetch_and_add(place, value)
#define a_barrier __sync_synchronize
#define a_crash __builtin_trap
