/* The versions of other libraries that the preload hooks. The doctor goes by the same. */
#ifndef VS_TRACEPOINTS_VERSIONS_H
#define VS_TRACEPOINTS_VERSIONS_H

/* Of UCX 1.x. UCP's interface is stable. UCT's table, and the ids of UCP's messages, are not. */
#define VS_OLDEST_UCX_MINOR 12
#define VS_NEWEST_UCT_MINOR 22

/* Of libfabric. Within these, its tables and structs have only grown at their ends. */
#define VS_OLDEST_LIBFABRIC_MINOR 5 /* of 1.x */
#define VS_NEWEST_LIBFABRIC_MAJOR 2

/* As ncclGetVersion counts, from 2.9 on. */
#define VS_NCCL_VERSION(major, minor) (10000 * (major) + 100 * (minor))
#define VS_OLDEST_NCCL VS_NCCL_VERSION(2, 9)
#define VS_TOO_NEW_NCCL VS_NCCL_VERSION(2, 33)
/* The first with version 4 of the profiler interface. */
#define VS_OLDEST_PROFILED_NCCL VS_NCCL_VERSION(2, 27)

#endif
