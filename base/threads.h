/* Independent pieces of work on all cores, for the offline tools. */
#ifndef VS_BASE_THREADS_H
#define VS_BASE_THREADS_H

#include <stddef.h>

/* That this process may run on, up to as many as a reader can keep busy. */
size_t vs_count_cores(void);

/* Calls `work` once for each number below `count`, in any order. No thread outlasts it. */
void vs_share_work(size_t count, void (*work)(void *data, size_t number), void *data);

#endif
