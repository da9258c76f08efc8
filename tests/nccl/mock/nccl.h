/*
 * A stand-in for NCCL that needs no GPU. Calls enqueue, and one thread of each process plays the
 * stream: an operation finishes once its counterparts run too, and never if they differ. It loads a
 * profiler plug-in by NCCL's rules, and sends it the events that NCCL's sources do.
 *
 * MOCK_NCCL_VERSION is its version, and MOCK_NCCL_PROFILER that of the interface.
 * MOCK_NCCL_NET=steps reports proxy operations, as between hosts; MOCK_NCCL_NET=verbs also sends
 * round a ring of QPs.
 */
#ifndef VS_TESTS_NCCL_MOCK_NCCL_H
#define VS_TESTS_NCCL_MOCK_NCCL_H

#include <stdbool.h>
#include <stddef.h>

enum { ncclInvalidArgument = 4, ncclRemoteError = 6 };
enum { ncclInt8 = 0, ncclInt32 = 2, ncclFloat32 = 7 };
enum { ncclSum = 0, ncclMax = 2 };

typedef struct comm *ncclComm_t;
/* The name of a file that all members can make. */
typedef struct {
	char internal[128];
} ncclUniqueId;

int ncclGetVersion(int *code);
int ncclCommInitRank(ncclComm_t *made, int size, ncclUniqueId id, int rank);
int ncclCommInitAll(ncclComm_t *made, int size, const int *devices);
int ncclCommSplit(ncclComm_t parent, int color, int key, ncclComm_t *made, void *config);
int ncclCommCount(ncclComm_t comm, int *size);
int ncclCommUserRank(ncclComm_t comm, int *rank);
int ncclCommGetAsyncError(ncclComm_t comm, int *error);
int ncclCommDestroy(ncclComm_t comm);
int ncclCommAbort(ncclComm_t comm);
int ncclGroupStart(void);
int ncclGroupEnd(void);

/* Each folds its arguments into the unsigned long that it receives into. */
int ncclAllReduce(const void *from, void *to, size_t count, int type, int op, ncclComm_t comm,
		  void *stream);
int ncclReduce(const void *from, void *to, size_t count, int type, int op, int root,
	       ncclComm_t comm, void *stream);
int ncclAllGather(const void *from, void *to, size_t count, int type, ncclComm_t comm,
		  void *stream);
int ncclBroadcast(const void *from, void *to, size_t count, int type, int root, ncclComm_t comm,
		  void *stream);
int ncclBcast(void *buffer, size_t count, int type, int root, ncclComm_t comm, void *stream);
int ncclSend(const void *from, size_t count, int type, int peer, ncclComm_t comm, void *stream);
int ncclRecv(void *to, size_t count, int type, int peer, ncclComm_t comm, void *stream);

/* What CUDA would offer. What is enqueued during a capture never runs. */
bool mock_stream_is_idle(void);
void mock_capture(bool is_on);

#endif
