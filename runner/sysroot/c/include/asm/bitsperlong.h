// Linux's generic header would assume 32 bits.
#define __BITS_PER_LONG 64
#include <asm-generic/bitsperlong.h>
