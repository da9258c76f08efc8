/* A collective's data. An argument is read only on the ranks where the standard makes it
 * significant. */
#ifndef VS_INTERPOSE_MPI_COLLECTIVE_DATA_H
#define VS_INTERPOSE_MPI_COLLECTIVE_DATA_H

#include "interpose/mpi/call.h"

/* Fills in the sizes, types and buffers of an event that has its `root`. Its sequences are the
 * call's. */
void vs_describe_collective_data(struct vs_call *call, struct vs_ev_mpi_collective *event);

#endif
