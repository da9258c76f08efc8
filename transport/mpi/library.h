/* All of the library's parts, with the workers that calls.txt names. */
#ifndef VS_TRANSPORT_MPI_LIBRARY_H
#define VS_TRANSPORT_MPI_LIBRARY_H

#include "transport/mpi/coll/plan.h"
#include "transport/mpi/comms/comm.h"
#include "transport/mpi/io/file.h"
#include "transport/mpi/p2p/request.h"
#include "transport/mpi/rma/window.h"
#include "transport/mpi/types/type.h"

#include "transport/generated/workers.h"

/* attributes.c. An object's attributes are a list, the newest first. */
int vs_copy_attributes(const struct vs_object *from, struct vs_object *to);
int vs_delete_attributes(struct vs_object *object);
/* What MPI_DUP_FN stands for. */
MPI_Copy_function vs_duplicate_attribute;

/* info.c. An info may be NULL. */
void vs_predefine_info(void);
/* NULL if it has no such key. */
const char *vs_hint(const struct vs_info *info, const char *key);
bool vs_is_hinted(const struct vs_info *info, const char *key);
/* `known` has keys and their usual values in turn, and then NULL. `*kept` is made when needed. */
void vs_take_hints(struct vs_info **kept, const char *const *known, const struct vs_info *given);
int vs_give_hints(const struct vs_info *kept, const char *const *known, MPI_Info *handle);

/* environment.c */
void vs_describe_environment(struct vs_info *info, int argc, char **argv);
/* For free(), in whole multiples of `alignment` or of what the info asks for. It may be NULL. */
void *vs_allocate(size_t bytes, const struct vs_info *info, size_t alignment);
/* Ends the job if the process has loaded another MPI. */
void vs_refuse_other_libraries(void);

/* life.c: MPI_Init and the sessions share what these start and stop. */
int vs_start_library(void);
void vs_stop_library_if_unused(void);

#endif
