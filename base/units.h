/* Times are counted in nanoseconds, and sizes in bytes. */
#ifndef VS_BASE_UNITS_H
#define VS_BASE_UNITS_H

#include <stdint.h>

#define VS_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define VS_MS 1000000ULL
#define VS_SECOND 1000000000ULL

#define VS_KIB UINT64_C(1024)
#define VS_MIB (1024 * VS_KIB)

#endif
