// Each architecture tells Linux's headers its byte order here.
#include <linux/byteorder/little_endian.h>
