/* The faults of `--fault`, as they strike this process. All calls need the adapter's lock. */
#ifndef VS_SOFTDEV_FAULTS_H
#define VS_SOFTDEV_FAULTS_H

#include <stdbool.h>
#include <stdint.h>

struct vs_qp;

/* Sets the adapter's limits, and whether the other calls are needed at all. */
void vs_start_faults(void);
void vs_run_faults(void);
/* Before a request for the QP `to` enters the send queue. */
void vs_fault_sees_post(struct vs_qp *qp, uint32_t to);

/* Of the path between this process and `rank`. */
bool vs_fault_severs(int rank);
bool vs_fault_drops(int rank, bool is_response);
uint64_t vs_fault_delay(int rank);

#endif
