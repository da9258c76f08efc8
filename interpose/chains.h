/*
 * Sites of calls that a library makes for the program, as PETSc and mpi4py do. The user's line may
 * lie any number of frames up, and one place in the library is reached from many lines. So known
 * stacks form a tree, and each of its nodes says where the next return address lies.
 */
#ifndef VS_INTERPOSE_CHAINS_H
#define VS_INTERPOSE_CHAINS_H

#include <stdbool.h>
#include <stdint.h>

/* With callers up to the program's own code. 0 if that would take unwinding at every call. */
uint32_t vs_chain_site(const void *caller, const void *frame);

bool vs_is_in_program(const void *address);

/* Whenever the process attaches. */
void vs_chains_start(void);

#endif
