/* The QPs of other processes and their ports, which the kernel shows to anyone. */
#ifndef VS_RECORD_ATTACH_DEVICES_H
#define VS_RECORD_ATTACH_DEVICES_H

#include <stddef.h>
#include <sys/types.h>

/* Emits `kernel_qp` for each. A kernel without RDMA has none. */
void vs_emit_kernel_qps(const pid_t *pids, size_t count);

#endif
