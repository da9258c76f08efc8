/*
 * The files that a program or a library would load: those that it is linked with, and the modules
 * that Open MPI, UCX and libfabric open by themselves.
 */
#ifndef VS_INSPECT_DOCTOR_STACK_H
#define VS_INSPECT_DOCTOR_STACK_H

#include "base/text.h"
#include "inspect/doctor/elf_file.h"

/* It starts out zeroed but for `pool`, which has its strings. */
struct vs_stack {
	struct vs_pool *pool;
	VS_ARRAY(struct vs_elf_file) files; /* the subject first */
	struct vs_map seen;
};

/* Returns NULL, or why the subject would not load. */
const char *vs_read_stack(struct vs_stack *stack, const char *subject);
void vs_clear_stack(struct vs_stack *stack);

/* The folder that it really lies in. */
const char *vs_folder_of(struct vs_pool *pool, const struct vs_elf_file *file);

#endif
