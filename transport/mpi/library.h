/* All of the library's parts, with the workers that calls.txt names. */
#ifndef VS_TRANSPORT_MPI_LIBRARY_H
#define VS_TRANSPORT_MPI_LIBRARY_H

#include "transport/mpi/coll/plan.h"
#include "transport/mpi/comms/comm.h"
#include "transport/mpi/p2p/request.h"
#include "transport/mpi/types/type.h"

#include "transport/generated/workers.h"

/* attributes.c. An object's attributes are a list, the newest first. */
int vs_copy_attributes(int handle, const struct vs_attribute *from, struct vs_attribute **to);
int vs_delete_attributes(int handle, struct vs_attribute **list);

/* info.c */
void vs_predefine_info(void);
/* Adds the pairs of `from`, which may be NULL, to `to`, or to a new object if that is NULL. */
struct vs_info *vs_merge_info(struct vs_info *to, const struct vs_info *from);

#endif
