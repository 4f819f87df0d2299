// musl calls some functions by private names. ndwasm has them by their public ones.
#define ___errno_location __errno_location
#define __clock_gettime clock_gettime
#define __dup3 dup3
#define __environ environ
#define __fstat fstat
#define __gmtime_r gmtime_r
#define __libc_free free
#define __libc_malloc malloc
#define __localtime_r localtime_r
#define __lseek lseek
#define __memrchr memrchr
#define __mmap mmap
#define __munmap munmap
#define __qsort_r qsort_r
#define __stpcpy stpcpy
#define __strchrnul strchrnul
// `strptime` reads its own `tzname`, since libc's is null until a zone has been looked up.
#define tzname __ndwasm_zone_names
