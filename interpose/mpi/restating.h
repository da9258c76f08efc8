/* The part of a checkpoint that restates MPI's open calls and requests. */
#ifndef VS_INTERPOSE_MPI_RESTATING_H
#define VS_INTERPOSE_MPI_RESTATING_H

#include "interpose/mpi/requests.h"

/* How many there have been. What a thread records only once, it records again after each. */
extern _Atomic uint32_t vs_checkpoints;

#endif
